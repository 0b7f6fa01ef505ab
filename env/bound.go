package env

import (
	"cmp"
	"math"
	"slices"

	"github.com/joulegym/joulegym/env/ledger"
	"github.com/joulegym/joulegym/power"
)

// The bound on energy is a linear programme. Each host divides its time between resting and the measured points
// of its curves, so that the hosts that are on do the run's work and hold its memory, at the least energy.
//
// It is solved in its dual form, which puts a price in watts on a unit of CPU, of GPU and of memory. Each host
// then takes whatever state pays it best. Any prices give a true bound, and the best give the programme's own. The
// bound is then linear in the run's totals, so that of each window is true too, and they add up.

// bound is a draw in watts that no policy can go below, as a linear function of what the grid is doing.
type bound struct {
	cpu    float64 // for each unit of CPU served
	gpu    float64 // for each thousandth of a GPU at full speed
	memory float64 // for each byte held
	failed float64 // for each failed host; it is not positive, since such a host does not even draw what a resting one does
	watts  float64 // whatever the grid does
}

// joules returns the bound over a stretch of the run.
func (b bound) joules(m measure) float64 {
	return b.cpu*m.served() + b.gpu*m.total(ledger.GPUWork) + b.memory*m.total(ledger.MemoryHeld) + b.failed*m.total(ledger.HostsFailed) + b.watts*power.Seconds(m.to.at-m.from.at)
}

func (m measure) served() float64 { return m.total(ledger.CPUDemanded) - m.total(ledger.CPUShort) }

// offer is a group of hosts, as the programme sees it.
type offer struct {
	host          *Host
	levels        []power.Level
	dearest       float64 // see dearestHost
	count, memory float64
	rest          float64 // the least that one draws when it is not on
	extra         float64 // what being on costs beyond that, less what its CPU and GPUs earn
}

// offers returns the grid's groups of hosts, and the most watts that a unit of their CPU can cost.
func (e *Env) offers() (offers []offer, dearest float64) {
	idle := e.config.idleRule()
	const allSites = -1
	_, groups := e.grid.HostsOf(allSites)
	for _, first := range groups {
		h := &e.grid.Hosts[first]
		model := &e.grid.GroupOf(h).Power
		rest := model.Curve[0] + model.GPU.Watts(h.Group().GPUs, 0)
		for _, state := range []power.State{power.Off, power.Asleep} {
			if idle.MayRest(e.grid.GroupOf(h), state) || e.grid.Rested[state] { // An agent may use any state.
				rest = min(rest, model.Rest(state).Least())
			}
		}
		o := offer{host: h, levels: model.AllLevels(), dearest: dearestHost(h, model), count: float64(e.grid.GroupOf(h).Count), memory: float64(h.Limit().Memory), rest: rest * h.PUE()}
		offers, dearest = append(offers, o), max(dearest, o.dearest/float64(h.Capacity().CPU))
	}
	return offers, dearest
}

// solveBound returns the prices that give the greatest bound over a stretch of the run.
func solveBound(m measure, offers []offer, dearest float64) bound {
	memory := m.total(ledger.MemoryHeld) / max(power.Seconds(m.to.at-m.from.at), 1e-9)
	atGPUPrice := func(gpu float64) bound {
		return greatest(m, dearest, 70, func(cpu float64) bound { return pricesAt(cpu, gpu, offers, memory) })
	}
	if m.total(ledger.GPUWork) == 0 {
		return atGPUPrice(0)
	}
	dearestGPU := 0.0
	for _, o := range offers {
		if capacity := o.host.Capacity().GPU; capacity > 0 {
			dearestGPU = max(dearestGPU, o.dearest/float64(capacity))
		}
	}
	return greatest(m, dearestGPU, 50, atGPUPrice)
}

// greatest returns the best bound over one price, from 0 to high. It is concave in that, so a golden-section search finds it.
func greatest(m measure, high float64, steps int, at func(price float64) bound) bound {
	const golden = math.Phi - 1
	low, left, right := 0.0, high-golden*high, golden*high
	atLeft, atRight := at(left).joules(m), at(right).joules(m)
	for range steps {
		if atLeft < atRight {
			low, left, atLeft, right = left, right, atRight, left+golden*(high-left)
			atRight = at(right).joules(m)
		} else {
			high, right, atRight, left = right, left, atLeft, right-golden*(right-low)
			atLeft = at(left).joules(m)
		}
	}
	return at(low)
}

// dearestHost returns the most watts that a whole host's worth of work can cost. Its last step costs most: that to full
// load at full speed, from 90% or from the next level.
func dearestHost(h *Host, model *power.Model) float64 {
	steps := 10.0
	if len(model.Levels) > 0 {
		steps = max(steps, 1/(1-model.Levels[0].Speed))
	}
	return steps * h.Peak()
}

// pricesAt returns the bound for prices of CPU and GPU. The price of memory is the least at which the hosts that it
// pays to have on hold so much.
func pricesAt(cpu, gpu float64, offers []offer, memory float64) bound {
	b := bound{cpu: cpu, gpu: gpu}
	for i := range offers {
		o := &offers[i]
		o.extra = math.Inf(1)
		for l := range o.levels {
			level := &o.levels[l]
			capacity, count, pue := o.host.Capacity(), o.host.Group().GPUs, o.host.PUE()
			gpus := min(level.GPU.Watts(count, 0)*pue, level.GPU.Watts(count, count)*pue-gpu*level.Speed*float64(capacity.GPU))
			earned := cpu * level.Speed * float64(capacity.CPU) / 10
			if level.Cap {
				earned /= level.Speed
			}
			for tenths, watts := range &level.Curve {
				if extra := watts*pue - earned*float64(tenths) - o.rest + gpus; extra < o.extra {
					o.extra = extra
				}
			}
		}
	}
	slices.SortFunc(offers, func(a, b offer) int { return cmp.Compare(a.extra*b.memory, b.extra*a.memory) })
	for i := 0; memory > 0 && i < len(offers); i++ {
		b.memory = max(offers[i].extra/offers[i].memory, 0)
		memory -= offers[i].count * offers[i].memory
	}
	for _, o := range offers {
		b.watts += o.count * (o.rest + min(o.extra-b.memory*o.memory, 0))
		b.failed = min(b.failed, -o.rest)
	}
	return b
}
