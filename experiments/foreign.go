package experiments

import (
	"cmp"
	"slices"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/experiments/scenario"
)

// Foreign is a policy that runs outside joulegym, as one in Python does. It serves one run.
type Foreign interface {
	Provenance() *Provenance
	// Open begins its run, over a span.
	Open(Profiler, scenario.Span)
	// Masked returns how many of its answers so far were ruled out by the mask, and replaced.
	Masked() int64
	// Err returns the reason why it has stopped answering, or nil.
	Err() error
	// Close ends its run.
	Close()
}

// Provenance is what a foreign policy says of itself.
type Provenance struct {
	Name      string   `json:"name"`   // for its rows of results, if not the one that was typed
	Learns    bool     `json:"learns"` // there is one for each training seed
	TrainSeed *int64   `json:"train_seed"`
	Files     []string `json:"files"`      // that its behaviour depends on
	TrainedOn *Trained `json:"trained_on"` // nil if it does not say
}

// Trained is the jobs that a foreign policy has learned from. The zero value is none.
type Trained struct {
	Splits []string   `json:"splits"` // of the trace that it is run on
	Seeds  [][2]int64 `json:"seeds"`  // of generated jobs: each from the first, up to but without the second
}

// includes reports whether they have any job of an episode, or returns nil if that is not known.
func (t *Trained) includes(s *scenario.Scenario, seed int64, span scenario.Span) *bool {
	switch {
	case t == nil, s.Trace == nil && len(t.Seeds) == 0 && len(t.Splits) > 0, s.Trace != nil && len(t.Splits) == 0 && len(t.Seeds) > 0:
		return nil
	case s.IsFill():
		return new(len(t.Seeds) > 0) // every seed draws from the same list
	case s.Trace == nil:
		return new(slices.ContainsFunc(t.Seeds, func(r [2]int64) bool { return r[0] <= seed && seed < r[1] }))
	}
	at, _ := s.Stretch(span) // a span without jobs overlaps nothing
	for _, name := range t.Splits {
		part, err := s.Part(name)
		if err != nil {
			return nil
		}
		if seen, _ := s.Stretch(part); at.Overlaps(seen) {
			return new(true)
		}
	}
	return new(false)
}

// noteForeign takes in what a member of the policy says of itself, if it is foreign.
func (p *ResolvedPolicy) noteForeign(s *scenario.Scenario, member env.Policy) {
	f, ok := member.(Foreign)
	if !ok {
		return
	}
	about := f.Provenance()
	p.profiler = NewProfiler(s)
	p.foreign, p.Files = append(p.foreign, about), append(p.Files, about.Files...)
	p.Learns, p.trainSeed = p.Learns || about.Learns && p.trainFrom == nil, cmp.Or(about.TrainSeed, p.trainSeed)
}

// IsForeign reports whether any part of the policy runs outside joulegym. Only a Trial can run such a one.
func (p *ResolvedPolicy) IsForeign() bool { return len(p.foreign) > 0 }

// foreigners are the foreign members of the policy of one run.
type foreigners []Foreign

// newRun returns the policy for one run, and its foreign members, which must be closed.
func (p *ResolvedPolicy) newRun(span scenario.Span) (env.Policy, foreigners) {
	if !p.IsForeign() {
		return p.New(), nil
	}
	var members []env.Policy
	var all foreigners
	for _, maker := range p.members {
		member := maker()
		if f, ok := member.(Foreign); ok {
			f.Open(p.profiler, span)
			all = append(all, f)
		}
		members = append(members, member)
	}
	joined, _ := env.Join(members...) // they were joined when they were resolved
	return joined, all
}

// check returns the masked answers so far, and the first failure.
func (all foreigners) check() (masked int64, err error) {
	for _, f := range all {
		masked, err = masked+f.Masked(), cmp.Or(err, f.Err())
	}
	return masked, err
}

func (all foreigners) close() {
	for _, f := range all {
		f.Close()
	}
}
