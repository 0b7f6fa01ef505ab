// Package cmd is the joulegym command. Call Main with a registry of your own to build the same command
// with your policies in it.
package cmd

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/joulegym/joulegym/cmd/internal/bridge"
	"github.com/joulegym/joulegym/experiments"
	"github.com/joulegym/joulegym/internal/suggest"
	"github.com/joulegym/joulegym/policies"
	"github.com/joulegym/joulegym/results"
	"github.com/urfave/cli/v2"
)

const interrupted = 130 // the exit code that shells give to SIGINT

// Main runs the command line and exits.
func Main(registry *policies.Registry) {
	putOffFirstCollection()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() {
		stop()                      // a second interrupt kills
		time.Sleep(5 * time.Second) // as does this, if a run is long between decisions; results are safe from both
		os.Exit(interrupted)
	})
	os.Exit(Run(ctx, registry, os.Args, os.Stdout, os.Stderr))
}

// putOffFirstCollection lets the heap reach 16 MB, and not 4, before garbage is first collected. Until then it is mostly
// the trace, which is no garbage. The collector then goes on at its usual pace.
func putOffFirstCollection() {
	usual := debug.SetGCPercent(400)
	runtime.AddCleanup(new(*int), func(percent int) { debug.SetGCPercent(percent) }, usual)
}

// Run runs a command line, whose first word is the program's name, and returns its exit code.
func Run(ctx context.Context, registry *policies.Registry, args []string, stdout, stderr io.Writer) int {
	var python bridge.Workers
	defer python.Close()
	p := &program{registry: registry.Clone().Add(python.Entry(registry)), args: args, stdout: stdout, stderr: stderr}
	app := p.app()
	args, err := flagsFirst(app, args)
	if err == nil {
		err = app.RunContext(ctx, args)
	}
	switch {
	case err == nil:
		return 0
	case errors.Is(err, context.Canceled):
		p.say("joulegym: interrupted")
		return interrupted
	case errors.Is(err, results.ErrNotEmpty):
		err = fmt.Errorf("%w: choose another --out, or add --overwrite to replace its results", err)
	}
	p.say("joulegym: %v", err)
	return 1
}

// program is what all commands share.
type program struct {
	registry       *policies.Registry
	args           []string
	stdout, stderr io.Writer
}

func (p *program) app() *cli.App {
	app := &cli.App{
		Name:    "joulegym",
		Usage:   "run, compare and train energy-aware scheduling policies",
		Version: experiments.Version(),
		Commands: []*cli.Command{
			p.runCommand(),
			p.compareCommand(),
			p.trainCommand(),
			p.sweepCommand(),
			p.benchCommand(),
			p.reportCommand(),
			p.inspectCommand(),
			p.listCommand(),
		},
		Writer:                    p.stdout,
		ErrWriter:                 p.stderr,
		DisableSliceFlagSeparator: true, // a policy's options hold commas
		ExitErrHandler:            func(*cli.Context, error) {},
		OnUsageError:              usageError,
	}
	app.Commands = append(app.Commands, p.serveCommands()...)
	for _, c := range app.Commands {
		c.OnUsageError, c.HideHelpCommand = usageError, true
	}
	return app
}

// usageError keeps a mistake to one message, where the library would add the whole help.
func usageError(_ *cli.Context, err error, _ bool) error { return err }

// say writes a line for the user to standard error, where there is nobody to tell of a failure.
func (p *program) say(format string, args ...any) { _, _ = fmt.Fprintf(p.stderr, format+"\n", args...) }

func (p *program) sayNotes(notes []string) {
	for _, note := range notes {
		p.say("note: %s", note)
	}
}

// printJSON writes a value to standard output as one line.
func (p *program) printJSON(v any) error {
	encoder := json.NewEncoder(p.stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}

// flagsFirst moves a command's flags before its arguments, since the library ignores those after.
func flagsFirst(app *cli.App, args []string) ([]string, error) {
	if len(args) < 2 || strings.HasPrefix(args[1], "-") || args[1] == "help" {
		return args, nil
	}
	command := app.Command(args[1])
	if command == nil {
		var names []string
		for _, c := range app.VisibleCommands() {
			names = append(names, c.Name)
		}
		return nil, suggest.Unknown("command", args[1], names)
	}
	takesValue, names := map[string]bool{}, []string{"--help", "--h"}
	for _, f := range command.Flags {
		for _, name := range f.Names() {
			takesValue["--"+name], names = f.(cli.DocGenerationFlag).TakesValue(), append(names, "--"+name)
		}
	}
	flags, plain := slices.Clone(args[:2]), []string{"--"}
	for rest := args[2:]; len(rest) > 0; rest = rest[1:] {
		name, value, joined := strings.Cut("--"+strings.TrimLeft(rest[0], "-"), "=")
		switch {
		case rest[0] == "--":
			return slices.Concat(flags, plain, rest[1:]), nil
		case !strings.HasPrefix(rest[0], "-"):
			plain = append(plain, rest[0])
		case !slices.Contains(names, name):
			return nil, fmt.Errorf("%s: %w", command.Name, suggest.Unknown("flag", name, names[2:]))
		case name == "--help" || name == "--h":
			return []string{args[0], command.Name, "--help"}, nil
		case joined && value == "":
			return nil, fmt.Errorf("%s needs a value", name)
		case joined || !takesValue[name]:
			flags = append(flags, rest[0])
		case len(rest) == 1 || rest[1] == "" || slices.Contains(names, rest[1]):
			return nil, fmt.Errorf("%s needs a value", name)
		default:
			flags, rest = append(flags, rest[0], rest[1]), rest[1:]
		}
	}
	return append(flags, plain...), nil
}
