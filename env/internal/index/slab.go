package index

// Slab stores values by small numbers, in chunks, so that they never move and growth copies nothing.
type Slab[T any] struct {
	chunks  []*[chunkSize]T
	size    int32
	free    []int32
	retired []int32
}

const chunkSize = 128

// Len returns how many numbers have ever been in use at once.
func (s *Slab[T]) Len() int32 { return s.size }

// At returns the value of a number below Len.
func (s *Slab[T]) At(i int32) *T { return &s.chunks[uint32(i)/chunkSize][uint32(i)%chunkSize] }

// Add returns a free number, and its value as its last user left it, or else zero.
func (s *Slab[T]) Add() (int32, *T) {
	if n := len(s.free) - 1; n >= 0 {
		i := s.free[n]
		s.free = s.free[:n]
		return i, s.At(i)
	}
	s.size++
	s.grow()
	var zero T
	*s.At(s.size - 1) = zero // a copy's chunks may hold what was there before
	return s.size - 1, s.At(s.size - 1)
}

func (s *Slab[T]) grow() {
	for len(s.chunks)*chunkSize < int(s.size) {
		s.chunks = append(s.chunks, new([chunkSize]T))
	}
}

// Retire gives up a number. Its value stays as it is until after the next Recycle.
func (s *Slab[T]) Retire(i int32) { s.retired = append(s.retired, i) }

// Recycle frees the numbers that have been retired.
func (s *Slab[T]) Recycle() {
	if len(s.retired) > 0 {
		s.free, s.retired = append(s.free, s.retired...), s.retired[:0]
	}
}

// CopyFrom makes s an independent copy of another slab, in the memory that s already has.
func (s *Slab[T]) CopyFrom(from *Slab[T]) {
	*s = Slab[T]{s.chunks, from.size, append(s.free[:0], from.free...), append(s.retired[:0], from.retired...)}
	s.grow()
	for i := 0; i*chunkSize < int(s.size); i++ {
		copy(s.chunks[i][:], from.chunks[i][:min(int(s.size)-i*chunkSize, chunkSize)])
	}
}
