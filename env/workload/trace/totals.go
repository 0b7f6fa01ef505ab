package trace

import (
	"bytes"
	"math"
	"slices"
	"strings"

	"github.com/joulegym/joulegym/env/workload"
)

// This file tells the rows that sum up a table from its jobs.

const totals = "a row of totals"

// isLabelled reports whether a cell calls its row one of totals. A job may well be named sum or
// mean, so those words count only where the other rows have numbers. Elsewhere dropStatistics decides.
func (r *reader) isLabelled(column int) bool {
	word := labelOf(r.Word(column))
	if word == nil {
		return false
	}
	if isTotalsLabel(word, len(r.Jobs) > 0 && (column == r.at[id].index && !r.named || r.Header != nil && r.Header[column].Key == "")) {
		return true
	}
	for _, s := range statistics {
		if isAnyOf(word, s.labels) {
			r.labelled = append(r.labelled, labelled{len(r.Jobs), int32(r.Line()), s.of})
		}
	}
	return false
}

// labelOf returns the label in a cell such as "Total (2 jobs)", or nil if it can be none.
func labelOf(word []byte) []byte {
	if len(word) == 0 || word[0] < 0x80 && !strings.ContainsRune("tgsmao", rune(word[0]|0x20)) {
		return nil
	}
	word, _, _ = bytes.Cut(word, []byte(" ("))
	if len(word) > len("Grand Total:") || word[len(word)-1]-'0' <= 9 {
		return nil
	}
	return bytes.TrimSuffix(word, []byte(":"))
}

func isAnyOf(word []byte, labels []string) bool {
	return slices.ContainsFunc(labels, func(label string) bool { return strings.EqualFold(string(word), label) })
}

var (
	totalLabels = []string{"total", "totals", "grand total", "subtotal", "totale", "totaal", "totalt", "gesamt"}
	sumLabels   = []string{"sum", "sums", "summe", "somme", "suma", "summa", "soma", "all", "overall", "Σ", "∑", "合计", "总计", "合計"}
	meanLabels  = []string{"mean", "average", "avg", "mittelwert", "moyenne"}
)

func isTotalsLabel(word []byte, anyStatistic bool) bool {
	return isAnyOf(word, totalLabels) || anyStatistic && (isAnyOf(word, sumLabels) || isAnyOf(word, meanLabels))
}

// figures sum up one quantity of some jobs.
type figures struct{ count, sum, least, most float64 }

func (f figures) with(v float64) figures {
	if f.count == 0 {
		return figures{1, v, v, v}
	}
	return figures{f.count + 1, f.sum + v, min(f.least, v), max(f.most, v)}
}

// statistics are what a labelled row may hold.
var statistics = []struct {
	labels []string
	of     func(figures) float64
}{
	{sumLabels, func(f figures) float64 { return f.sum }},
	{meanLabels, func(f figures) float64 { return f.sum / f.count }},
	{[]string{"min", "minimum"}, func(f figures) float64 { return f.least }},
	{[]string{"max", "maximum"}, func(f figures) float64 { return f.most }},
}

// labelled is a row that has the name of a statistic, and the place of its job if it gave one.
type labelled struct {
	job       int
	line      int32
	statistic func(figures) float64
}

// jobFigures sum up the CPU and the durations of some jobs.
type jobFigures struct{ cpu, duration figures }

func (f jobFigures) with(j *workload.Job) jobFigures {
	return jobFigures{f.cpu.with(float64(j.Demand.CPU)), f.duration.with(float64(j.Duration))}
}

// give reports whether a job has a statistic of at least two jobs for its CPU and, if it has an end, its duration.
func (f jobFigures) give(j *workload.Job, statistic func(figures) float64) bool {
	const rounding = 0.005
	is := func(v int64, of figures) bool { return math.Abs(float64(v)-statistic(of)) <= rounding*float64(v) }
	return f.cpu.count > 1 && is(j.Demand.CPU, f.cpu) && (j.Duration == workload.Forever || is(int64(j.Duration), f.duration))
}

// dropStatistics drops each row that has the name of a statistic, and that statistic of the rows without such a name:
// of them all, or of those since the last such row.
func (r *reader) dropStatistics() {
	candidates := map[int]labelled{}
	for _, l := range r.labelled {
		if l.job < len(r.rows) && r.rows[l.job].line == l.line {
			candidates[l.job] = l
		}
	}
	if len(candidates) == 0 {
		return
	}
	var all, section jobFigures
	var other *workload.Job
	for i := range r.Jobs {
		if _, is := candidates[i]; !is {
			all, other = all.with(&r.Jobs[i]), &r.Jobs[i]
		}
	}
	for i := range r.Jobs {
		j := &r.Jobs[i]
		l, is := candidates[i]
		if !is {
			section = section.with(j)
		} else if all.give(j, l.statistic) || section.give(j, l.statistic) {
			r.removeJob(i)
			r.Report.Dropped.add(totals, int(l.line))
			j.Arrival, section = other.Arrival, jobFigures{} // its own may be a sum too
		}
	}
}

// dropUnlabelledTotals drops a last row that has no id and no times, and the sum of the CPU above it.
func (r *reader) dropUnlabelledTotals() {
	n := len(r.Jobs) - 1
	if last := r.Jobs[n]; n < 2 || r.has(id) || last.Arrival != traceStart || last.Duration != workload.Forever {
		return
	}
	rest := r.Jobs[n].Demand.CPU
	for i := range n {
		rest -= r.Jobs[i].Demand.CPU
	}
	if rest == 0 {
		r.removeJob(n)
		r.Report.Dropped.add(totals, int(r.rows[n].line))
	}
}
