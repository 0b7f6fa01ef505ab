package index

import (
	"math"
	"math/bits"
	"slices"
)

const fanOut = 8 // scores in a cache line

// ScoreTree finds the lowest score. The first level has one for each candidate, and each further level the
// least of every fanOut below. Scores are kept as integers of the same order, which compare without
// branching.
type ScoreTree struct {
	levels [][][fanOut]int64
	least  int64
}

func ordered(score float64) int64 {
	b := int64(math.Float64bits(score + 0)) // the sum turns -0 into 0
	return b ^ int64(uint64(b>>63)>>1)
}

const ruledOut = 0x7ff << 52 // ordered(+Inf)

// NewScoreTree returns a tree in which every candidate is ruled out.
func NewScoreTree(candidates int) *ScoreTree {
	t := &ScoreTree{least: ruledOut}
	empty := [fanOut]int64(slices.Repeat([]int64{ruledOut}, fanOut))
	for n := candidates; ; {
		n = (n + fanOut - 1) / fanOut
		t.levels = append(t.levels, slices.Repeat([][fanOut]int64{empty}, n))
		if n == 1 {
			return t
		}
	}
}

// Put gives a candidate its score; +Inf rules it out. Mend must follow the last.
func (t *ScoreTree) Put(candidate int32, score float64) {
	t.levels[0][uint32(candidate)/fanOut][uint32(candidate)%fanOut] = ordered(score)
}

// Mend works out the further levels above the candidates that were Put, and overwrites that list. It takes a whole
// level at a time and does not branch, so the processor fetches many lines at once.
func (t *ScoreTree) Mend(put []int32) {
	for l, above := range t.levels[1:] {
		level, changed := t.levels[l], 0
		if len(put) > len(level) {
			put = put[:len(level)]
			for i := range put {
				put[i] = int32(i * fanOut)
			}
		}
		for _, below := range put {
			i := uint32(below) / fanOut
			was, is := &above[i/fanOut][i%fanOut], least(&level[i])
			put[changed] = int32(i)
			changed += oneIf(*was != is)
			*was = is
		}
		put = put[:changed]
	}
	t.least = least(&t.levels[len(t.levels)-1][0])
}

func least(line *[fanOut]int64) int64 {
	return min(min(line[0], line[1]), min(line[2], line[3]), min(line[4], line[5]), min(line[6], line[7]))
}

// Best returns the first candidate with the lowest score.
func (t *ScoreTree) Best() int {
	if t.least == ruledOut {
		return none
	}
	i := 0
	for l := len(t.levels) - 1; l >= 0; l-- {
		equal := 0
		for j, v := range &t.levels[l][i] {
			equal |= oneIf(v == t.least) << j
		}
		i = i*fanOut + bits.TrailingZeros(uint(equal))
	}
	return i
}
