package scenario

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/suggest"
	"github.com/joulegym/joulegym/internal/units"
	"github.com/joulegym/joulegym/internal/yamlfile"
	"github.com/joulegym/joulegym/policies/learn"
)

// Training says how learners train on the scenario. docs/training.md describes every key.
type Training struct {
	Algo       string  `yaml:"algo"`
	Train      *Part   `yaml:"train,omitempty"`
	Validation *Part   `yaml:"validation,omitempty"`
	Episode    Lengths `yaml:"episode"`
	Migrate    *bool   `yaml:"migrate,omitempty"` // nil means where migration has a budget

	learn.Settings    `yaml:",inline"`
	yamlfile.Sections `yaml:",inline"` // of the learners that other modules add
}

func (t *Training) setDefaults() {
	*t = Training{Algo: "cmaes", Settings: learn.Defaults()}
}

// Check refuses half a split.
func (t *Training) Check() error {
	if (t.Train == nil) != (t.Validation == nil) {
		return errors.New("give both train and validation, or neither")
	}
	if t.Train != nil && t.namesTraces() != (len(t.Validation.Traces) > 0) {
		return errors.New("give traces for both train and validation, or for neither")
	}
	return nil
}

// Part is a stretch of a trace, by time or by rows, or else other traces.
type Part struct {
	From     units.Duration `yaml:"from,omitempty"`
	To       units.Duration `yaml:"to,omitempty"`
	FirstJob int            `yaml:"first_job,omitempty" min:"0"`
	Jobs     int            `yaml:"jobs,omitempty" min:"1"`
	Traces   []string       `yaml:"traces,omitempty"`
}

// Check refuses a part that has no end, or two.
func (p *Part) Check() error {
	noTime, noRows, noTraces := p.From+p.To == 0, p.FirstJob+p.Jobs == 0, len(p.Traces) == 0
	byTime, byRows, byTraces := p.To > p.From && noRows && noTraces, p.Jobs > 0 && noTime && noTraces, !noTraces && noTime && noRows
	if !byTime && !byRows && !byTraces {
		return errors.New("give from and a later to, or first_job and jobs, or else traces")
	}
	return nil
}

func (p *Part) span() Span {
	return Span{From: time.Duration(p.From), To: time.Duration(p.To), ByRows: p.Jobs > 0, FirstJob: p.FirstJob, Jobs: p.Jobs}
}

// Lengths says how long training and validation episodes on a trace are.
type Lengths struct {
	Length units.Duration `yaml:"length,omitempty" min:"1s"`
	// AfterBlock ends an episode this many jobs after the first that first-fit cannot place at once.
	AfterBlock int `yaml:"after_block,omitempty" min:"1" max:"1000000"`
	// Complete leaves out the jobs that outlive their episode, for a trace that was itself cut so.
	Complete bool `yaml:"complete,omitempty"`
}

// Stretch is a span of a trace with both its times and its rows.
type Stretch struct {
	From, To   time.Duration
	First, End int
	ByRows     bool // it was chosen by row
}

func (a Stretch) span() Span {
	if a.ByRows {
		return Span{ByRows: true, FirstJob: a.First, Jobs: a.End - a.First}
	}
	return Span{From: a.From, To: a.To}
}

// Overlaps reports whether two stretches share a job.
func (a Stretch) Overlaps(b Stretch) bool { return max(a.First, b.First) < min(a.End, b.End) }

// Stretch locates a span in the scenario's trace. An open span ends a second after its last arrival.
func (s *Scenario) Stretch(span Span) (Stretch, error) {
	jobs := s.TraceJobs()
	first, end, err := span.rows(jobs)
	if err == nil && first >= end {
		err = errors.New("no job of the trace arrives in it")
	}
	if err != nil {
		return Stretch{}, err
	}
	at := Stretch{span.From, span.To, first, end, span.ByRows}
	if span.ByRows {
		at.From = jobs[first].Arrival
	}
	if span.ByRows || span.To == workload.Forever {
		at.To = jobs[end-1].Arrival + time.Second
	}
	return at, nil
}

// Split is a trace divided for learning.
type Split struct {
	Train, Validation Stretch
	// Test is the scenario's own span or, if some of its jobs are needed for the other two, what comes after them.
	Test Span
}

// Part returns the span of the train, validation or test jobs, as learners divide the scenario's trace.
func (s *Scenario) Part(name string) (Span, error) {
	names := []string{"train", "validation", "test"}
	part := slices.Index(names, strings.ToLower(name))
	if part < 0 {
		return Span{}, suggest.Unknown("split", name, names)
	}
	if s.IsFill() {
		return Span{}, errors.New("a fill draws from its whole list, and has no splits: to test on other jobs, give another --trace")
	}
	if s.Trace == nil {
		return Span{}, fmt.Errorf("split needs a trace: %s generates new jobs for each seed, so test on seeds that you did not train or tune on", s.Name)
	}
	if s.File.Training.namesTraces() && names[part] == "test" {
		return s.Span(), nil
	}
	split, err := s.Split()
	if err != nil {
		return Span{}, err
	}
	return []Span{split.Train.span(), split.Validation.span(), split.Test}[part], nil
}

// Split divides the scenario's trace: as its training section says; or else, if enough of the trace
// comes before the scenario's span, three quarters of that time for training and the rest for
// validation; or else the span itself, 60%, 20% and 20% of its time.
func (s *Scenario) Split() (*Split, error) {
	own, err := s.Stretch(s.Span())
	if err != nil {
		return nil, err
	}
	t := &s.File.Training
	var spans [2]Span
	cut := func(from, to time.Duration, share float64) time.Duration {
		return (from + time.Duration(float64(to-from)*share)).Round(time.Second)
	}
	jobs := s.TraceJobs()
	switch {
	case t.namesTraces():
		return nil, s.Errorf("training", "training and validation have traces of their own: to run on one, name it with --trace")
	case t.Train != nil:
		spans = [2]Span{t.Train.span(), t.Validation.span()}
	case jobs[0].Arrival == jobs[own.End-1].Arrival:
		return nil, s.Errorf("training", "the trace cannot be split by time, as all its jobs arrive at once: name others to learn from, as in "+
			"--set 'training.train.traces=[A, B]' --set 'training.validation.traces=[C]'")
	case 2*own.First >= own.End-own.First:
		from := jobs[0].Arrival.Truncate(time.Hour)
		spans = [2]Span{{From: from, To: cut(from, own.From, 0.75)}, {From: cut(from, own.From, 0.75), To: own.From}}
	default:
		from, to := max(own.From, jobs[own.First].Arrival.Truncate(time.Hour)), min(own.To, jobs[own.End-1].Arrival+time.Second)
		spans = [2]Span{{From: from, To: cut(from, to, 0.6)}, {From: cut(from, to, 0.6), To: cut(from, to, 0.8)}}
	}
	var parts [2]Stretch
	for i, name := range []string{"train", "validation"} {
		if parts[i], err = s.Stretch(spans[i]); err != nil && t.Train != nil {
			return nil, s.Errorf("training."+name, "%w", err)
		} else if err != nil {
			return nil, s.Errorf("training", "the trace cannot be split by time, as no job arrives from %v to %v: set training.train and training.validation",
				units.Duration(spans[i].From), units.Duration(spans[i].To))
		}
	}
	if parts[0].Overlaps(parts[1]) {
		return nil, s.Errorf("training.validation", "it overlaps training.train, so it would not show how a model does on unseen jobs")
	}
	if !own.Overlaps(parts[0]) && !own.Overlaps(parts[1]) {
		return &Split{parts[0], parts[1], s.Span()}, nil
	}
	test, end := s.Span(), max(parts[0].End, parts[1].End)
	if test.ByRows {
		test.FirstJob, test.Jobs = end, own.End-end
	} else {
		test.From = max(parts[0].To, parts[1].To)
	}
	if _, err := s.Stretch(test); err != nil || end >= own.End {
		if t.Train == nil {
			return nil, s.Errorf("training", "the trace is too short to train and test on, as no job arrives after its first 80%%: give a longer one, or leave out the learners")
		}
		return nil, s.Errorf("training", "training and validation leave none of the scenario's jobs to test on: let them end before it does")
	}
	return &Split{parts[0], parts[1], test}, nil
}
