package results

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"

	"github.com/parquet-go/parquet-go"
)

// runColumn is a column of runs.parquet, whose schema depends on what was swept.
type runColumn struct {
	name string
	kind reflect.Kind
	get  func(*Run) reflect.Value // the zero Value for a null
}

// runColumns puts the swept keys between what identifies a run and its figures.
func runColumns(runs []Run) []runColumn {
	var swept []runColumn
	var keys []string
	for i := range runs {
		for _, s := range runs[i].Settings {
			if !slices.Contains(keys, s.Key) {
				keys = append(keys, s.Key)
				swept = append(swept, sweptColumn(s.Key, runs))
			}
		}
	}
	var all []runColumn
	for _, f := range fields() {
		if f.figure {
			all, swept = append(all, swept...), nil
		}
		all = append(all, runColumn{f.name, f.kind, f.get})
	}
	return all
}

// sweptColumn has the narrowest type that holds all the key's values.
func sweptColumn(key string, runs []Run) runColumn {
	get := func(r *Run) reflect.Value { return reflect.ValueOf(Value(r.Settings, key)) }
	numeric := func(k reflect.Kind) bool { return k == reflect.Int64 || k == reflect.Float64 }
	kind := reflect.Invalid
	for i := range runs {
		switch k := get(&runs[i]).Kind(); {
		case k == kind, k == reflect.Invalid:
		case kind == reflect.Invalid:
			kind = k
		case numeric(k) && numeric(kind):
			kind = reflect.Float64
		default:
			kind = reflect.String
		}
	}
	return runColumn{settingColumn(key), cmp.Or(kind, reflect.String), get}
}

func (c runColumn) value(r *Run) parquet.Value {
	switch v := c.get(r); {
	case !v.IsValid():
		return parquet.NullValue()
	case c.kind == reflect.String:
		return parquet.ByteArrayValue(fmt.Append(nil, v))
	case c.kind == reflect.Bool:
		return parquet.BooleanValue(v.Bool())
	case v.CanFloat():
		return parquet.DoubleValue(v.Float())
	case c.kind == reflect.Float64:
		return parquet.DoubleValue(float64(v.Int()))
	default:
		return parquet.Int64Value(v.Int())
	}
}

func writeRuns(path string, runs []Run) error {
	sources := runColumns(runs)
	var columns []column
	for _, c := range sources {
		columns = append(columns, column{name: c.name, kind: c.kind, optional: true})
	}
	w, err := newColumnWriter(path, columns)
	if err != nil {
		return err
	}
	defer w.Abort()
	w.durable = true
	for batch := range slices.Chunk(runs, 256) { // few enough to stay in the processor's cache
		err := w.writeColumns(len(batch), func(i int, values []parquet.Value) {
			for j := range batch {
				values[j] = sources[i].value(&batch[j])
			}
		})
		if err != nil {
			return err
		}
	}
	return w.Close()
}

func readRuns(path string) (runs []Run, err error) {
	err = readParquet(path, func(file *parquet.File) error {
		for _, name := range []string{"run_id", "policy", "seed", "energy_kwh"} {
			if file.Root().Column(name) == nil {
				return fmt.Errorf("no column %q", name)
			}
		}
		var setters []func(*Run, any)
		for _, column := range file.Schema().Columns() {
			setters = append(setters, setter(column[0]))
		}
		reader := parquet.NewReader(file)
		defer func() { _ = reader.Close() }()
		runs = make([]Run, 0, min(file.NumRows(), 1<<20)) // a damaged file may claim any number
		rows := make([]parquet.Row, 64)
		for {
			n, err := reader.ReadRows(rows)
			for _, row := range rows[:n] {
				runs = append(runs, Run{})
				for _, v := range row {
					if !v.IsNull() {
						setters[v.Column()](&runs[len(runs)-1], goValue(v))
					}
				}
			}
			if errors.Is(err, io.EOF) && int64(len(runs)) != file.NumRows() {
				return fmt.Errorf("the file is damaged: only %d of its %d rows can be read", len(runs), file.NumRows())
			}
			if err != nil {
				return err
			}
		}
	})
	return runs, err
}

func setter(column string) func(*Run, any) {
	if f, fixed := fieldNamed(column); fixed {
		return func(r *Run, value any) {
			target := f.target(r)
			target.Set(reflect.ValueOf(value).Convert(target.Type())) // pandas saves whole numbers with nulls as floats
		}
	}
	if column == "__index_level_0__" { // pandas adds it to a table that was filtered and saved again
		return func(*Run, any) {}
	}
	key := settingKey(column)
	return func(r *Run, value any) { r.Settings = append(r.Settings, Setting{key, value}) }
}

func goValue(v parquet.Value) any {
	switch v.Kind() {
	case parquet.Boolean:
		return v.Boolean()
	case parquet.Int32:
		return int64(v.Int32())
	case parquet.Int64:
		return v.Int64()
	case parquet.Float:
		return float64(v.Float())
	case parquet.Double:
		return v.Double()
	}
	return v.String()
}
