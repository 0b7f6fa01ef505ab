package features

import (
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/ledger"
)

// tide says how a site's load stands and where it is going. It comes from the site's books, so it takes
// the same time for any number of hosts.
type tide struct {
	load     float32 // in reference hosts
	gap      float32 // how far the load is above what the powered hosts serve most efficiently, as a share of that
	rise     float32 // the load against that of the last hour
	trend    float32 // the load against that of the last day
	sin, cos float32 // of the time of day

	opened, sampled time.Duration
	hourly, daily   float32
}

func newTide(now time.Duration) tide { return tide{opened: now, sampled: now - time.Minute} }

func (v *site) readTide(o *env.Observation) *tide {
	t, now, books := &v.tide, o.Now(), o.Sites()
	t.load = float32(books.Level(ledger.CPUServed)) * v.perCPU
	t.gap = squash(4 * (t.load/(float32(books.Level(ledger.CPUOn))*v.perCPU*v.reference.best+0.01) - 1))
	if passed := now - t.sampled; passed >= time.Minute {
		// Early in an episode the means reach back only half as far as it does.
		age := max(t.sampled-t.opened, 0) / 2
		t.hourly += (t.load - t.hourly) * float32(passed) / float32(passed+min(age, time.Hour))
		t.daily += (t.load - t.daily) * float32(passed) / float32(passed+min(age, day))
		t.rise, t.trend = squash(8*(t.load-t.hourly)/(t.hourly+0.1)), squash(2*(t.load-t.daily)/(t.daily+0.1))
		t.sampled = now
		t.sin, t.cos = timeOfDay(now)
	}
	return t
}

// arrival is the VM of a Place decision.
type arrival struct {
	cpu  float32 // that it uses
	runs [4]float32
	// What a placement costs or saves is mostly in proportion to the VM's size. Columns are multiplied by scale,
	// which divides that out, and size is what is left of it: near 1 for all but the smallest VMs.
	scale, size float32
}

func (v *site) arrival(o *env.Observation) arrival {
	vm := o.VM()
	a := arrival{cpu: float32(vm.Used()), runs: v.lives.VM(o, vm).Runs}
	share := v.reference.perLimit.of(o.Want(vm)).most()
	share = greater(share, a.cpu*v.perCPU)
	a.scale = 1 / (share + 0.05)
	a.size = share * a.scale
	return a
}
