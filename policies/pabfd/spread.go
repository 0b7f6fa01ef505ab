package pabfd

import "math"

// sorter is Batcher's merge-exchange network for a history (Knuth, TAOCP 5.2.2, Algorithm M). It has no
// branch to mispredict, which makes it several times quicker than a library sort on so few noisy values,
// and IQR and MAD sort for each host that a VM is tried on.
type sorter [][2]uint8

const lanes = 32 // the power of two that holds a window

func newSorter() sorter {
	var s sorter
	for p := lanes / 2; p > 0; p /= 2 {
		for q, r, d := lanes/2, 0, p; d > 0; q, r, d = q/2, p, q-p {
			for i := range window - d {
				if i&p == r {
					s = append(s, [2]uint8{uint8(i), uint8(i + d)})
				}
			}
		}
	}
	return s
}

// sort returns a history's samples in order, in the first h.length lanes.
func (s sorter) sort(h *history) (cpu [lanes]int64) {
	for i, v := range &h.cpu {
		if cpu[i] = int64(v); i >= h.length {
			cpu[i] = math.MaxInt64
		}
	}
	for _, pair := range s {
		a, b := &cpu[pair[0]%lanes], &cpu[pair[1]%lanes]
		*a, *b = min(*a, *b), max(*a, *b)
	}
	return cpu
}

// interquartileRange takes the quartiles by nearest rank.
func (s sorter) interquartileRange(h *history) float64 {
	cpu, n := s.sort(h), h.length
	return float64(cpu[(3*n+3)/4-1] - cpu[(n+3)/4-1])
}

// medianDeviation needs no second sort: the k samples nearest to the median lie side by side.
func (s sorter) medianDeviation(h *history) float64 {
	cpu, n := s.sort(h), h.length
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
