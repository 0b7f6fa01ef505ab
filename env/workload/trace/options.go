package trace

import (
	"maps"
	"slices"

	"github.com/joulegym/joulegym/internal/suggest"
	"github.com/joulegym/joulegym/internal/table"
	"github.com/joulegym/joulegym/internal/yamlfile"
)

// Options say how to read a trace. The zero value detects everything.
type Options struct {
	Format  Format  `yaml:"format,omitempty" json:"format,omitempty"`
	Columns Columns `yaml:"columns,omitempty" json:"columns,omitempty"`
	Units   Units   `yaml:"units,omitempty" json:"units,omitempty"`

	Zone      table.Zone `yaml:"zone,omitempty" json:"zone,omitempty"`                                     // of dates with no offset, such as Europe/Berlin
	Dates     string     `yaml:"dates,omitempty" json:"dates,omitempty" oneof:"dmy mdy ymd"`               // where their order is in doubt
	Decimal   string     `yaml:"decimal,omitempty" json:"decimal,omitempty" oneof:"point comma"`           // where the mark is in doubt
	Deadlines string     `yaml:"deadlines,omitempty" json:"deadlines,omitempty" oneof:"absolute relative"` // to the job's arrival
	BadRows   string     `yaml:"bad_rows,omitempty" json:"bad_rows,omitempty" oneof:"stop drop"`           // the default is to stop

	// BatchLog reads it as studies of batch scheduling do. A job's width is the greater of what it asked for and was
	// given, one without an estimate has its run time as that, and one that ran for 0 s is dropped. Jobs that arrive
	// together keep the order of their rows.
	BatchLog bool `yaml:"batch_log,omitempty" json:"batch_log,omitempty"`

	// Timeless reads the rows as a list in the order of the file. No time is needed or read, so jobs that never started
	// are kept. Each job arrives at 0, never ends, and has its position for an id.
	Timeless bool `yaml:"-" json:"-"`
}

// Format is one of Formats.
type Format string

// Columns gives the column that holds a field: id, arrival, start, end, duration, cpu, memory, site,
// estimate, user, instances, deadline, gpus, gpu_model, depends_on or workflow. The name "none" leaves a field out.
type Columns map[string]string

// Units gives the unit of a field, such as ms, millicores or GiB.
type Units map[string]string

// UnmarshalText refuses an unknown format.
func (f *Format) UnmarshalText(text []byte) error {
	*f = Format(text)
	_, err := f.find()
	return err
}

// Doc says in a line what one of Formats reads.
func (f Format) Doc() string { return formats[slices.Index(Formats(), string(f))].doc }

// find returns nil for no name.
func (f Format) find() (*format, error) {
	if i := slices.Index(Formats(), string(f)); i >= 0 {
		return formats[i], nil
	} else if f != "" {
		return nil, suggest.Unknown("format", string(f), Formats())
	}
	return nil, nil
}

// DecodeYAML refuses an unknown field, at its own line or flag.
func (c *Columns) DecodeYAML(v *yamlfile.Value) error { return decodeFields(v, c) }

// DecodeYAML refuses an unknown field or unit, at its own line or flag.
func (u *Units) DecodeYAML(v *yamlfile.Value) error { return decodeFields(v, u) }

// fieldMap is Columns or Units.
type fieldMap interface {
	~map[string]string
	check(name string) error
}

func (Columns) check(name string) error {
	if !slices.Contains(fieldNames, name) {
		return suggest.Unknown("field", name, fieldNames)
	}
	return nil
}

func (u Units) check(name string) error {
	f := field(slices.Index(fieldNames, name))
	if _, ok := f.worth(u[name]); f >= 0 && !ok && u[name] != "" {
		return suggest.Unknown(name+" unit", u[name], f.exampleUnits())
	}
	return Columns(u).check(name)
}

// byField returns m's values by field, or the first key that is at fault.
func byField[M fieldMap](m M) (values [fields]string, key string, err error) {
	for _, key := range slices.Sorted(maps.Keys(m)) {
		if err := m.check(key); err != nil {
			return values, key, err
		}
		values[slices.Index(fieldNames, key)] = m[key]
	}
	return values, "", nil
}

func decodeFields[M fieldMap](v *yamlfile.Value, m *M) error {
	plain := map[string]string(*m)
	if err := v.Decode(&plain); err != nil {
		return err
	}
	*m = plain
	if _, key, err := byField(*m); err != nil {
		return v.At(key).Errorf("%w", err)
	}
	return nil
}
