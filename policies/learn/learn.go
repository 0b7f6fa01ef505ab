// Package learn trains policies: it runs a learner's iterations, keeps the model that does best on
// validation episodes, saves its progress, and reads and writes model files. The learners are its
// subpackages, and any other package can add one by describing it as an Algorithm.
package learn

import (
	"context"
	"encoding/json"
	"math"
	"math/rand/v2"
	"sort"
	"strconv"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/parallel"
	"github.com/joulegym/joulegym/internal/stream"
)

// Algorithm is a way to train, and to use what it trains.
type Algorithm struct {
	Name, Doc string
	// Start returns a learner that has not trained yet.
	Start func(context.Context, *Task) (Learner, error)
	// Load checks the JSON of a Learner.Model, and returns what makes its policy for each episode. It is
	// given the registered feature sets.
	Load func(model json.RawMessage, sets []env.Features) (func() env.Policy, error)
	// Kinds are the decisions that its policies take, unless it has a Budget.
	Kinds env.Kind
	// Budget, if set, picks its section of the settings, which then says what it learns and starts from.
	Budget func(*Settings) *Budget
}

// Learner is a training run. It must repeat exactly from the task's seed at any number of workers.
// To resume, its JSON is read into a new one from Start, so that must hold all that iterations change.
type Learner interface {
	// Iterations returns how many it wants.
	Iterations() int
	// Iterate makes iteration i, from 0, and returns the outcome of each episode that it played.
	Iterate(ctx context.Context, i int) ([]Outcome, error)
	// Model returns its present policy, as a value to store as JSON.
	Model() any
}

// Task is what a learner is given. It holds no test data.
type Task struct {
	Settings
	Config     env.Config
	Train      []env.Episode // to draw from
	Validation []env.Episode
	// Jobs are those of the training window, which ends at End. A predictor must not read what they did after it.
	Jobs []workload.Job
	End  time.Duration

	Kinds       env.Kind          // the decisions to learn
	FeatureSets []env.Features    // all that are registered
	Teacher     func() env.Policy // what Budget.Start names; nil for zero

	Seed    int64
	Workers int
}

// Rand returns the generator for one purpose in one iteration, and so needs no saving.
func (t *Task) Rand(purpose string, indexes ...int) *rand.Rand {
	for _, i := range indexes {
		purpose += " " + strconv.Itoa(i)
	}
	return stream.New(t.Seed, purpose)
}

// Each calls do for 0 to n-1 on the task's workers, and stops at the first error.
func (t *Task) Each(ctx context.Context, n int, do func(i int) error) error {
	return parallel.Each(ctx, max(t.Workers, 1), n, func(_ context.Context, i int) error { return do(i) })
}

// Outcome is how one episode went.
type Outcome struct {
	Reward float64
	Steps  int
	// Work is what it took to play, counted from its jobs and decisions. The unit is a microsecond or two.
	Work float64
}

// OutcomeOf sums up an episode that a policy has played for so many steps, to its end or not.
func OutcomeOf(e *env.Env, p env.Policy, episode env.Episode, steps int) Outcome {
	// These are the rough costs of setting up a host, simulating a job, a step, a change of use and a scored row.
	const host, job, step, sample, row = 0.15, 0.55, 0.15, 0.05, 0.085
	o := Outcome{Reward: e.Return(), Steps: steps, Work: host*float64(e.Observation().Size()) + step*float64(steps)}
	jobs, now := episode.Workload.Jobs, e.Observation().Now()
	for i := 0; i < len(jobs) && jobs[i].Arrival <= now; i++ {
		o.Work += job
		if d := jobs[i].Detail; d != nil {
			o.Work += sample * float64(sort.Search(len(d.Usage), func(u int) bool { return d.Usage[u].After > now-jobs[i].Arrival }))
		}
	}
	if counted, ok := p.(interface{ Rated() int }); ok {
		o.Work += row * float64(counted.Rated())
	}
	return o
}

// TypicalReward returns the mean size of the rewards of some outcomes. It is positive.
func TypicalReward(outcomes []Outcome) float64 {
	typical := 1e-9
	for _, o := range outcomes {
		typical += math.Abs(o.Reward) / float64(len(outcomes))
	}
	return typical
}

// MeanWork returns the mean work of some outcomes.
func MeanWork(outcomes []Outcome) (work float64) {
	for _, o := range outcomes {
		work += o.Work / float64(len(outcomes))
	}
	return work
}

// Play plays every episode with each of several policies. The outcomes are by policy, then episode.
func (t *Task) Play(ctx context.Context, policies int, policy func(i int) env.Policy, episodes []env.Episode) ([]Outcome, error) {
	outcomes := make([]Outcome, policies*len(episodes))
	return outcomes, t.Each(ctx, len(outcomes), func(i int) error {
		e, p, episode := env.New(t.Config), policy(i/len(episodes)), episodes[i%len(episodes)]
		steps, err := Play(ctx, e, p, episode, func(int) error {
			_, err := e.Step(p.Act(e.Observation()))
			return err
		})
		if err == nil {
			outcomes[i] = OutcomeOf(e, p, episode, steps)
		}
		return err
	})
}

// Play plays one episode, unless ctx ends first, and counts its steps. Step takes one, given how many came before.
func Play(ctx context.Context, e *env.Env, p env.Policy, episode env.Episode, step func(before int) error) (steps int, err error) {
	err = e.Begin(p, episode)
	for ; err == nil && !e.Done(); steps++ {
		if steps%256 == 0 && ctx.Err() != nil {
			return steps, ctx.Err()
		}
		err = step(steps)
	}
	return steps, err
}
