package cmd

import (
	"path/filepath"

	"github.com/joulegym/joulegym/experiments"
	"github.com/joulegym/joulegym/results"
	"github.com/joulegym/joulegym/results/report"
	"github.com/urfave/cli/v2"
)

func (p *program) reportCommand() *cli.Command {
	return &cli.Command{
		Name: "report", Usage: "summarise a results folder, and write its report, figures and tables", ArgsUsage: "DIR",
		Description: "Example:\n  joulegym report runs/first --baseline best-fit --metric wait_mean_s",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "baseline", Usage: "measure differences from policy `P`", DefaultText: "as when the runs were made"},
			&cli.StringFlag{Name: "metric", Usage: "compare and rank by `COLUMN` of runs.parquet", DefaultText: "the objective's"},
			jsonFlag("print each run as a line of JSON, and nothing else"),
		},
		Action: func(c *cli.Context) error {
			dir, err := argument(c)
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

// presentFolder prints the runs of a folder that has its report, and returns them.
func (p *program) presentFolder(c *cli.Context, dir string) ([]results.Run, error) {
	runs, manifest, err := results.Load(dir)
	if err != nil {
		return nil, err
	}
	return runs, p.present(c, &experiments.Outcome{Runs: runs, Manifest: manifest}, filepath.Join(dir, results.ReportFile))
}
