package env

import (
	"cmp"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/ledger"
	"github.com/joulegym/joulegym/env/workload"
)

// History is the time before a warm span, in which the scenario's default policy runs the earlier jobs.
// It keeps the states that it has reached, so that a reset to one is a copy. It is safe for concurrent use.
// Environments that share one must have the same default policy.
type History struct {
	all  *workload.Workload
	seed int64

	mutex  sync.Mutex
	of     Config // that the states were reached under
	states []*Env // in order of time, each stopped just before its episode's To
	size   int    // hosts and VMs in all of them
}

// mostKept bounds the hosts and VMs in a history's states, which take about 200 bytes each.
const mostKept = 1 << 20

// NewHistory returns the history of a workload from time 0. Faults and random choices follow from the seed.
func NewHistory(all *workload.Workload, seed int64) *History { return &History{all: all, seed: seed} }

// precedes reports whether h is not nil, and has a job before a time.
func (h *History) precedes(at time.Duration) bool {
	return h != nil && len(h.all.Jobs) > 0 && h.all.Jobs[0].Arrival < at
}

// runsAs reports whether the same default policy would reach the same states in both environments.
func (c *Config) runsAs(other *Config) bool {
	return c.Backfill == other.Backfill && c.EASY == other.EASY && c.Planned == other.Planned &&
		c.ReviewEvery == other.ReviewEvery && c.PowerReview == other.PowerReview &&
		c.TrueLifetimes == other.TrueLifetimes && reflect.DeepEqual(&c.Grid, &other.Grid) &&
		len(c.Agents) == len(other.Agents) && (len(c.Agents) == 0 || &c.Agents[0] == &other.Agents[0])
}

// before returns an environment, which must not be changed, that has run all that comes before a time.
func (h *History) before(at time.Duration, c *Config) (*Env, error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if !h.of.runsAs(c) {
		h.of, h.states, h.size = *c, nil, 0
	}
	i, found := slices.BinarySearchFunc(h.states, at, func(e *Env, at time.Duration) int { return cmp.Compare(e.episode.To, at) })
	if found {
		return h.states[i], nil
	}
	e := &Env{config: *c, given: *c, replaying: true}
	e.config.Warmup = 0
	if i > 0 {
		e = h.states[i-1].Clone()
	} else if err := e.start(Episode{Seed: h.seed, Workload: h.all}); err != nil {
		return nil, err
	}
	e.episode.To = at
	if err := e.advance(); err != nil {
		return nil, err
	}
	if copyOf(e.fallback) != nil && h.size < mostKept {
		h.states = slices.Insert(h.states, i, e)
		h.size += len(e.grid.Hosts) + int(e.books.Level(ledger.JobsRunning)+e.books.Level(ledger.JobsWaiting))
	}
	return e, nil
}

// takeOver starts the episode from the state in which its history left the grid.
func (e *Env) takeOver() error {
	from, caller, control, log := e.episode.From, e.caller, e.control, e.journal.log
	past, err := e.episode.History.before(from, &e.config)
	if err != nil {
		return err
	}
	e.copyWorld(past)
	e.fallback, _ = copyOf(past.fallback).(Policy)
	if e.fallback == nil {
		e.fallback = past.fallback // such a past is not kept, so nobody else has it
	}

	// What ends in the first instant of the span is the last of the history.
	e.caller, e.control, e.needs, e.journal, e.replaying = nil, Needs{}, past.needs, journal{}, true
	e.attach()
	e.grid.Clock.Now = from
	e.runEnds()
	e.caller, e.control, e.journal.log, e.replaying = caller, control, log, false

	e.share()
	e.world.TakeOver(e.gridSetup())
	if e.control.Kinds&Route != 0 || e.needs.Global {
		e.world.Network.DropMail()
	}
	e.journal.reset(from, &e.config)
	e.journal.hasUtility, e.journal.inherited = past.journal.hasUtility, int64(e.grid.Ledger.Grid().Level(ledger.JobsWaiting)+e.grid.Ledger.Grid().Level(ledger.JobsRunning))
	e.agenda = newAgenda(len(e.grid.Sites))
	for site := range e.grid.Sites {
		e.agenda.queues.add(e.head(site))
	}
	e.attach()
	for e.grid.Notice() != nil { // Joining the pools queues their jobs again, which is no news.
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
			event.Host = &e.grid.Hosts[host]
		}
		tell := func(kind grid.EventKind, applies bool) {
			if applies && heardBy(e.caller).Has(kind) {
				event.Kind = kind
				e.view.show(None, event.Site, vm)
				e.caller.Listen(&e.view, &event)
			}
		}
		_, isPart := vm.Parent()
		state := vm.State()
		tell(grid.Arrived, !isPart && state != workload.Idle)
		tell(grid.Enqueued, state == workload.Queued)
		tell(grid.Placed, placed && (state == workload.Booting || state == workload.Busy))
		tell(grid.Started, state == workload.Busy)
	}
}
