package cmd

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/joulegym/joulegym/cmd/internal/bridge"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/urfave/cli/v2"
)

// serveCommands are what the Python package runs. They take compare's flags, and are part of every
// build of the command so that Python can use a user's own policies too.
func (p *program) serveCommands() []*cli.Command {
	envs, comparison := p.compareCommand(), p.compareCommand()
	compare := comparison.Action
	envs.Name, envs.Hidden = "serve-envs", true
	envs.Flags = append(envs.Flags, &cli.StringSliceFlag{Name: "more-traces"})
	envs.Action = p.serving(func(c *cli.Context, conn *bridge.Conn) error {
		var all []bridge.Window
		for _, trace := range append([]string{c.String("trace")}, c.StringSlice("more-traces")...) {
			windows, err := p.windows(c, trace)
			if err != nil {
				return err
			}
			all = append(all, windows...)
		}
		return conn.ServeEnvs(all, func(note string) { p.sayNotes([]string{note}) })
	})
	comparison.Name, comparison.Hidden = "serve-compare", true
	comparison.Action = p.serving(func(c *cli.Context, conn *bridge.Conn) (err error) {
		if p.registry, err = conn.Functions(p.registry); err != nil {
			return err
		}
		if err := compare(c); err != nil {
			return err
		}
		return conn.Finish()
	})
	return []*cli.Command{envs, comparison}
}

// windows returns the episodes that the flags choose on a trace, which may be empty.
func (p *program) windows(c *cli.Context, trace string) (all []bridge.Window, err error) {
	options := p.scenarioOptions(c)
	options.Trace = trace
	s, err := scenario.Load(c.Args().First(), options)
	if err != nil {
		return nil, err
	}
	p.sayNotes(s.Notes)
	selection, err := selection(c, s)
	if err != nil {
		return nil, err
	}
	windows, _, err := selection.Apply(s, false)
	for _, span := range windows.Spans {
		all = append(all, bridge.Window{Scenario: s, Span: span})
	}
	return all, err
}

// How long a server that must stop has to remove what it has half written, and how often it looks
// whether Python is still there.
const (
	grace     = time.Second
	heartbeat = 200 * time.Millisecond
)

// serving runs a server on standard input and output. The end of its input stops it. So does the end of
// its parent, as it may be deep in a long step then, or another process may hold the pipe open.
func (p *program) serving(serve func(*cli.Context, *bridge.Conn) error) cli.ActionFunc {
	return func(c *cli.Context) error {
		parent := os.Getppid()
		signal.Ignore(syscall.SIGPIPE) // which would leave no time to clean up
		conn, err := bridge.Greet(os.Stdin, p.stdout)
		if err != nil {
			return err
		}
		p.stdout, os.Stdout = io.Discard, os.Stderr // a policy that prints must not join the conversation
		ctx, stop := context.WithCancel(c.Context)
		defer stop()
		c.Context = ctx
		done := make(chan error, 2)
		go func() { done <- serve(c, conn) }()
		go func() {
			for ctx.Err() == nil && os.Getppid() == parent {
				time.Sleep(heartbeat)
			}
			stop()
			time.Sleep(grace)
			done <- ctx.Err()
		}()
		if err := <-done; !errors.Is(err, bridge.ErrGone) {
			return err
		}
		return nil
	}
}
