package cmd

import (
	"os"
	"sync"
	"time"

	"github.com/joulegym/joulegym/experiments"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// bar draws progress on a terminal, once a task has taken long enough to need it.
type bar struct {
	terminal *os.File

	mu      sync.Mutex
	task    string
	started time.Time
	done    float64
	drawn   *progressbar.ProgressBar
}

const (
	barDelay = 300 * time.Millisecond
	barSteps = 1_000_000
)

func (p *program) progressBar() experiments.Progress {
	if f, ok := p.stderr.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		return &bar{terminal: f}
	}
	return nil
}

func (b *bar) Begin(task string) { b.task, b.started, b.done = task, time.Now(), 0 }

func (b *bar) Add(share float64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.done += share; time.Since(b.started) < barDelay {
		return
	}
	if b.drawn == nil {
		b.drawn = progressbar.NewOptions(barSteps, progressbar.OptionSetWriter(b.terminal), progressbar.OptionSetDescription(b.task),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetWidth(30))
	}
	_ = b.drawn.Set(min(int(b.done*barSteps), barSteps-1)) // a bar that cannot be drawn stops nothing
}

func (b *bar) End() {
	if b.drawn != nil {
		_ = b.drawn.Clear()
		b.drawn = nil
	}
}
