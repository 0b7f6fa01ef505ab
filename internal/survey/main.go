// Survey times every policy, agent, learner, trace reader and the report, through Go, the command line
// and Python, on a made-up input and on one ten times as large. It flags what grows faster than its input.
//
//	go run ./internal/survey [-python PROGRAM] [-keep DIR] [-limit 3m] [REGEXP]
package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	growth = 10
	// A cost is flagged past twice the growth of the input: caches and logarithms account for less.
	tolerated = 2 * growth
	// A large run is stopped once it has taken this many times as long as the small one, and at least leastWait.
	hopeless, leastWait = 4 * growth, 3 * time.Second
	// Smaller costs than these are lost in the noise of starting a process, so they count as these.
	leastSeconds, leastBytes = 0.005, 4e6
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	run := parent
	if os.Getenv(childVariable) != "" {
		run = child
	}
	err := run(ctx, os.Args)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "survey:", err)
		os.Exit(1)
	}
}

type survey struct {
	self, python, dir string
	keep              bool
	limit             time.Duration
	last              map[int]cost // by scale, of the last command
}

func parent(ctx context.Context, args []string) (err error) {
	debug.SetGCPercent(5) // A child's peak memory is never less than this process's, whose garbage would hide small ones.
	s := survey{last: map[int]cost{}}
	flags := flag.NewFlagSet("survey [flags] [REGEXP of cases]", flag.ExitOnError)
	flags.StringVar(&s.python, "python", "python3", "the Python `PROGRAM` that has joulegym installed")
	flags.StringVar(&s.dir, "keep", "", "leave the inputs, and each case's output and CPU profile, in `DIR`")
	flags.DurationVar(&s.limit, "limit", 3*time.Minute, "give up on a command after this long")
	_ = flags.Parse(args[1:]) // it exits on an error
	filter, err := regexp.Compile(strings.Join(flags.Args(), "|"))
	if err != nil {
		return err
	}
	all, err := probes()
	if err != nil {
		return err
	}
	if all = slices.DeleteFunc(all, func(p probe) bool { return !filter.MatchString(p.name) }); len(all) == 0 {
		return fmt.Errorf("no case matches %s", filter)
	}
	if s.self, err = os.Executable(); err != nil {
		return err
	}
	if s.keep = s.dir != ""; !s.keep {
		if s.dir, err = os.MkdirTemp("", "survey"); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(s.dir)) }()
	}
	for _, scale := range []int{1, growth} {
		if err := os.MkdirAll(s.folder(scale), 0o777); err != nil {
			return err
		}
		if _, err := s.run(ctx, scale, "", "write-worlds SCALE", s.limit); err != nil {
			return err
		}
	}
	return s.table(ctx, all)
}

func (s *survey) folder(scale int) string { return filepath.Join(s.dir, "x"+strconv.Itoa(scale)) }

func (s *survey) table(ctx context.Context, all []probe) error {
	fmt.Println("CPU time and peak memory are beyond those of a process that only starts.")
	fmt.Printf("%-34s %9s %8s %9s %8s %16s %7s %7s\n", "case", "small ms", "MB", "large ms", "MB", "large, a second", "time", "memory")
	failed, flagged := 0, 0
	for _, p := range all {
		idle := "--version"
		if strings.HasPrefix(p.command, "python") {
			idle = "python"
		}
		start, err := s.run(ctx, 1, "", idle, s.limit)
		if err != nil && idle == "python" {
			fmt.Printf("%-34s skipped: %s cannot import joulegym\n", p.name, s.python)
			continue
		}
		small, errSmall := s.measure(ctx, p, 1, start, s.limit)
		large, errLarge := s.measure(ctx, p, growth, start, min(max(hopeless*small.wall, leastWait), s.limit))
		// On a busy machine a run may be stopped before its CPU time shows anything. That is a failure.
		stopped := errors.Is(errLarge, context.DeadlineExceeded) && large.seconds > tolerated*small.seconds
		if stopped {
			errLarge = nil
		}
		if ctx.Err() != nil {
			return ctx.Err()
		} else if err := cmp.Or(err, errSmall, errLarge); err != nil {
			fmt.Printf("%-34s failed: %v\n", p.name, err)
			failed++
			continue
		}
		slower, larger, mark := large.seconds/small.seconds, large.bytes/small.bytes, ""
		if max(slower, larger) > tolerated {
			mark = "  GROWS"
			flagged++
		}
		if stopped {
			mark += ", and was stopped"
		}
		fmt.Printf("%-34s %9.0f %8.0f %9.0f %8.0f %10.0f %-5s %6.1fx %6.1fx%s\n", p.name, small.seconds*1e3, small.bytes/1e6,
			large.seconds*1e3, large.bytes/1e6, large.work/large.seconds, large.unit, slower, larger, mark)
	}
	fmt.Printf("%d of %d cases grow more than %d-fold at %d times the size.\n", flagged, len(all), tolerated, growth)
	if failed > 0 {
		return fmt.Errorf("%d cases failed", failed)
	}
	return nil
}

// cost is what a process took, and what it did.
type cost struct {
	seconds, bytes, work float64
	unit, command        string
	wall                 time.Duration
}

func (s *survey) measure(ctx context.Context, p probe, scale int, start cost, limit time.Duration) (c cost, err error) {
	var prepared cost
	if p.prepare == s.last[scale].command { // as where the last case trained this one's model
		prepared = s.last[scale]
	} else if p.prepare != "" {
		if prepared, err = s.run(ctx, scale, "", p.prepare, s.limit); err != nil {
			return c, err
		}
	}
	delete(s.last, scale)
	c, err = s.run(ctx, scale, strings.ReplaceAll(p.name, "/", "_"), p.command, limit)
	if err == nil {
		s.last[scale] = c
	}
	if c.unit == "" {
		c.work, c.unit = prepared.work, prepared.unit
	}
	noise := max(leastSeconds, start.seconds/5) // Python takes long to start, and never quite as long
	c.seconds, c.bytes = max(c.seconds-start.seconds, noise), max(c.bytes-start.bytes, leastBytes)
	return c, err
}

// run runs a command. If it has a name, its output and profile may be kept under that.
func (s *survey) run(ctx context.Context, scale int, name, command string, limit time.Duration) (cost, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	args := strings.Fields(strings.ReplaceAll(command, "SCALE", strconv.Itoa(scale)))
	c := exec.CommandContext(ctx, s.self, args...)
	if args[0] == "python" {
		c = exec.CommandContext(ctx, s.python, append([]string{"survey.py"}, args[1:]...)...)
	}
	var complaint bytes.Buffer
	c.Dir, c.Stderr, c.Env = s.folder(scale), &complaint, append(os.Environ(), childVariable+"=1", "JOULEGYM_PROGRAM="+s.self)
	keep := s.keep && name != ""
	if keep {
		c.Env = append(c.Env, profileVariable+"="+name+".prof")
	}
	began := time.Now()
	out, err := c.Output()
	took := cost{command: command, wall: time.Since(began)}
	if state := c.ProcessState; state != nil {
		took.seconds, took.bytes = (state.UserTime() + state.SystemTime()).Seconds(), peak(state)
	}
	if err != nil {
		return took, fmt.Errorf("%s, at scale %d: %w %s", args, scale, cmp.Or(ctx.Err(), err), bytes.TrimSpace(complaint.Bytes()))
	}
	if keep {
		err = os.WriteFile(filepath.Join(c.Dir, name+".out"), out, 0o666)
	}
	took.work, took.unit = count(out)
	return took, err
}

// count adds up the work that a command's lines of JSON tell of.
func count(out []byte) (work float64, unit string) {
	for lines := json.NewDecoder(bytes.NewReader(out)); ; {
		var line map[string]any
		if lines.Decode(&line) != nil {
			return work, unit
		}
		for _, key := range []string{"jobs_arrived", "steps", "rows"} {
			if n, ok := line[key].(float64); ok {
				work, unit = work+n, strings.TrimSuffix(key, "_arrived")
				break
			}
		}
	}
}
