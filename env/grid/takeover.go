package grid

import (
	"cmp"
	"slices"

	"github.com/joulegym/joulegym/env/workload"
)

// TakeOver begins a span on a grid that has been running: the books start from nothing, the jobs that are
// here are inherited, and the given ones are to come. It returns how many it inherited. The config may
// differ from the old in its rules, but not in its sites.
func (g *Grid) TakeOver(c *Config, coming []workload.Job) (inherited int64) {
	old := g.config
	g.config, g.coming, g.err, g.drought = c, coming, nil, drought{}
	for i := range g.sites {
		g.sites[i].ranBefore += g.sites[i].account.Sum(JobsRunning)
	}
	for i := range g.ledger.accounts {
		a := &g.ledger.accounts[i]
		a.meter.Restart(g.clock.now)
		a.since, a.sum, a.count, a.level[JobsInherited] = g.clock.now, [levels]float64{}, [counts]float64{}, a.level[JobsWaiting]
	}
	for i := range g.ledger.types {
		g.ledger.types[i].Restart(g.clock.now)
	}
	for vm := range g.VMs() {
		if vm.inherited = true; vm.parent == none && vm.state != Idle {
			inherited++
		}
	}
	if old.OnePool != c.OnePool && len(g.sites) > 1 {
		g.regroup()
	}
	for i := range g.sites {
		g.readSignals(&g.sites[i])
	}
	if old.ReportEvery == 0 {
		g.publish()
	}
	return inherited
}

// regroup joins the sites' pools into one, or parts them again.
func (g *Grid) regroup() {
	var queued []*VM
	for i := range g.pools {
		for p := &g.pools[i]; p.QueueLen() > 0; {
			queued = append(queued, p.Queued(0))
			g.leaveQueue(p.Queued(0))
		}
	}
	slices.SortStableFunc(queued, func(a, b *VM) int { return cmp.Compare(a.Arrival(), b.Arrival()) })
	g.pools = nil
	g.buildPools()
	g.connect()
	for i := range g.hosts {
		g.refresh(&g.hosts[i])
	}
	for vm := range g.VMs() {
		if vm.Movable() {
			g.Pool(vm.Site()).movable++
		} else if vm.state == Idle {
			g.listIdle(vm)
		}
	}
	for _, vm := range queued {
		site := vm.Site()
		for tried := 0; tried < len(g.sites) && !g.Pool(site).holds(vm.job, vm.reserved); tried++ {
			site = (site + 1) % len(g.sites)
		}
		g.Pool(site).push(vm)
		g.joinedQueue(vm, int32(site))
	}
}
