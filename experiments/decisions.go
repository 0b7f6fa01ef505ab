package experiments

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/features"
	"github.com/joulegym/joulegym/power"
	"github.com/joulegym/joulegym/results"
)

// Decision is a row of the log for offline learning: what a policy could see, and what it chose.
type Decision struct {
	RunID      string    `parquet:"run_id,dict"`
	Step       int64     `parquet:"step,delta"`
	Kind       string    `parquet:"kind,dict"`
	Mask       []bool    `parquet:"mask,list"`          // for each candidate
	Features   []float32 `parquet:"features,list"`      // of each candidate in turn: those of measure.features, or else the basic set, for the kind
	Names      string    `parquet:"feature_names,dict"` // of each candidate's features, joined by commas
	Action     int64     `parquet:"action"`
	Reward     float64   `parquet:"reward"`
	Terminated bool      `parquet:"terminated"`
	Truncated  bool      `parquet:"truncated"`
}

// decisionLog writes one run's decisions.
type decisionLog struct {
	*results.TableWriter[Decision]
	env    *env.Env
	ids    results.LogIDs
	sets   []env.Features // one for each kind
	names  []string       // of each set's columns
	memory env.Memory
	row    Decision
}

func newDecisionLog(t *Trial, e *env.Env) (*decisionLog, error) {
	named, err := features.Find(t.Scenario.Policies().FeatureSets(), t.Scenario.File.Measure.Features)
	if err != nil {
		return nil, t.Scenario.Errorf("measure.features", "%w", err)
	}
	l := &decisionLog{env: e, ids: t.logIDs()}
	for _, set := range t.Scenario.Policies().BasicFeatureSets() {
		if own := features.OfKind(named, set.Kind); len(own) > 0 {
			set = features.Join(own)
		}
		l.sets, l.names = append(l.sets, set.With(&l.memory)), append(l.names, strings.Join(set.Columns, ","))
	}
	if err := os.MkdirAll(t.Decisions, 0o777); err != nil {
		return nil, err
	}
	l.TableWriter, err = results.NewTableWriter[Decision](filepath.Join(t.Decisions, "part-"+l.ids.IDs[0]+".parquet"))
	return l, err
}

// step is Env.Step, logged.
func (l *decisionLog) step(a env.Action) error {
	o, row := l.env.Observation(), &l.row
	at := slices.IndexFunc(l.sets, func(f env.Features) bool { return f.Kind == o.Kind() })
	set := &l.sets[at]
	size := o.Candidates() * len(set.Columns)
	row.RunID, row.Names = l.ids.At(power.Seconds(o.Now())), l.names[at]
	row.Kind, row.Mask, row.Features = o.Kind().String(), o.Mask(row.Mask[:0]), slices.Grow(row.Features[:0], size)[:size]
	set.Fill(o, row.Features)
	result, err := l.env.Step(a)
	if err != nil {
		return err
	}
	row.Action, row.Reward, row.Terminated, row.Truncated = int64(a.Candidate), result.Reward, result.Terminated, result.Truncated
	err = l.Write(*row)
	row.Step++
	return err
}
