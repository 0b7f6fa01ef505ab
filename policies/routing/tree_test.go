package routing_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/policies/routing"
	"github.com/joulegym/joulegym/power"
)

// checked is greedy, with each admission compared to a walk along the whole queue.
type checked struct {
	*routing.Policy
	t       *testing.T
	longest int
}

func (c *checked) Act(o *env.Observation) env.Action {
	a := c.Policy.Act(o)
	if o.Kind() != env.Admit {
		return a
	}
	best := o.QueueLen()
	for place := range o.QueueLen() {
		if (best == o.QueueLen() || o.Queued(place).Utility() > o.Queued(best).Utility()) && o.Allowed(place) {
			best = place
		}
	}
	if c.longest = max(c.longest, o.QueueLen()); a.Candidate != best {
		c.t.Fatalf("at %v it admits %d of %d, not %d", o.Now(), a.Candidate, o.QueueLen(), best)
	}
	return a
}

func TestAQueueOfAnyLengthGivesTheRichestTaskThatFits(t *testing.T) {
	for _, c := range []struct {
		reuse            bool
		seconds, longest int // the most that a job runs, and the least that the queue should reach
	}{{false, 2000, 1500}, {true, 2000, 1500}, {false, 30, 20}} {
		r := rand.New(rand.NewPCG(1, 2))
		var w workload.Workload
		for i := range 1800 {
			w.Jobs = append(w.Jobs, workload.Job{Arrival: time.Duration(i) * time.Second, Duration: time.Duration(1+r.IntN(c.seconds)) * time.Second,
				Utility: float32(r.IntN(20) - 5), Demand: grid.Resources{CPU: 1000 * (1 + r.Int64N(9)), Memory: (1 + r.Int64N(9)) << 30}})
		}
		hosts := setup.HostGroup{Count: 4, Cores: 20, Memory: 20 << 30, Power: power.Model{Curve: power.Curve{10: 1}}}
		e := env.New(env.Config{Grid: setup.Grid{Sites: []setup.Site{{Hosts: []setup.HostGroup{hosts}}}, VMs: setup.VMs{Reuse: c.reuse}}})
		admit := &checked{Policy: routing.Greedy(), t: t}
		p, err := env.Join(admit, routing.EvenFit())
		if err == nil {
			err = e.Play(p, env.Episode{Workload: &w, To: workload.Forever})
		}
		if err != nil || admit.longest < c.longest {
			t.Errorf("the queue reached %d: %v", admit.longest, err)
		}
	}
}
