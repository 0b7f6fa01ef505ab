package scenario

import (
	"errors"
	"slices"

	"github.com/joulegym/joulegym/env/ledger"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/stream"
	"github.com/joulegym/joulegym/power"
)

// To the rest of a scenario a fill is a generator: it has no Trace, and each seed gives other jobs.

// IsFill reports whether the scenario fills its cluster from Input, with jobs that have no times.
func (s *Scenario) IsFill() bool { return s.File.Workload.Fill != nil }

// fillObjective is that of a fill whose scenario names none. On Alibaba's cluster a GPU in use costs about 250 W, so
// this values a percent of the power as a percent of all GPUs.
var fillObjective = Objective{"allocation": 1, "gpu-watts": 0.4}

var errWholeFill = errors.New("a fill is measured whole, and cannot be cut into windows or episodes: use several seeds")

// beginFill turns the trace into the list that fills draw from, if the scenario has one.
func (s *Scenario) beginFill() error {
	w := &s.File.Workload
	if err := s.suitObjective(); err != nil || !s.IsFill() {
		return err
	}
	for _, key := range []string{"from", "to", "first_job", "jobs", "until", "slack", "max_wait"} {
		asInAFill := key == "from" && w.From == 0 || key == "until" && w.Until == "placed" // a resolved scenario has these
		if s.source.Has("workload."+key) && !asInAFill {
			return s.Errorf("workload."+key, "a fill has no clock, and draws from its whole list: to run the jobs in time, add --set workload.fill=off")
		}
	}
	if len(s.config.Grid.Sites) > 1 {
		return s.Errorf("sites", "a fill takes one site")
	}
	if s.config.Grid.Faults.Any() {
		return s.Errorf("failures", "a fill has no clock, so nothing can fail in it: set failures=off, or workload.fill=off to run the jobs in time")
	}
	if s.File.Measure.Warmup > 0 {
		return s.Errorf("measure.warmup", "a fill has no clock, and is measured whole: set measure.warmup=0")
	}
	if s.File.Training.namesTraces() {
		return s.Errorf("training.train", "a learner trains on fills of the scenario's own list: train with --trace on one list, and then run its model on another")
	}
	s.removeDelays()
	s.Trace, s.list, s.jobs, w.Until = nil, s.jobs, nil, "placed"
	return nil
}

// suitObjective gives a fill its default objective. Of the built-in ones, it refuses those of time in a fill, and
// those of fills in any other run.
func (s *Scenario) suitObjective() error {
	if s.IsFill() && !s.source.Has("objective") {
		s.File.Objective = fillObjective
	}
	for _, o := range ledger.Objectives() {
		switch _, ofFills := fillObjective[o.Name]; {
		case s.File.Objective[o.Name] == 0 || ofFills == s.IsFill():
		case ofFills:
			return s.Errorf("objective", "allocation and gpu-watts judge a fill, and would be 0 here: choose another, or set workload.fill")
		default:
			return s.Errorf("objective", "a fill has no clock, so %s means nothing in it: choose allocation, gpu-watts or a sum of them, "+
				"or set workload.fill=off to run the jobs in time", o.Name)
		}
	}
	return nil
}

// removeDelays keeps the seconds that count a fill's jobs from acting as time. A host that was still waking when it
// was read would hold a job and not draw its watts.
func (s *Scenario) removeDelays() {
	s.config.Grid.VMs.Boot = 0
	hosts := s.config.Grid.Sites[0].Hosts
	for i := range hosts {
		p := &hosts[i].Power
		p.Off, p.Sleep = power.Rest{Watts: p.Off.Watts}, power.Rest{Watts: p.Sleep.Watts}
	}
	if !s.source.Has("agents." + idleShutdown) {
		s.File.Agents.turnOff(idleShutdown)
	}
}

// fill returns the jobs of a seed.
func (s *Scenario) fill(seed int64) (*workload.Workload, error) {
	jobs, err := s.File.Workload.Fill.Generate(stream.New(seed, "workload"), s.list, s.config.Grid.GPUs())
	if err != nil {
		return nil, s.Errorf("workload.fill", "%w", err)
	}
	return jobs, nil
}

// shuffledSite returns the site with its hosts numbered anew for a seed.
func (s *Scenario) shuffledSite(seed int64) []setup.Site {
	site := s.config.Grid.Sites[0]
	order := slices.Clone(site.HostOrder())
	stream.New(seed, "hosts").Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	site.Order = order
	return []setup.Site{site}
}
