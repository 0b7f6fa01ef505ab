package main

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"regexp"
	"runtime/pprof"
	"strconv"
	"text/template"

	"github.com/joulegym/joulegym/cmd"
	"github.com/joulegym/joulegym/experiments"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/policies"
)

// Each measurement is a process of its own, so that it has its own peak memory. With childVariable set,
// this program is the joulegym command and has a few more, which keep the survey's own process small:
// on Linux, a child's peak is never less than its parent's.
const (
	childVariable   = "JOULEGYM_SURVEY_CHILD"
	profileVariable = "JOULEGYM_SURVEY_PROFILE"
)

//go:embed worlds
var worlds embed.FS

func child(ctx context.Context, args []string) error {
	if path := os.Getenv(profileVariable); path != "" {
		f, err := os.Create(path)
		if err != nil {
			return err
		}
		if err := pprof.StartCPUProfile(f); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	scale, _ := strconv.Atoi(args[len(args)-1])
	switch args[1] {
	case "episode":
		return episode(ctx, args[2], args[3], args[4:])
	case "write-worlds":
		return writeWorlds(scale)
	case "write-old-model":
		return writeOldModel(ctx, args[2:])
	case "write-trace":
		return writeTrace(args[2], scale)
	}
	if code := cmd.Run(ctx, policies.Builtin(), args, os.Stdout, os.Stderr); code != 0 {
		return fmt.Errorf("joulegym exited with %d", code)
	}
	return nil
}

// episode plays one, as a user of the Go packages does.
func episode(ctx context.Context, world, policy string, set []string) error {
	s, err := scenario.Load(world, scenario.Options{Set: set, Policies: policies.Builtin()})
	if err != nil {
		return err
	}
	resolved, err := experiments.ResolvePolicy(s, policy)
	if err != nil {
		return err
	}
	trial := experiments.Trial{Scenario: s, Policy: resolved, Seed: 1, Span: s.Span()}
	rows, err := trial.Run(ctx, nil, nil)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(&rows[0])
}

// writeWorlds writes the scenarios, and the files that they name.
func writeWorlds(scale int) error {
	all := template.Must(template.New("").Funcs(template.FuncMap{
		"times": func(n int) int { return n * scale },
		"digit": func(n int) int { return n * 7 % 10 },
	}).ParseFS(worlds, "worlds/*"))
	for _, world := range all.Templates() {
		var unfit error
		if err := write(world.Name(), "", func(w io.Writer) { unfit = world.Execute(w, nil) }); err != nil || unfit != nil {
			return fmt.Errorf("%s: %w", world.Name(), cmp.Or(err, unfit))
		}
	}
	if err := cmp.Or(formats["table"](".", 20_000*scale), writeBatchLog(10_000*scale), writePods(10_000*scale),
		writeGraphs("graphs.csv", 20_000*scale, 20), writeGraphs("graph.csv", 20_000*scale, 20_000*scale)); err != nil {
		return err
	}
	return write("carbon.csv", "time,carbon_intensity\n", func(w io.Writer) {
		for hour := range 24 * 400 {
			_, _ = fmt.Fprintf(w, "%d,%.0f\n", 1_700_000_000+hour*3600, 300+150*math.Sin(float64(hour)*math.Pi/12))
		}
	})
}

// writeOldModel trains into the folder old, and takes the model's shortlist away, so that it runs as one of release 0.1.0 does.
func writeOldModel(ctx context.Context, train []string) error {
	if err := child(ctx, append([]string{"joulegym"}, train...)); err != nil {
		return err
	}
	model, err := os.ReadFile("old/model.json")
	if err != nil {
		return err
	}
	return os.WriteFile("old/model.json", regexp.MustCompile(`"shortlist": *\d+`).ReplaceAll(model, []byte(`"shortlist": 0`)), 0o666)
}

// writeTrace leaves a trace in a folder that is named after its format.
func writeTrace(format string, scale int) error {
	if formats[format] == nil {
		return fmt.Errorf("the survey cannot make up a trace of format %s: add it to formats", format)
	}
	if err := os.MkdirAll(format, 0o777); err != nil {
		return err
	}
	return formats[format](format, 50_000*scale)
}
