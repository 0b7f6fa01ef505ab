package powering

import (
	"time"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/power"
)

// Topic is what a power decision is about.
type Topic uint8

// The topics.
const (
	IdleVM    Topic = iota // how long a VM that has fallen idle stays
	EmptyHost              // how long a host that has become empty stays on, and the state that it then rests in
	Review                 // whether to wake a host, or to stop an empty one now
	Level                  // the level of a host whose load has changed
)

// Do is what a candidate does.
type Do uint8

// What candidates do.
const (
	Nothing Do = iota
	Stop
	Wake
	SetLevel
)

// Choice describes a candidate.
type Choice struct {
	Do    Do
	Host  *grid.Host    // that it concerns, or that of the idle VM
	After time.Duration // Stop: since the VM or host fell idle
	Rest  power.State   // Stop: the state that a host goes to
	Level int           // SetLevel: 0 is full speed
}

// Timeouts are the times after which a candidate stops a VM or a host. An action's Wait gives any other.
var Timeouts = [...]time.Duration{0, 20 * time.Second, time.Minute, 3 * time.Minute, 10 * time.Minute, time.Hour}

// The candidates are the same at every decision of an episode, and the mask says which of them apply: a stop
// after each timeout, to off; the same, to sleep; a wake for each group of hosts; each level; and the pass.
const (
	firstSleep = len(Timeouts)
	firstWake  = 2 * len(Timeouts)
)

// Candidates returns how many the decision has on a grid, whose sites may be joined into one pool.
func Candidates(s *setup.Grid, onePool bool) int {
	groups, levels := shape(s, onePool)
	return firstWake + groups + levels + 1
}

// shape returns the most groups of any pool, and the most levels of any host. Full speed counts as a level only
// where a host has others.
func shape(s *setup.Grid, onePool bool) (groups, levels int) {
	for _, site := range s.Sites {
		if onePool {
			groups += len(site.Hosts)
		}
		groups = max(groups, len(site.Hosts))
		for i := range site.Hosts {
			if n := len(site.Hosts[i].Power.Levels); n > 0 {
				levels = max(levels, n+1)
			}
		}
	}
	return groups, levels
}

// Question is the open power decision. It is valid until that is answered.
type Question struct {
	subject
	state   *State
	resting []int // for a review: the host that each group would wake, or -1
	empty   int   // and the one that it would stop
}

// VM returns the idle VM, or nil if the question is about something else.
func (q *Question) VM() *grid.VM {
	if q.Topic != IdleVM {
		return nil
	}
	return q.state.g.Find(q.vm)
}

// Host returns the host that the question is about, or that of its idle VM. For a review it is the pool's first.
func (q *Question) Host() *grid.Host { return &q.state.g.Hosts[q.host] }

// Candidates returns how many there are, the pass included.
func (q *Question) Candidates() int { return firstWake + q.state.groups + q.state.levels + 1 }

// Stop returns the candidate that stops the idle VM, or sends an empty host to its usual Rest, after about so
// long. An action's Wait gives the exact time.
func (q *Question) Stop(after time.Duration) (candidate int) {
	for candidate+1 < len(Timeouts) && after > (Timeouts[candidate]+Timeouts[candidate+1])/2 {
		candidate++
	}
	if q.Topic != IdleVM && q.Rest() == power.Asleep {
		candidate += firstSleep
	}
	return candidate
}

// Wake returns the candidate that wakes a host of the pool's nth group.
func (q *Question) Wake(group int) int { return firstWake + group }

// SetLevel returns the candidate that puts the host at a level.
func (q *Question) SetLevel(level int) int { return firstWake + q.state.groups + level }

// Allowed reports whether a candidate applies.
func (q *Question) Allowed(candidate int) bool {
	if candidate < firstWake { // A learner asks about each of these, so the usual answers come quickly.
		switch {
		case q.Topic == IdleVM:
			return candidate >= 0 && candidate < firstSleep
		case q.Topic == Review && (q.empty < 0 || candidate%firstSleep != 0):
			return false
		}
	}
	return candidate == q.Candidates()-1 || q.Choice(candidate).Do != Nothing
}

// Choice says what a candidate does, which is Nothing if it is not allowed. For an idle VM or an empty host, the
// pass does what the scenario's idle_shutdown agent would.
func (q *Question) Choice(candidate int) Choice {
	s, h := q.state, q.Host()
	switch group, level := candidate-firstWake, candidate-firstWake-s.groups; {
	case candidate < 0 || candidate >= q.Candidates():
		return Choice{}
	case group < 0:
		return q.stop(Timeouts[candidate%firstSleep], []power.State{power.Off, power.Asleep}[candidate/firstSleep])
	case level < 0:
		if q.Topic == Review && group < len(q.resting) && q.resting[group] >= 0 {
			return Choice{Do: Wake, Host: &s.g.Hosts[q.resting[group]]}
		}
	case level < s.levels:
		if q.Topic == Level && level <= len(s.g.GroupOf(h).Power.Levels) {
			return Choice{Do: SetLevel, Host: h, Level: level}
		}
	// What is left is the pass.
	case q.Topic == IdleVM && s.idle.VMAfter != workload.Forever:
		return Choice{Do: Stop, Host: h, After: s.idle.VMAfter}
	case q.Topic == EmptyHost && s.idle.HostAfter != workload.Forever:
		return Choice{Do: Stop, Host: h, After: s.idle.HostAfter, Rest: s.idle.Rest}
	}
	return Choice{}
}

func (q *Question) stop(after time.Duration, rest power.State) Choice {
	h := q.hostToStop()
	stopsVM := q.Topic == IdleVM && rest == power.Off
	stopsHost := q.Topic == EmptyHost || q.Topic == Review && q.empty >= 0 && after == 0
	if stopsVM || stopsHost && q.state.idle.MayRest(q.state.g.GroupOf(h), rest) {
		return Choice{Do: Stop, Host: h, After: after, Rest: rest}
	}
	return Choice{}
}

// hostToStop returns the empty host that a review would stop, if there is one, and otherwise Host.
func (q *Question) hostToStop() *grid.Host {
	if q.Topic == Review && q.empty >= 0 {
		return &q.state.g.Hosts[q.empty]
	}
	return q.Host()
}

// review makes q the review of a site's pool, and reports whether there is anything to choose.
func (q *Question) review(site int, mayWake bool) bool {
	s, p := q.state, q.state.survey(site)
	q.subject, q.empty, q.resting = subject{host: p.groups[0], Topic: Review}, p.empty.Next(0), q.resting[:0]
	for range p.groups {
		q.resting = append(q.resting, -1)
	}
	if !mayWake {
		return q.empty >= 0
	}
	group, found := 0, false
	for h := range s.draft.Spares() {
		for s.g.Hosts[p.groups[group]].Group() != h.Group() {
			group++
		}
		q.resting[group], found = h.ID(), true
	}
	return found || q.empty >= 0
}

// Rest returns the state in which the host usually rests: that of the scenario's rule if it may, and else the other.
func (q *Question) Rest() power.State {
	idle := q.state.idle
	switch {
	case idle.MayRest(q.state.g.GroupOf(q.hostToStop()), idle.Rest):
		return idle.Rest
	case idle.Rest == power.Off:
		return power.Asleep
	}
	return power.Off
}
