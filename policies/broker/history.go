package broker

import (
	"math"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/agent"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/sidetable"
	"github.com/joulegym/joulegym/internal/units"
)

// Holding is planned in slots of time.
const (
	slot        = 30 * time.Minute
	slotsPerDay = int(units.Day / slot)
	bunch       = 8 // the slots over which a day's held jobs typically come back
)

// history is what has been seen of the grid's jobs and hosts. A job's size is counted in hosts.
type history struct {
	since   time.Duration       // when the first job started
	running sidetable.ByID[run] // by VM
	ended   lengths

	// These are sums over the jobs that have started.
	size, sizeSquared float64
	idleSize          float64 // size times the share of its host's peak power that is drawn when idle

	widest  float64       // the size of the largest job that ran in parts
	overdue time.Duration // the most by which a job has started late

	sleeps   bool                          // whether an empty host has been seen to power down
	linger   time.Duration                 // the least time that one had been empty by then
	lookedAt sidetable.ByID[time.Duration] // when each site's hosts were last looked at
	failedAt sidetable.ByID[time.Duration] // by host
}

// run is a running job, or is zero. One that was running when the broker took over counts from then.
type run struct {
	start time.Duration
	size  float64
}

// lengths adds up jobs by how many whole slots they ran, up to a week.
type lengths [7 * slotsPerDay]struct {
	size float64
	rest float64 // the work that they did after those slots, in hosts times slots
}

func (l *lengths) add(size float64, length time.Duration) {
	whole := min(int(length/slot), len(l)-1)
	l[whole].size += size
	l[whole].rest += size * (float64(length)/float64(slot) - float64(whole))
}

// hostsFor returns the size of a job that wants a share of a host. Room that is too small for another job
// like it counts as taken.
func hostsFor(share float64) float64 {
	if share > 1 {
		return share
	}
	return 1 / math.Floor(1/max(share, 1e-4)+1e-9)
}

func (h *history) listen(o *env.Observation, e *env.Event) {
	if h.size == 0 {
		h.since = o.Now()
	}
	switch {
	case e.Kind == grid.Arrived:
		h.learnLinger(o)
	case e.Host == nil: // It is an application or a wide job, whose parts are reported too.
		capacity, _, _ := o.Sites().Own()
		h.widest = max(h.widest, e.VM.Reserved().ShareOf(capacity)*float64(o.Sites().HostCount(o.Site())))
	case e.Kind == agent.HostFailed:
		*h.failedAt.At(e.Host.ID()) = o.Now()
	case e.Kind == grid.Started:
		size := hostsFor(e.VM.Reserved().ShareOf(e.Host.Limit()))
		*h.running.At(int(e.VM.ID())) = run{o.Now(), size}
		started, _ := e.VM.Started()
		h.overdue = max(h.overdue, started-e.VM.LatestStart())
		h.size += size
		h.sizeSquared += size * size
		h.idleSize += size * e.Host.WattsAt(0) / max(e.Host.WattsAt(e.Host.Capacity().CPU), 1)
	case e.Kind == grid.Ended:
		r := h.running.At(int(e.VM.ID()))
		h.ended.add(r.size, o.Now()-r.start)
		*r = run{}
		h.learnLinger(o)
	}
}

// learnLinger looks, once in a slot at each site, for hosts that have emptied and then powered down without failing.
func (h *history) learnLinger(o *env.Observation) {
	looked := h.lookedAt.At(o.Site())
	if o.Now() < *looked+slot {
		return
	}
	*looked = o.Now()
	for candidate := range o.Size() {
		host := o.Host(candidate)
		empty := o.Now() - host.EmptySince()
		if !host.On() && (!h.sleeps || empty < h.linger) && host.EmptySince() > max(h.since, *h.failedAt.At(host.ID())) {
			h.sleeps, h.linger = true, empty
		}
	}
}

// outlook is what history says to expect. It is zero until the grid has been watched for long enough.
type outlook struct {
	length float64              // of the mean job, in slots
	work   [slotsPerDay]float64 // the share of jobs' work that falls in each slot from their start, on whatever day
	load   float64              // the hosts that jobs fill, on average
	swing  float64              // the standard deviation of the load, if jobs come at random
	waste  float64              // what hosts draw after a bunch has left them nearly empty, as a share of the bunch's energy
}

// outlook takes each job that is still running to be half way through.
func (h *history) outlook(now time.Duration) outlook {
	all := h.ended
	for _, r := range h.running {
		all.add(r.size, 2*(now-r.start))
	}
	var x outlook
	var from [len(all) + bunch]float64 // the work that jobs do from each slot of their lives on
	longer := 0.0                      // the size of the jobs that outlast the slot
	for i := len(all) - 1; i >= 0; i-- {
		from[i] = from[i+1] + longer + all[i].rest
		x.work[i%slotsPerDay] += longer + all[i].rest
		longer += all[i].size
	}
	// A host that a bunch has filled stays on until the last of its jobs ends. It drains for that many
	// slots, of which the mean job needs only some.
	perHost, drain, needed := h.size/h.sizeSquared, 0.0, 0.0
	for i := 0; i < len(all) && from[i] > 0; i++ {
		left := min((from[i]-from[i+bunch])/(from[0]-from[bunch]), 1)
		drain += 1 - math.Pow(1-left, perHost)
		needed += left
	}
	watched := float64(now-h.since) / float64(slot)
	if from[0] == 0 || watched < max(2*drain, bunch/2) {
		return outlook{}
	}
	for i := range x.work {
		x.work[i] /= from[0]
	}
	x.length, x.load = from[0]/longer, from[0]/watched
	x.swing = max(math.Sqrt(x.load/perHost), h.widest/2)
	if h.sleeps { // Otherwise held jobs are kept to the hosts that are on anyway.
		x.waste = h.idleSize / h.size * (drain - needed + float64(h.linger)/float64(slot)) / max(bunch, x.length)
	}
	return x
}
