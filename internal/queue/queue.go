// Package queue is a first-in-first-out list that can be read as a slice, and that allocates nothing
// once it has grown.
package queue

import "slices"

// Queue is empty in its zero value.
type Queue[T any] struct {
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
		q.head = 1 + len(q.items)/4 // leaves a gap for the next
		q.items = slices.Insert(q.items, 0, make([]T, q.head)...)
	}
	q.head--
	q.items[q.head] = v
}

// Pop removes the front item, which must exist.
func (q *Queue[T]) Pop() T {
	q.head++
	return q.items[q.head-1]
}

// RemoveAt takes out the item at a place.
func (q *Queue[T]) RemoveAt(i int) {
	items := q.Items()
	if i <= len(items)/2 {
		copy(items[1:], items[:i])
		q.head++
		return
	}
	q.items = slices.Delete(q.items, q.head+i, q.head+i+1)
}

// Clone returns an independent copy.
func (q *Queue[T]) Clone() Queue[T] { return Queue[T]{items: slices.Clone(q.Items())} }

// CopyFrom makes q an independent copy of another queue, in the memory that q already has.
func (q *Queue[T]) CopyFrom(from *Queue[T]) {
	q.items, q.head = append(q.items[:0], from.Items()...), 0
}
