package cmd

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/joulegym/joulegym/experiments"
	"github.com/joulegym/joulegym/results"
	"github.com/joulegym/joulegym/results/report"
	"github.com/urfave/cli/v2"
)

func (p *program) reportCommand() *cli.Command {
	return &cli.Command{
		Name: "report", Usage: "summarise results folders, and write their report, figures and tables", ArgsUsage: "DIR...",
		Description: "The runs of several folders are put together in a new one.\n" +
			"Example:\n  joulegym report runs/first --baseline best-fit --metric wait_mean_s",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "baseline", Usage: "measure differences from policy `P`", DefaultText: "as when the runs were made"},
			&cli.StringFlag{Name: "metric", Usage: "compare and rank by `COLUMN` of runs.parquet", DefaultText: "the objective's"},
			&cli.StringFlag{Name: "out", Usage: "put the runs of several folders in `DIR`", DefaultText: "a new folder in runs/"},
			switchFlag("overwrite", "replace the results that are in --out"),
			jsonFlag("print each run as a line of JSON, and nothing else"),
		},
		Action: func(c *cli.Context) error {
			dir, err := p.reportFolder(c)
			if err != nil {
				return err
			}
			comparison, err := report.WriteComparison(dir, report.Options{Baseline: c.String("baseline"), Metric: c.String("metric")})
			if err != nil {
				return err
			}
			if comparison != nil && c.Bool("json") {
				_, err := p.presentFolder(c, dir)
				return err
			}
			defer p.say("\nreport: %s", filepath.Join(dir, results.ReportFile))
			if comparison == nil {
				return nil
			}
			return printComparison(p.stdout, comparison)
		},
	}
}

// reportFolder returns the one folder that is given, or else a new one with the runs of all.
func (p *program) reportFolder(c *cli.Context) (string, error) {
	if c.NArg() == 0 || c.NArg() == 1 && !c.IsSet("out") {
		return argument(c)
	}
	out := p.runner(c, "report").Out
	return out, results.Combine(out, c.Args().Slice(), c.Bool("overwrite"), p.args)
}

// sayMasked notes each policy that chose masked actions.
func (p *program) sayMasked(runs []results.Run) {
	masked := map[string]int64{}
	for i := range runs {
		if n := runs[i].MaskedActions; n != nil && *n > 0 {
			masked[runs[i].Policy] += *n
		}
	}
	for _, policy := range slices.Sorted(maps.Keys(masked)) {
		p.say("note: %s chose %d masked actions, and the next allowed were taken", policy, masked[policy])
	}
}

// presentFolder prints the runs of a folder that has its report, and returns them.
func (p *program) presentFolder(c *cli.Context, dir string) ([]results.Run, error) {
	runs, manifest, err := results.Load(dir)
	if err != nil {
		return nil, err
	}
	return runs, p.present(c, &experiments.Outcome{Runs: runs, Manifest: manifest}, filepath.Join(dir, results.ReportFile))
}
