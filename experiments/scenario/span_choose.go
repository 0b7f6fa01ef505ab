package scenario

import (
	"slices"

	"github.com/joulegym/joulegym/internal/units"
)

// madeFor lists the trace formats that a built-in scenario's span and training splits were chosen for.
var madeFor = map[string][]string{"huawei": {"huawei", "huawei-events"}, "huawei-numa": {"huawei", "huawei-events"}}

// chooseSpan settles which of the keys that select jobs hold, and refuses a span that has no job.
func (s *Scenario) chooseSpan() error {
	w := &s.File.Workload
	overridden := s.given(true, "from", "to", "first_job", "jobs")
	if overridden {
		forget(s, "workload.first_job", &w.FirstJob)
		forget(s, "workload.jobs", &w.Jobs)
	}
	if formats := madeFor[s.Name]; formats != nil && s.Trace != nil && s.isBuiltin() && !slices.Contains(formats, s.Trace.Report.Format) {
		s.forgetSelection()
	}
	switch {
	case w.byRows() && s.Trace != nil && (s.given(true, "from", "to") || s.given(false, "from", "to") && !s.given(true, "first_job", "jobs")):
		return s.Errorf("workload", "give from and to, or first_job and jobs, but not both")
	case w.To != nil && *w.To <= w.From && !w.byRows():
		return s.Errorf("workload.to", "%v is not after workload.from, %v", *w.To, w.From)
	case s.Trace == nil:
		return nil
	}
	jobs := s.jobs.Jobs
	first, end, err := s.Span().rows(jobs)
	switch {
	case first < end:
		return nil
	case s.options.Trace != "" && !overridden:
		s.forgetSelection()
		s.Notes = append(s.Notes, "the trace lacks the jobs that the scenario's workload selects, so all of it is run")
		return nil
	case err != nil:
		return s.Errorf("workload", "%w", err)
	}
	return s.Errorf("workload.from", "no job of %s arrives in the scenario's span: its jobs arrive from %.0fs to %.0fs, so set "+
		"workload.from and workload.to, as in --set workload.from=0 --set workload.to=%v", s.Trace.Report.Path,
		jobs[0].Arrival.Seconds(), jobs[len(jobs)-1].Arrival.Seconds(), units.Duration((jobs[len(jobs)-1].Arrival + units.Day).Truncate(units.Day)))
}

// forgetSelection drops all that the scenario's file says of which jobs to run and to train on, since it
// was meant for another trace. What an override says is kept.
func (s *Scenario) forgetSelection() {
	w, t := &s.File.Workload, &s.File.Training
	forget(s, "workload.from", &w.From)
	forget(s, "workload.to", &w.To)
	forget(s, "workload.first_job", &w.FirstJob)
	forget(s, "workload.jobs", &w.Jobs)
	forget(s, "training.episode.complete", &t.Episode.Complete)
	if !s.overrides("training.train") && !s.overrides("training.validation") {
		t.Train, t.Validation = nil, nil
	}
}
