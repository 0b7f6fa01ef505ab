// Package gpu is the arithmetic of a host's numbered GPUs. An amount of GPU is in thousandths. Below Whole it is a share
// of one GPU, and the remainders of two do not add up. From Whole on it is a number of untouched GPUs.
package gpu

import (
	"math/bits"
	"slices"
)

const (
	// Whole is one GPU.
	Whole = 1000
	// MostPerHost is the limit on the GPUs of one host.
	MostPerHost = 32
)

// Count returns how many GPUs an amount lies on.
func Count(amount int64) int { return int((amount + Whole - 1) / Whole) }

// Set is some of a host's GPUs: bit i stands for GPU i.
type Set uint32

// Only returns the set of one GPU.
func Only(i int) Set { return 1 << i }

// First returns the lowest number in it.
func (s Set) First() int { return bits.TrailingZeros32(uint32(s)) }

// Devices is what is free on each GPU of a host. No method changes it.
type Devices struct {
	free  [MostPerHost]int16
	count int16
}

// New returns so many untouched GPUs.
func New(count int) Devices {
	d := Devices{count: int16(count)}
	for i := range count {
		d.free[i] = Whole
	}
	return d
}

// Free returns what is free on each, by number.
func (d *Devices) Free() []int16 { return d.free[:d.count] }

// Untouched returns how many have nothing allocated.
func (d *Devices) Untouched() (n int) {
	for _, free := range d.Free() {
		if free == Whole {
			n++
		}
	}
	return n
}

// UntouchedAfter returns how many would have nothing allocated once an amount had taken those that Choose gives it.
func (d *Devices) UntouchedAfter(amount int64) int {
	untouched, takes := 0, Count(amount)
	for _, free := range d.Free() {
		if free == Whole {
			untouched++
		} else if int64(free) >= amount {
			takes = 0
		}
	}
	if takes > untouched {
		return untouched
	}
	return untouched - takes
}

// Largest returns the greatest amount that there is room for. There is room for every smaller one too.
func (d *Devices) Largest() int64 {
	most := int16(0)
	for _, free := range d.Free() {
		most = max(most, free)
	}
	return max(int64(most), Whole*int64(d.Untouched()))
}

// Choose returns the GPUs that an amount takes unless a policy says otherwise. A share takes the one with the least
// room that is enough, and whole GPUs are the untouched ones. Of equals, the lowest numbers go first. The set is
// empty if there is no room.
func (d *Devices) Choose(amount int64) (chosen Set) {
	if amount < Whole {
		least := int16(Whole + 1)
		for i, free := range d.Free() {
			if amount > 0 && int64(free) >= amount && free < least {
				chosen, least = Only(i), free
			}
		}
		return chosen
	}
	for i, free := range d.Free() {
		if free == Whole && amount > 0 {
			chosen, amount = chosen|Only(i), amount-Whole
		}
	}
	if amount > 0 {
		return 0
	}
	return chosen
}

// Ways appends, in order, the sets that an amount with room could take. Of GPUs that are equally free it has only the first.
func (d *Devices) Ways(ways []Set, amount int64) []Set {
	if amount == 0 || amount >= Whole {
		return append(ways, d.Choose(amount))
	}
	for i, free := range d.Free() {
		if int64(free) >= amount && !slices.Contains(d.free[:i], free) {
			ways = append(ways, Only(i))
		}
	}
	return ways
}

// Fits reports whether an amount could take just these GPUs.
func (d *Devices) Fits(amount int64, on Set) bool {
	for rest := on; rest != 0; rest &= rest - 1 {
		if int64(d.free[rest.First()]) < min(amount, Whole) {
			return false
		}
	}
	return bits.OnesCount32(uint32(on)) == Count(amount)
}

// Without returns what is left once an amount has taken some GPUs. A negative amount gives them back.
func (d *Devices) Without(amount int64, on Set) Devices {
	left, each := *d, int16(max(min(amount, Whole), -Whole))
	for rest := on; rest != 0; rest &= rest - 1 {
		left.free[rest.First()] -= each
	}
	return left
}
