package trace

import (
	"slices"
	"strings"

	"github.com/joulegym/joulegym/internal/table"
)

// format describes a kind of trace.
type format struct {
	name, doc string
	help      string // how to get a file that has the columns needed

	header  string         // the column names of a format that is published without them
	columns [fields]string // the keys (table.Name) that each field goes by, best first
	units   [fields]string // the unit of each field, unless its column's name has one
	others  string         // the keys of other columns that read needs
	lacks   []field        // those that read has no use for, even if the user names their columns

	own   bool // the table is the user's own making, so its columns go by many names and none is needed in itself
	joins bool // rows are joined by their ids, so it cannot do without them
	list  bool // it can be read with Options.Timeless
	batch bool // see workload.Workload

	// If matches is nil, the format matches a table that has all of its columns.
	matches func(*table.Table) bool
	// fromJSON is set if its files are JSON.
	fromJSON func(path string, text []byte, b *builder) (*table.Table, error)
	read     func(*reader)
}

// formats are tried in this order. The last matches any table.
var formats = []*format{planetLab, swf, gwf, azure, huawei, huaweiEvents, alibaba, alibaba2017, alibaba2020, alibaba2018, alibabaServing,
	bitbrains, openDC, philly, batsim, slurm, plain}

// Formats returns the names of the formats.
func Formats() []string {
	names := make([]string, len(formats))
	for i, f := range formats {
		names[i] = f.name
	}
	return names
}

func detect(t *table.Table) *format {
	return formats[slices.IndexFunc(formats, func(f *format) bool {
		if f.matches != nil {
			return f.matches(t)
		}
		return hasColumns(t, f.columns, f.others)
	})]
}

func hasColumns(t *table.Table, columns [fields]string, others string) bool {
	for f, keys := range columns {
		if keys != "" && len(field(f).find(t.Header, keys)) == 0 {
			return false
		}
	}
	return !slices.ContainsFunc(strings.Fields(others), func(key string) bool { return t.Column(key) < 0 })
}

// knows reports whether the options or any format have a use for a column.
func (b *builder) knows(name table.Name) bool {
	for f := range field(fields) {
		if b.columns[f] != "" && table.NewName(b.columns[f]).Key == name.Key {
			return true
		}
		for _, format := range formats {
			if _, _, ok := f.match(name, format.columns[f]); ok {
				return true
			}
		}
	}
	return false
}
