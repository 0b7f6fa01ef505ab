package picture

import (
	"fmt"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/ledger"
	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/power"
)

const (
	mostRegions   = 8
	mostStretches = 1024
)

// carbon reads the meters of each region, which is the sites that share a series of carbon intensity.
type carbon struct {
	series[[]totals]
	g       *grid.Grid
	regions []region
}

type region struct {
	signal *power.Signal
	sites  []int
	cpu    float64
}

// totals are those of a region since the run began.
type totals struct{ joules, grams, cpuSeconds float64 }

func newCarbon(g *grid.Grid, until time.Duration) carbon {
	c := carbon{series: newSeries[[]totals](g.Clock.Now, until, mostStretches), g: g}
	for site := range g.Sites {
		signal := &g.Setup.Sites[site].Carbon
		i := slices.IndexFunc(c.regions, func(r region) bool {
			return r.signal.Name == signal.Name && slices.Equal(r.signal.Values, signal.Values)
		})
		if !signal.Present() || i < 0 && len(c.regions) == mostRegions {
			continue
		}
		if i < 0 {
			i, c.regions = len(c.regions), append(c.regions, region{signal: signal})
		}
		r := &c.regions[i]
		r.sites = append(r.sites, site)
		for _, first := range g.Sites[site].Groups {
			h := &g.Hosts[first]
			r.cpu += float64(g.GroupOf(h).Count) * float64(h.Capacity().CPU)
		}
	}
	if len(c.regions) == 0 {
		c.next = workload.Forever
	}
	return c
}

func (c *carbon) read() []totals {
	all := make([]totals, len(c.regions))
	for i, r := range c.regions {
		for _, site := range r.sites {
			a := c.g.Ledger.Site(site)
			all[i].joules += a.Joules()
			all[i].grams += a.Sum(ledger.CarbonRate)
			all[i].cpuSeconds += a.Sum(ledger.CPUServed)
		}
	}
	return all
}

func (c *carbon) rows() (rows []record.CarbonLoad) {
	if len(c.regions) == 0 {
		return nil
	}
	c.readings[0] = make([]totals, len(c.regions)) // so that what was spent in the first instant counts
	readings := append(slices.Clip(c.readings), c.read())
	for i, r := range c.regions {
		name := c.g.Setup.Sites[r.sites[0]].Name
		if len(r.sites) > 1 {
			name += fmt.Sprintf(" and %d more", len(r.sites)-1)
		}
		for k := range c.readings {
			from, to := c.stretch(k, c.g.Clock.Now)
			before, after, seconds := readings[k][i], readings[k+1][i], power.Seconds(to-from)
			rows = append(rows, record.CarbonLoad{
				TimeS: power.Seconds(from), UntilS: power.Seconds(to), Region: name, CarbonGPerKWh: mean(r.signal, from, to),
				Load:   (after.cpuSeconds - before.cpuSeconds) / seconds / r.cpu,
				PowerW: (after.joules - before.joules) / seconds, CarbonKg: (after.grams - before.grams) / 1000,
			})
		}
	}
	return rows
}

// mean averages a signal over a stretch of time. What it does not cover counts as 0, as in the books.
func mean(signal *power.Signal, from, to time.Duration) (mean float64) {
	for at := from; at < to; {
		value, until, covered := signal.At(at)
		if !covered {
			break
		}
		mean += value * float64(min(until, to)-at) / float64(to-from)
		at = until
	}
	return mean
}
