package trace

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/joulegym/joulegym/internal/suggest"
	"github.com/joulegym/joulegym/internal/table"
	"github.com/joulegym/joulegym/internal/units"
)

// column is where a table has a field.
type column struct {
	index   int // -1 if nowhere
	unit    string
	worth   float64 // of the unit; 0 if the cells must tell
	assumed bool    // nothing states the unit
	seen    bool    // a cell has been read
}

// none, as the name of a column, leaves its field out.
const none = "none"

// bind finds the column and unit of each field. The options overrule the column's type, that its
// name, and that the format.
func (r *reader) bind(f *format) {
	r.kind, r.Report.Columns = f, nil
	if r.options.Timeless && !f.list {
		r.FailAt(0, "the %s format %w; give a list of pods, or a table with a job in each row", f.name, ErrNeedsTimes)
	}
	r.nameColumns()
	defaults := [fields]string{arrival: dated, duration: "s", estimate: "s", cpu: "cores", gpus: "gpus"} // memory is written in too many units
	for field := range field(fields) {
		c := r.locate(field)
		c.unit = cmp.Or(r.units[field], r.typedUnit(field, c), c.unit, r.formatsUnit(field, c))
		if c.assumed = c.unit == ""; c.assumed {
			c.unit = defaults[field]
		}
		c.worth, _ = field.worth(c.unit)
		if field == arrival || field == start { // a job's later times are written as its earlier ones
			defaults[start], defaults[end], defaults[deadline] = c.unit, c.unit, c.unit
		}
		r.at[field], r.cellUnits[field] = c, map[string]float64{}
	}
	for _, key := range strings.Fields(f.others) {
		if r.Column(key) < 0 {
			r.FailAt(0, "the %s format needs the column %s", f.name, key)
		}
	}
	r.started, r.status = r.at[start].index, max(r.Column("state"), r.Column("status"))
	r.bindGPUs()
	if r.chooseTimes(); r.Err() != nil {
		return
	}
	for f := range dependsOn {
		if r.has(f) {
			r.reportColumn(f.String(), r.at[f].index, unitName(f, r.at[f]))
		}
	}
	if r.gpus.share >= 0 {
		r.reportColumn("gpu share", r.gpus.share, "milli")
	}
	if r.gpus.giveCPUs {
		r.note("no CPU column: a job takes a core for each GPU")
	}
	if r.started >= 0 && !r.isUsed(r.started) {
		r.reportColumn(start.String(), r.started, "only to tell jobs that never ran")
	}
	if r.status >= 0 && !r.options.Timeless {
		r.reportColumn("status", r.status, "only to tell jobs that never ran")
	}
	r.watchColumns()
	r.bindDependencies()
	r.bindUnitColumns()
}

// nameColumns gives a table with no header that of its format.
func (r *reader) nameColumns() {
	f := r.kind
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
		r.FailAt(0, "no header, and not the columns of SWF, GWF, Azure's VM table or Alibaba's batch_task; add a first line such as id,arrival,duration,cores,memory_gib")
	}
}

// chooseTimes settles which of a job's times are used, and refuses a table with too few columns.
func (r *reader) chooseTimes() {
	needs := func(f field) bool {
		return !r.has(f) && !slices.Contains(r.kind.lacks, f) && !(r.options.Timeless && slices.Contains(timeFields, f))
	}
	if !r.has(arrival) {
		r.at[arrival], r.at[start] = r.at[start], r.at[arrival]
	}
	if r.has(end) && r.columns[end] != "" && r.columns[duration] == "" {
		r.at[duration].index = -1
	}
	r.crossCheck = r.newCrossCheck()
	if r.has(duration) {
		r.at[start].index, r.at[end].index = -1, -1
	}
	switch {
	case r.kind.columns[arrival]+r.kind.columns[start] == "": // the format is not one of columns
	case needs(arrival):
		r.missing(arrival)
	case needs(duration) && !r.has(end):
		r.missing(duration)
	case needs(end) && !r.has(duration):
		r.missing(end)
	case needs(cpu) && !r.gpus.giveCPUs:
		r.missing(cpu)
	case r.kind.joins && !r.has(id):
		r.missing(id)
	}
}

func (r *reader) locate(field field) column {
	f, name := r.kind, r.columns[field]
	switch lacked := slices.Contains(f.lacks, field); {
	case lacked && name != "" && name != none:
		r.FailAt(0, "the %s format has no use for workload.columns.%s; remove it, or set workload.format to table", f.name, field)
		return column{index: -1}
	case lacked || name == none:
		return column{index: -1}
	case name != "":
		return r.locateNamed(field, name)
	}
	found := slices.DeleteFunc(field.find(r.Header, cmp.Or(f.columns[field], anyFormatColumns[field])), func(c column) bool {
		return slices.Contains(r.columns[:], r.Header[c.index].Text) // the options give it to another field
	})
	switch {
	case len(found) > 1 && field < dependsOn:
		a, b := r.Header[found[0].index].Text, r.Header[found[1].index].Text
		r.FailAt(0, "both %q and %q could be the %s column; choose with workload.columns.%[3]s", a, b, field)
	case len(found) == 1:
		return found[0]
	case f.columns[field] != "" && !f.own && field != estimate && field != user:
		r.missing(field)
	}
	return column{index: -1}
}

func (r *reader) locateNamed(field field, text string) column {
	c := column{index: slices.Index(r.Names(), text)}
	if c.index < 0 {
		c.index = r.Column(table.NewName(text).Key)
	}
	if c.index < 0 {
		r.FailAt(0, "workload.columns.%s: %w", field, suggest.Unknown("column", text, r.Names()))
		return c
	}
	name := r.Header[c.index]
	if _, ok := field.worth(name.Last); ok && len(name.Key) > 1 { // a column d or w is not in days or weeks
		c.unit = name.Last
	} else if _, unit, ok := field.match(name, r.kind.columns[field]); ok {
		c.unit = unit
	} else if r.units[field] == "" && name.Unit == 0 {
		if i := slices.IndexFunc(name.Words, field.doubts); i >= 0 {
			r.FailAt(0, "the %q in the name of column %q leaves its unit in doubt; set workload.units.%s to one of %s",
				name.Words[i], name.Text, field, strings.Join(field.exampleUnits(), ", "))
		}
	}
	return c
}

// typedUnit returns the unit of a column whose type is a span of time, or "".
func (r *reader) typedUnit(f field, c column) string {
	if c.index < 0 || r.Header[c.index].Unit == 0 || !f.isInstant() && f != duration && f != estimate {
		return ""
	}
	return strings.TrimPrefix(units.Duration(r.Header[c.index].Unit).String(), "1")
}

// formatsUnit returns the unit that the format gives a field, unless the user has named a column that is not the format's.
func (r *reader) formatsUnit(f field, c column) string {
	if c.index >= 0 {
		if _, _, ok := f.match(r.Header[c.index], cmp.Or(r.kind.columns[f], anyFormatColumns[f])); !ok {
			return ""
		}
	}
	return r.kind.units[f]
}

// ErrNoArrivals is the error for a table that has no column of arrivals. It may still be read with Options.Timeless.
var ErrNoArrivals = errors.New("no arrival column")

// ErrNeedsTimes is the error for a format that cannot be read with Options.Timeless.
var ErrNeedsTimes = errors.New("cannot be read as a list of jobs without times")

func (r *reader) missing(f field) {
	lack := ErrNoArrivals
	if f != arrival {
		lack = fmt.Errorf("no %s column", f)
	}
	r.FailAt(0, "%w among %.300s; name it with workload.columns.%s%s", lack, strings.Join(r.Names(), ", "), f, r.kind.help)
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

// use returns the column with a key, or -1, and reports what the format uses it for.
func (r *reader) use(key, purpose string) int {
	i := r.Column(key)
	if i >= 0 {
		r.reportColumn(purpose, i, "")
	}
	return i
}

// reportColumn adds a column to the report, or changes its unit there.
func (r *reader) reportColumn(purpose string, index int, unit string) {
	name := r.Header[index].Text
	i := slices.IndexFunc(r.Report.Columns, func(c Column) bool { return c.Field == purpose && c.Name == name })
	if i < 0 {
		r.Report.Columns = append(r.Report.Columns, Column{purpose, name, unit})
	} else {
		r.Report.Columns[i].Unit = unit
	}
}

func (r *reader) isUsed(index int) bool {
	name := r.Header[index].Text
	return slices.ContainsFunc(r.Report.Columns, func(c Column) bool { return c.Name == name }) ||
		slices.ContainsFunc(r.Report.Unmet, func(u Unmet) bool { return u.Name == name })
}

// reportIgnored lists the columns that made no difference.
func (r *reader) reportIgnored() {
	r.Report.Ignored = nil
	for i := range r.Width {
		if i >= len(r.Header) || r.Header[i].Text == "" {
			r.Report.Ignored = append(r.Report.Ignored, fmt.Sprint("column ", i+1))
		} else if !r.isUsed(i) {
			r.Report.Ignored = append(r.Report.Ignored, r.Header[i].Text)
		}
	}
}
