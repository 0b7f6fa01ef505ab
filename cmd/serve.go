package cmd

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/joulegym/joulegym/cmd/bridge"
	"github.com/urfave/cli/v2"
)

// serveCommands are what the Python package runs. They take compare's flags, and are part of every
// build of the command so that Python can use a user's own policies too.
func (p *program) serveCommands() []*cli.Command {
	envs, comparison := p.compareCommand(), p.compareCommand()
	compare := comparison.Action
	envs.Name, envs.Hidden = "serve-envs", true
	envs.Action = p.serving(func(c *cli.Context, conn *bridge.Conn) error {
		s, err := p.scenario(c)
		if err != nil {
			return err
		}
		spans, err := spans(c, s)
		if err != nil {
			return err
		}
		return conn.ServeEnvs(s, spans)
	})
	comparison.Name, comparison.Hidden = "serve-compare", true
	comparison.Action = p.serving(func(c *cli.Context, conn *bridge.Conn) error {
		ctx, fail := context.WithCancelCause(c.Context)
		defer fail(nil)
		registry, err := conn.Functions(p.registry, fail)
		if err != nil {
			return err
		}
		c.Context, p.registry = ctx, registry
		if err := compare(c); err != nil {
			return err
		}
		return conn.Finish()
	})
	return []*cli.Command{envs, comparison}
}

// grace is how long a server that must stop has to remove what it has half written.
const grace = 500 * time.Millisecond

// serving runs a server on standard input and output. It gives up on one that is interrupted or
// orphaned, since that may be blocked in a read or deep in a long step.
func (p *program) serving(serve func(*cli.Context, *bridge.Conn) error) cli.ActionFunc {
	return func(c *cli.Context) error {
		parent := os.Getppid()
		conn, err := bridge.Greet(os.Stdin, p.stdout)
		if err != nil {
			return err
		}
		p.stdout, os.Stdout = io.Discard, os.Stderr // a policy that prints must not join the conversation
		ctx, stop := context.WithCancel(c.Context)
		defer stop()
		c.Context = ctx
		done := make(chan error, 1)
		go func() { done <- serve(c, conn) }()
		for {
			select {
			case err := <-done:
				if errors.Is(err, bridge.ErrGone) {
					return nil
				}
				return err
			case <-time.After(grace):
				if ctx.Err() != nil {
					return ctx.Err()
				}
				if os.Getppid() != parent {
					stop()
				}
			}
		}
	}
}
