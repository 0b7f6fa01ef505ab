// Package series reads carbon intensities and electricity prices over time, and watts over load.
//
// Over time, a value holds until the next, so a blank cell or a short gap continues the value before it.
// Rows may be in any order. A time may appear twice only with the same value.
package series

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/joulegym/joulegym/internal/table"
)

// Options say what a file leaves open. Only Locale.Section is needed.
type Options struct {
	Column string // of the values
	Unit   string // such as lb/MWh or EUR/MWh
	table.Locale
}

// Series is a quantity over time. Each value holds from its time until the next, and the last until End.
type Series struct {
	Times  []time.Time
	Values []float64
	End    time.Time
	Gaps   []Gap
}

// Gap is a stretch with no values that is too long for the value before it to stand for it.
type Gap struct{ From, To time.Time }

// Carbon reads a series in grams of CO2 for each kWh. Unless a column is named, it takes the
// life-cycle intensity, else the only intensity, else the only column beside the time.
func Carbon(path string, o Options) (*Series, error) { return carbon.read(path, o) }

// Price reads a series in the file's currency for each kWh. Unless a column is named, it takes the
// only price, else the only column beside the time.
func Price(path string, o Options) (*Series, error) { return price.read(path, o) }

type point struct {
	at, again time.Duration // these differ in the hour that local clocks repeat
	value     float64       // NaN if the cell is blank
	line      int
}

func (q quantity) read(path string, o Options) (*Series, error) {
	t, split, err := q.open(path, o)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	when := timeColumn(t, o.Zone != "")
	if split != nil {
		when = split.day
		if zone, _ := t.Header[split.clock].Zone(); zone != "" {
			t.Header[when] = table.NewName(t.Header[when].Text + ", " + t.Header[split.clock].Text)
		}
	}
	points := q.readPoints(t, o, when, split)
	placeRepeatedHours(points)
	points = slices.DeleteFunc(points, func(p point) bool { return math.IsNaN(p.value) })
	slices.SortStableFunc(points, func(a, b point) int { return cmp.Compare(a.at, b.at) })
	s := &Series{}
	for i, p := range points {
		if i == 0 || p.at != points[i-1].at {
			s.Times, s.Values = append(s.Times, time.Unix(0, int64(p.at)).UTC()), append(s.Values, p.value)
		} else if p.value != points[i-1].value {
			t.FailAt(p.line, "line %d has the same time and another value; keep one area's rows, "+
				"or if the clocks went back, set %s.zone to the place, such as Europe/Berlin", points[i-1].line, o.Section)
		}
	}
	if len(points) == 0 {
		t.FailAt(0, "no %s values below the header", q.name)
	}
	if t.Err() != nil {
		return nil, t.Err()
	}
	if split == nil && isEnd(t.Header[when]) {
		step := s.usualStep()
		for i := range s.Times {
			s.Times[i] = s.Times[i].Add(-step)
		}
	}
	s.findGaps()
	return s, nil
}

// open returns a table before its first row, and how it splits its times over several columns if it does.
func (q quantity) open(path string, o Options) (*table.Table, *splitTime, error) {
	known := func(n table.Name) bool { return isTime(n) || isClock(n) || mentions(n, q.words...) }
	t, err := table.Open(path, known)
	if err != nil {
		return nil, nil, err
	}
	split := findSplitTime(t, o.Section)
	t.Close()
	if t.Err() != nil {
		return nil, nil, t.Err()
	}
	t, err = table.Open(path, known)
	return t, split, err
}

func (q quantity) readPoints(t *table.Table, o Options, when int, split *splitTime) (points []point) {
	const largest = 1e9 // for each kWh, in any currency
	if t.Header == nil {
		t.FailAt(0, "no header; add a first line such as time,%s (%s)", q.name, q.examples[0])
		return nil
	}
	sequence := -1
	if isENTSOE(t, when) {
		adaptToENTSOE(t, &o.Locale)
		sequence = t.Column("sequence")
	}
	if zone, _ := t.Header[when].Zone(); zone == "" && slices.ContainsFunc(t.Header, isZone) {
		t.Header[when].Text += " (local)" // since a column of zones says so
	}
	t.SetLocale(o.Locale)
	times, start := []int{when}, func(t *table.Table) (first, second time.Duration) { return startOf(t, when) }
	if split != nil {
		times, start = split.columns(), split.start
	}
	what := q.valueColumn(t, o, times)
	if t.Err() != nil {
		return nil
	}
	unit, greatest := q.newUnit(t, o, what), 0.0
	for t.Next() {
		if isSecondAuction(t, sequence) {
			continue
		}
		p := point{value: math.NaN(), line: t.Line()}
		p.at, p.again = start(t)
		if isMissing(t, what) {
			if t.TakeRowError() == nil { // a row with no value needs no time: it may be the hour that the clocks skip
				points = append(points, p)
			}
			continue
		}
		switch p.value = t.Number(what) * unit.worth(); {
		case p.at < 365*24*time.Hour:
			t.Refuse(when, "is not a date; write 2024-01-31 09:00, or seconds since 1970")
		case p.value < 0 && !q.signed:
			t.Refuse(what, "is negative")
		case math.Abs(p.value) > largest:
			t.Refuse(what, "is past the limit of %g for each kWh", largest)
		}
		points, greatest = append(points, p), max(greatest, p.value)
	}
	if hasValue := func(p point) bool { return !math.IsNaN(p.value) }; !unit.stated && slices.ContainsFunc(points, hasValue) && !q.isEvident(t.Header[what], greatest) {
		t.FailAt(0, "column %q has no known unit; set %s.unit to %s, or put the unit in the column's name", t.Header[what].Text, o.Section, q.unitExamples())
	}
	return points
}

// startOf returns a cell that is an instant, or the start of one that is an interval.
func startOf(t *table.Table, column int) (first, second time.Duration) {
	if start, _, isInterval := bytes.Cut(t.Text(column), []byte(" - ")); isInterval && bytes.ContainsRune(start, ':') {
		return t.Date(column, start)
	}
	return t.Instant(column, 0)
}

// isMissing adds ENTSO-E's marks for a value that is not yet known, or not expected.
func isMissing(t *table.Table, column int) bool {
	return t.Blank(column) || string(t.Text(column)) == "-" || string(t.Text(column)) == "n/e"
}

// unit is where the unit of a series comes from: the user, the column's name, or a column of units.
type unit struct {
	stated bool
	worth  func() float64 // in the current row
}

func (q quantity) newUnit(t *table.Table, o Options, what int) unit {
	worth, stated := q.unitIn(cmp.Or(o.Unit, t.Header[what].Text))
	column := max(t.Column("unit"), t.Column("units"))
	switch {
	case stated:
		return unit{true, func() float64 { return worth }}
	case o.Unit != "":
		t.FailAt(0, "%s.unit: %q is not %s", o.Section, o.Unit, q.unitExamples())
	case column >= 0:
		var last string
		return unit{true, func() float64 {
			if text := t.Text(column); !stated || string(text) != last {
				last = string(text)
				worth, stated = q.unitIn(last)
			}
			if !stated {
				t.Fail("%.40q is no known unit; set %s.unit to %s", last, o.Section, q.unitExamples())
			}
			return worth
		}}
	}
	return unit{false, func() float64 { return 1 }}
}

func (q quantity) unitExamples() string {
	return fmt.Sprint("a unit such as ", strings.Join(q.examples, ", "))
}

// placeRepeatedHours tells apart two rows with one local time in the hour that the clocks repeat, by their order in the file.
func placeRepeatedHours(points []point) {
	inOrder := slices.All(points)
	if len(points) > 0 && points[0].at > points[len(points)-1].at {
		inOrder = slices.Backward(points)
	}
	seen := map[time.Duration]bool{}
	for i, p := range inOrder {
		if p.at == p.again {
			continue
		}
		if seen[p.at] {
			points[i].at = p.again
		}
		seen[p.at] = true
	}
}

// usualStep returns the median time between values, or an hour for a lone value.
func (s *Series) usualStep() time.Duration {
	steps := make([]time.Duration, len(s.Times)-1)
	for i := range steps {
		steps[i] = s.Times[i+1].Sub(s.Times[i])
	}
	if len(steps) == 0 {
		return time.Hour
	}
	slices.Sort(steps)
	return steps[(len(steps)-1)/2]
}

// findGaps sets the gaps, which are over 24 hours and ten usual steps, and the end. The last value
// holds as long as the one before it.
func (s *Series) findGaps() {
	usual := s.usualStep()
	held := usual
	for i, next := range s.Times[1:] {
		held = next.Sub(s.Times[i])
		if held > 24*time.Hour && held/10 > usual {
			s.Gaps, held = append(s.Gaps, Gap{s.Times[i].Add(usual), next}), usual
		}
	}
	s.End = s.Times[len(s.Times)-1].Add(held)
}
