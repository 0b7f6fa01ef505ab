package clock

import (
	"math/bits"
	"slices"
	"time"
)

// calendar hands out events in order. Those that come soon are in a heap with four children to a
// parent. Where there are too many for the processor's cache, the later ones wait unsorted.
type calendar struct {
	soon    []Event // empty only if later is
	later   []Event
	horizon time.Duration // later events are after it
	crowded int           // how far the heap may grow past heapSize before it is divided again
}

const heapSize = 1 << 15 // 768 KiB

// precedes returns 1 if e comes before o, else 0. It subtracts them as 128-bit numbers, since a branch here
// would be guessed wrong half the time.
func (e *Event) precedes(o *Event) int {
	_, borrow := bits.Sub64(e.order, o.order, 0)
	_, borrow = bits.Sub64(uint64(e.At), uint64(o.At), borrow)
	return int(borrow)
}

func (c *calendar) push(e Event) {
	if len(c.later) > 0 && e.At > c.horizon {
		c.later = append(c.later, e)
		return
	}
	c.soon = append(c.soon, e)
	if c.rise(len(c.soon)-1, e); len(c.soon) > heapSize+c.crowded {
		c.divide()
	}
}

// divide moves the horizon so that about a 32nd of the events come before it.
func (c *calendar) divide() {
	all := append(c.later, c.soon...)
	var sample [256]time.Duration
	for i := range sample {
		sample[i] = all[i*len(all)/len(sample)].At
	}
	slices.Sort(sample[:])
	c.horizon, c.soon, c.later = sample[len(sample)/32], c.soon[:0], all[:0]
	if len(all) < heapSize/2 {
		c.horizon = Never
	}
	for _, e := range all {
		if e.At > c.horizon {
			c.later = append(c.later, e)
		} else {
			c.soon = append(c.soon, e)
			c.rise(len(c.soon)-1, e)
		}
	}
	c.crowded = len(c.soon)
}

func (c *calendar) rise(hole int, e Event) {
	heap := c.soon
	for hole > 0 {
		parent := (hole - 1) / 4
		if e.precedes(&heap[parent]) == 0 {
			break
		}
		heap[hole] = heap[parent]
		hole = parent
	}
	heap[hole] = e
}

// pop removes the first event. It sinks the hole to a leaf before it puts the last event there, since that event seldom rises far.
func (c *calendar) pop() {
	n := len(c.soon) - 1
	last := c.soon[n]
	heap := c.soon[:n]
	c.soon = heap
	if n == 0 {
		if len(c.later) > 0 {
			c.divide()
		}
		return
	}
	hole := 0
	for child := 1; child < n; child = 4*hole + 1 {
		least := child
		if child+4 <= n {
			four := (*[4]Event)(heap[child:])
			left, right := four[1].precedes(&four[0]), 2+four[3].precedes(&four[2])
			least += left + (right-left)*four[right&3].precedes(&four[left&1])
		} else {
			for i := child + 1; i < n; i++ {
				least += (i - least) * heap[i].precedes(&heap[least])
			}
		}
		heap[hole] = heap[least]
		hole = least
	}
	c.rise(hole, last)
}

// replaceFirst is pop and push, for an event that will mostly be the first in its turn.
func (c *calendar) replaceFirst(e Event) {
	stays, children := 1, c.soon[1:min(5, len(c.soon))]
	for i := range children {
		stays &= e.precedes(&children[i])
	}
	if stays == 1 && (len(c.later) == 0 || e.At <= c.horizon) {
		c.soon[0] = e
		return
	}
	c.pop()
	c.push(e)
}
