package trace

import (
	"slices"
	"strings"

	"github.com/joulegym/joulegym/internal/table"
)

// unitColumn is a column such as time_unit, which gives each row's unit for other columns.
type unitColumn struct {
	index  int
	fields []field
	loose  bool   // it is named just "unit", and so may hold something else
	last   string // the cell of the row before
}

// bindUnitColumns finds the columns that give the units which nothing else states. One for a single field
// overrules one for all times.
func (r *reader) bindUnitColumns() {
	times := []field{arrival, start, end, duration, deadline}
	var taken []field
	for _, general := range []bool{false, true} {
		for i, name := range r.Header {
			subject, ok := strings.CutSuffix(strings.TrimSuffix(name.Key, "s"), "unit")
			if !ok {
				subject, ok = strings.CutPrefix(name.Key, "unitof")
			}
			if !ok || general != (subject == "time" || subject == "") || r.isUsed(i) {
				continue
			}
			c := unitColumn{index: i, loose: subject == ""}
			for _, f := range append(times, cpu, memory) {
				serves := general && (slices.Contains(times, f) || c.loose && f == memory) || !general && r.isNamed(f, subject)
				if serves && r.has(f) && r.at[f].assumed && !slices.Contains(taken, f) {
					c.fields, taken = append(c.fields, f), append(taken, f)
				}
			}
			if c.fields != nil {
				r.unitColumns = append(r.unitColumns, c)
			}
		}
	}
}

// isNamed reports whether a key names a field. A job's later times are written as its arrival is.
func (r *reader) isNamed(f field, key string) bool {
	_, _, isAlias := f.match(table.Name{Key: key}, plainColumns[f]+" "+f.String())
	return isAlias || r.has(f) && r.Header[r.at[f].index].Key == key || (f == start || f == end) && r.isNamed(arrival, key)
}

// readUnits gives the fields the units that the current row states.
func (r *reader) readUnits() {
	for i := range r.unitColumns {
		c := &r.unitColumns[i]
		if cell := r.Text(c.index); string(cell) != c.last || len(cell) == 0 {
			c.last = string(cell)
			r.setUnit(c)
		}
	}
}

func (r *reader) setUnit(c *unitColumn) {
	known := false
	for _, f := range c.fields {
		worth, ok := f.worth(c.last)
		if !ok || c.last == "" || c.loose && len(c.last) == 1 && c.last != "s" && c.last != "h" {
			continue
		}
		at := &r.at[f]
		// These are the seconds since 1970 of the years 2001 to 2039.
		if v, _ := r.TryNumber(at.index); f == arrival && !at.seen && worth != 1e9 && v >= 1e9 && v < 2.2e9 {
			r.Doubt(at.index, "could be in %s, as column %q says, or in seconds since 1970; set workload.units.arrival", c.last, r.Header[c.index].Text)
		}
		known, at.unit, at.worth, at.assumed, r.crossCheck.rowsLeft = true, c.last, worth, false, 0
		r.reportColumn(f.String(), at.index, unitName(f, *at))
	}
	if known {
		c.loose = false
		r.reportColumn("unit", c.index, "")
	} else if !c.loose {
		c.last = ""
		r.Refuse(c.index, "is no unit such as %s; to overrule the column, set workload.units.%s", strings.Join(c.fields[0].exampleUnits(), ", "), c.fields[0])
	}
}
