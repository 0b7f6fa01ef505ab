package grid

import (
	"cmp"
	"math"
	"slices"

	"github.com/joulegym/joulegym/env/workload"
)

// unlimited stands for a resource without a limit. It is beyond any one demand, and a site's sum of
// it is left out, so that nothing overflows.
const unlimited = 1 << 56

// kind is what the hosts of one group have in common.
type kind struct {
	*HostGroup
	site      int32
	first     int32 // of its hosts
	nodes     int32
	meter     int
	pue       float64
	tags      []string
	capacity  Resources
	limit     Resources // what a host may promise
	nodeLimit Resources
	scale     Scale
}

func (g *Grid) newKind(site int32, group *HostGroup) *kind {
	s := &g.config.Sites[site]
	k := &kind{HostGroup: group, site: site, nodes: int32(max(group.Nodes, 1)), pue: cmp.Or(s.PUE, 1), tags: pinned(s.Tags, int(site))}
	perCore := float64(workload.Core)
	if g.inMIPS {
		perCore = float64(group.MIPS)
	}
	k.capacity = Resources{CPU: int64(math.Round(group.Cores * perCore)), Memory: group.Memory, Network: group.Network}

	promise := func(capacity int64, ratio float64) int64 {
		if capacity == 0 {
			return unlimited
		}
		return int64(math.Ceil(math.Round(min(float64(capacity)*cmp.Or(ratio, 1), unlimited)) / float64(k.nodes)))
	}
	over := g.config.Overcommit
	k.nodeLimit = Resources{
		CPU:     promise(k.capacity.CPU, over.CPU),
		Memory:  promise(k.capacity.Memory, over.Memory),
		Network: promise(k.capacity.Network, 1),
	}
	k.limit = k.whole(k.nodeLimit)
	k.scale = Scale{group.Power.Curve.Peak() * k.pue, float64(k.capacity.CPU), s.Carbon.Highest(), s.Price.Highest()}
	g.fastest = max(g.fastest, group.MIPS)

	k.meter = slices.IndexFunc(g.ledger.types, func(t TypeMeter) bool { return t.Name == group.Type })
	if k.meter < 0 {
		k.meter = len(g.ledger.types)
		g.ledger.types = append(g.ledger.types, TypeMeter{Name: group.Type})
	}
	return k
}

// splits reports whether a VM of this size spans all NUMA nodes.
func (k *kind) splits(size Resources) bool {
	return k.nodes > 1 && (k.SplitAbove > 0 && size.Memory > k.SplitAbove || !k.nodeLimit.Covers(size))
}

// suits reports whether the hardware and the site's tags are what a job needs.
func (k *kind) suits(job *workload.Job) bool {
	d := job.Detail
	if d == nil {
		return true
	}
	for _, tag := range d.Tags {
		if !slices.Contains(k.tags, tag) {
			return false
		}
	}
	return k.MIPS >= d.MinMIPS
}

// whole returns an amount on each node, summed over the nodes.
func (k *kind) whole(each Resources) Resources {
	n := int64(k.nodes)
	return Resources{CPU: each.CPU * n, Memory: each.Memory * n, Network: each.Network * n}
}

// limited returns r without the resources that these hosts do not limit.
func (k *kind) limited(r Resources) Resources {
	only := func(v, limit int64) int64 {
		if limit > unlimited/2 {
			return 0
		}
		return v
	}
	return Resources{CPU: only(r.CPU, k.limit.CPU), Memory: only(r.Memory, k.limit.Memory), Network: only(r.Network, k.limit.Network)}
}

// divide returns one of n equal shares, rounded up.
func divide(r Resources, n int64) Resources {
	return Resources{CPU: (r.CPU + n - 1) / n, Memory: (r.Memory + n - 1) / n, Network: (r.Network + n - 1) / n}
}
