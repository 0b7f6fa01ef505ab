package index

import "math/bits"

// Among hosts with GPUs, some are left with only CPU and others with only GPU. A parent in the trees of a Capacity then
// seems to have room that none below it has, and a search from the front goes through most of the hosts that are full.
// So it begins where the same search last ended, or at a candidate before that which has gained room since.

// firsts has the answers to searches from the front. Its zero value keeps none.
type firsts struct {
	answers []answer // by a hash of the query
	gained  []int32  // a ring of the last candidates to gain room
	gains   int      // so far
}

type query struct {
	need    Key
	on, off bool
}

type answer struct {
	query
	first int32 // none before it had the room
	gains int   // when it was given
}

const answerBits = 10

// newFirsts keeps no answers for a few candidates. For more, it looks back over so many gains as take less than a search.
func newFirsts(candidates int) firsts {
	if candidates < 512 {
		return firsts{}
	}
	return firsts{answers: make([]answer, 1<<answerBits), gained: make([]int32, 1<<bits.Len(uint(candidates/32)))}
}

// blank returns one like f that has no answers yet, in the memory of another.
func (f *firsts) blank(old firsts) firsts {
	if f.gained == nil {
		return firsts{}
	}
	return firsts{answers: append(old.answers[:0], make([]answer, len(f.answers))...), gained: append(old.gained[:0], f.gained...)}
}

func (f *firsts) gain(candidate int) {
	f.gained[f.gains&(len(f.gained)-1)] = int32(candidate)
	f.gains++
}

// first is search from candidate 0.
func (r *Capacity) first(q query) int {
	f, leaves, from := &r.firsts, len(r.on)/2, 0
	last := &f.answers[(uint64(q.need)*4+uint64(2*oneIf(q.on)+oneIf(q.off)))*0x9e3779b97f4a7c15>>(64-answerBits)]
	if last.query == q && f.gains-last.gains <= len(f.gained) {
		from = int(last.first)
		for i := last.gains; i < f.gains; i++ {
			if c := int(f.gained[i&(len(f.gained)-1)]); c < from && r.Room(c).covers(q.need) {
				from = c
			}
		}
	}
	c := r.search(from, q.need, q.on, q.off)
	*last = answer{q, int32(min(uint(c), uint(leaves))), f.gains} // As an unsigned number, none is the greatest.
	return c
}
