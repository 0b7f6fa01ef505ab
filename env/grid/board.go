package grid

import (
	"math"
	"math/bits"
	"slices"
)

const fanOut = 8 // scores in a cache line

// board is a tree of scores. The first level has one for each candidate, and each further level the
// least of every fanOut below. Scores are kept as integers of the same order, which compare without
// branching.
type board struct {
	levels [][][fanOut]int64
	least  int64
	seen   uint64 // length of the change log when it was last brought up to date
}

func ordered(score float64) int64 {
	b := int64(math.Float64bits(score + 0)) // the sum turns -0 into 0
	return b ^ int64(uint64(b>>63)>>1)
}

const ruledOut = 0x7ff << 52 // ordered(+Inf)

func newBoard(candidates int) *board {
	b := &board{least: ruledOut}
	empty := [fanOut]int64(slices.Repeat([]int64{ruledOut}, fanOut))
	for n := candidates; ; {
		n = (n + fanOut - 1) / fanOut
		if b.levels = append(b.levels, slices.Repeat([][fanOut]int64{empty}, n)); n == 1 {
			return b
		}
	}
}

func (b *board) set(candidate int32, score float64) {
	i, v := uint32(candidate), ordered(score)
	for _, level := range b.levels {
		line := &level[i/fanOut]
		if line[i%fanOut] == v {
			return
		}
		line[i%fanOut] = v
		i, v = i/fanOut, min(min(line[0], line[1]), min(line[2], line[3]), min(line[4], line[5]), min(line[6], line[7]))
	}
	b.least = v
}

// best follows the first least score down the levels.
func (b *board) best() int {
	if b.least == ruledOut {
		return none
	}
	i := 0
	for l := len(b.levels) - 1; l >= 0; l-- {
		equal := 0
		for j, v := range &b.levels[l][i] {
			equal |= oneIf(v == b.least) << j
		}
		i = i*fanOut + bits.TrailingZeros(uint(equal))
	}
	return i
}
