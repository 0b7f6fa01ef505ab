package learn

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/joulegym/joulegym/internal/atomicfile"
)

// The files that training leaves in its folder.
const (
	ModelFile      = "model.json"
	CheckpointFile = "checkpoint.json" // only until it has finished
)

// Version is the version of the model and checkpoint files. Models of version 1 are read too.
const Version = 2

const maxFileBytes = 256 << 20

// Model is a model file: where a policy comes from, and the policy in its algorithm's own terms.
type Model struct {
	Version   int    `json:"model_version"`
	Algorithm string `json:"algorithm"`
	Origin

	Kernel           string  `json:"kernel"`
	Iteration        int     `json:"iteration"` // after which it was kept
	ValidationReward float64 `json:"validation_reward"`

	Policy json.RawMessage `json:"policy"`
}

// Origin says what a model was trained on.
type Origin struct {
	ID            string `json:"training_id"` // the same for any training that gives the same model
	Scenario      string `json:"scenario"`
	Seed          int64  `json:"seed"`
	Settings      any    `json:"settings"` // the learner's section
	Objective     string `json:"objective"`
	CPUUnit       string `json:"cpu_unit"`
	TrueLifetimes bool   `json:"true_lifetimes"`
	// The windows are nil where the jobs were generated, from seeds that no run uses.
	Train      *Window `json:"train_window"`
	Validation *Window `json:"validation_window"`
	// List is a digest of the jobs that its fills were drawn from, if it was trained on fills.
	List string `json:"list,omitempty"`
	// Earlier is what else it has learned from: the model that it started from, and further traces.
	Earlier []Origin `json:"earlier,omitempty"`
}

// Lineage returns the origin and all the earlier ones.
func (o *Origin) Lineage() []*Origin {
	all := []*Origin{o}
	for i := range o.Earlier {
		all = append(all, o.Earlier[i].Lineage()...)
	}
	return all
}

// Window is a stretch of a trace.
type Window struct {
	FromS    float64 `json:"from_s"`
	ToS      float64 `json:"to_s"`
	FirstJob int     `json:"first_job"`
	Jobs     int     `json:"jobs"`
	Digest   string  `json:"digest"` // of its jobs, so that they are known again in any file format
	// Marks are a sample of its jobs, by which a part of them is known again. Models of release 0.1.0 have none.
	Marks []byte `json:"marks,omitempty"`
}

// Suits returns the reason why a model of this origin cannot be used where one of origin here would
// be trained.
func (o *Origin) Suits(here *Origin) error {
	switch {
	case o.Objective != here.Objective:
		return fmt.Errorf("it was trained on %s for the objective %s, not %s", o.Scenario, o.Objective, here.Objective)
	case o.CPUUnit != here.CPUUnit:
		return fmt.Errorf("it was trained on %s, whose jobs count CPU in %s, not %s", o.Scenario, o.CPUUnit, here.CPUUnit)
	case o.TrueLifetimes && !here.TrueLifetimes:
		return errors.New("it was trained with true lifetimes, which this scenario does not grant")
	}
	return nil
}

// ReadModel reads a model file. Its algorithm's Load checks the policy in it.
func ReadModel(path string) (*Model, error) {
	m := &Model{}
	err := readJSON(path, m)
	switch {
	case m.Version > Version || m.Version < 0:
		return nil, fmt.Errorf("%s: this joulegym reads models of versions 1 to %d, not %d", path, Version, m.Version)
	case err != nil:
		return nil, err
	case m.Version == 0 || m.Policy == nil:
		return nil, fmt.Errorf("%s: not a model file: it lacks model_version or policy", path)
	}
	return m, nil
}

func readJSON(path string, into any) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }() // it is only read
	data, err := io.ReadAll(io.LimitReader(f, maxFileBytes+1))
	if err != nil {
		return err
	}
	if len(data) > maxFileBytes {
		return fmt.Errorf("%s: it is past the limit of %d MiB for a model", path, maxFileBytes>>20)
	}
	if err = json.Unmarshal(data, into); err == nil {
		return nil
	}
	offset := int64(0)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = syntax.Offset
	} else if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		offset = mistyped.Offset
	}
	return fmt.Errorf("%s:%d: not a whole model file: %w", path, 1+bytes.Count(data[:offset], []byte("\n")), err)
}

func writeJSON(path string, v any) error {
	data, err := json.MarshalIndent(v, "", " ")
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return atomicfile.WriteFile(path, append(data, '\n'))
}
