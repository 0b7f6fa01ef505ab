// Package envtest checks that a policy, an agent or a scenario keeps the environment's promises.
package envtest

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/agent"
	"github.com/joulegym/joulegym/env/record"
)

// Auditor is an agent that audits the grid after every event, and keeps the first fault. Its clones
// report to it.
type Auditor struct{ Err error }

// Notice audits the grid.
func (a *Auditor) Notice(w *agent.World, e *env.Event) {
	if a.Err != nil {
		return
	}
	if err := w.Audit(); err != nil {
		a.Err = fmt.Errorf("at %v, after event %d: %w", w.Now(), e.Kind, err)
	}
}

// Clone returns a.
func (a *Auditor) Clone() env.Agent { return a }

// Rows is a record.Log that keeps all that it is given.
type Rows struct {
	Steps     []record.Step
	Samples   []record.Sample
	HostTypes []record.HostType
	Jobs      []record.Job
	Workflows []record.Workflow
	Sites     []record.Site
}

// Step keeps a row.
func (r *Rows) Step(row record.Step) { r.Steps = append(r.Steps, row) }

// Sample keeps a row.
func (r *Rows) Sample(row record.Sample) { r.Samples = append(r.Samples, row) }

// HostType keeps a row.
func (r *Rows) HostType(row record.HostType) { r.HostTypes = append(r.HostTypes, row) }

// Job keeps a row.
func (r *Rows) Job(row record.Job) { r.Jobs = append(r.Jobs, row) }

// Workflow keeps a row.
func (r *Rows) Workflow(row record.Workflow) { r.Workflows = append(r.Workflows, row) }

// Site keeps a row.
func (r *Rows) Site(row record.Site) { r.Sites = append(r.Sites, row) }

// Play runs an episode with the grid audited after every event, and checks that its rows add up to its
// summary.
func Play(c env.Config, p env.Policy, episode env.Episode) (record.Summary, *Rows, error) {
	auditor, rows := &Auditor{}, &Rows{}
	c.Agents = append(slices.Clip(c.Agents), auditor)
	e := env.New(c)
	e.Log(rows)
	if err := errors.Join(e.Play(p, episode), auditor.Err); err != nil {
		return record.Summary{}, rows, err
	}
	return e.Summary(), rows, rows.addUpTo(e.Summary())
}

func (r *Rows) addUpTo(s record.Summary) error {
	var kWh, reward float64
	for _, step := range r.Steps {
		kWh, reward = kWh+step.EnergyJ/3.6e6, reward+step.Reward
	}
	if math.Abs(kWh-s.EnergyKWh) > 1e-9*s.EnergyKWh || math.Abs(reward-s.Reward) > 1e-9*math.Abs(s.Reward) {
		return fmt.Errorf("the steps add up to %g kWh and a reward of %g, not %g and %g", kWh, reward, s.EnergyKWh, s.Reward)
	}
	if err := CheckEnergyParts(s); err != nil {
		return err
	}
	jobs := map[string]int64{"completed": s.JobsCompleted, "running": s.JobsRunning, "waiting": s.JobsWaiting, "rejected": s.JobsRejected}
	for _, job := range r.Jobs {
		jobs[job.Status]--
	}
	for status, missing := range jobs {
		if missing != 0 {
			return fmt.Errorf("the rows lack %d %s jobs", missing, status)
		}
	}
	return nil
}

// CheckEnergyParts checks that the parts of a summary's energy add up to it, and that none but the share of the
// bound, which a window may have, is negative. A fill has no parts.
func CheckEnergyParts(s record.Summary) error {
	if s.EnergyNeededKWh == nil && s.FillAllocation != nil {
		return nil
	}
	parts := []float64{*s.EnergyPartFilledKWh, *s.EnergyIdleKWh, *s.EnergyTransitionsKWh, *s.EnergyRestKWh, s.MigrationEnergyKWh}
	sum, tolerance := *s.EnergyNeededKWh, 1e-9*s.EnergyKWh
	for _, kWh := range parts {
		sum += kWh
	}
	if !(math.Abs(sum-s.EnergyKWh) <= tolerance) || slices.Min(parts) < -tolerance {
		return fmt.Errorf("%g kWh are divided into %g that were needed, and %g", s.EnergyKWh, *s.EnergyNeededKWh, parts)
	}
	return nil
}

// Conform is Play, and then checks on a second run, without a log, that the result repeats and that the
// mask is true exactly where Step accepts.
func Conform(c env.Config, newPolicy func() env.Policy, episode env.Episode) (record.Summary, error) {
	first, _, err := Play(c, newPolicy(), episode)
	if err != nil {
		return first, err
	}
	e, p := env.New(c), newPolicy()
	for step, err := 0, e.Begin(p, episode); err != nil || !e.Done(); step++ {
		if err == nil && step%17 == 0 {
			err = checkMask(e)
		}
		if err != nil {
			return first, err
		}
		_, err = e.Step(p.Act(e.Observation()))
	}
	if again := e.Summary(); !reflect.DeepEqual(first, again) {
		return first, fmt.Errorf("the same seed gave a reward of %v, then %v", first.Reward, again.Reward)
	}
	return first, nil
}

func checkMask(e *env.Env) error {
	o := e.Observation()
	mask := o.Mask(nil)
	if !slices.Contains(mask, true) {
		return fmt.Errorf("at %v the %v mask is all false", o.Now(), o.Kind())
	}
	for candidate, allowed := range append(mask, false) {
		trial := e
		if allowed {
			trial = e.Clone() // a refused action may be tried on the env itself, as it changes nothing
		}
		_, err := trial.Step(env.Action{Candidate: candidate})
		if _, refused := errors.AsType[*env.ActionError](err); refused == allowed {
			return fmt.Errorf("at %v the %v mask says %v of candidate %d, and Step says: %v", o.Now(), o.Kind(), allowed, candidate, err)
		}
	}
	return nil
}
