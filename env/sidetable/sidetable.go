// Package sidetable keeps a policy's own records of VMs, hosts and sites. They go by number and not by
// pointer, so that a copy of a table serves a copy of the grid.
package sidetable

import (
	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/internal/index"
)

// ByID has a record for each number from 0, which is zero at first.
type ByID[T any] []T

// At returns a record. It may move when a higher number is asked for.
func (t *ByID[T]) At(id int) *T { return (*index.Table[T])(t).At(id) }

// ByVM has a record for each VM. It is zero again once the VM has crashed, or its ID has gone to another.
type ByVM[T any] []owned[T]

type owned[T any] struct {
	owner  grid.Ref
	record T
}

// At returns a VM's record. It may move when a new VM is asked for.
func (t *ByVM[T]) At(vm *env.VM) *T {
	o := (*ByID[owned[T]])(t).At(int(vm.ID()))
	if o.owner != vm.Ref() {
		*o = owned[T]{owner: vm.Ref()}
	}
	return &o.record
}
