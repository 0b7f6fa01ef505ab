package scenario

import (
	"math"
	"slices"

	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/suggest"
)

// PerOrigin makes an entry of sites stand for one site for each origin of the trace, named after it.
type PerOrigin struct {
	Capacity float64 `yaml:"capacity" above:"0" max:"1000"` // its CPU over the mean load submitted there
}

// SetDefaults gives a site twice its mean load.
func (p *PerOrigin) SetDefaults() { p.Capacity = 2 }

// perOrigin scales the entry's groups of hosts alike, and rounds each up.
func (s *Scenario) perOrigin(entry listed) ([]listed, error) {
	if s.jobs == nil || len(s.jobs.Sites) == 0 {
		return nil, s.Errorf(entry.key+".per_origin", "the workload names no sites: this needs a trace with a site column, or an SWF log with partitions")
	}
	cpu := 0.0
	for _, hosts := range entry.Hosts {
		g, perCore := hosts.groups[0], float64(workload.Core)
		if s.jobs.InMIPS {
			perCore = float64(g.MIPS)
		}
		cpu += float64(hosts.Count) * g.Cores * perCore
	}
	var sites []listed
	for origin, load := range meanLoads(s.jobs) {
		site := entry
		site.Name, site.Hosts = s.jobs.Sites[origin], slices.Clone(entry.Hosts)
		for i := range site.Hosts {
			count := math.Ceil(float64(site.Hosts[i].Count) * entry.PerOrigin.Capacity * load / cpu)
			site.Hosts[i].Count = int(min(max(count, 1), MaxHosts+1))
		}
		sites = append(sites, site)
	}
	return sites, nil
}

// meanLoads returns the CPU time submitted at each origin, over the time from the first arrival to the
// last, or over the longest job if that is longer.
func meanLoads(w *workload.Workload) []float64 {
	first, last := w.Jobs[0].Arrival, w.Jobs[len(w.Jobs)-1].Arrival
	loads, span := make([]float64, len(w.Sites)), max((last-first).Seconds(), 1)
	for i := range w.Jobs {
		job := &w.Jobs[i]
		runs := job.Duration
		if runs == workload.Forever {
			runs = max(last, w.End) - job.Arrival
		}
		loads[job.Origin] += float64(job.Demand.CPU) * runs.Seconds()
		span = max(span, runs.Seconds())
	}
	for i := range loads {
		loads[i] /= span
	}
	return loads
}

// matchOrigins submits a trace's jobs at the sites of the same names. If the scenario uses none of the
// trace's names, its origins go round the sites in turn.
func (s *Scenario) matchOrigins(sites []listed) error {
	if s.jobs == nil || len(sites) == 1 {
		return nil
	}
	var names, unknown []string
	for _, site := range sites {
		names = append(names, site.Name)
	}
	to, moved := make([]int32, len(s.jobs.Sites)), false
	for origin, name := range s.jobs.Sites {
		if to[origin] = int32(slices.Index(names, name)); to[origin] < 0 {
			unknown = append(unknown, name)
		}
		moved = moved || int(to[origin]) != origin
	}
	switch {
	case !moved || len(unknown) == len(to):
		return nil
	case len(unknown) > 0:
		return s.Errorf("sites", "%s submits jobs at an %w", s.Trace.Report.Path, suggest.Unknown("site", unknown[0], names))
	}
	matched := *s.jobs
	matched.Jobs, matched.Sites = slices.Clone(matched.Jobs), names
	for i := range matched.Jobs {
		matched.Jobs[i].Origin = to[matched.Jobs[i].Origin]
	}
	s.jobs = &matched
	return nil
}
