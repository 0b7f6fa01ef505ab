package env

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/workload"
)

// History is the time before a warm span, in which the scenario's default policy runs the earlier jobs.
// It keeps the states that it has reached, so that a reset to one is a copy. It is safe for concurrent use.
type History struct {
	all  *workload.Workload
	seed int64

	mutex  sync.Mutex
	of     configID
	states []*Env // in order of time, each stopped just before its episode's To
	size   int    // hosts and VMs in all of them
}

// configID tells apart the environments that would not reach the same states.
type configID struct {
	sites  *grid.SiteConfig
	agents *Agent
}

// mostKept bounds the hosts and VMs in a history's states, which take about 200 bytes each.
const mostKept = 1 << 20

// NewHistory returns the history of a workload from time 0. Faults and random choices follow from the seed.
func NewHistory(all *workload.Workload, seed int64) *History { return &History{all: all, seed: seed} }

// before returns an environment, which must not be changed, that has run all that comes before a time.
func (h *History) before(at time.Duration, c *Config) (*Env, error) {
	id := configID{sites: &c.Grid.Sites[0]}
	if len(c.Agents) > 0 {
		id.agents = &c.Agents[0]
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.of != id {
		h.of, h.states, h.size = id, nil, 0
	}
	i, found := slices.BinarySearchFunc(h.states, at, func(e *Env, at time.Duration) int { return cmp.Compare(e.episode.To, at) })
	if found {
		return h.states[i], nil
	}
	e := &Env{config: *c, replaying: true}
	if i > 0 {
		e = h.states[i-1].Clone()
	} else if err := e.start(Episode{Seed: h.seed, Workload: h.all}); err != nil {
		return nil, err
	}
	e.episode.To = at
	if err := e.advance(); err != nil {
		return nil, err
	}
	if copyOf(e.deputy) != nil && h.size < mostKept {
		h.states, h.size = slices.Insert(h.states, i, e), h.size+len(e.grid.Hosts())+int(e.grid.Account().Level(grid.JobsRunning)+e.grid.Account().Level(grid.JobsWaiting))
	}
	return e, nil
}

// takeOver starts an episode from the state in which its history left the grid.
func (e *Env) takeOver(episode Episode) error {
	past, err := episode.History.before(episode.From, &e.config)
	if err != nil {
		return err
	}
	e.deputy, e.agenda = cmp.Or(copyOf(past.deputy), past.deputy), past.agenda.clone()
	e.hire(past.agents, nil)
	e.journal.reset(0, &Config{})
	e.attach(past.grid.Clone())
	g, log := e.grid, e.journal.log
	e.journal.log, e.replaying = nil, true
	for g.Advance(episode.From); g.TickEnd(); {
		e.spread()
	}
	e.journal.log, e.replaying = log, false
	e.hire(e.agents, e.caller)
	e.attach(g)
	inherited := g.TakeOver(e.gridConfig(), episode.Workload.Jobs)
	e.journal.reset(episode.From, &e.config)
	e.journal.inherited, e.journal.hasUtility = inherited, past.journal.hasUtility
	e.agenda.reset(len(g.Sites()), &e.agenda)
	for site := range g.Sites() {
		e.agenda.queues.add(e.head(site))
	}
	e.introduce()
	return nil
}

// introduce tells the caller's listener of the jobs that are here already, in order of arrival.
func (e *Env) introduce() {
	if e.caller == nil {
		return
	}
	vms := slices.Collect(e.grid.VMs())
	slices.SortStableFunc(vms, func(a, b *VM) int { return cmp.Compare(a.Arrival(), b.Arrival()) })
	for _, vm := range vms {
		event := Event{Site: vm.Site(), VM: vm}
		host, placed := vm.HostID()
		if placed {
			event.Host = &e.grid.Hosts()[host]
		}
		tell := func(kind grid.EventKind, applies bool) {
			if event.Kind = kind; applies && heardBy(e.caller).Has(kind) {
				e.view.show(None, event.Site, vm)
				e.caller.Listen(&e.view, &event)
			}
		}
		_, isPart := vm.Parent()
		state := vm.State()
		tell(grid.Arrived, !isPart && state != grid.Idle)
		tell(grid.Enqueued, state == grid.Queued)
		tell(grid.Placed, placed && (state == grid.Booting || state == grid.Busy))
		tell(grid.Started, state == grid.Busy)
	}
}
