// Package queue is a first-in-first-out list that can be read as a slice, and that allocates nothing
// once it has grown.
package queue

import "slices"

// Queue is empty in its zero value.
type Queue[T comparable] struct {
	items []T
	head  int
}

// Items returns the queue from its front. The slice is valid until the next change.
func (q *Queue[T]) Items() []T { return q.items[q.head:] }

// Len returns the number of items.
func (q *Queue[T]) Len() int { return len(q.items) - q.head }

// Push adds v at the back.
func (q *Queue[T]) Push(v T) {
	if q.head > 0 && q.head >= q.Len() {
		q.items = q.items[:copy(q.items, q.Items())]
		q.head = 0
	}
	q.items = append(q.items, v)
}

// PushFront adds v at the front.
func (q *Queue[T]) PushFront(v T) {
	if q.head == 0 {
		q.items = slices.Insert(q.items, 0, v)
		return
	}
	q.head--
	q.items[q.head] = v
}

// Pop removes the front item, which must exist.
func (q *Queue[T]) Pop() T {
	q.head++
	return q.items[q.head-1]
}

// Index returns the place of v, or -1. It searches from both ends, where most sought items are.
func (q *Queue[T]) Index(v T) int {
	items := q.Items()
	for i, j := 0, len(items)-1; i <= j; i, j = i+1, j-1 {
		if items[i] == v {
			return i
		}
		if items[j] == v {
			return j
		}
	}
	return -1
}

// Remove takes out v, which must be there.
func (q *Queue[T]) Remove(v T) {
	items, i := q.Items(), q.Index(v)
	if i <= len(items)/2 {
		copy(items[1:], items[:i])
		q.head++
		return
	}
	q.items = slices.Delete(q.items, q.head+i, q.head+i+1)
}

// Clone returns an independent copy.
func (q *Queue[T]) Clone() Queue[T] { return Queue[T]{items: slices.Clone(q.Items())} }
