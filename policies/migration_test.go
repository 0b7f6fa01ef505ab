package policies_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/joulegym/joulegym/agents"
	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/envtest"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/policies"
	"github.com/joulegym/joulegym/power"
)

// guest is a VM on hosts of 100 cores and 100 GiB. Unless it says otherwise it comes at 0, stays, and uses
// all its cores.
type guest struct {
	host         int // where it is put, or free
	cores, gib   int64
	lasts        time.Duration
	first, later int64 // cores in use until 100 s, and after
	grows        int64 // to this many cores, at 100 s
}

const free = -1 // the policy chooses

func (g guest) job(id int) workload.Job {
	job := workload.Job{ID: int64(id), Duration: workload.Forever, Detail: &workload.Detail{},
		Demand: grid.Resources{CPU: g.cores * workload.Core, Memory: g.gib << 30}}
	if g.lasts > 0 {
		job.Duration = g.lasts
	}
	if g.first > 0 {
		job.Detail.Usage = []workload.Usage{{CPU: g.first * workload.Core}, {After: 100 * time.Second, CPU: g.later * workload.Core}}
	}
	if g.grows > 0 {
		job.Detail.Resizes = []workload.Resize{{After: 100 * time.Second, Demand: grid.Resources{CPU: g.grows * workload.Core}}}
	}
	return job
}

// staged overrides a policy's choice for the guests that name their host.
type staged struct {
	env.Policy
	guests []guest
}

func (s staged) Needs() env.Needs { return env.NeedsOf(s.Policy) }

func (s staged) Listen(o *env.Observation, e *env.Event) {
	if l, ok := s.Policy.(env.Listener); ok {
		l.Listen(o, e)
	}
}

func (s staged) Act(o *env.Observation) env.Action {
	if o.Kind() == env.Place && s.guests[o.VM().JobID()].host != free {
		return env.Action{Candidate: s.guests[o.VM().JobID()].host}
	}
	return s.Policy.Act(o)
}

// linear draws 100 W, and 1 W more for each busy core. steep draws 1 W a core up to 50, and 3 W beyond.
var (
	linear = power.Curve{100, 110, 120, 130, 140, 150, 160, 170, 180, 190, 200}
	steep  = power.Curve{100, 110, 120, 130, 140, 150, 180, 210, 240, 270, 300}
)

func hostsWith(curves ...power.Curve) func(*setup.Grid) {
	return func(c *setup.Grid) {
		c.Sites = []setup.Site{{}}
		for _, curve := range curves {
			c.Sites[0].Hosts = append(c.Sites[0].Hosts, setup.HostGroup{Count: 1, Cores: 100, Memory: 100 << 30, Power: power.Model{Curve: curve}})
		}
	}
}

func byUse(c *setup.Grid)   { c.Overcommit.ByUse = true }
func instant(c *setup.Grid) { c.Migration.Instant = true }

func TestMigrationPoliciesOnCasesWorkedByHand(t *testing.T) {
	sized := func(host int, cores int64) guest { return guest{host: host, cores: cores} }
	slide := []guest{sized(0, 40), sized(0, 30), sized(1, 60), sized(free, 50)}
	leaver := guest{cores: 50, lasts: time.Minute}
	// At 100 s host 0 goes from 50 to 90 cores. Host 1 has 40 throughout.
	surge := []guest{{cores: 50, gib: 3, first: 20, later: 45}, {cores: 30, gib: 1, first: 10, later: 25}, {cores: 80, gib: 2, first: 20, later: 20}, sized(1, 40)}
	apart := []guest{{cores: 30, gib: 10}, {host: 1, cores: 40, gib: 20}}

	for _, c := range []struct {
		name, spec string
		change     func(*setup.Grid)
		guests     []guest
		hosts      []int32 // at 400 s, after one review
	}{
		{"0.5 displaces 0.3, which joins 0.6", "enacloud", nil, slide, []int32{0, 1, 1, 0}},
		{"without a budget it opens a host", "enacloud", func(c *setup.Grid) { c.Migration.Budget = 0 }, slide, []int32{0, 0, 1, 2}},
		{"best fit counts only equal and larger classes", "enacloud", nil,
			[]guest{sized(0, 45), sized(0, 20), sized(1, 10), sized(free, 50)}, []int32{0, 1, 1, 0}},
		{"direct takes free room first", "enacloud:direct=true", nil,
			[]guest{sized(0, 45), sized(0, 20), sized(1, 10), sized(free, 50)}, []int32{0, 0, 1, 1}},
		{"the largest class displaces nothing", "enacloud", nil, []guest{sized(0, 21), sized(free, 80)}, []int32{0, 1}},
		{"memory can be the size", "enacloud", nil,
			[]guest{{cores: 1, gib: 40}, {cores: 1, gib: 30}, {host: 1, cores: 1, gib: 60}, {host: free, cores: 1, gib: 50}}, []int32{0, 1, 1, 0}},
		{"a departure closes its host", "enacloud", nil, []guest{leaver, sized(0, 35), sized(1, 60)}, []int32{0, 1, 1}},
		{"or reopens the same one", "enacloud", nil, []guest{{host: 2, cores: 50, lasts: time.Minute}, sized(2, 45), sized(1, 60)}, []int32{2, 2, 1}},
		// 0.45 displaces 0.3 from beside 0.55, and 0.3 takes its place: a swap, for which host 0 has no room.
		{"a resize may swap", "enacloud", instant,
			[]guest{{cores: 10, grows: 60}, sized(0, 45), sized(1, 55), sized(1, 30)}, []int32{0, 1, 1, 0}},
		{"but not in timed mode", "enacloud", nil,
			[]guest{{cores: 10, grows: 60}, sized(0, 45), sized(1, 55), sized(1, 30)}, []int32{2, 0, 1, 1}},
		{"alpha absorbs a resize", "enacloud:alpha=0.2", nil, []guest{{cores: 20, grows: 23}, sized(1, 40)}, []int32{0, 1}},
		{"which otherwise packs anew", "enacloud", nil, []guest{{cores: 20, grows: 23}, sized(1, 40)}, []int32{1, 1}},

		{"MMT takes the least memory", "pabfd", byUse, surge, []int32{0, 1, 0, 1}},
		{"MU takes the least share in use", "pabfd:select=mu", byUse, surge, []int32{0, 0, 1, 1}},
		{"a higher threshold takes none", "pabfd:p=0.9", byUse, surge, []int32{0, 0, 0, 1}},
		{"a short history means 0.7", "pabfd:detect=mad", nil, []guest{sized(0, 45), sized(free, 30)}, []int32{0, 1}},
		{"the least loaded host is emptied", "pabfd", nil, apart, []int32{1, 1}},
		{"unless not all its VMs find room", "pabfd", nil, []guest{sized(0, 25), sized(0, 20), sized(1, 50)}, []int32{0, 0, 1}},
		{"a host that receives gives none", "pabfd", nil, []guest{sized(1, 10), sized(0, 20), sized(2, 30)}, []int32{0, 0, 0}},
		{"10 W on one host beat 30 W on another", "pabfd", hostsWith(steep, linear), []guest{sized(0, 55), sized(1, 60), sized(free, 10)}, []int32{0, 1, 1}},
		{"waking is priced", "pabfd", hostsWith(linear, steep), []guest{sized(1, 55), sized(free, 10)}, []int32{1, 1}},

		// Moving 10 GiB takes 10 s and costs 16,106 + 5,000 J, against 100 W for the 290 s that are expected.
		{"a move that pays is made", "consolidate", nil, apart, []int32{1, 1}},
		{"one that does not is not", "consolidate:price_j=13000", nil, apart, []int32{0, 1}},
		{"nor one that adds 70 W to save 130", "consolidate", hostsWith(steep, steep), apart, []int32{0, 1}},
		{"the efficient kind is woken", "consolidate", hostsWith(steep, linear), []guest{sized(free, 10)}, []int32{1}},
		// Each varies by 12 cores as far as is known: 90 + 1.6 * 17 is past 100.
		{"room is kept for variance", "consolidate", byUse, []guest{{cores: 100, first: 45, later: 45}, {host: free, cores: 100, first: 45, later: 45}}, []int32{0, 1}},
		{"as z says", "consolidate:z=0.5", byUse, []guest{{cores: 100, first: 45, later: 45}, {host: free, cores: 100, first: 45, later: 45}}, []int32{0, 0}},
		{"overload moves the heaviest", "consolidate", byUse, []guest{{cores: 50, first: 9, later: 40}, {cores: 90, first: 9, later: 70}}, []int32{0, 1}},
	} {
		t.Run(c.spec+"/"+c.name, func(t *testing.T) {
			config := env.Config{ReviewEvery: 5 * time.Minute, Agents: []env.Agent{&agents.IdleShutdown{}},
				Grid: setup.Grid{Migration: setup.Migration{Budget: math.Inf(1), Bandwidth: 8 << 30, JoulesPerMB: 1.5}}}
			if hostsWith(linear, linear, linear)(&config.Grid); c.change != nil {
				c.change(&config.Grid)
			}
			build, err := policies.Builtin().Resolve(c.spec)
			if err != nil {
				t.Fatal(err)
			}
			var w workload.Workload
			for id, g := range c.guests {
				w.Jobs = append(w.Jobs, g.job(id))
			}
			_, rows, err := envtest.Play(config, staged{build(), c.guests}, env.Episode{Workload: &w, To: 400 * time.Second})
			got := make([]int32, len(c.guests))
			for _, job := range rows.Jobs {
				got[job.JobID] = job.Host.Value
			}
			if err != nil || !slices.Equal(got, c.hosts) {
				t.Errorf("the VMs are on hosts %v, want %v (%v)", got, c.hosts, err)
			}
		})
	}
}
