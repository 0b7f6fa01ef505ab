package queue

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestQueueActsAsASlice(t *testing.T) {
	var q Queue[int]
	var want []int
	r := rand.New(rand.NewPCG(1, 2))
	for v := range 5000 {
		switch op := r.IntN(4); {
		case op == 0 || len(want) == 0:
			q.Push(v)
			want = append(want, v)
		case op == 1:
			q.PushFront(v)
			want = slices.Insert(want, 0, v)
		case op == 2:
			if got := q.Pop(); got != want[0] {
				t.Fatalf("popped %d, want %d", got, want[0])
			}
			want = want[1:]
		default:
			i := r.IntN(len(want))
			q.RemoveAt(i)
			want = slices.Delete(want, i, i+1)
		}
		if !slices.Equal(q.Items(), want) {
			t.Fatalf("holds %v, want %v", q.Items(), want)
		}
	}
}
