package cmd

import (
	"crypto/rand"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/joulegym/joulegym/experiments"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/results"
	"github.com/urfave/cli/v2"
)

// withSharedFlags adds the flags of every command that runs a scenario to a command's own.
func withSharedFlags(own ...cli.Flag) []cli.Flag {
	return append(own,
		&cli.StringFlag{Name: "trace", Usage: "take the jobs from the trace at `PATH`"},
		&cli.StringSliceFlag{Name: "set", Usage: "override a dotted key of the scenario: `KEY=VALUE`"},
		&cli.StringFlag{Name: "out", Usage: "write the results to `DIR`", DefaultText: "a new folder in runs/"},
		switchFlag("overwrite", "replace the results that are in --out"),
		countFlag("workers", "use `N` cores", "all"),
		&cli.StringFlag{Name: "log", Usage: "log `DETAIL` besides runs.parquet: " + strings.Join(results.DetailNames(), ", "), Action: checkLog},
		jsonFlag("print each run as a line of JSON, and nothing else"),
	)
}

func switchFlag(name, usage string) cli.Flag {
	return &cli.BoolFlag{Name: name, Usage: usage, DisableDefaultText: true}
}

func jsonFlag(usage string) cli.Flag { return switchFlag("json", usage) }

// countFlag is a whole number of at least 1, which reads as 0 if it is not given.
func countFlag(name, usage, byDefault string) cli.Flag {
	return &cli.IntFlag{Name: name, Usage: usage, DefaultText: byDefault, Base: 10, Action: func(_ *cli.Context, n int) error {
		if n < 1 || n > experiments.MaxRuns {
			return fmt.Errorf("--%s %d: give a number from 1 to the limit of %d", name, n, experiments.MaxRuns)
		}
		return nil
	}}
}

func seedFlag(usage string) cli.Flag {
	return &cli.Int64Flag{Name: "seed", Usage: usage, Value: 1, Base: 10}
}

func checkLog(_ *cli.Context, detail string) error {
	if _, err := results.ParseDetail(detail); err != nil {
		return fmt.Errorf("--log: %w", err)
	}
	return nil
}

// argument returns a command's one argument, which may be empty if it is optional.
func argument(c *cli.Context) (string, error) {
	usage := c.Command.ArgsUsage
	switch {
	case c.NArg() > 1:
		return "", fmt.Errorf("%s takes one %s, but was given %q: repeat a flag for each of its values", c.Command.Name, usage, c.Args().Slice())
	case c.NArg() == 0 && usage[0] != '[':
		return "", fmt.Errorf("%s needs its %s: see joulegym %[1]s --help", c.Command.Name, usage)
	}
	return c.Args().First(), nil
}

func (p *program) scenarioOptions(c *cli.Context) scenario.Options {
	return scenario.Options{Trace: c.String("trace"), Set: c.StringSlice("set"), Policies: p.registry}
}

// scenario loads the scenario that a command names.
func (p *program) scenario(c *cli.Context) (*scenario.Scenario, error) {
	name, err := argument(c)
	if err != nil {
		return nil, err
	}
	return scenario.Load(name, p.scenarioOptions(c))
}

// runner returns the runner that the shared flags describe, with a new folder unless one is given.
func (p *program) runner(c *cli.Context, name string) *experiments.Runner {
	out := c.String("out")
	if out == "" {
		// The random end keeps apart commands that start in the same second.
		out = filepath.Join("runs", name+time.Now().Format("-20060102-150405-")+strings.ToLower(rand.Text()[:4]))
	}
	return &experiments.Runner{Out: out, Overwrite: c.Bool("overwrite"), Log: c.String("log"), Workers: c.Int("workers"),
		Progress: p.progressBar(), Command: p.args}
}
