package powering

import (
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/internal/index"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/power"
)

// census counts the hosts of a pool by what they are doing, so that a plan need look only at those that have changed.
type census struct {
	changes grid.Changes
	hosts   []entry // by first candidate, as are the sets
	kinds   []kindCount

	resting  index.Set // the empty hosts that are off or asleep
	changing index.Set // those that are stopping or waking
	cold     int       // hosts of either set that have not been told to wake
}

// entry is how a host was last counted.
type entry struct {
	role
	shares int64         // of it that its jobs hold, in shareSteps
	wake   time.Duration // if it is resting
}

type role uint8

const (
	absent role = iota // failed, or not yet counted
	held               // it has VMs
	idle
	waking
	stopping
	resting
)

const shareSteps = 1 << 40 // so that sums of shares are exact

// kindCount is the count of one kind of host.
type kindCount struct {
	hosts    [resting + 1]int // by role
	shares   int64
	sleepers []sleepers
}

// sleepers are resting hosts that take equally long to wake.
type sleepers struct {
	wake  time.Duration
	hosts int
}

// count brings the census of a site's pool up to date.
func (s *State) count(site int) *census {
	c, p := s.censuses.At(site), s.g.Pool(site)
	if !c.changes.Follows(p) {
		*c = census{changes: grid.NewChanges(p), hosts: make([]entry, p.Size()), kinds: make([]kindCount, len(s.pools[site].kinds)),
			resting: index.NewSet(p.Size()), changing: index.NewSet(p.Size())}
	}
	for _, changed := range c.changes.Read() {
		h := p.Host(int(changed))
		at, kind := h.Candidate(), &c.kinds[s.hosts[h.ID()].kind]
		if was, is := c.hosts[at], entryOf(p, h); is != was {
			c.add(kind, was, -1)
			c.add(kind, is, +1)
			c.hosts[at] = is
			c.resting.Put(at, is.role == resting)
			c.changing.Put(at, is.role == waking || is.role == stopping)
		}
	}
	return c
}

func entryOf(p *grid.Pool, h *grid.Host) entry {
	switch state := h.State(); {
	case state == power.Failed:
		return entry{role: absent}
	case !h.Empty():
		var shares float64
		for vm := range p.Residents(h) {
			if vm.State() != workload.Idle {
				shares += vm.Reserved().ShareOf(h.Limit())
			}
		}
		return entry{role: held, shares: int64(shares * shareSteps)}
	case state == power.On:
		return entry{role: idle}
	case h.On():
		return entry{role: waking}
	case state == power.Stopping:
		return entry{role: stopping}
	}
	return entry{role: resting, wake: h.WakeTime()}
}

// add counts a host of a kind in, or with a sign of -1 out.
func (c *census) add(k *kindCount, e entry, sign int) {
	k.hosts[e.role] += sign
	k.shares += int64(sign) * e.shares
	if e.role >= stopping {
		c.cold += sign
	}
	if e.role == resting {
		at := slices.IndexFunc(k.sleepers, func(s sleepers) bool { return s.wake == e.wake })
		if at < 0 {
			at, k.sleepers = len(k.sleepers), append(k.sleepers, sleepers{wake: e.wake})
		}
		k.sleepers[at].hosts += sign
	}
}
