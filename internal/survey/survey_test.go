package main

import (
	"testing"

	"github.com/joulegym/joulegym/env/workload/trace"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/policies"
)

func TestEveryFormatIsMadeUpAndReadAsItself(t *testing.T) {
	for _, format := range trace.Formats() {
		dir := t.TempDir()
		if formats[format] == nil {
			t.Fatalf("add %s to formats", format)
		} else if err := formats[format](dir, 2880); err != nil {
			t.Fatal(err)
		}
		if read, err := trace.Read(dir, trace.Options{}); err != nil {
			t.Error(err)
		} else if r := read.Report; r.Format != format || r.Rows < 2880 {
			t.Errorf("%s is read as %d rows of %s", format, r.Rows, r.Format)
		}
	}
}

func TestWorldsLoad(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := writeWorlds(1); err != nil {
		t.Fatal(err)
	}
	for _, world := range []string{"hosts", "queue", "moves", "sites", "jam", "apps", "full", "bids", "batch", "backlog", "power", "graphs", "graph", "gpus", "fill"} {
		if _, err := scenario.Load(world+".yaml", scenario.Options{Policies: policies.Builtin()}); err != nil {
			t.Error(err)
		}
	}
}

func TestCountAddsUpTheLines(t *testing.T) {
	if work, unit := count([]byte(`{"jobs_arrived": 3, "steps": 9}` + "\n" + `{"jobs_arrived": 4}`)); work != 7 || unit != "jobs" {
		t.Errorf("got %v %s, want 7 jobs", work, unit)
	}
}
