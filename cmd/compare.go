package cmd

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/joulegym/joulegym/experiments"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/results"
	"github.com/joulegym/joulegym/results/report"
	"github.com/urfave/cli/v2"
)

const policyUsage = "`P`: a name, name:key=value,..., a learner to train first, a model file, or python:module:factory; + joins policies for different decisions"

func (p *program) runCommand() *cli.Command {
	return &cli.Command{
		Name: "run", Usage: "run one policy on one episode", ArgsUsage: "[SCENARIO]",
		Description: "Example:\n  joulegym run grid200 --policy best-fit --set agents.idle_shutdown.after=60s",
		Flags: withSharedFlags(
			&cli.StringSliceFlag{Name: "policy", Usage: "run " + policyUsage, DefaultText: "the scenario's"},
			seedFlag("draw jobs, faults and random choices from seed `N`"),
			splitFlag(),
			decisionsFlag(),
		),
		Action: func(c *cli.Context) error {
			specs := c.StringSlice("policy")
			if len(specs) > 1 {
				return errors.New("run takes one --policy: use compare for several")
			}
			s, err := p.scenario(c)
			if err != nil {
				return err
			}
			spec := cmp.Or(append(specs, s.File.Policies.Default)...)
			runner := p.runner(c, s.Name)
			outcome, err := p.compare(c, runner, experiments.Comparison{Scenario: s, Policies: []string{spec}, FirstSeed: c.Int64("seed"), Seeds: 1,
				Selection: experiments.Selection{Split: c.String("split")}, Decisions: c.Bool("decisions")})
			if err != nil {
				return err
			}
			return p.present(c, outcome, runner.Out)
		},
	}
}

func (p *program) compareCommand() *cli.Command {
	return &cli.Command{
		Name: "compare", Usage: "run several policies on the same episodes, and report", ArgsUsage: "[SCENARIO]",
		Description: "Example:\n  joulegym compare huawei --trace vms.csv --policy first-fit --policy least-power --windows 11",
		Flags: withSharedFlags(
			&cli.StringSliceFlag{Name: "policy", Usage: "add " + policyUsage, DefaultText: "the scenario's"},
			&cli.StringFlag{Name: "baseline", Usage: "measure differences from policy `P`", DefaultText: "the first"},
			countFlag("seeds", "repeat with `N` seeds", "10 where anything is random, else 1"),
			seedFlag("start the seeds at `N`"),
			countFlag("train-seeds", "train each learner `N` times", "1"),
			splitFlag(),
			countFlag("windows", "measure each run in `N` consecutive parts", "1"),
			&cli.StringFlag{Name: "episodes", Usage: "make a run for each row of `FILE`, a table of first_job,jobs"},
			decisionsFlag(),
		),
		Action: func(c *cli.Context) error {
			s, err := p.scenario(c)
			if err != nil {
				return err
			}
			selection, err := selection(c, s)
			if err != nil {
				return err
			}
			runner := p.runner(c, s.Name)
			outcome, err := p.compare(c, runner, experiments.Comparison{Scenario: s, Policies: c.StringSlice("policy"),
				FirstSeed: c.Int64("seed"), Seeds: c.Int("seeds"), TrainSeeds: c.Int("train-seeds"), Selection: selection,
				Baseline: c.String("baseline"), Decisions: c.Bool("decisions")})
			if err != nil {
				return err
			}
			if err := report.Write(runner.Out, report.Options{}); err != nil {
				return err
			}
			return p.present(c, outcome, filepath.Join(runner.Out, results.ReportFile))
		},
	}
}

// compare makes a comparison. If that is interrupted with a training under way or done, it says how to go on.
func (p *program) compare(c *cli.Context, runner *experiments.Runner, comparison experiments.Comparison) (*experiments.Outcome, error) {
	outcome, err := runner.Compare(c.Context, comparison)
	p.sayHowToResume(err, runner.Out, results.TrainingDir)
	return outcome, err
}

func decisionsFlag() cli.Flag {
	return switchFlag("decisions", "log every decision's features, mask and action, for offline learning")
}

func splitFlag() cli.Flag {
	return &cli.StringFlag{Name: "split", Usage: "run only `PART` of the trace, as learners divide it: train, validation or test"}
}

func selection(c *cli.Context, s *scenario.Scenario) (chosen experiments.Selection, err error) {
	if !c.IsSet("episodes") {
		return experiments.Selection{Split: c.String("split"), Windows: c.Int("windows")}, nil
	}
	for _, other := range []string{"windows", "split"} {
		if c.IsSet(other) {
			return chosen, fmt.Errorf("give --%s or --episodes, not both", other)
		}
	}
	chosen.Episodes, err = experiments.ReadEpisodes(c.String("episodes"), s)
	return chosen, err
}

// present prints an outcome as JSON, or as a table with the place of its results.
func (p *program) present(c *cli.Context, o *experiments.Outcome, where string) error {
	p.sayNotes(o.Manifest.Notes)
	p.sayMasked(o.Runs)
	if !c.Bool("json") {
		defer p.say("\nresults: %s", where)
		return printTable(p.stdout, o.Runs, o.Manifest.Baseline)
	}
	for i := range o.Runs {
		if err := p.printJSON(&o.Runs[i]); err != nil {
			return err
		}
	}
	return nil
}
