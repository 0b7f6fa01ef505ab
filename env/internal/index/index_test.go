package index

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/joulegym/joulegym/env/workload"
)

func TestTheFirstWithRoomAmongManyHostsWithGPUs(t *testing.T) {
	const hosts = 600
	r := rand.New(rand.NewPCG(1, 2))
	some := func(most int64) workload.Resources {
		return workload.Resources{CPU: r.Int64N(most + 1), GPU: r.Int64N(most + 1)}
	}
	index, rooms, on := new(NewCapacity(hosts, workload.Resources{CPU: 8, GPU: 8})), make([]workload.Resources, hosts), make([]bool, hosts)
	set := func(c int, room workload.Resources) {
		rooms[c], on[c] = room, r.IntN(4) > 0
		index.Set(c, index.Key(room), on[c])
	}
	for c := range hosts {
		set(c, some(4))
	}
	for step := range 20_000 {
		need, among := some(4), 1+r.IntN(3)
		want := none
		for c := hosts - 1; c >= 0; c-- {
			if rooms[c].Covers(need) && among>>oneIf(on[c])&1 == 1 {
				want = c
			}
		}
		if got := index.Next(0, index.Key(need), among&2 != 0, among&1 != 0); got != want {
			t.Fatalf("step %d: the first with room for %v is %d, want %d", step, need, got, want)
		}
		if want != none {
			set(want, rooms[want].Minus(need))
		}
		if step%4 == 0 {
			set(r.IntN(hosts), some(4))
		}
		if step%5000 == 4999 {
			from := index
			index = &Capacity{}
			index.CopyFrom(from)
		}
	}
}

func TestTheLowestScoreAfterFewOrManyChanges(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for _, size := range []int{5, 64, 700} {
		tree, scores := NewScoreTree(size), slices.Repeat([]float64{math.Inf(1)}, size)
		for range 300 {
			var put []int32
			for _, c := range r.Perm(size)[:r.IntN(1+r.IntN(size))] {
				scores[c], put = float64(r.IntN(2*size)-size), append(put, int32(c))
				tree.Put(int32(c), scores[c])
			}
			tree.Mend(put)
			if least := slices.Min(scores); !math.IsInf(least, 1) && tree.Best() != slices.Index(scores, least) {
				t.Fatalf("the best of %d is %d, want %d", size, tree.Best(), slices.Index(scores, least))
			}
		}
	}
}
