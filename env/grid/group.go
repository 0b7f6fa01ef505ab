package grid

import (
	"cmp"
	"math"
	"slices"

	"github.com/joulegym/joulegym/env/gpu"
	"github.com/joulegym/joulegym/env/internal/numa"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/power"
)

// unlimited stands for a resource without a limit. It is beyond any one demand, and a site's sum of
// it is left out, so that nothing overflows.
const unlimited = 1 << 56

// group is what like hosts have in common. It never changes, so copies of a grid share it.
type group struct {
	*setup.HostGroup
	number      int // within its site
	site        int
	first, last int32 // of its hosts
	nodes       numa.Nodes
	meter       int // among the ledger's types
	pue, peak   float64
	levels      []power.Level
	capped      bool // its levels are caps on its GPUs
	tags        []string
	capacity    Resources
	limit       Resources       // what a host may promise
	shown       setup.HostGroup // the copy that policies are given
}

// buildHosts numbers each site's hosts.
func (g *Grid) buildHosts() {
	hosts := 0
	for _, s := range g.Setup.Sites {
		for i := range s.Hosts {
			hosts += s.Hosts[i].Count
		}
	}
	g.Hosts, g.Room, g.hostOf = make([]Host, 0, hosts), make(numa.Room, 0, hosts), make([]int32, 0, hosts)
	for i, s := range g.Setup.Sites {
		g.Sites[i].first = len(g.Hosts)
		var groups []*group
		for j := range s.Hosts {
			groups = append(groups, g.newGroup(i, &s.Hosts[j]))
			groups[j].number = j
		}
		for _, j := range s.HostOrder() {
			g.addHost(groups[j])
		}
		g.Sites[i].Hosts, g.groups = g.Hosts[g.Sites[i].first:], append(g.groups, g.Sites[i].Groups...)
	}
}

func (g *Grid) addHost(k *group) {
	id := int32(len(g.Hosts))
	g.Hosts = append(g.Hosts, Host{group: k, level: &k.levels[0], id: id, firstNode: int32(len(g.Room)), first: none, free: k.limit, rate: 1})
	for range k.nodes.Count {
		g.Room, g.hostOf = append(g.Room, k.nodes.Limit), append(g.hostOf, id)
	}
	if k.GPUs > 0 {
		*g.gpus.At(int(id)) = hostGPUs{Devices: gpu.New(k.GPUs), largest: k.limit.GPU}
	}
	k.last = id
	if k.first == none {
		k.first = id
		g.Sites[k.site].Groups = append(g.Sites[k.site].Groups, int(id))
	}
}

func (g *Grid) newGroup(site int, hosts *setup.HostGroup) *group {
	s := &g.Setup.Sites[site]
	k := &group{HostGroup: hosts, shown: *hosts, site: site, first: none, pue: cmp.Or(s.PUE, 1), tags: s.Tags}
	k.nodes = numa.Nodes{Count: int32(max(hosts.Nodes, 1)), SplitAbove: hosts.SplitAbove}
	k.shown.Power.Levels = slices.Clone(hosts.Power.Levels)
	k.levels = hosts.Power.AllLevels()
	for i := range k.levels {
		k.peak, k.capped = max(k.peak, k.levels[i].Peak(hosts.GPUs)*k.pue), k.levels[i].Cap
	}
	g.Peak = max(g.Peak, k.peak)
	k.capacity, k.meter = hosts.Capacity(g.InMIPS), g.Ledger.TypeNamed(hosts.Type)

	promise := func(capacity int64, ratio float64) int64 {
		if capacity == 0 {
			return unlimited
		}
		return int64(math.Ceil(math.Round(min(float64(capacity)*cmp.Or(ratio, 1), unlimited)) / float64(k.nodes.Count)))
	}
	over := g.Setup.Overcommit
	k.nodes.Limit = Resources{
		CPU:     promise(k.capacity.CPU, over.CPU),
		Memory:  promise(k.capacity.Memory, over.Memory),
		Network: promise(k.capacity.Network, 1),
		GPU:     k.capacity.GPU,
	}
	k.limit, g.Fastest = k.nodes.HostLimit(), max(g.Fastest, hosts.MIPS)
	return k
}

// suits reports whether the hardware and the site are what a VM needs.
func (k *group) suits(vm *VM) bool { return vm.anyHost || k.meets(vm.job().Detail) }

func (k *group) meets(d *workload.Detail) bool {
	for _, tag := range d.Tags {
		if !slices.Contains(k.tags, tag) {
			return false
		}
	}
	return k.MIPS >= d.MinMIPS && d.GPUModels.Allows(k.GPUModel) && (d.Sites == nil || slices.Contains(d.Sites, k.site))
}

// limited returns r without the resources that these hosts do not limit.
func (k *group) limited(r Resources) Resources {
	only := func(v, limit int64) int64 {
		if limit > unlimited/2 {
			return 0
		}
		return v
	}
	return Resources{CPU: only(r.CPU, k.limit.CPU), Memory: only(r.Memory, k.limit.Memory), Network: only(r.Network, k.limit.Network), GPU: r.GPU}
}
