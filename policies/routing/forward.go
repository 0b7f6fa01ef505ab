package routing

import (
	"math"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/sites"
	"github.com/joulegym/joulegym/env/workload"
)

// anyNeighbour forwards a task to a neighbour that may take it, each as likely as another. A task that
// none may take, and that its own site cannot run, goes to the nearest site that can.
func anyNeighbour(o *env.Observation) (candidate int) {
	var few [16]int
	here, random := o.Site(), o.Rand()
	neighbours := o.Sites().Neighbours(few[:0], here)
	if len(neighbours) > 0 {
		if to := neighbours[random.IntN(len(neighbours))]; o.Allowed(to) {
			return to
		}
	}
	chosen, seen := env.Refuse, 0
	for _, to := range neighbours {
		if o.Allowed(to) {
			seen++
			if random.IntN(seen) == 0 {
				chosen = to
			}
		}
	}
	if seen > 0 {
		return chosen
	}
	nearest := workload.Forever
	for to := range o.Sites().Count() {
		if latency := o.Sites().Path(here, to).Latency; latency < nearest && o.Allowed(to) {
			chosen, nearest = to, latency
		}
	}
	if chosen == env.Refuse && o.Allowed(o.Pass().Candidate) {
		return o.Pass().Candidate
	}
	return chosen
}

// A routing state is a task's type and how often it can still be forwarded, up to mostLeft.
const (
	mostLeft    = 15
	routeStates = types * (mostLeft + 1)
)

func routeState(t, left int) int { return t*(mostLeft+1) + left }

func splitState(state int) (t, left int) { return state / (mostLeft + 1), state % (mostLeft + 1) }

// The messages of dual exploration. Each says how likely the sender is to get a task started,
// and its keys are the task's state and CPU. The first travels with a task and asks for the second.
const (
	carried = 0x4641_4c00 + iota // far from the small topics that other policies would pick
	reply
)

// router takes the route decisions by learning. A site's learner is handed only the view from that site.
type router struct {
	Forwarding
	update  update
	sites   []siteRouter // nil until it is first asked, as it never is if another policy routes
	maxHops int
}

// siteRouter is a site's learner of routing. Q is the chance that a task starts after going to a neighbour.
type siteRouter struct {
	neighbours []int
	hop        time.Duration // the mean latency to them
	rows       [routeStates]*row
	told       [routeStates][]time.Duration // when it last sent each neighbour that state's value
	starts     [types]tally
}

func (c siteRouter) clone() siteRouter {
	for state, r := range &c.rows {
		if r != nil {
			c.rows[state] = r.clone()
		}
		c.told[state] = slices.Clone(c.told[state])
	}
	return c
}

// tally is a moving average of the share of tasks that start in the instant that they come.
type tally struct {
	missed        float64 // one minus the average, so that it begins at 1
	at            time.Duration
	came, started float64 // at that instant, and not yet in the average
}

func (t *tally) share(rate float64) float64 {
	if t.came > 0 {
		t.missed += float64((1 - math.Pow(1-rate, t.came)) * (max(1-t.started/t.came, 0) - t.missed))
	}
	t.came, t.started = 0, 0
	return 1 - t.missed
}

func (r *router) begin(o *env.Observation, given *model) {
	r.sites, r.maxHops = make([]siteRouter, o.Sites().Count()), o.Sites().Routing().MaxHops
	for site := range r.sites {
		c := &r.sites[site]
		c.neighbours = o.Sites().Neighbours(nil, site)
		for _, to := range c.neighbours {
			c.hop += o.Sites().Path(site, to).Latency / time.Duration(len(c.neighbours))
		}
		for state, row := range given.site(site).Routes.clone() {
			c.rows[state] = row
		}
	}
}

func (c *siteRouter) row(state int) *row {
	if c.rows[state] == nil {
		c.rows[state] = uniform(len(c.neighbours))
	}
	return c.rows[state]
}

// left returns how often a task can be forwarded, at least once.
func (r *router) left(o *env.Observation, c *siteRouter, vm *env.VM) int {
	left := min(r.maxHops-o.Sites().Hops(vm), mostLeft)
	if wait := vm.Expiry() - o.Now(); wait <= c.hop*time.Duration(left) && c.hop > 0 {
		left = int((wait - 1) / c.hop)
	}
	return max(left, 1)
}

func (r *router) act(o *env.Observation, given *model) (candidate int) {
	if r.sites == nil {
		r.begin(o, given)
	}
	c, vm := &r.sites[o.Site()], o.VM()
	if vm.State() != workload.Queued {
		return anyNeighbour(o)
	}
	t, left := typeOf(vm), r.left(o, c, vm)
	j := o.Rand().IntN(len(c.neighbours))
	if o.Rand().Float64() >= r.RouteEpsilon {
		j = c.row(routeState(t, left)).draw(o.Rand())
	}
	if !o.Allowed(c.neighbours[j]) {
		j, _ = slices.BinarySearch(c.neighbours, anyNeighbour(o))
	}
	// A value does not change within an instant, so the tasks of one state share a message.
	told := &c.told[routeState(t, left)]
	if *told == nil {
		*told = slices.Repeat([]time.Duration{-1}, len(c.neighbours))
	}
	if (*told)[j] != o.Now() {
		(*told)[j] = o.Now()
		r.tell(o, c, sites.Message{To: c.neighbours[j], Topic: carried, Keys: [2]int{routeState(t, left-1), int(vm.Reserved().CPU)}})
	}
	return c.neighbours[j]
}

// tell sends the chance that a task starts here or, failing that, wherever this site would forward it.
func (r *router) tell(o *env.Observation, c *siteRouter, m sites.Message) {
	state, cpu := m.Keys[0], m.Keys[1]
	t, left := splitState(state)
	m.Value = float64(c.starts[t].share(r.StartAlpha) * roomShare(o, r.Rivals*float64(cpu)))
	if left > 0 {
		m.Value += float64((1 - m.Value) * c.row(state).value())
	}
	o.Sites().Send(m)
}

// roomShare discounts a site's record by how soon its room would be gone. A small site starts nearly all
// of the few tasks that it gets, and on that record alone it would draw a burst that it cannot hold.
func roomShare(o *env.Observation, rivals float64) float64 {
	capacity, free, queued := o.Sites().Own()
	if rivals == 0 || capacity.CPU == 0 {
		return 1
	}
	room := float64(max(free.CPU, 0))
	return room / (room + float64(queued.CPU) + rivals)
}

func (r *router) listen(o *env.Observation, e *env.Event) {
	if r.sites == nil {
		return
	}
	switch c := &r.sites[e.Site]; e.Kind {
	case grid.Enqueued:
		t := &c.starts[typeOf(e.VM)]
		if t.at != o.Now() {
			t.share(r.StartAlpha)
		}
		t.at, t.came = o.Now(), t.came+1
	case grid.Placed:
		if t := &c.starts[typeOf(e.VM)]; t.at == o.Now() {
			t.started++
		}
	case sites.Delivered:
		if m := o.Sites().Message(); m.Topic == carried || m.Topic == reply {
			r.learn(o, c, &m)
		}
	}
}

func (r *router) learn(o *env.Observation, c *siteRouter, m *sites.Message) {
	t, left := splitState(m.Keys[0])
	if m.Topic == carried {
		r.tell(o, c, sites.Message{To: m.From, Topic: reply, Keys: m.Keys})
		if !r.Dual {
			return
		}
	}
	j, _ := slices.BinarySearch(c.neighbours, m.From)
	row := c.row(routeState(t, left+1))
	row.Q[j] += float64(r.RouteAlpha * (m.Value - row.Q[j]))
	r.update(row, r.RouteZeta)
}
