// Package hugepage allocates the large arrays of a trace. On pages of 4 KiB, each fifty jobs would cost a page fault.
package hugepage

import "unsafe"

const size = 2 << 20

// Make returns an empty slice with room for so many values, on huge pages where the system gives them on request.
func Make[T any](capacity int) []T {
	values := make([]T, 0, capacity)
	bytes := uintptr(capacity) * unsafe.Sizeof(*new(T))
	if bytes >= size {
		request(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), bytes))
	}
	return values
}
