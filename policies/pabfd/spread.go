package pabfd

import "math"

const lanes = 32 // the power of two that holds a window

// sorted returns a history's samples in order, in the first h.length lanes. IQR and MAD sort for each
// host that a VM is tried on, and this merge sort has no branch to mispredict. With slices.Sort, a
// PlanetLab day under MAD and MU takes two thirds longer.
func (h *history) sorted() (cpu [lanes]int64) {
	var runs [lanes]int64
	for i := range runs {
		runs[i] = math.MaxInt64
		if i < h.length {
			runs[i] = int64(h.cpu[i])
		}
	}
	for i := 0; i < lanes; i += 4 {
		four := (*[4]int64)(runs[i:])
		a, b, c, d := min(four[0], four[1]), max(four[0], four[1]), min(four[2], four[3]), max(four[2], four[3])
		four[0], four[1], four[2], four[3] = min(a, c), min(max(a, c), min(b, d)), max(max(a, c), min(b, d)), max(b, d)
	}
	merge(&cpu, &runs, 4)
	merge(&runs, &cpu, 8)
	merge(&cpu, &runs, 16)
	return cpu
}

// merge joins each pair of sorted runs of n lanes. It takes n from either end, so no run can run out.
func merge(to, from *[lanes]int64, n uint) {
	for first := uint(0); first < lanes; first += 2 * n {
		left, right, leftEnd, rightEnd := first, first+n, first+n-1, first+2*n-1
		for low, high := first, rightEnd; low < high; low, high = low+1, high-1 {
			a, b := from[left%lanes], from[right%lanes]
			to[low%lanes], left, right = min(a, b), left+1-oneIf(a > b), right+oneIf(a > b)
			a, b = from[leftEnd%lanes], from[rightEnd%lanes]
			to[high%lanes], leftEnd, rightEnd = max(a, b), leftEnd-oneIf(a > b), rightEnd-1+oneIf(a > b)
		}
	}
}

func oneIf(b bool) uint {
	if b {
		return 1
	}
	return 0
}

// interquartileRange takes the quartiles by nearest rank.
func (h *history) interquartileRange() float64 {
	cpu, n := h.sorted(), h.length
	return float64(cpu[(3*n+3)/4-1] - cpu[(n+3)/4-1])
}

// medianDeviation needs no second sort: the k samples nearest to the median lie side by side.
func (h *history) medianDeviation() float64 {
	cpu, n := h.sorted(), h.length
	twiceMedian := cpu[(n-1)/2] + cpu[n/2]
	twiceDeviation := func(rank int) int64 {
		least := int64(math.MaxInt64)
		for first := range n - rank {
			least = min(least, max(twiceMedian-2*cpu[first], 2*cpu[first+rank]-twiceMedian))
		}
		return least
	}
	return float64(twiceDeviation((n-1)/2)+twiceDeviation(n/2)) / 4
}
