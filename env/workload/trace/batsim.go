package trace

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/table"
	"github.com/joulegym/joulegym/internal/units"
)

// batsim is a workload of the Batsim simulator, as its manual's "Workload" page describes it. Each
// job names a profile, and only profiles made of delays have a run time that needs no platform.
var batsim = &format{
	name:     "batsim",
	doc:      "a Batsim workload in JSON, whose profiles are delays",
	columns:  [fields]string{id: "id", arrival: "subtime", duration: "profile", cpu: "res", estimate: "walltime"},
	units:    [fields]string{arrival: "s", duration: "s", estimate: "s"},
	batch:    true,
	fromJSON: batsimTable,
	read: func(r *reader) {
		limit := r.use("walltime", "time_limit")
		r.expect(r.MaxRows)
		for r.next() {
			var j workload.Job
			ran := r.readTimes(&j)
			if limit >= 0 && !r.Blank(limit) && r.Number(limit) > 0 && r.Number(limit) < j.Duration.Seconds() {
				j.Duration = units.Seconds(r.Number(limit))
				r.repair("longer than its walltime: stopped then")
			}
			if j.ID, j.Demand = r.id(), r.demand(); ran {
				r.add(&j)
			}
		}
	},
}

type batsimProfile struct {
	Type   string
	Delay  *float64
	Seq    []string
	Repeat *float64
	Nb     *float64 // what Repeat was called until 2018

	seconds float64
	summed  bool // seconds is known
}

// batsimTable has a column for each key that any job has, with its run time in place of its profile.
func batsimTable(path string, text []byte, b *builder) (*table.Table, error) {
	var file struct {
		Resources json.Number `json:"nb_res"`
		Jobs      []map[string]json.RawMessage
		Profiles  map[string]*batsimProfile
	}
	if err := json.Unmarshal(text, &file); err != nil {
		return nil, err
	} else if file.Jobs == nil || file.Profiles == nil {
		return nil, errors.New("this lacks Batsim's jobs or profiles")
	}
	resources, _ := file.Resources.Float64() // it may be missing
	b.Report.Machine.Processors = int(min(max(resources, 0), math.MaxInt32))
	keys := map[string]bool{}
	for _, job := range file.Jobs {
		seconds, err := delayOf(file.Profiles, jsonText(job["profile"]), 0)
		if err != nil {
			return nil, fmt.Errorf("in job %.40s, %w", job["id"], err)
		}
		var extra map[string]json.RawMessage
		if json.Unmarshal([]byte(jsonText(job["extra_data"])), &extra) == nil { // where newer workloads keep dependencies
			for key, value := range extra {
				job["extra_data."+key] = value
			}
		}
		job["profile"] = strconv.AppendFloat(nil, seconds, 'f', -1, 64)
		for key := range job {
			keys[key] = true
		}
		if len(keys) > maxBatsimKeys {
			return nil, fmt.Errorf("its jobs are past the limit of %d keys", maxBatsimKeys)
		}
	}
	names := slices.Sorted(maps.Keys(keys))
	cells := make([]string, len(names))
	return table.New(path, names, len(file.Jobs), func(row int) []string {
		for i, name := range names {
			cells[i] = jsonText(file.Jobs[row][name])
		}
		return cells
	}), nil
}

const maxBatsimKeys = 100

// delayOf returns the seconds of a profile that is a delay, or a sequence of such.
func delayOf(profiles map[string]*batsimProfile, name string, depth int) (float64, error) {
	const deepest = 100
	p := profiles[name]
	switch {
	case p == nil || name == "":
		return 0, fmt.Errorf("there is no profile %.40q", name)
	case p.summed:
	case depth > deepest:
		return 0, fmt.Errorf("profile %.40q is part of itself", name)
	case p.Delay != nil && (p.Type == "delay" || p.Type == "DelayProfile"):
		p.seconds = *p.Delay
	case p.Type == "composed" || p.Type == "SequentialCompositionProfile":
		for _, part := range p.Seq {
			seconds, err := delayOf(profiles, part, depth+1)
			if err != nil {
				return 0, err
			}
			p.seconds += seconds * *cmp.Or(p.Repeat, p.Nb, new(1.0))
		}
	default:
		return 0, fmt.Errorf("profile %.40q of type %.40q has no delay: its run time depends on Batsim's platform", name, p.Type)
	}
	p.summed = true
	return p.seconds, nil
}

// jsonText returns a string without its quotes, and any other value as it is written.
func jsonText(value json.RawMessage) (text string) {
	if len(value) == 0 || value[0] != '"' || json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}
