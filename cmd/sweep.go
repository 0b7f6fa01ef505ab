package cmd

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/joulegym/joulegym/experiments"
	"github.com/joulegym/joulegym/experiments/sweep"
	"github.com/joulegym/joulegym/results"
	"github.com/joulegym/joulegym/results/report"
	"github.com/urfave/cli/v2"
)

// batchFlags are those of the commands that are made of sweeps.
func batchFlags() []cli.Flag {
	return []cli.Flag{
		switchFlag("dry-run", "check and count the runs, and make none"),
		switchFlag("slurm", "submit the missing runs as a Slurm job array, with a job that merges them"),
		countFlag("shards", "with --slurm, deal the runs into `N` tasks", fmt.Sprint(sweep.DefaultShards)),
		countFlag("throttle", "with --slurm, run at most `N` tasks at once", "all"),
		&cli.StringSliceFlag{Name: "sbatch", Usage: "with --slurm, pass `OPTION` to sbatch, as in --sbatch=--time=2:00:00"},
		&cli.StringFlag{Name: "shard", Usage: "make only part `K/N` of the runs, for any batch system; K counts from 1"},
		switchFlag("merge", "write the results from what shards have made"),
		switchFlag("any-build", "accept saved runs that another build of joulegym made"),
		&cli.StringFlag{Name: "expect", Hidden: true}, // the sweep's digest when a job was submitted
	}
}

func (p *program) sweepCommand() *cli.Command {
	flags := withSharedFlags(batchFlags()...)
	for _, f := range flags {
		if f, ok := f.(*cli.StringFlag); ok && f.Name == "out" {
			f.DefaultText = "a folder in runs/ that the same command finds again"
		}
	}
	return &cli.Command{
		Name: "sweep", Usage: "run policies over a grid or a random sample of settings, and report", ArgsUsage: "SWEEP.yaml",
		Description: `Example:
  joulegym sweep idle.yaml

The same command resumes a sweep, and extends one whose file has grown. A sweep file:
  version: 1
  scenario: grid200
  policies: [first-fit, best-fit]
  seeds: 5
  grid:
    agents.idle_shutdown.after: [60s, 300s, 900s]`,
		Flags: flags, Action: p.sweep,
	}
}

func (p *program) sweep(c *cli.Context) error {
	path, err := argument(c)
	if err != nil {
		return err
	}
	shard, err := sweepMode(c)
	if err != nil {
		return err
	}
	runner := p.runner(c, "")
	if c.String("out") == "" {
		runner.Out = sweepFolder(path, c.String("trace"), c.StringSlice("set"))
	}
	s, err := sweep.Open(c.Context, runner, path, p.scenarioOptions(c))
	if err != nil {
		return err
	}
	if c.IsSet("expect") && c.String("expect") != s.Digest() {
		return fmt.Errorf("%s or a file that it names has changed since this job was submitted: submit it again", path)
	}
	s.AnyBuild, s.Say = c.Bool("any-build"), p.say

	switch {
	case c.Bool("dry-run"):
		status, err := s.DryRun()
		if err != nil {
			return err
		}
		return p.announce(c, status, "every run is valid; the results go to "+runner.Out)
	case c.Bool("slurm"):
		return p.submit(c, s, path, runner.Out)
	case c.IsSet("shard"):
		return s.RunShard(c.Context, shard)
	case c.Bool("merge"):
		err = s.Merge()
	default:
		err = s.Run(c.Context)
	}
	if err != nil {
		return err
	}
	return p.presentSweep(c, runner.Out)
}

// presentSweep reads the runs back only after the report is written, so that two copies of a large
// table are never held at once.
func (p *program) presentSweep(c *cli.Context, dir string) error {
	if err := report.Write(dir, report.Options{}); err != nil {
		return err
	}
	runs, err := p.presentFolder(c, dir)
	if err != nil {
		return err
	}
	return sweep.Failures(runs)
}

// sweepMode refuses flags that do not go together, and returns the shard if one is given.
func sweepMode(c *cli.Context) (sweep.Shard, error) {
	modes := slices.DeleteFunc([]string{"slurm", "shard", "merge"}, func(name string) bool { return !c.IsSet(name) })
	switch {
	case len(modes) > 1:
		return sweep.Shard{}, fmt.Errorf("give --%s or --%s, not both", modes[0], modes[1])
	case (c.IsSet("shards") || c.IsSet("throttle") || c.IsSet("sbatch")) && !c.Bool("slurm"):
		return sweep.Shard{}, errors.New("--shards, --throttle and --sbatch need --slurm")
	case c.Bool("overwrite") && (c.IsSet("shard") || c.Bool("merge")):
		return sweep.Shard{}, fmt.Errorf("--overwrite with --%s would drop the work of other shards", modes[0])
	case c.IsSet("shard"):
		return sweep.ParseShard(c.String("shard"))
	}
	return sweep.Shard{}, nil
}

// sweepFolder names a folder after the command's inputs, so that the same command finds it again and
// another does not. Paths count from the working folder, as runs/ does, so all can be moved together.
func sweepFolder(path, trace string, set []string) string {
	fromHere := func(path string) string {
		here, _ := os.Getwd() // without one, an absolute path stays as it is
		if relative, err := filepath.Rel(here, path); err == nil {
			path = relative
		}
		return filepath.ToSlash(filepath.Clean(path))
	}
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	return filepath.Join("runs", name+"-"+experiments.RunID(fromHere(path), fromHere(trace), strings.Join(set, "\x00"))[:8])
}

func (p *program) submit(c *cli.Context, s *sweep.Sweep, path, out string) error {
	if !filepath.IsAbs(path) {
		path = "./" + path // it may start with a dash
	}
	args := []string{"sweep", path, "--out=" + out}
	for _, name := range []string{"trace", "log"} {
		if c.IsSet(name) {
			args = append(args, "--"+name+"="+c.String(name))
		}
	}
	for _, set := range c.StringSlice("set") {
		args = append(args, "--set="+set)
	}
	sub, err := submit(c, s, args)
	if err != nil {
		return err
	}
	text := fmt.Sprintf("job %s writes %s\nlogs: %s", sub.Merge, filepath.Join(out, results.ReportFile), sub.Logs)
	if sub.Array != "" {
		text = fmt.Sprintf("submitted job array %s with %d of the shards; after it, %s", sub.Array, len(sub.Shards), text)
	}
	if sub.Cluster != "" {
		text += "\ncluster: " + sub.Cluster
	}
	return p.announce(c, sub, text)
}

// submit gives a sweep to Slurm. Its jobs run this program with args, which must name the same sweep.
func submit(c *cli.Context, s *sweep.Sweep, args []string) (*sweep.Submission, error) {
	return s.Submit(c.Context, sweep.Slurm{Args: append(args, fmt.Sprint("--any-build=", s.AnyBuild)),
		Shards: c.Int("shards"), Throttle: c.Int("throttle"), Options: c.StringSlice("sbatch")})
}

// announce prints a fact as JSON or as text.
func (p *program) announce(c *cli.Context, fact any, text string) error {
	if c.Bool("json") {
		return p.printJSON(fact)
	}
	_, err := fmt.Fprintln(p.stdout, text)
	return err
}
