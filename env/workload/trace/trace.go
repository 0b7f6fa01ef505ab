// Package trace reads workloads from files.
package trace

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"encoding/csv"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/units"
)

// Options say how to read a trace. The zero value detects everything.
type Options struct {
	Format  string            `yaml:"format,omitempty" json:"format,omitempty"`
	Columns map[string]string `yaml:"columns,omitempty" json:"columns,omitempty"`
	Units   map[string]string `yaml:"units,omitempty" json:"units,omitempty"`
}

// Trace is a workload and the account of how it was read.
type Trace struct {
	workload.Workload
	Report Report
}

// Report says what was understood of a trace.
type Report struct {
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
	Format string `json:"format"`
	Jobs   int    `json:"jobs"`
}

// Read reads the trace at path.
func Read(path string, _ Options) (*Trace, error) {
	if files, err := os.ReadDir(path); err == nil {
		t := &Trace{Report: Report{Path: path, Format: "planetlab", Jobs: len(files)}}
		t.InMIPS, t.End = true, units.Day
		types := []workload.Resources{{CPU: 2500, Memory: 870e6}, {CPU: 2000, Memory: 1740e6}, {CPU: 1000, Memory: 1740e6}, {CPU: 500, Memory: 613e6}}
		for i, f := range files {
			data, err := os.ReadFile(filepath.Join(path, f.Name()))
			if err != nil {
				return nil, err
			}
			kind := i / ((len(files) + 3) / 4)
			d := &workload.Detail{Type: kind, MinMIPS: types[kind].CPU}
			for k, s := range strings.Fields(string(data)) {
				v, err := strconv.ParseInt(s, 10, 64)
				if err != nil {
					return nil, err
				}
				if v = v * d.MinMIPS / 100; k == 0 || d.Usage[len(d.Usage)-1].CPU != v {
					d.Usage = append(d.Usage, workload.Usage{After: time.Duration(k) * 300 * time.Second, CPU: v})
				}
			}
			t.Jobs = append(t.Jobs, workload.Job{ID: int64(i), Duration: t.End, Demand: types[kind], Detail: d})
		}
		return t, nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var in io.Reader = bytes.NewReader(data)
	if z, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
		in = z
	}
	rows, err := csv.NewReader(in).ReadAll()
	if err != nil || len(rows) < 2 || len(rows[0]) != 5 {
		return nil, fmt.Errorf("%s: not a Huawei trace", path)
	}
	t := &Trace{Report: Report{Path: path, Format: "huawei", SHA256: fmt.Sprintf("%x", sha256.Sum256(data))}}
	events, index := rows[0][4] == "type", map[float64]int{}
	for _, row := range rows[1:] {
		var v [5]float64
		for i := range v {
			if v[i], err = strconv.ParseFloat(row[i], 64); err != nil {
				return nil, err
			}
		}
		j := workload.Job{ID: int64(v[0]), Arrival: units.Seconds(v[3]), Duration: units.Seconds(v[4]),
			Demand: workload.Resources{CPU: int64(v[1] * workload.Core), Memory: int64(v[2] * (1 << 30))}}
		if events && v[4] == 1 {
			created := &t.Jobs[index[v[0]]]
			created.Duration = j.Arrival - created.Arrival
			continue
		} else if events {
			index[v[0]], j.Duration = len(t.Jobs), workload.Forever
		}
		t.Jobs = append(t.Jobs, j)
	}
	slices.SortFunc(t.Jobs, func(a, b workload.Job) int { return cmp.Or(cmp.Compare(a.Arrival, b.Arrival), cmp.Compare(a.ID, b.ID)) })
	t.Report.Jobs = len(t.Jobs)
	return t, nil
}
