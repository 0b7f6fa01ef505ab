package clock

import (
	"math/rand/v2"
	"testing"
	"time"
)

// The calendar grows far past the size at which it is divided, with many ties, and drains again.
func TestEventsComeByTimeThenPhaseThenSequence(t *testing.T) {
	var c Clock
	r, pushed, popped := rand.New(rand.NewPCG(1, 2)), 0, 0
	var last Event
	for pushed < 12*heapSize || popped < pushed {
		if pushed < 12*heapSize && (popped == pushed || r.IntN(4) > 0) {
			switch r.IntN(4) {
			case 0:
				c.ScheduleIn(Messages, c.Now+100+time.Duration(r.IntN(2)), Timers, int64(pushed))
			case 1:
				c.ScheduleSample(c.Now+50*time.Duration(1+r.IntN(3)), Timers, int64(pushed))
			default:
				c.Schedule(c.Now+1+time.Duration(r.IntN(1+r.IntN(3000))), []Kind{Arrivals, Timers, Ends}[r.IntN(3)], int64(pushed))
			}
			pushed++
			continue
		}
		c.Now = c.Next()
		e := c.Pop()
		if e.At != c.Now || e.At < last.At || e.At == last.At && (e.Kind() < last.Kind() || e.Kind() == last.Kind() && e.Key < last.Key) {
			t.Fatalf("%+v came after %+v", e, last)
		}
		last, popped = e, popped+1
	}
	if c.Live() || c.Next() != Never {
		t.Errorf("%d events are left", c.live)
	}
}
