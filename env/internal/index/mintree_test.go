package index

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func TestMinTreeFindsWhatAScanFinds(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var tree MinTree
	var list []time.Duration
	for range 300 {
		from, limit := rng.IntN(len(list)+1), time.Duration(rng.IntN(30))
		want := slices.IndexFunc(list[from:], func(d time.Duration) bool { return d <= limit })
		if want != none {
			want += from
		}
		if got := tree.Next(from, limit); got != want {
			t.Fatalf("from %d, the first of %v up to %v is at %d, not %d", from, list, limit, want, got)
		}
		list = append(list, time.Duration(rng.IntN(100)))
		tree.Append(list[len(list)-1])
		place := rng.IntN(len(list))
		list[place] = time.Duration(rng.IntN(100))
		tree.Set(place, list[place])
	}
}
