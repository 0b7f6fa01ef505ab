package scenario

import (
	"fmt"

	"github.com/joulegym/joulegym/env/workload"
)

// Source is a stretch of a trace to learn from, with the scenario as it is on that trace.
type Source struct {
	*Scenario
	In Stretch
}

// Sources returns what a learner trains and validates on: a stretch each of the scenario's own trace, or all of
// the other traces that its training section names.
func (s *Scenario) Sources() (train, validation []Source, err error) {
	if !s.File.Training.namesTraces() {
		split, err := s.Split()
		if err != nil {
			return nil, nil, err
		}
		return []Source{{s, split.Train}}, []Source{{s, split.Validation}}, nil
	}
	named := map[string]string{s.Trace.Report.SHA256: "the trace to test on"}
	train, err = s.otherTraces("training.train.traces", named)
	if err != nil {
		return nil, nil, err
	}
	validation, err = s.otherTraces("training.validation.traces", named)
	return train, validation, err
}

func (t *Training) namesTraces() bool { return t.Train != nil && len(t.Train.Traces) > 0 }

// otherTraces reads the traces at a key. Named says what each trace that is already in use is, by its hash.
func (s *Scenario) otherTraces(key string, named map[string]string) (sources []Source, err error) {
	for _, path := range s.source.At(key).Items() {
		o := s.options
		o.Trace, o.Set, o.Values = path.Path(), nil, nil
		values, err := o.Override(s.source)
		if err != nil {
			return nil, err
		}
		other, err := Build(s.Name, values, o)
		if err != nil {
			return nil, path.Errorf("%s: %w", key, err)
		}
		switch hash := other.Trace.Report.SHA256; {
		case named[hash] != "":
			return nil, path.Errorf("%s: %s is the same as %s", key, path.Text(), named[hash])
		case other.jobs.InMIPS != s.jobs.InMIPS:
			return nil, path.Errorf("%s: %s counts CPU in another unit than the trace to test on", key, path.Text())
		default:
			named[hash] = fmt.Sprintf("%s in %s", path.Text(), key)
		}
		other.ownMachine = other.File.Workload.BatchLog
		in, err := other.Stretch(Span{To: workload.Forever})
		if err != nil {
			return nil, path.Errorf("%s: %w", key, err)
		}
		in.From, in.To = other.jobs.Jobs[0].Arrival, max(in.To, other.jobs.End)
		sources = append(sources, Source{other, in})
	}
	return sources, nil
}
