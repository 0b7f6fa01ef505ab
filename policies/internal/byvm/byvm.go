// Package byvm keeps a policy's own notes on VMs.
package byvm

import "github.com/joulegym/joulegym/env"

// Table has an entry for each VM, by its ID. A later VM may get the ID of one that has gone, and then finds its entry.
type Table[T any] []T

// At returns a VM's entry, which is valid until At is called for another VM.
func (t *Table[T]) At(vm *env.VM) *T {
	if missing := int(vm.ID()) + 1 - len(*t); missing > 0 {
		*t = append(*t, make([]T, missing)...)
	}
	return &(*t)[vm.ID()]
}
