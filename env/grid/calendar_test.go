package grid

import (
	"math/rand/v2"
	"testing"
	"time"
)

// The calendar grows far past the size at which it is divided, with many ties, and drains again.
func TestEventsComeByTimeThenPhaseThenSequence(t *testing.T) {
	var c clock
	r, pushed, popped := rand.New(rand.NewPCG(1, 2)), 0, 0
	var last event
	for pushed < 12*heapSize || popped < pushed {
		if pushed < 12*heapSize && (popped == pushed || r.IntN(4) > 0) {
			c.schedule(c.now+1+time.Duration(r.IntN(1+r.IntN(3000))), []eventKind{vmReaches, vmBooted, vmEnds}[r.IntN(3)], int64(pushed))
			pushed++
			continue
		}
		c.now = c.next()
		e := c.pop()
		phase, before := e.kind().phase(), last.kind().phase()
		if e.at != c.now || e.at < last.at || e.at == last.at && (phase < before || phase == before && e.key < last.key) {
			t.Fatalf("%+v came after %+v", e, last)
		}
		last, popped = e, popped+1
	}
	if c.live != 0 || len(c.events.soon)+len(c.events.later) > 0 {
		t.Errorf("%d events are left", c.live)
	}
}
