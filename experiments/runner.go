package experiments

import (
	"cmp"
	"context"
	"runtime"
	"runtime/debug"

	"github.com/joulegym/joulegym/internal/parallel"
	"github.com/joulegym/joulegym/results"
)

// Progress shows how far long work has come. Add is called from several goroutines.
type Progress interface {
	Begin(task string)
	Add(share float64)
	End()
}

type silent struct{}

func (silent) Begin(string) {}
func (silent) Add(float64)  {}
func (silent) End()         {}

// share passes the progress of one part of the work on as its share of all.
type share struct {
	silent
	done float64
	tell func(done float64)
}

func (s *share) Add(more float64) {
	s.done = min(s.done+more, 1)
	s.tell(s.done)
}

// Runner is where experiments run and what they leave.
type Runner struct {
	Out       string // the results folder
	Overwrite bool
	Log       string   // none, timeline or all; empty leaves it to the scenario
	Workers   int      // 0 is one for each core
	Progress  Progress // may be nil
	Command   []string // for the manifest
	// Validated, if set, is told each time that a training of so many iterations is measured.
	Validated func(p results.CurvePoint, iterations int)
}

func (r *Runner) workers() int { return cmp.Or(r.Workers, runtime.GOMAXPROCS(0)) }

func (r *Runner) progress() Progress { return cmp.Or[Progress](r.Progress, silent{}) }

// Detail returns how much of each run is logged.
func (r *Runner) Detail(unlessGiven string) results.Detail {
	detail, _ := results.ParseDetail(cmp.Or(r.Log, unlessGiven)) // the flag and the scenario have checked their names
	return detail
}

// Each calls do for 0 to n-1 on the runner's workers, and stops at the first error. Each call may say what
// share of its own work is done.
func (r *Runner) Each(ctx context.Context, task string, n int, do func(ctx context.Context, i int, progress func(float64)) error) error {
	bar := r.progress()
	bar.Begin(task)
	defer bar.End()
	return parallel.Each(ctx, r.workers(), n, func(ctx context.Context, i int) error {
		shown := 0.0
		progress := func(done float64) {
			bar.Add((done - shown) / float64(n))
			shown = done
		}
		if err := do(ctx, i, progress); err != nil {
			return err
		}
		progress(1)
		return nil
	})
}

// release is the version of this source tree.
const release = "0.1.0"

// Version returns joulegym's version, with the commit that it was built from if that is known.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				return release + "+" + setting.Value[:min(12, len(setting.Value))]
			}
		}
	}
	return release
}
