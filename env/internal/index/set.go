// Package index searches a pool's candidates, which are plain numbers from 0, by their room and by score.
// It also has the tables that the simulator keeps by such numbers. Every search returns -1 if it finds nothing.
package index

import (
	"iter"
	"math/bits"
	"slices"
)

const none = -1

// Set is a set of numbers from 0.
type Set []uint64

// NewSet returns an empty set for numbers below size.
func NewSet(size int) Set { return make(Set, (size+63)/64) }

// Has reports whether i is a member.
func (s Set) Has(i int) bool { return s[i>>6]>>(i&63)&1 == 1 }

// Add makes i a member.
func (s Set) Add(i int) { s[i>>6] |= 1 << (i & 63) }

// Remove takes i out.
func (s Set) Remove(i int) { s[i>>6] &^= 1 << (i & 63) }

// Put adds i or removes it.
func (s Set) Put(i int, member bool) { s[i>>6] = s[i>>6]&^(1<<(i&63)) | uint64(oneIf(member))<<(i&63) }

// Next returns the first member from a number on.
func (s Set) Next(from int) int {
	for word := from >> 6; word < len(s); word++ {
		members := s[word]
		if word == from>>6 {
			members &= ^uint64(0) << (from & 63)
		}
		if members != 0 {
			return word<<6 + bits.TrailingZeros64(members)
		}
	}
	return none
}

// All yields the members in order. The caller may change the set meanwhile.
func (s Set) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := s.Next(0); i != none && yield(i); {
			i = s.Next(i + 1)
		}
	}
}

// ChangeLog is a ring of the candidates that changed last. With it, whoever keeps a figure for each
// candidate looks again only at those that have changed.
type ChangeLog struct {
	ring   []int32
	latest []uint32 // the place in the ring of each candidate's last change
	length uint64   // of all that was ever added
	buffer []int32
}

// NewChangeLog returns an empty log.
func NewChangeLog(candidates int) ChangeLog {
	return ChangeLog{ring: make([]int32, 2<<bits.Len(uint(candidates))), latest: make([]uint32, candidates)}
}

// Add records a change.
func (l *ChangeLog) Add(candidate int) {
	place := l.length & uint64(len(l.ring)-1)
	l.ring[place], l.latest[candidate] = int32(candidate), uint32(place)
	l.length++
}

// Read returns each candidate that has changed since a reader's place in the log, which it moves on. From
// place 0, all have. The slice is valid until the next Read.
func (l *ChangeLog) Read(place *uint64) []int32 {
	from, mask, n := *place, uint64(len(l.ring)-1), len(l.latest)
	*place, l.buffer = l.length, slices.Grow(l.buffer[:0], n+1)
	buffer := l.buffer[:n+1]
	if from == 0 || l.length-from > mask {
		for c := range n {
			buffer[c] = int32(c)
		}
		return buffer[:n]
	}
	n = 0
	for entry := from; entry < l.length; entry++ {
		c := l.ring[entry&mask]
		buffer[n] = c
		n += oneIf(l.latest[c] == uint32(entry&mask))
	}
	return buffer[:n]
}

// CopyFrom makes l an independent copy of another log.
func (l *ChangeLog) CopyFrom(from *ChangeLog) {
	*l = ChangeLog{append(l.ring[:0], from.ring...), append(l.latest[:0], from.latest...), from.length, l.buffer}
}

// oneIf stands in for a branch that the processor could not predict.
func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}
