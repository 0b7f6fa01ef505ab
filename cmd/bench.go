package cmd

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/joulegym/joulegym/experiments/bench"
	"github.com/joulegym/joulegym/experiments/sweep"
	"github.com/joulegym/joulegym/internal/suggest"
	"github.com/urfave/cli/v2"
)

const benchTrainSeeds = 5

func (p *program) benchCommand() *cli.Command {
	return &cli.Command{
		Name: "bench", Usage: "score a policy or a learner on the suite of tasks", ArgsUsage: "[TASK]...",
		Description: "Example:\n  joulegym bench place cloud --policy ppo --train-seeds 2\n\nThe same command resumes. joulegym list names the tasks.",
		Flags: append([]cli.Flag{
			&cli.StringFlag{Name: "data", Usage: "find the tasks' traces in `DIR`"},
			&cli.StringSliceFlag{Name: "policy", Usage: "score " + policyUsage, DefaultText: "the default learner"},
			countFlag("train-seeds", "train each learner `N` times", fmt.Sprint(benchTrainSeeds)),
			&cli.StringFlag{Name: "split", Usage: "run on `DATA`: validation or test", Value: bench.Validation},
			&cli.StringFlag{Name: "out", Usage: "keep the models and the runs in `DIR`", Value: filepath.Join("runs", "bench")},
			switchFlag("overwrite", "make the saved runs again"),
			countFlag("workers", "use `N` cores", "all"),
			jsonFlag("print each score as a line of JSON, and nothing else"),
		}, batchFlags()...),
		Action: p.bench,
	}
}

func (p *program) newBench(c *cli.Context) (*bench.Bench, error) {
	b := &bench.Bench{Runner: *p.runner(c, ""), Registry: p.registry, Policies: c.StringSlice("policy"), Say: p.say,
		TrainSeeds: cmp.Or(c.Int("train-seeds"), benchTrainSeeds), Split: strings.ToLower(c.String("split")), Data: c.String("data")}
	if splits := []string{bench.Validation, bench.Test}; !slices.Contains(splits, b.Split) {
		return nil, fmt.Errorf("--split: %w", suggest.Unknown("split", b.Split, splits))
	}
	if info, err := os.Stat(b.Data); b.Data != "" && (err != nil || !info.IsDir()) {
		return nil, fmt.Errorf("--data %s: there is no such folder", b.Data)
	}
	return b, nil
}

func (p *program) bench(c *cli.Context) error {
	tasks, err1 := bench.Select(c.Args().Slice())
	shard, err2 := sweepMode(c)
	b, err3 := p.newBench(c)
	if err := cmp.Or(err1, err2, err3); err != nil {
		return err
	}
	var trials []*bench.Trial
	for _, task := range tasks { // every mistake is found before any work
		t, err := b.Open(c.Context, task)
		if err != nil {
			return fmt.Errorf("%s: %w", task.Name, err)
		}
		if c.IsSet("expect") { // a Slurm job is for one part
			t.Parts = slices.DeleteFunc(t.Parts, func(part bench.Part) bool { return part.Digest() != c.String("expect") })
		}
		if len(t.Parts) > 0 {
			trials = append(trials, t)
		}
	}
	switch {
	case len(trials) == 0 && c.IsSet("expect"):
		return errors.New("a trace or a model has changed since this job was submitted: submit it again")
	case len(trials) == 0:
		return errors.New("every task was skipped")
	}
	// A task that fails does not keep the others from being scored.
	var scores []bench.Score
	var failures []error
	for _, t := range trials {
		own, err := p.benchTrial(c, b, t, shard)
		if c.Context.Err() != nil {
			return c.Context.Err()
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", t.Name, err))
		}
		scores = append(scores, own...)
	}
	if c.Bool("slurm") && len(failures) == 0 {
		p.say("when the jobs have ended, the same command with --merge in place of Slurm's flags prints the scores")
	}
	return errors.Join(append(failures, p.printScores(c, scores, b.Runner.Out))...)
}

// benchTrial does with each part of a trial what the flags ask for, and returns its scores if that completes it.
func (p *program) benchTrial(c *cli.Context, b *bench.Bench, t *bench.Trial, shard sweep.Shard) (_ []bench.Score, err error) {
	for _, part := range t.Parts {
		part.AnyBuild = c.Bool("any-build")
		switch {
		case c.Bool("dry-run"):
			_, err = part.DryRun()
		case c.Bool("slurm"):
			err = p.submitPart(c, b, t.Name, part)
		case c.IsSet("shard"):
			err = part.RunShard(c.Context, shard)
		case c.Bool("merge"):
			err = part.Merge()
		default:
			err = part.Run(c.Context)
		}
		if err != nil {
			return nil, err
		}
	}
	if slices.ContainsFunc([]string{"dry-run", "slurm", "shard", "expect"}, c.IsSet) {
		return nil, nil
	}
	return t.Scores()
}

func (p *program) submitPart(c *cli.Context, b *bench.Bench, task string, part bench.Part) error {
	args := []string{"bench", task, "--out=" + b.Runner.Out, "--split=" + b.Split, fmt.Sprint("--train-seeds=", b.TrainSeeds)}
	if b.Data != "" {
		args = append(args, "--data="+b.Data)
	}
	for _, policy := range b.Policies {
		args = append(args, "--policy="+policy)
	}
	sub, err := submit(c, part.Sweep, args)
	if err != nil {
		return err
	}
	return p.announce(c, sub, fmt.Sprintf("%s: it ends with job %s; logs: %s", part.Name, sub.Merge, sub.Logs))
}

func (p *program) printScores(c *cli.Context, scores []bench.Score, out string) error {
	if len(scores) > 0 && !c.Bool("json") {
		_, err := io.WriteString(p.stdout, tableText(bench.Table(scores), widthFor(p.stdout)))
		p.say("\nruns and models: %s", out)
		return err
	}
	for _, score := range scores {
		if err := p.printJSON(score); err != nil {
			return err
		}
	}
	return nil
}
