package results

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/joulegym/joulegym/env/record"
)

// Run is a row of runs.parquet: one policy on one episode.
type Run struct {
	RunID            string   `parquet:"run_id"`
	Scenario         string   `parquet:"scenario"`
	Policy           string   `parquet:"policy"`
	Seed             int64    `parquet:"seed"`
	Window           int64    `parquet:"window"` // index of the window or episode; 0 if there are none
	FromS            *float64 `parquet:"from_s"`
	ToS              *float64 `parquet:"to_s"`
	FirstJob         *int64   `parquet:"first_job"`
	Jobs             *int64   `parquet:"jobs"`
	TraceJobs        *int64   `parquet:"trace_jobs"` // in the whole trace; nil for generated jobs
	TrainSeed        *int64   `parquet:"train_seed"`
	TestedOnTraining *bool    `parquet:"tested_on_training"` // nil where it cannot be known
	MaskedActions    *int64   `parquet:"masked_actions"`     // that a policy in Python chose; nil in results of release 0.1.0
	Error            string   `parquet:"error"`              // empty is stored as null; otherwise all figures are

	record.Summary

	Settings []Setting // a column each
}

// SawTrainingJobs reports whether the run is known to have jobs that its policy was trained or validated on.
func (r *Run) SawTrainingJobs() bool { return r.TestedOnTraining != nil && *r.TestedOnTraining }

// fillTraceJobs gives runs from release 0.1.0 the size of their trace, if the manifest names just one.
func fillTraceJobs(runs []Run, m Manifest) {
	traces, _ := m.Traces.([]any)
	if len(traces) != 1 || slices.ContainsFunc(runs, func(r Run) bool { return r.TraceJobs != nil }) {
		return
	}
	trace, _ := traces[0].(map[string]any)
	jobs, known := trace["jobs"].(float64)
	for i := 0; known && i < len(runs); i++ {
		runs[i].TraceJobs = new(int64(jobs))
	}
}

// Setting is the value that a sweep gave to a key. It is read back as a bool, int64, float64 or
// string; a list or map becomes its JSON text.
type Setting struct {
	Key   string
	Value any
}

// Value returns the value that settings give to key, in the form it is read back in, or nil.
func Value(settings []Setting, key string) any {
	for _, s := range settings {
		if s.Key == key {
			return plain(s.Value)
		}
	}
	return nil
}

// clashPrefix goes before a swept key that is also the name of a fixed column.
const clashPrefix = "set."

// field is a column that every table of runs has.
type field struct {
	name   string
	index  []int
	kind   reflect.Kind // behind the pointer, if it is one
	figure bool         // part of the Summary
}

var fields = sync.OnceValue(func() []field {
	var all []field
	for _, f := range reflect.VisibleFields(reflect.TypeFor[Run]()) {
		name, _, _ := strings.Cut(f.Tag.Get("parquet"), ",")
		if name == "" {
			continue
		}
		t := f.Type
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		all = append(all, field{name, f.Index, t.Kind(), len(f.Index) > 1})
	}
	return all
})

func fieldNamed(name string) (field, bool) {
	i := slices.IndexFunc(fields(), func(f field) bool { return f.name == name })
	if i < 0 {
		return field{}, false
	}
	return fields()[i], true
}

// get returns the field of r, or the zero Value for a null.
func (f field) get(r *Run) reflect.Value {
	v := reflect.Indirect(reflect.ValueOf(r).Elem().FieldByIndex(f.index))
	switch {
	case !v.IsValid(), f.figure && r.Error != "", f.name == "error" && r.Error == "",
		v.CanFloat() && (math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0)):
		return reflect.Value{}
	}
	return v
}

// target returns the field of r for setting, and allocates it if it is a pointer.
func (f field) target(r *Run) reflect.Value {
	v := reflect.ValueOf(r).Elem().FieldByIndex(f.index)
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
	}
	return reflect.Indirect(v)
}

// Figures lists the numeric columns of the Summary.
func Figures() []string {
	var names []string
	for _, f := range fields() {
		if f.figure && f.kind != reflect.String && f.kind != reflect.Bool {
			names = append(names, f.name)
		}
	}
	return names
}

// Figure returns the reader of one of Figures, or nil for any other name. The reader reports false
// for a null.
func Figure(name string) func(*Run) (float64, bool) {
	if !slices.Contains(Figures(), name) {
		return nil
	}
	f, _ := fieldNamed(name)
	return func(r *Run) (float64, bool) {
		switch v := f.get(r); {
		case !v.IsValid():
			return 0, false
		case v.CanInt():
			return float64(v.Int()), true
		default:
			return v.Float(), true
		}
	}
}

func settingColumn(key string) string {
	if _, clash := fieldNamed(key); clash {
		return clashPrefix + key
	}
	return key
}

func settingKey(column string) string {
	if key := strings.TrimPrefix(column, clashPrefix); settingColumn(key) == column {
		return key
	}
	return column
}

// plain reduces a setting's value to nil, bool, int64, float64 or string. It goes by way of JSON,
// so that a run gives the same table whether or not it has been through a journal.
func plain(value any) any {
	switch value.(type) {
	case nil, bool, int64, string:
		return value
	}
	text, err := json.Marshal(value)
	if err != nil {
		return fmt.Sprint(value) // such as an infinity
	}
	if n, err := json.Number(text).Int64(); err == nil {
		return n
	}
	var scalar any
	if text[0] == '[' || text[0] == '{' || json.Unmarshal(text, &scalar) != nil {
		return string(text)
	}
	return scalar
}

// MarshalJSON gives the run as one flat object, with the columns of runs.parquet in their order.
func (r Run) MarshalJSON() ([]byte, error) {
	var out bytes.Buffer
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	var err error
	put := func(value any, then byte) {
		err = errors.Join(err, enc.Encode(value))
		out.Bytes()[out.Len()-1] = then // in place of the encoder's newline
	}
	out.WriteByte('{')
	for _, f := range fields() {
		var value any
		if v := f.get(&r); v.IsValid() {
			value = v.Interface()
		}
		put(f.name, ':')
		put(value, ',')
	}
	for _, s := range r.Settings {
		put(settingColumn(s.Key), ':')
		put(plain(s.Value), ',')
	}
	out.Bytes()[out.Len()-1] = '}'
	return out.Bytes(), err
}

// UnmarshalJSON reads what MarshalJSON wrote. Keys that are not fixed columns become Settings.
func (r *Run) UnmarshalJSON(data []byte) error {
	*r = Run{}
	dec := json.NewDecoder(bytes.NewReader(data))
	if open, err := dec.Token(); err != nil || open != json.Delim('{') {
		return errors.New("a run must be a JSON object")
	}
	dec.UseNumber()
	for dec.More() {
		token, err := dec.Token()
		if err != nil {
			return err
		}
		name, _ := token.(string)
		if f, fixed := fieldNamed(name); fixed {
			err = dec.Decode(reflect.ValueOf(r).Elem().FieldByIndex(f.index).Addr().Interface())
		} else {
			var value any
			err = dec.Decode(&value)
			r.Settings = append(r.Settings, Setting{settingKey(name), plain(value)})
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}
