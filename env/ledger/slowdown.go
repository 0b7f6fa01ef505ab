package ledger

import (
	"cmp"
	"time"

	"github.com/joulegym/joulegym/internal/units"
	"github.com/joulegym/joulegym/power"
)

// LeastRunTime is what a shorter job counts as in its bounded slowdown.
const LeastRunTime = 10 * time.Second

// Stay is a job's time in the grid.
type Stay struct{ Arrival, Turnaround, Waited, RunTime time.Duration }

// Slowdown returns the job's bounded slowdown: its turnaround over its run time, where that counts as at least
// LeastRunTime, and the result as at least 1.
func (s Stay) Slowdown() float64 {
	length := max(s.RunTime, LeastRunTime)
	if s.Turnaround <= length {
		return 1
	}
	return float64(s.Turnaround) / float64(length)
}

// Close books a job that leaves with an outcome: JobsCompleted, or the reason for its rejection.
func (l *Ledger) Close(site int, outcome Count, s Stay) {
	own := s.Arrival >= l.Since
	if own {
		l.Add(site, outcome, 1)
		l.LongestWait = max(l.LongestWait, s.Waited)
	}
	if outcome == JobsCompleted && own {
		l.Add(site, TurnaroundS, power.Seconds(s.Turnaround))
		l.Add(site, Slowdown, s.Slowdown())
		l.addWait(site, s.Waited)
	} else if outcome == JobsCompleted {
		l.AddOther(site, s)
	}
}

// AddOther books the slowdown and the wait of a job that was inherited, or that is unfinished when the run ends.
func (l *Ledger) AddOther(site int, s Stay) {
	l.Add(site, OtherSlowdown, s.Slowdown())
	l.addWait(site, s.Waited)
}

// Mean slowdown alone is least if wide jobs never run. So the slowdown objective also charges for each job's wait,
// so steeply that it matters only beyond Penalties.LongWait.

// addWait books all that a job has waited.
func (l *Ledger) addWait(site int, waited time.Duration) {
	if waited > 0 {
		l.Add(site, LongWaits, eighthPower(float64(waited)/float64(units.Day)))
	}
}

func eighthPower(x float64) float64 {
	x *= x
	x *= x
	return x * x
}

// slowdown is the objective of that name. A job that is not served counts as blocking 1,000 of the shortest for its run time,
// and each hour of host time that is behind at the end counts 1.
func slowdown(b *Books) float64 {
	long := cmp.Or(time.Duration(b.given.LongWait), 3*units.Day)
	starving := b.Count(LongWaits) * eighthPower(float64(units.Day)/float64(long))
	return -b.Count(Slowdown) - b.Count(OtherSlowdown) - 100*starving - 100*b.Count(UnservedS) - b.Count(BehindS)/3600
}
