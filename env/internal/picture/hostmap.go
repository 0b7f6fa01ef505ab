package picture

import (
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/ledger"
	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/power"
)

// The size of the map. Each instant reads every host, so a very large grid gets fewer.
const (
	mostBands     = 64
	mostInstants  = 256
	leastInstants = 32
	mostHostReads = 2 << 20
)

type hostMap struct {
	series[[]record.HostBand]
	g *grid.Grid
}

func newHostMap(g *grid.Grid, until time.Duration) hostMap {
	instants := min(max(mostHostReads/len(g.Hosts), leastInstants), mostInstants) &^ 1
	return hostMap{newSeries[[]record.HostBand](g.Clock.Now, until, instants), g}
}

func (m *hostMap) read() []record.HostBand {
	hosts := m.g.Hosts
	bands := make([]record.HostBand, min(len(hosts), mostBands))
	for i := range bands {
		first, end := i*len(hosts)/len(bands), (i+1)*len(hosts)/len(bands)
		bands[i] = countHosts(hosts[first:end])
	}
	return bands
}

func countHosts(hosts []grid.Host) record.HostBand {
	b, load := record.HostBand{FirstHost: int32(hosts[0].ID()), Hosts: int32(len(hosts))}, 0.0
	for i := range hosts {
		switch h := &hosts[i]; {
		case h.Activity() == ledger.Working:
			b.Working++
			load += loadOf(h)
		case h.Activity() == ledger.Idle:
			b.Idle++
		case h.Activity() == ledger.Changing:
			b.Changing++
		case h.State() == power.Asleep:
			b.Asleep++
		case h.State() == power.Off:
			b.Off++
		default:
			b.Failed++
		}
	}
	if b.Working > 0 {
		b.Load = record.Some(load / float64(b.Working))
	}
	return b
}

func loadOf(h *grid.Host) float64 {
	if gpus := h.Limit().GPU; gpus > 0 {
		return float64(gpus-h.Free().GPU) / float64(gpus)
	}
	return h.Load()
}

func (m *hostMap) rows() []record.HostBand {
	for i, bands := range m.readings {
		from, to := m.stretch(i, m.g.Clock.Now)
		for j := range bands {
			bands[j].TimeS, bands[j].UntilS = power.Seconds(from), power.Seconds(to)
		}
	}
	return slices.Concat(m.readings...)
}
