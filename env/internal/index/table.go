package index

// Table has a value for each number from 0, and grows as it is used.
type Table[T any] []T

// At returns a value to change.
func (t *Table[T]) At(i int) *T {
	if missing := i + 1 - len(*t); missing > 0 {
		*t = append(*t, make([]T, missing)...)
	}
	return &(*t)[i]
}

// Get returns a value.
func (t Table[T]) Get(i int) (value T) {
	if i < len(t) {
		return t[i]
	}
	return value
}

// Clear sets a value back to zero.
func (t Table[T]) Clear(i int) {
	if i < len(t) {
		clear(t[i : i+1])
	}
}
