package trace

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/hugepage"
	"github.com/joulegym/joulegym/internal/table"
)

// builder gathers a trace from its files. Until finish, jobs are in the order of their rows, with
// times as written and sites in the order of first use.
type builder struct {
	Trace
	options        Options
	format         *format // from the options, like columns and units
	columns, units [fields]string

	files     []string         // to be hashed
	rows      []row            // of each job, in a format whose jobs are rows of one file
	named     bool             // the ids are not all different numbers
	siteIndex map[string]int32 // by the label in the rows
	badRows   int
	firstBad  error
}

// row is where a job comes from.
type row struct {
	line   int32
	copies int32 // the jobs that it stands for; 0 once it is dropped
	repair uint8 // 1 more than the position in Report.Repaired of its reason, or 0
}

// timeFields are those that a list without times leaves out.
var timeFields = []field{arrival, start, end, duration, estimate, deadline, dependsOn}

func newBuilder(path string, o Options) (*builder, error) {
	format, badFormat := o.Format.find()
	columns, _, badColumn := byField(o.Columns)
	units, _, badUnit := byField(o.Units)
	if o.Timeless {
		for _, f := range timeFields {
			columns[f] = none
		}
	}
	b := &builder{options: o, format: format, columns: columns, units: units, siteIndex: map[string]int32{}, named: o.Timeless}
	b.Report.Path = path
	return b, cmp.Or(badFormat, badColumn, badUnit)
}

// expect makes room for so many jobs at once, since growing by steps would take twice the memory.
func (b *builder) expect(jobs int) {
	b.Jobs, b.rows = hugepage.Make[workload.Job](jobs), hugepage.Make[row](jobs)
}

func (b *builder) addSite(label, name string) int32 {
	i, ok := b.siteIndex[label]
	if !ok {
		i = int32(len(b.Sites))
		b.siteIndex[label], b.Sites = i, append(b.Sites, name)
	}
	return i
}

// repairJob counts a job's row as repaired, under its first reason only.
func (b *builder) repairJob(i int, reason string) {
	if row := &b.rows[i]; row.repair == 0 {
		row.repair = uint8(1 + b.Report.Repaired.add(reason, int(row.line)))
	}
}

// removeJob takes back a job that later rows have shown to be none. The caller counts its row as dropped.
func (b *builder) removeJob(i int) {
	if repair := b.rows[i].repair; repair > 0 {
		b.Report.Repaired[repair-1].Rows--
	}
	b.rows[i].copies = 0
}

// dropBadRow counts an odd row as dropped. Unless the user allows that, finish refuses the trace.
func (b *builder) dropBadRow(fault *table.RowError) {
	b.badRows, b.firstBad = b.badRows+1, cmp.Or[error](b.firstBad, fault)
	b.Report.Dropped.add(fault.Reason, fault.Line)
}

func (b *builder) note(text string) {
	if !slices.Contains(b.Report.Notes, text) {
		b.Report.Notes = append(b.Report.Notes, text)
	}
}

func (b *builder) finish() (*Trace, error) {
	report := &b.Report
	if err := b.copyJobs(); err != nil {
		return nil, err
	}
	switch {
	case len(b.Jobs) == 0 && b.firstBad != nil:
		return nil, b.firstBad
	case b.firstBad != nil && b.options.BadRows != "drop":
		return nil, fmt.Errorf("%w. To leave out such rows, %d of %d, set workload.bad_rows: drop (--set workload.bad_rows=drop)", b.firstBad, b.badRows, report.Rows)
	case len(b.Jobs) == 0 && len(report.Dropped) > 0:
		return nil, fmt.Errorf("%s: no jobs, since every row was dropped (%s)", report.Path, report.Dropped[0].Reason)
	case len(b.Jobs) == 0:
		return nil, fmt.Errorf("%s: no jobs: the table has no rows", report.Path)
	}
	report.Repaired = slices.DeleteFunc(report.Repaired, func(r Reason) bool { return r.Rows == 0 })
	b.sortJobs()
	b.setZero()
	b.sortSites()
	b.setEnd()
	report.Jobs, report.Kept = len(b.Jobs), report.Rows-report.Repaired.Rows()-report.Dropped.Rows()
	err := b.hash()
	t := b.Trace // a copy, which lets the rest of the builder go
	return &t, err
}

func (b *builder) hash() (err error) {
	if b.Report.SHA256 == "" {
		b.Report.SHA256, err = hashFiles(b.files)
	}
	return err
}

// copyJobs repeats each job as often as its row says.
func (b *builder) copyJobs() error {
	total, most := 0, int32(0)
	for _, row := range b.rows {
		total, most = total+int(row.copies), max(most, row.copies)
	}
	if total == len(b.rows) && most <= 1 {
		return nil
	} else if total > workload.MaxJobs {
		return fmt.Errorf("%s: its %d instances are past the limit of %d million jobs; give a part of the file, or set workload.columns.instances=none "+
			"for one job a row", b.Report.Path, total, workload.MaxJobs/1_000_000)
	}
	jobs := b.Jobs[:0]
	if most > 1 {
		jobs, b.named = make([]workload.Job, 0, total), true
	}
	for i, row := range b.rows {
		for range row.copies {
			jobs = append(jobs, b.Jobs[i])
		}
	}
	b.Jobs = jobs
	return nil
}

func (b *builder) sortJobs() {
	sorted := true
	for i := range b.Jobs {
		if b.named {
			b.Jobs[i].ID = int64(i)
		}
		sorted = sorted && (i == 0 || compareJobs(&b.Jobs[i-1], &b.Jobs[i]) < 0)
	}
	if !sorted && b.options.BatchLog {
		slices.SortStableFunc(b.Jobs, func(a, b workload.Job) int { return cmp.Compare(a.Arrival, b.Arrival) })
	} else if !sorted {
		slices.SortFunc(b.Jobs, func(a, b workload.Job) int { return compareJobs(&a, &b) })
	}
}

func compareJobs(a, b *workload.Job) int {
	if a.Arrival != b.Arrival {
		return cmp.Compare(a.Arrival, b.Arrival)
	}
	return cmp.Compare(a.ID, b.ID)
}

// earliestDate is in March 1973. It tells dates from offsets, since no trace waits three years for its first job.
const earliestDate = 1e8 * time.Second

// setZero makes the first arrival time 0 if arrivals are dates. Offsets stay as they are.
func (b *builder) setZero() {
	zero := b.Jobs[0].Arrival
	if zero < earliestDate {
		return
	}
	b.Epoch = time.Unix(0, int64(zero)).UTC()
	for i := range b.Jobs {
		b.Jobs[i].Arrival -= zero
	}
}

// sortSites numbers the sites whatever the order of the rows: numbers, then names, then unknown.
func (b *builder) sortSites() {
	rank := func(label string) float64 {
		n, isNumber := table.ParseNumber([]byte(label))
		switch {
		case label == "" || n < 0:
			return math.Inf(1)
		case isNumber:
			return n
		}
		return math.MaxFloat64
	}
	labels := slices.SortedFunc(maps.Keys(b.siteIndex), func(x, y string) int {
		return cmp.Or(cmp.Compare(rank(x), rank(y)), cmp.Compare(x, y))
	})
	names, moved := make([]string, len(labels)), make([]int32, len(labels))
	for i, label := range labels {
		was := b.siteIndex[label]
		if names[i], moved[was] = b.Sites[was], int32(i); math.IsInf(rank(label), 1) {
			names[i] = "unknown"
		}
	}
	if b.Sites = names; len(names) == 0 || len(names) == 1 && names[0] == "unknown" {
		b.Sites = nil
		return
	}
	for i := range b.Jobs {
		b.Jobs[i].Origin = moved[b.Jobs[i].Origin]
	}
}

// setEnd gives jobs that never end an end to run to: the last instant that the trace records.
func (b *builder) setEnd() {
	var last time.Duration
	endless := false
	for i := range b.Jobs {
		if j := &b.Jobs[i]; j.Duration == workload.Forever {
			endless, last = true, max(last, j.EarliestStart())
		} else {
			last = max(last, j.EarliestStart()+j.Duration)
		}
	}
	if endless {
		b.End = last
	}
}

// appendUsage adds a step to a usage series, unless it changes nothing.
func appendUsage(usage []workload.Usage, after time.Duration, cpu int64) []workload.Usage {
	if n := len(usage); n > 0 && usage[n-1].CPU == cpu {
		return usage
	}
	return append(usage, workload.Usage{After: after, CPU: cpu})
}
