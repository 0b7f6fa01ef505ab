package ledger

import (
	"cmp"
	"time"

	"github.com/joulegym/joulegym/internal/units"
)

// Mean slowdown alone is least if wide jobs never run. So the slowdown objective also charges for each job's wait,
// so steeply that it matters only beyond Penalties.LongWait.

// Wait books all that a job has waited.
func (l *Ledger) Wait(site int, waited time.Duration) {
	l.Add(site, LongWaits, eighthPower(float64(waited)/float64(units.Day)))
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
