// Package series reads carbon intensities and electricity prices over time, and watts over load.
//
// Over time, a value holds until the next, so a gap or a blank cell continues the value before it. Rows may
// be in any order. A time may appear twice only with the same value.
package series

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/joulegym/joulegym/internal/suggest"
	"github.com/joulegym/joulegym/internal/table"
)

// Carbon reads a series in grams of CO2 for each kWh. If column is "", it takes the life-cycle
// intensity, else the only intensity, else the only column beside the time.
func Carbon(path, column string) (times []time.Time, values []float64, err error) {
	return carbon.read(path, column)
}

// Price reads a series in the file's currency for each kWh. If column is "", it takes the only
// price, else the only column beside the time.
func Price(path, column string) (times []time.Time, values []float64, err error) {
	return price.read(path, column)
}

type point struct {
	at    time.Duration
	value float64
	line  int
}

func (q quantity) read(path, column string) (times []time.Time, values []float64, err error) {
	t, err := table.Open(path, func(n table.Name) bool { return isTime(n) || containsAny(n.Key, q.words...) })
	if err != nil {
		return nil, nil, err
	}
	defer t.Close()
	points := q.readPoints(t, column)
	slices.SortStableFunc(points, func(a, b point) int { return cmp.Compare(a.at, b.at) })
	for i, p := range points {
		if i == 0 || p.at != points[i-1].at {
			times, values = append(times, time.Unix(0, int64(p.at)).UTC()), append(values, p.value)
		} else if p.value != points[i-1].value {
			t.FailAt(p.line, "line %d has the same time and another value; if these are local times, write their offset, as in +01:00", points[i-1].line)
		}
	}
	if len(points) == 0 {
		t.FailAt(0, "no %s values below the header", q.name)
	}
	if t.Err() != nil {
		return nil, nil, t.Err()
	}
	return times, values, nil
}

func (q quantity) readPoints(t *table.Table, column string) (points []point) {
	const largest = 1e9 // for each kWh, in any currency
	if t.Header == nil {
		t.FailAt(0, "no header; add a first line with time and %s", q.examples)
		return nil
	}
	when := timeColumn(t)
	what := q.valueColumn(t, column, when)
	if t.Err() != nil {
		return nil
	}
	worth, stated := q.unit(t.Header[what])
	for t.Next() {
		if t.Blank(what) {
			continue
		}
		p := point{t.Instant(when, 0), t.Number(what) * worth, t.Line()}
		switch {
		case p.at < 365*24*time.Hour:
			t.Refuse(when, "is not a date; write 2024-01-31 09:00, or seconds since 1970")
		case p.value < 0 && !q.signed:
			t.Refuse(what, "is negative")
		case p.value > largest || p.value < -largest:
			t.Refuse(what, "is past the limit of %g for each kWh", largest)
		}
		points = append(points, p)
	}
	if !stated && len(points) > 0 && !slices.ContainsFunc(points, func(p point) bool { return p.value >= q.evident }) {
		t.FailAt(0, "column %q has no known unit; put it in the name, as in %s", t.Header[what].Text, q.examples)
	}
	return points
}

func isTime(n table.Name) bool { return containsAny(n.Key, "time", "date", "utc", "gmt") }

// timeColumn prefers UTC, then a time to a bare date, then the first column.
func timeColumn(t *table.Table) int {
	for _, words := range [][]string{{"utc", "gmt"}, {"datetime", "timestamp"}, {"time"}, {"date"}} {
		if found := columnsWith(t, -1, words...); len(found) > 0 {
			return found[0]
		}
	}
	return 0
}

func (q quantity) valueColumn(t *table.Table, name string, when int) int {
	if name != "" {
		i := t.Column(table.NewName(name).Key)
		if part := columnsWith(t, when, table.NewName(name).Key); i < 0 && len(part) == 1 {
			return part[0]
		} else if i < 0 {
			t.FailAt(0, "%w", suggest.Unknown("column", name, t.Names()))
		}
		return i
	}
	for _, word := range append(slices.Clone(q.words), "") {
		if found := columnsWith(t, when, word); len(found) == 1 && !containsAny(t.Header[found[0]].Key, q.unlike...) {
			return found[0]
		} else if len(found) > 1 {
			break
		}
	}
	t.FailAt(0, "cannot tell which of %.300q is the %s; name the column", t.Names(), q.name)
	return -1
}

// columnsWith returns the named columns, but one, whose key contains any of words.
func columnsWith(t *table.Table, but int, words ...string) (found []int) {
	for i, n := range t.Header {
		if i != but && n.Key != "" && containsAny(n.Key, words...) {
			found = append(found, i)
		}
	}
	return found
}

func containsAny(key string, words ...string) bool {
	return slices.ContainsFunc(words, func(w string) bool { return strings.Contains(key, w) })
}
