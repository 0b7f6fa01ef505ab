package scenario

import (
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"strings"

	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/env/workload/trace"
	"github.com/joulegym/joulegym/internal/units"
	"github.com/joulegym/joulegym/internal/yamlfile"
)

// Starter is a scenario in the making for a trace that has none.
type Starter struct {
	Trace   *trace.Trace
	options trace.Options
}

// NewStarter reads o.Trace as a scenario would. Of o.Set, only the keys under workload matter.
func NewStarter(o Options) (*Starter, error) {
	blank, err := yamlfile.Parse("starter", []byte("workload: {}"))
	if err != nil {
		return nil, err
	}
	s := &Scenario{options: o}
	if s.source, err = o.Override(blank); err != nil {
		return nil, err
	}
	if err := s.source.At("workload").Decode(&s.File.Workload); err != nil {
		return nil, err
	}
	if o.Files == nil {
		s.options.Files = &Files{}
	}
	if err := s.loadTrace(); err != nil {
		return nil, err
	}
	return &Starter{s.Trace, s.File.Workload.Options}, nil
}

// readStarter stands in for a scenario when there is only a trace.
func readStarter(o Options) (name string, source *yamlfile.Value, err error) {
	starter, err := NewStarter(o)
	if err != nil {
		return "", nil, err
	}
	source, err = yamlfile.Parse("the starter scenario", starter.Text("."))
	return "starter", source, err
}

// Text returns a scenario file, to be kept in a folder, that runs the whole trace on one site.
func (s *Starter) Text(folder string) []byte {
	var text strings.Builder
	fmt.Fprintf(&text, `version: %d
description: the whole trace, on hosts for its peak load and a quarter more
sites:
  - name: lab
    hosts:
      - %s
workload:
  trace: %s
`, Version, s.hosts(), flow(relative(folder, s.Trace.Report.Path)))
	if s.options.Format != "" {
		fmt.Fprintf(&text, "  format: %s\n", s.options.Format)
	}
	if len(s.options.Columns) > 0 {
		fmt.Fprintf(&text, "  columns: %s\n", flow(s.options.Columns))
	}
	if len(s.options.Units) > 0 {
		fmt.Fprintf(&text, "  units: %s\n", flow(s.options.Units))
	}
	text.WriteString("agents:\n  idle_shutdown: {after: 300s}\n")
	return []byte(text.String())
}

// hosts starts from the host of the huawei scenario, and grows it until it holds the largest VM
// and has as much memory for each core as the load at its peak.
func (s *Starter) hosts() string {
	const (
		spare = 1.25 // since jobs do not pack without gaps
		gib   = 1 << 30
	)
	load := s.Trace.Load()
	server, cores, memory := "huawei-rh2288h-v3", 80.0, 180.0*gib
	core, mips := float64(workload.Core), ""
	if s.Trace.InMIPS {
		core, mips = float64(load.Largest.CPU), fmt.Sprint(" mips: ", load.Largest.CPU, ",")
	}
	widest := math.Ceil(float64(load.Largest.CPU) / core)
	if !s.Trace.Batch && widest > cores {
		server, cores = "lenovo-sr665", max(256, widest) // its 128 cores run 256 threads
	}
	peakCores := max(float64(load.Peak.CPU)/core, cores)
	needed := float64(load.Peak.Memory) / peakCores * cores
	if !s.Trace.Batch {
		needed = max(needed, float64(load.Largest.Memory))
	}
	if needed > memory {
		memory = math.Exp2(math.Ceil(math.Log2(needed)))
	}
	count := min(math.Ceil(spare*peakCores/cores), MaxHosts)
	return fmt.Sprintf("{count: %.0f, cores: %.0f,%s memory: %v, power: %s}", count, cores, mips, units.Bytes(min(memory, units.MaxAmount)), server)
}

// relative returns path as seen from a folder, unless it is absolute.
func relative(folder, path string) string {
	from, _ := filepath.Abs(folder) // without a working folder, nothing was read
	to, _ := filepath.Abs(path)
	if short, err := filepath.Rel(from, to); err == nil && !filepath.IsAbs(path) {
		return filepath.ToSlash(short)
	}
	return to
}

// flow writes text or a map of it on one line. JSON is YAML, and keeps any name a name.
func flow(v any) []byte {
	text, _ := json.Marshal(v) // it takes any text
	return text
}
