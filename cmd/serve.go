package cmd

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/joulegym/joulegym/cmd/internal/bridge"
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
		p.sayNotes(s.Notes)
		selection, err := selection(c, s)
		if err != nil {
			return err
		}
		windows, _, err := selection.Apply(s, false)
		if err != nil {
			return err
		}
		return conn.ServeEnvs(s, windows.Spans)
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
			return cmp.Or(context.Cause(ctx), err) // the runner knows only that it was stopped
		}
		return conn.Finish()
	})
	return []*cli.Command{envs, comparison}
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
