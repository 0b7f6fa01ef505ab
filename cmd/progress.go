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
	f, isFile := p.stderr.(*os.File)
	switch {
	case !isFile:
		return nil
	case term.IsTerminal(int(f.Fd())):
		return &bar{terminal: f}
	}
	return &progressLines{say: p.say, wait: firstLine, last: time.Now()}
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

// progressLines tells of progress where no bar can be drawn, as in a log. The lines come ever more seldom.
type progressLines struct {
	say func(format string, args ...any)

	mu   sync.Mutex
	task string
	done float64
	last time.Time
	wait time.Duration
}

const firstLine, longestSilence = 5 * time.Second, time.Minute

func (l *progressLines) Begin(task string) { l.task, l.done = task, 0 }

func (l *progressLines) Add(share float64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.done += share
	if time.Since(l.last) >= l.wait {
		l.say("%s: %.0f%%", l.task, 100*min(l.done, 1))
		l.last, l.wait = time.Now(), min(l.wait*5/4, longestSilence)
	}
}

func (*progressLines) End() {}
