package stats

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// confidence is the level of every interval.
const confidence = 0.95

// Estimate is a mean with its confidence interval.
type Estimate struct {
	Mean        float64
	Margin      float64 // half the interval's width
	HasInterval bool    // false if nothing varied, as with a single replicate
	P           float64 // with an interval: the chance of a mean this far from zero, if the true one were zero
}

// Low returns the lower end of the interval.
func (e Estimate) Low() float64 { return e.Mean - e.Margin }

// High returns the upper end of the interval.
func (e Estimate) High() float64 { return e.Mean + e.Margin }

// Significant reports whether there is an interval, and it leaves out zero.
func (e Estimate) Significant() bool { return e.HasInterval && math.Abs(e.Mean) > e.Margin }

// The sources of variation. Each is a random sample of what might have been, crossed with the rest.
const (
	bySeed = iota
	byWindow
	byStretch // of a trace, where episodes overlap
	byTraining
	byBaselineTraining
	factors
)

type levels [factors]int64

type observation struct {
	value float64
	at    levels
}

// MeanOf estimates the mean of independent values, with Student's t interval.
func MeanOf(values []float64) Estimate {
	all := make([]observation, len(values))
	for i, v := range values {
		all[i] = observation{v, levels{bySeed: int64(i)}}
	}
	return estimate(all)
}

// estimate gives the mean of at least one observation. With one source of variation its interval is
// Student's. With several, runs that share a window or a model are not independent, and counting
// them so would narrow the interval without end as seeds are added. The variance is then that of a
// crossed random-effects model: the part of the largest source, plus what each other source has
// beyond their interaction, with Satterthwaite's degrees of freedom. Windows are judged both as
// independent and as a series whose neighbours are alike, and the wider interval holds.
func estimate(all []observation) Estimate {
	if !slices.ContainsFunc(all, func(o observation) bool { return o.value != all[0].value }) {
		return Estimate{Mean: all[0].value}
	}
	e := Estimate{Mean: stat.Mean(values(all), nil)}
	sources := sourcesOf(all, e.Mean)
	if len(sources) == 0 {
		return e
	}
	e = e.withInterval(all, sources)
	if !e.HasInterval { // all variation is interaction, which only made-up figures achieve
		return MeanOf(values(all))
	}
	if i := slices.IndexFunc(sources, func(s source) bool { return s.factor == byWindow }); i >= 0 {
		sources[i] = sources[i].asSeries()
		if serial := e.withInterval(all, sources); serial.Margin > e.Margin {
			return serial
		}
	}
	return e
}

// withInterval adds the interval that the sources give, unless they have no variance.
func (e Estimate) withInterval(all []observation, sources []source) Estimate {
	largest := slices.MaxFunc(sources, func(a, b source) int { return cmp.Compare(a.variance, b.variance) })
	variance, noise, fewest := 0.0, 0.0, largest.freedom
	for _, s := range sources {
		part := s.variance
		if s.factor != largest.factor {
			part -= interaction(all, e.Mean, s, largest)
		}
		if part > 0 {
			variance += part
			noise += s.variance * s.variance / s.freedom
		}
		fewest = min(fewest, s.freedom)
	}
	if variance == 0 {
		return e
	}
	t := distuv.StudentsT{Sigma: math.Sqrt(variance), Nu: max(variance*variance/noise, fewest)}
	return Estimate{e.Mean, t.Quantile((1 + confidence) / 2), true, 2 * t.CDF(-math.Abs(e.Mean))}
}

func values(all []observation) []float64 {
	x := make([]float64, len(all))
	for i, o := range all {
		x[i] = o.value
	}
	return x
}

// source is a factor with more than one level.
type source struct {
	factor   int
	means    map[levels]float64
	variance float64 // of the overall mean, judged by the means of the levels
	freedom  float64 // the degrees of freedom of that variance
}

// asSeries judges the variance by the slowest swings of the levels' means alone, taken in order. Those
// are nearly independent even where neighbours are alike. This is the low-frequency cosine method of
// Müller and Watson, with 0.4 n^(2/3) cosines for n levels.
func (s source) asSeries() source {
	order := slices.SortedFunc(maps.Keys(s.means), func(a, b levels) int { return cmp.Compare(a[s.factor], b[s.factor]) })
	series := make([]float64, len(order))
	for i, level := range order {
		series[i] = s.means[level]
	}
	n := float64(len(series))
	s.variance, s.freedom = 0, min(math.Ceil(0.4*math.Cbrt(n*n)), mostCosines)
	for k := 1.0; k <= s.freedom; k++ {
		swing := 0.0
		for i, mean := range series {
			swing += mean * math.Cos(math.Pi*k*(float64(i)+0.5)/n)
		}
		s.variance += 2 * swing * swing / (n * n * s.freedom)
	}
	return s
}

// mostCosines keeps the work in proportion to the windows. More would narrow an interval by under 2%.
const mostCosines = 64

// sourcesOf leaves out a factor whose every level lies within one level of another, such as a seed
// that changes with the window: the other's means already hold its variation.
func sourcesOf(all []observation, mean float64) []source {
	var sources []source
	for f := range factors {
		if !slices.ContainsFunc(all, func(o observation) bool { return o.at[f] != all[0].at[f] }) {
			continue
		}
		s := source{factor: f, means: map[levels]float64{}}
		cells := groupBy(all, func(o observation) int64 { return o.at[f] })
		for _, cell := range cells {
			level := stat.Mean(values(cell), nil)
			pull := (level - mean) * float64(len(cell)) / float64(len(all))
			s.means[cell[0].at.only(f)] = level
			s.variance += pull * pull * float64(len(cells)) / float64(len(cells)-1)
		}
		s.freedom = float64(len(cells) - 1)
		sources = append(sources, s)
	}
	slices.SortStableFunc(sources, func(a, b source) int { return len(a.means) - len(b.means) })
	var kept []source
	for _, s := range sources {
		if !slices.ContainsFunc(kept, func(k source) bool { return len(meansBy(all, s.factor, k.factor)) == len(s.means) }) {
			kept = append(kept, s)
		}
	}
	return kept
}

// interaction is the part of the variance that the means of a and of b both include.
func interaction(all []observation, mean float64, a, b source) float64 {
	cells := meansBy(all, a.factor, b.factor)
	freedom := len(cells) - len(a.means) - len(b.means) + 1
	if freedom < 1 {
		return 0
	}
	var squares float64
	for _, c := range cells {
		residual := c.value - a.means[c.at.only(a.factor)] - b.means[c.at.only(b.factor)] + mean
		squares += residual * residual
	}
	return squares / float64(freedom) / float64(len(cells))
}

func (l levels) only(factors ...int) (kept levels) {
	for _, f := range factors {
		kept[f] = l[f]
	}
	return kept
}

// meansBy averages over all other factors.
func meansBy(all []observation, factors ...int) []observation {
	var means []observation
	for _, cell := range groupBy(all, func(o observation) levels { return o.at.only(factors...) }) {
		means = append(means, observation{stat.Mean(values(cell), nil), cell[0].at.only(factors...)})
	}
	return means
}

// groupBy keeps the order of first appearance, so that sums come out the same every time.
func groupBy[T any, K comparable](items []T, key func(T) K) [][]T {
	var groups [][]T
	index := map[K]int{}
	for _, item := range items {
		k := key(item)
		i, seen := index[k]
		if !seen {
			i, index[k] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}

// tail is the mean of the worst tenth of values, the count rounded up.
func tail(values []float64, higherIsBetter bool) float64 {
	sorted := slices.Sorted(slices.Values(values))
	if !higherIsBetter {
		slices.Reverse(sorted)
	}
	return stat.Mean(sorted[:(len(sorted)+9)/10], nil)
}
