// Package powering is the power decision: how long an idle VM or an empty host stays, which state a host
// rests in, when one wakes ahead of need, and at which level it runs. Policies are given a Question.
package powering

import (
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/internal/clock"
	"github.com/joulegym/joulegym/env/internal/index"
	"github.com/joulegym/joulegym/env/internal/wide"
	"github.com/joulegym/joulegym/env/ledger"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/queue"
	"github.com/joulegym/joulegym/internal/units"
	"github.com/joulegym/joulegym/power"
)

const (
	vmStops   = clock.Powering + 0 + clock.Timers // the key is a Ref
	hostStops = clock.Powering + 1 + clock.Timers // the key is a host
	reviewDue = clock.Powering + 2 + clock.Timers + clock.Routine
)

// State is what has been decided, and what is left to ask. Only the environment holds it.
type State struct {
	Question Question

	g      *grid.Grid
	idle   setup.Idle
	review time.Duration // between reviews; 0 holds none
	groups int           // the most in any pool
	levels int           // levels of any host, its full speed included; 0 if none has others

	stops      queue.Queue[subject] // idle VMs and empty hosts to ask about
	reviews    queue.Queue[int]     // sites whose review is due
	loaded     queue.Queue[int]     // hosts whose load has changed since their level was set
	changed    int                  // hosts woken or stopped in the review under way
	nextReview time.Duration
	idleWakes  int     // since the last job came, or after that since one completed
	completed  float64 // jobs, when that count began

	vms   index.Table[time.Duration] // when each idle one stops
	hosts []hostState
	pools []poolState
	draft grid.Draft // tells which hosts have changed

	planning
}

type subject struct {
	vm   grid.Ref // if topic is IdleVM
	host int
	Topic
}

type hostState struct {
	stops   time.Duration
	rest    power.State
	askedAt int64 // the load at which its level was last asked about, or -1
	counted Supply
	kind    int // among those of its pool
}

// Start begins to ask about a grid, and first about all that is idle there already. Idle is the scenario's rule,
// which the pass follows.
func (s *State) Start(g *grid.Grid, idle setup.Idle, review time.Duration) {
	*s = State{g: g, idle: idle, review: review, hosts: slices.Repeat([]hostState{{askedAt: -1}}, len(g.Hosts))}
	s.Question.state = s
	for site := range g.Sites {
		if site == 0 || !g.Setup.OnePool {
			_, groups := g.HostsOf(site)
			s.pools = append(s.pools, poolState{groups: groups, empty: index.NewSet(len(g.Hosts)), began: g.Clock.Now, lastArrival: g.Clock.Now})
		}
	}
	s.sortIntoKinds()
	s.groups, s.levels = shape(&g.Setup, g.Setup.OnePool)
	for vm := range g.VMs() {
		if vm.State() == workload.Idle {
			s.ask(vm, g.Pool(vm.Site()).HostOf(vm))
		}
	}
	for i := range g.Hosts {
		if isEmpty(&g.Hosts[i]) {
			s.Note(&grid.Event{Kind: grid.HostEmptied, Host: &g.Hosts[i]})
		}
	}
	s.planReview()
}

// CopyFrom makes s a copy of another state, for a copy of its grid.
func (s *State) CopyFrom(from *State, g *grid.Grid) {
	old := *s
	*s = *from
	s.g, s.draft, s.stops, s.reviews, s.loaded = g, grid.Draft{}, old.stops, old.reviews, old.loaded
	s.planning = old.planning
	s.stops.CopyFrom(&from.stops)
	s.reviews.CopyFrom(&from.reviews)
	s.loaded.CopyFrom(&from.loaded)
	s.vms, s.hosts, s.pools = append(old.vms[:0], from.vms...), append(old.hosts[:0], from.hosts...), slices.Clone(from.pools)
	for i := range s.pools {
		s.pools[i].empty, s.pools[i].expired = slices.Clone(s.pools[i].empty), slices.Clone(s.pools[i].expired)
	}
	s.Question.state, s.Question.resting = s, slices.Clone(from.Question.resting)
}

func (s *State) pool(site int) *poolState { return &s.pools[min(site, len(s.pools)-1)] }

func isEmpty(h *grid.Host) bool { return h.Empty() && h.State() == power.On }

// Hears returns the kinds of event that Note needs.
func (*State) Hears() grid.EventKinds {
	return grid.Events(grid.WentIdle, grid.HostEmptied, grid.Enqueued)
}

// Note remembers what an event calls for.
func (s *State) Note(e *grid.Event) {
	switch e.Kind {
	case grid.WentIdle:
		s.noteIdle(e.VM, e.Host)
	case grid.HostEmptied:
		s.hosts[e.Host.ID()].stops = workload.Forever
		s.stops.Push(subject{host: e.Host.ID(), Topic: EmptyHost})
	case grid.Enqueued:
		if p := s.pool(e.Site); !s.g.Pool(e.Site).Reuses(e.VM) && !wide.IsPiece(s.g, e.VM) {
			p.arrive(s.g.Clock.Now, float64(e.VM.Width())*e.VM.Reserved().ShareOf(s.g.Hosts[p.groups[0]].Limit()))
		}
	}
}

// noteIdle asks about a VM. If its host has no job left, that changes the case for its other idle VMs too.
func (s *State) noteIdle(vm *grid.VM, h *grid.Host) {
	s.ask(vm, h)
	residents := s.g.Pool(h.Site()).Residents(h)
	for other := range residents {
		if other.State() != workload.Idle {
			return
		}
	}
	for other := range residents {
		if since, _ := other.StoppedAt(); since < s.g.Clock.Now {
			s.stops.Push(subject{other.Ref(), h.ID(), IdleVM})
		}
	}
}

func (s *State) ask(vm *grid.VM, h *grid.Host) {
	*s.vms.At(int(vm.ID())) = workload.Forever
	s.stops.Push(subject{vm.Ref(), h.ID(), IdleVM})
}

func (s *State) planReview() {
	if s.review > 0 {
		s.nextReview = s.g.Clock.Now + s.review
		s.g.Clock.Schedule(s.nextReview, reviewDue, 0)
	}
}

// Handle carries out one of its events. One that a later answer has overruled does nothing.
func (s *State) Handle(e clock.Event) {
	switch g := s.g; {
	case e.Kind() == vmStops:
		if vm := g.Find(grid.Ref(e.Key)); vm != nil && s.vms.Get(int(vm.ID())) == e.At {
			g.Hold(vm, workload.Gone, vm.Site())
		}
	case e.Kind() == hostStops && s.hosts[e.Key].stops == e.At && g.AwakeOnly():
		s.expire(&g.Hosts[e.Key])
	case e.Kind() == hostStops && s.hosts[e.Key].stops == e.At:
		g.SetPower(&g.Hosts[e.Key], s.hosts[e.Key].rest)
	case e.Kind() == reviewDue && e.At == s.nextReview:
		for site := range s.pools {
			s.reviews.Push(site)
		}
		s.planReview()
	}
}

// OpenStop asks about the next VM or host that has fallen idle, and reports whether there was one.
func (s *State) OpenStop() bool {
	for s.stops.Len() > 0 {
		next := s.stops.Pop()
		if next.Topic == IdleVM && s.g.Find(next.vm) != nil || next.Topic == EmptyHost && isEmpty(&s.g.Hosts[next.host]) {
			s.Question.subject = next
			return true
		}
	}
	return false
}

// OpenOther asks the next question of a review or about a level, and reports whether there was one. These come
// last in an instant, when its jobs have been placed. Draining says that the episode only waits for its last jobs.
func (s *State) OpenOther(draining bool) bool {
	for ; s.reviews.Len() > 0; s.endReview() {
		site := s.reviews.Items()[0]
		if s.changed < max(2, s.g.Pool(site).Size()/100) && s.Question.review(site, s.mayWake(draining)) {
			return true
		}
	}
	for site := 0; s.levels > 0 && site < len(s.pools); site++ {
		s.survey(site)
	}
	slices.Sort(s.loaded.Items())
	for s.loaded.Len() > 0 {
		id := s.loaded.Pop()
		if h := &s.g.Hosts[id]; h.On() && s.hosts[id].askedAt != h.Used() {
			s.hosts[id].askedAt, s.Question.subject = h.Used(), subject{host: id, Topic: Level}
			return true
		}
	}
	return false
}

// mayWake stops a policy from keeping a stalled episode alive for ever by waking and stopping hosts.
func (s *State) mayWake(draining bool) bool {
	l := &s.g.Ledger
	if completed := l.Books(l.Grid(), nil).Count(ledger.JobsCompleted); !draining || completed != s.completed {
		s.idleWakes, s.completed = 0, completed
	}
	return s.idleWakes < len(s.hosts)
}

func (s *State) endReview() {
	s.reviews.Pop()
	s.changed = 0
}

// Apply carries out an allowed answer to the open question. A positive wait replaces the time of a Stop.
func (s *State) Apply(candidate int, wait time.Duration) {
	g, q, choice := s.g, &s.Question, s.Question.Choice(candidate)
	if wait > 0 {
		choice.After = wait
	}
	switch {
	case q.Topic == Review && choice.Do == Nothing:
		s.endReview()
	case choice.Do == Wake:
		s.changed++
		s.idleWakes++
		g.SetPower(choice.Host, power.On)
	case choice.Do == SetLevel:
		g.SetLevel(choice.Host, choice.Level)
	case q.Topic == Review:
		s.changed++
		g.SetPower(choice.Host, choice.Rest)
	case q.Topic == IdleVM:
		since, _ := q.VM().StoppedAt()
		*s.vms.At(int(q.VM().ID())) = s.stopAt(since, choice, vmStops, int64(q.vm))
	case q.Topic == EmptyHost:
		s.hosts[q.host].stops, s.hosts[q.host].rest = s.stopAt(q.Host().EmptySince(), choice, hostStops, int64(q.host)), choice.Rest
	}
}

// stopAt arranges a stop for so long after something fell idle, and returns its time.
func (s *State) stopAt(since time.Duration, c Choice, kind clock.Kind, key int64) time.Duration {
	if c.Do != Stop || c.After > units.MaxTime {
		return workload.Forever
	}
	at := max(since+c.After, s.g.Clock.Now)
	s.g.Clock.Schedule(at, kind, key)
	return at
}
