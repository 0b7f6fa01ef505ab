package experiments

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/internal/yamlfile"
	"github.com/joulegym/joulegym/policies"
	"github.com/joulegym/joulegym/policies/learn"
	"github.com/joulegym/joulegym/results"
)

// trainingSpec is a learner with its settings, ready to be trained with any seed.
type trainingSpec struct {
	spec      string
	algorithm learn.Algorithm
	settings  scenario.Training
	kinds     env.Kind
	teacher   *ResolvedPolicy // what it starts from, or nil
	notes     []string
}

// newTrainingSpec reads name or name:key=value,..., whose keys are those of training.name in a scenario.
func newTrainingSpec(s *scenario.Scenario, spec string) (*trainingSpec, error) {
	name, options, err := policies.ParseSpec(spec)
	if err != nil {
		return nil, err
	}
	entry, err := s.Policies().Find(policies.Learners, name)
	if err != nil {
		return nil, err
	}
	t := &trainingSpec{spec: spec, settings: s.File.Training}
	if err := t.configure(entry, options); err != nil {
		return nil, err
	}
	if t.kinds = t.algorithm.Kinds; t.algorithm.Budget == nil {
		return t, nil
	}
	budget := t.algorithm.Budget(&t.settings.Settings)
	return t, cmp.Or(t.chooseStart(s, budget), t.chooseKinds(s, budget))
}

// originOn returns the part of a model's origin that says where it can be used.
func originOn(s *scenario.Scenario) (learn.Origin, error) {
	o := learn.Origin{Scenario: s.Name, Objective: s.Config().Objective.Name, CPUUnit: "cores", TrueLifetimes: s.File.TrueLifetimes}
	jobs, err := s.Jobs(0, time.Second)
	if err == nil && jobs.InMIPS {
		o.CPUUnit = "MIPS"
	}
	return o, err
}

// origin describes the training with a seed.
func (t *trainingSpec) origin(s *scenario.Scenario, seed int64) (learn.Origin, error) {
	o, err := originOn(s)
	if err != nil {
		return o, err
	}
	file, hashes := s.File, ""
	file.Training = t.settings
	file.Description, file.Workload.Trace, file.Policies.Compare, file.Training.Algo = "", "", nil, ""
	if s.Trace != nil {
		train, validation, err := s.Sources()
		if err != nil {
			return o, err
		}
		if train[0].Scenario == s {
			o.Train, o.Validation = describeWindow(s.TraceJobs(), train[0].In), describeWindow(s.TraceJobs(), validation[0].In)
		}
		for _, source := range append(train, validation...) {
			hashes += source.Trace.Report.SHA256
			if source.Scenario != s {
				whole := describeWindow(source.TraceJobs(), source.In)
				o.Earlier = append(o.Earlier, learn.Origin{Scenario: s.Name, Train: whole, Validation: whole})
			}
		}
	}
	if s.IsFill() {
		o.List, hashes = listDigest(s.Input.Jobs), s.Input.Report.SHA256
	}
	series, err := s.InputHashes()
	if err != nil {
		return o, err
	}
	for _, path := range s.InputFiles() {
		hashes += series[path]
	}
	if t.teacher != nil {
		for _, m := range t.teacher.models {
			o.Earlier, hashes = append(o.Earlier, m.Origin), hashes+string(m.Policy)
		}
	}
	plain, err := yamlfile.Plain(&file)
	if err != nil {
		return o, err
	}
	sections, _ := plain.(map[string]any)["training"].(map[string]any)
	o.Settings = sections[t.algorithm.Name]
	text, err := json.Marshal(plain)
	o.Seed, o.ID = seed, RunID(Version(), t.algorithm.Name, seed, hashes, string(text))
	return o, err
}

// Training is a model and how it came about.
type Training struct {
	Model   *learn.Model
	Path    string
	Curve   []results.CurvePoint
	Resumed bool
	Notes   []string // what the user should know of its settings
	Earlier string   // the folder to which an earlier model was moved, if there was one
}

// Train trains a learner, named as in a policy or else the scenario's own, and leaves its model and its
// learning curve in the runner's folder. If that holds the same training, interrupted, it goes on from there.
func (r *Runner) Train(ctx context.Context, s *scenario.Scenario, spec string, seed int64) (*Training, error) {
	training, err := newTrainingSpec(s, cmp.Or(spec, s.File.Training.Algo))
	if err != nil && spec == "" {
		err = s.Errorf("training.algo", "%w", err)
	}
	if err != nil {
		return nil, err
	}
	origin, err := training.origin(s, seed)
	if err != nil {
		return nil, err
	}
	resumed := learn.Unfinished(r.Out, origin.ID)
	folder, err := results.Claim(r.Out, r.Overwrite || resumed)
	if err != nil {
		return nil, err
	}
	defer folder.Abort() // it serves only as the lock: a checkpoint must outlast an interruption
	t, err := r.runTraining(ctx, s, training, origin, r.Out)
	if err == nil {
		t.Resumed = resumed
	}
	return t, err
}

// loadOrTrain is runTraining, unless dir already holds the model.
func (r *Runner) loadOrTrain(ctx context.Context, s *scenario.Scenario, training *trainingSpec, seed int64, dir string) (*Training, error) {
	origin, err := training.origin(s, seed)
	if err != nil {
		return nil, err
	}
	t := &Training{Path: filepath.Join(dir, learn.ModelFile)}
	if t.Model, err = learn.ReadModel(t.Path); err == nil && t.Model.ID == origin.ID {
		if t.Curve, err = results.ReadTable[results.CurvePoint](filepath.Join(dir, results.LearningFile)); err == nil {
			return t, nil
		}
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	return r.runTraining(ctx, s, training, origin, dir)
}

func (r *Runner) runTraining(ctx context.Context, s *scenario.Scenario, training *trainingSpec, origin learn.Origin, dir string) (t *Training, err error) {
	task := &learn.Task{Settings: training.settings.Settings, Config: s.Config(), Kinds: training.kinds, FeatureSets: s.Policies().FeatureSets(), Seed: origin.Seed, Workers: r.workers()}
	if training.teacher != nil {
		task.Teacher = training.teacher.New
	}
	if s.Trace != nil {
		err = addTraceEpisodes(ctx, s, task, training.effort())
	} else {
		err = addGeneratedEpisodes(s, task, training.effort())
	}
	if err == nil && s.File.Objective["slowdown"] > 0 && s.File.Penalties.LongWait == 0 {
		err = boundWaits(ctx, task)
	}
	if err != nil {
		return nil, err
	}
	t = &Training{Path: filepath.Join(dir, learn.ModelFile), Notes: training.notes}
	if !learn.Unfinished(dir, origin.ID) {
		if t.Earlier, err = results.KeepEarlier(dir, learn.ModelFile, learn.CheckpointFile, results.LearningFile); err != nil {
			return nil, err
		}
	}
	bar, shown := r.progress(), 0.0
	bar.Begin(fmt.Sprintf("training %s, seed %d", training.algorithm.Name, origin.Seed))
	defer bar.End()
	run := learn.Run{Algorithm: training.algorithm, Task: task, Origin: origin, Dir: dir, Report: func(curve []learn.Point, iterations int) error {
		for _, p := range curve[len(t.Curve):] {
			t.Curve = append(t.Curve, results.CurvePoint{Policy: training.spec, TrainSeed: origin.Seed, Iteration: int64(p.Iteration),
				Steps: p.Steps, WallS: p.WallS, TrainReward: p.Train, ValidationReward: p.Validation})
		}
		done := float64(len(curve)) / float64(iterations+1)
		bar.Add(done - shown)
		shown = done
		if last := t.Curve[len(t.Curve)-1]; last.ValidationReward == nil {
			return nil
		} else if r.Validated != nil {
			r.Validated(last, iterations)
		}
		return results.WriteTable(filepath.Join(dir, results.LearningFile), t.Curve)
	}}
	t.Model, err = run.Train(ctx)
	return t, err
}
