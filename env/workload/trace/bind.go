package trace

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/joulegym/joulegym/internal/suggest"
	"github.com/joulegym/joulegym/internal/table"
)

// column is where a table has a field.
type column struct {
	index    int // -1 if nowhere
	unit     string
	worth    float64 // of the unit; 0 if the cells must tell
	reported bool    // how they did
}

// none, as the name of a column, leaves its field out.
const none = "none"

// bind finds the column and unit of each field. The options overrule the header, and the header
// overrules the format.
func (r *reader) bind(f *format) {
	if f.header != "" && r.Header == nil {
		names := strings.Fields(f.header)
		if r.Width < len(names) {
			r.FailAt(0, "the %s format has %d columns, but this file has %d", f.name, len(names), r.Width)
		}
		for _, name := range names {
			r.Header = append(r.Header, table.NewName(name))
		}
	}
	if r.Header == nil && f.columns[arrival] != "" {
		r.FailAt(0, "no header, and not the columns of SWF, GWF or Azure's VM table; add a first line such as id,arrival,duration,cores,memory_gib")
	}
	defaults := [fields]string{arrival: dated, duration: "s", cpu: "cores"} // memory is written in too many units
	for field := range field(fields) {
		c := r.locate(field, f)
		c.unit = cmp.Or(r.units[field], c.unit, f.units[field], defaults[field])
		c.worth, _ = field.worth(c.unit)
		if field == arrival || field == start { // a job's later times are written as its earlier ones
			defaults[start], defaults[end] = c.unit, c.unit
		}
		r.at[field], r.cellUnits[field] = c, map[string]float64{}
	}
	for _, key := range strings.Fields(f.others) {
		if r.Column(key) < 0 {
			r.FailAt(0, "the %s format needs the column %s", f.name, key)
		}
	}
	r.started = r.at[start].index
	r.reportColumns()
}

func (r *reader) reportColumns() {
	r.Report.Columns = nil
	for f := range field(fields) {
		if c := r.at[f]; r.has(f) {
			r.Report.Columns = append(r.Report.Columns, Column{f.String(), r.Header[c.index].Text, unitName(f, c)})
		}
	}
}

func (r *reader) locate(field field, f *format) column {
	if name := r.columns[field]; name != "" {
		return r.locateNamed(field, name, f)
	}
	found := slices.DeleteFunc(field.find(r.Header, f.columns[field]), func(c column) bool {
		return slices.Contains(r.columns[:], r.Header[c.index].Text) // the options give it to another field
	})
	switch {
	case len(found) > 1:
		a, b := r.Header[found[0].index].Text, r.Header[found[1].index].Text
		r.FailAt(0, "both %q and %q could be the %s column; choose with workload.columns.%[3]s", a, b, field)
	case len(found) == 1:
		return found[0]
	case f.columns[field] != "" && !f.optional:
		r.missing(field)
	}
	return column{index: -1}
}

func (r *reader) locateNamed(field field, name string, f *format) column {
	if name == none {
		if field != id && field != memory && field != site && !f.optional {
			r.missing(field)
		}
		return column{index: -1}
	}
	c := column{index: slices.Index(r.Names(), name)}
	if c.index < 0 {
		c.index = r.Column(table.NewName(name).Key)
	}
	if c.index < 0 {
		r.FailAt(0, "workload.columns.%s: %w", field, suggest.Unknown("column", name, r.Names()))
	} else if _, ok := field.worth(r.Header[c.index].Last); ok {
		c.unit = r.Header[c.index].Last
	}
	return c
}

func (r *reader) missing(f field) {
	r.FailAt(0, "no %s column among %.300s; name it with workload.columns.%[1]s", f, strings.Join(r.Names(), ", "))
}

// unitName spells a unit in the usual way, whatever the header had.
func unitName(f field, c column) string {
	for _, name := range f.exampleUnits() {
		if worth, _ := f.worth(name); worth == c.worth {
			return name
		}
	}
	return c.unit
}

// reportInstant says how the first of a field's times was understood, where no unit was stated.
func (r *reader) reportInstant(f field, since time.Duration) {
	unit := "dates"
	if _, isSpan := table.ParseClock(r.Text(r.at[f].index)); isSpan {
		unit = "days and h:m:s"
	} else if v, isNumber := r.TryNumber(r.at[f].index); isNumber && since < earliestDate {
		unit = "s"
	} else if isNumber {
		unit = unitName(f, column{worth: math.Round(float64(since) / v)}) + " since 1970"
	}
	for i, c := range r.Report.Columns {
		if c.Name == r.Header[r.at[f].index].Text {
			r.Report.Columns[i].Unit = unit
		}
	}
}
