package cmd

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/env/workload/trace"
	"github.com/joulegym/joulegym/experiments/scenario"
)

func (p *program) inspectCommand() *cli.Command {
	return &cli.Command{
		Name: "inspect", Usage: "say how a trace is read, and what it holds", ArgsUsage: "TRACE",
		Description: "Example:\n  joulegym inspect jobs.csv --set workload.units.memory=MiB --scenario mine.yaml",
		Flags: []cli.Flag{
			&cli.StringSliceFlag{Name: "set", Usage: "say how to read it, as in workload.units.memory=MiB: `KEY=VALUE`"},
			&cli.StringFlag{Name: "scenario", Usage: "write a scenario with hosts sized to the trace to a new `FILE`"},
			jsonFlag("print one JSON object, and nothing else"),
		},
		Action: p.inspect,
	}
}

// readingKeys are those of trace.Options.
var readingKeys = []string{"format", "columns", "units", "zone", "dates", "decimal", "deadlines", "bad_rows", "batch_log"}

func (p *program) inspect(c *cli.Context) error {
	path, err := argument(c)
	if err != nil {
		return err
	}
	if path == "" {
		return errors.New("inspect needs its TRACE, and the name is empty")
	}
	for _, set := range c.StringSlice("set") {
		key, _, _ := strings.Cut(set, "=")
		if !slices.ContainsFunc(readingKeys, func(k string) bool { return strings.HasPrefix(strings.TrimSpace(key)+".", "workload."+k+".") }) {
			return fmt.Errorf("--set %s: inspect takes only these keys of workload: %s", set, strings.Join(readingKeys, ", "))
		}
	}
	options, file := scenario.Options{Trace: path, Set: c.StringSlice("set")}, c.String("scenario")
	starter, err := scenario.NewStarter(options)
	if errors.Is(err, trace.ErrNoArrivals) && file == "" { // without times, there is no load to size hosts to
		return p.inspectList(c, options, err)
	}
	if err != nil {
		return err
	}
	if file != "" {
		if err := writeNew(file, starter.Text(filepath.Dir(file))); err != nil {
			return err
		}
		defer p.say("\nnext: joulegym compare %s", file)
	}
	return p.printInspection(c, newInspection(starter.Trace))
}

// inspectList reads a table without arrivals as a fill would. If no fill could use it, the lack of arrivals is its fault.
func (p *program) inspectList(c *cli.Context, o scenario.Options, noArrivals error) error {
	o.Set = append(slices.Clip(o.Set), "workload.fill.to=off")
	list, err := scenario.NewStarter(o)
	if errors.Is(err, trace.ErrNeedsTimes) || err == nil && !workload.AskForGPUs(list.Trace.Jobs) {
		return noArrivals
	}
	if err != nil {
		return err
	}
	found := newInspection(list.Trace)
	found.Timeless = true
	return p.printInspection(c, found)
}

func (p *program) printInspection(c *cli.Context, found *inspection) error {
	if c.Bool("json") {
		return p.printJSON(found)
	}
	return found.print(p.stdout)
}

func writeNew(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists: delete it, or choose another name", path)
	} else if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}
