package scenario

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/env/workload/trace"
	"github.com/joulegym/joulegym/internal/stream"
	"github.com/joulegym/joulegym/internal/units"
)

// Workload says where the jobs come from, and which of them run.
type Workload struct {
	Trace         string `yaml:"trace,omitempty"`
	About         string `yaml:"about,omitempty"` // where to get the trace, and whom to credit
	trace.Options `yaml:",inline"`
	Generators    `yaml:",inline"`

	Fill *workload.Fill `yaml:"fill,omitempty"` // makes the trace a list to draw from

	From     units.Duration  `yaml:"from"`
	To       *units.Duration `yaml:"to"`
	FirstJob *int            `yaml:"first_job" min:"0"`
	Jobs     *int            `yaml:"jobs" min:"1"`
	Until    string          `yaml:"until,omitempty" oneof:"to done placed"`
	// WarmStart has the default policy run the jobs that arrive before From.
	WarmStart bool `yaml:"warm_start"`

	Wide    string         `yaml:"wide,omitempty" oneof:"split reject"`
	Slack   units.Duration `yaml:"slack,omitempty"`
	MaxWait units.Duration `yaml:"max_wait,omitempty"`
}

func (w *Workload) byRows() bool { return w.FirstJob != nil || w.Jobs != nil }

func (s *Scenario) loadWorkload() error {
	w := &s.File.Workload
	generators := len(w.Generators.given())
	switch {
	case generators > 1 || generators == 1 && s.given(false, "trace"):
		return s.Errorf("workload", "give one trace or one generator")
	case w.Trace != "":
		if generators > 0 && s.given(false, "to") {
			w.To = nil // it was the length of the generated jobs
		}
		w.Generators = Generators{}
		if err := s.loadTrace(); err != nil {
			return err
		}
		return s.Trace.Report.Refusal()
	case generators == 0 && w.About != "":
		return errors.New("scenario " + s.Name + " needs a trace: give --trace PATH. " + w.About)
	case generators == 0:
		return s.Errorf("workload", "give a trace, here or with --trace PATH, or a generator such as arrivals")
	case w.Fill != nil:
		return s.Errorf("workload.fill", "a fill draws its jobs from a trace, and not from a generator")
	case w.To == nil:
		return s.Errorf("workload", `"to" is missing: a generator needs to know when to stop`)
	}
	return nil
}

func (s *Scenario) loadTrace() (err error) {
	w := &s.File.Workload
	path := s.source.At("workload.trace").Path()
	w.Timeless = w.Fill != nil
	s.Trace, err = once(s.options.Files, func() (*trace.Trace, error) { return trace.Read(path, w.Options) }, path, w.Options)
	if errors.Is(err, fs.ErrNotExist) {
		return s.Errorf("workload.trace", "%w", err)
	}
	if err != nil {
		return err
	}
	s.Input = s.Trace
	if cleaning := s.Trace.Report.Cleaning(); cleaning != "" {
		s.Notes = append(s.Notes, cleaning)
	}
	if w.Trace, err = filepath.Abs(path); err != nil {
		return err
	}
	s.jobs = w.adjust(s.Trace.Workload) // not kept in Files, where a sweep would leave a copy for each value
	return nil
}

// adjust applies the scenario's rules for all jobs to a copy of a workload, and gives one with GPUs its mix.
func (w *Workload) adjust(all workload.Workload) *workload.Workload {
	if workload.AskForGPUs(all.Jobs) {
		all.Mix = workload.MixOf(all.Jobs)
	}
	if w.Wide != "" {
		all.Batch = w.Wide == "split"
	}
	if w.Slack == 0 && w.MaxWait == 0 {
		return &all
	}
	// One job at a time, since the collector would spin while it waited for one long copy to end.
	jobs, adjusted := make([]workload.Job, 0, len(all.Jobs)), map[*workload.Detail]*workload.Detail{}
	for _, job := range all.Jobs {
		old := job.Detail
		if adjusted[old] == nil {
			d := *cmp.Or(old, &workload.Detail{})
			d.Slack, d.MaxWait = cmp.Or(time.Duration(w.Slack), d.Slack), cmp.Or(time.Duration(w.MaxWait), d.MaxWait)
			d.FixedDeadline = d.FixedDeadline && w.Slack == 0
			adjusted[old] = &d
		}
		job.Detail = adjusted[old]
		jobs = append(jobs, job)
	}
	all.Jobs = jobs
	return &all
}

// sampleEvery keeps the timeline of a trace of years to some 20,000 rows, unless the scenario asks for more.
func (s *Scenario) sampleEvery() time.Duration {
	every, span := time.Duration(s.File.Measure.SampleEvery), s.Span()
	if s.jobs == nil || s.source.Has("measure.sample_every") {
		return every
	}
	end := s.jobs.End
	for i := range s.jobs.Jobs {
		if job := &s.jobs.Jobs[i]; job.Duration != workload.Forever {
			end = max(end, job.EarliestStart()+job.Duration)
		}
	}
	if !span.ByRows {
		end = min(end, span.To) - span.From
	}
	return every * (1 + max(end, 0)/(20_000*every))
}

// Jobs returns all the scenario's jobs: its whole trace, or what a seed generates up to a time.
func (s *Scenario) Jobs(seed int64, until time.Duration) (*workload.Workload, error) {
	if s.jobs != nil {
		return s.jobs, nil
	} else if s.IsFill() {
		return s.fill(seed)
	}
	w := &s.File.Workload
	var sites []string
	for _, site := range s.config.Grid.Sites {
		sites = append(sites, site.Name)
	}
	generated, err := w.Generators.given()[0].Generate(stream.New(seed, "workload"), until, sites)
	if err != nil {
		return nil, s.Errorf("workload", "%w", err)
	}
	return w.adjust(*generated), nil
}
