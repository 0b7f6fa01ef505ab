package cmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/joulegym/joulegym/experiments"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/policies/learn"
	"github.com/joulegym/joulegym/results"
	"github.com/urfave/cli/v2"
)

func (p *program) trainCommand() *cli.Command {
	return &cli.Command{
		Name: "train", Usage: "train a policy, and write it to DIR/model.json", ArgsUsage: "[SCENARIO]",
		Description: "An interrupted training goes on when the same command is given with the same --out.\n" +
			"Example:\n  joulegym train cloud --algo ppo:iterations=200 --out runs/ppo",
		Flags: withSharedFlags(
			&cli.StringFlag{Name: "algo", Usage: "train learner `A`: a name, or name:key=value,...", DefaultText: "the scenario's"},
			seedFlag("train from seed `N`"),
		),
		Action: func(c *cli.Context) error {
			s, err := p.scenario(c)
			if err != nil {
				return err
			}
			p.sayNotes(s.Notes)
			runner := p.runner(c, s.Name)
			runner.Validated = func(at results.CurvePoint, iterations int) {
				erase := ""
				if _, drawn := runner.Progress.(*bar); drawn {
					erase = "\r\x1b[K" // the progress bar, which draws itself again below
				}
				p.say("%siteration %d of %d: validation reward %.6g after %d steps, %.0f s", erase, at.Iteration, iterations, *at.ValidationReward, at.Steps, at.WallS)
			}
			t, err := runner.Train(c.Context, s, c.String("algo"), c.Int64("seed"))
			p.sayHowToResume(err, runner.Out, learn.CheckpointFile)
			if err != nil {
				return err
			}
			return p.presentTraining(c, s, t)
		},
	}
}

// sayHowToResume speaks if a command was interrupted, and has left in its folder what it needs to go on.
func (p *program) sayHowToResume(err error, out, needed string) {
	if _, lost := os.Stat(filepath.Join(out, needed)); lost == nil && errors.Is(err, context.Canceled) {
		p.say("to go on, give the same command with --out %s", out)
	}
}

func (p *program) presentTraining(c *cli.Context, s *scenario.Scenario, t *experiments.Training) error {
	m, last := t.Model, t.Curve[len(t.Curve)-1]
	p.sayNotes(t.Notes)
	if t.Resumed {
		p.say("note: this went on from an interrupted training")
	}
	if t.Earlier != "" {
		p.say("note: the files of the earlier training are now in %s", t.Earlier)
	}
	if c.Bool("json") {
		return p.printJSON(map[string]any{"model": t.Path, "algorithm": m.Algorithm, "train_seed": m.Seed,
			"iteration": m.Iteration, "validation_reward": m.ValidationReward, "steps": last.Steps, "wall_s": last.WallS})
	}
	purpose, split := "to test it on unseen jobs", ""
	if s.IsFill() {
		purpose = "to test it on other fills"
	} else if test, err := s.Part("test"); err == nil && test != s.Span() {
		split = " --split test"
	}
	_, err := fmt.Fprintf(p.stdout, "kept iteration %d, with a validation reward of %.6g (%s)\nmodel: %s\n%s, give run or compare: --policy %[4]s%[6]s\n",
		m.Iteration, m.ValidationReward, s.Config().Objective.Doc, t.Path, purpose, split)
	return err
}
