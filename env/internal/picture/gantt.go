package picture

import (
	"cmp"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/internal/faults"
	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/power"
)

// A chart of a whole log would be a blur, and logs tend to begin quietly, so that of many jobs opens when the middle
// one arrives. It ends once it has enough bars, and two thirds of them have ended. Past the most bars, jobs are left out.
// Where very many jobs run at once, it shows only the first hosts.
const (
	mostJobsAtOpening = 150
	enoughBars        = 1000
	mostBars          = 10_000
)

type gantt struct {
	g       *grid.Grid
	next    time.Duration // when it opens, or workload.Forever
	hears   grid.EventKinds
	hosts   int // that it shows
	bars    []record.GanttBar
	pieces  []int // for each bar, how many of its lanes are still held
	ended   int   // bars
	running map[grid.VMID]runningVM
	lanes   map[int][]lane // of each host, in order
}

type runningVM struct {
	ref  grid.Ref
	host int
}

// lane is the stretch of a host's CPU, or of its GPUs if it has any, in which a VM is drawn.
type lane struct {
	from, to int64
	vm       grid.VMID
	bar      int
}

func newGantt(g *grid.Grid, jobs []workload.Job) gantt {
	c := gantt{g: g, next: g.Clock.Now, hosts: len(g.Hosts), running: map[grid.VMID]runningVM{}, lanes: map[int][]lane{}}
	if len(jobs) > enoughBars {
		c.next = max(c.next, jobs[len(jobs)/2].Arrival)
	}
	return c
}

// open begins the chart with the jobs that are running.
func (c *gantt) open() {
	c.next, c.hears = workload.Forever, grid.Events(grid.Started, grid.Migrated, grid.Ended, grid.Rejected, faults.VMCrashed)
	hostOf := func(vm *grid.VM) int {
		host, _ := vm.HostID()
		return host
	}
	vms := slices.DeleteFunc(slices.Collect(c.g.VMs()), func(vm *grid.VM) bool { return vm.State() != workload.Busy || hostOf(vm) < 0 })
	slices.SortStableFunc(vms, func(a, b *grid.VM) int { return hostOf(a) - hostOf(b) })
	jobs := map[int64]bool{}
	for _, vm := range vms {
		jobs[vm.JobID()] = true
		if len(jobs) > mostJobsAtOpening {
			c.hosts = max(hostOf(vm), 1)
			break
		}
	}
	slices.SortStableFunc(vms, func(a, b *grid.VM) int { return cmp.Compare(a.JobID(), b.JobID()) })
	for _, vm := range vms {
		c.begin(vm, &c.g.Hosts[hostOf(vm)])
	}
}

// note reports whether the event has completed the chart.
func (c *gantt) note(e *grid.Event) (complete bool) {
	c.end(e.VM.ID())
	switch _, started := e.VM.Started(); {
	case (e.Kind == grid.Started || e.Kind == grid.Migrated) && e.Host != nil:
		c.begin(e.VM, e.Host)
	case e.Kind != grid.Ended && e.Kind != grid.Started && started: // The other parts of its job may have gone with it, unannounced.
		for id, vm := range c.running {
			if c.g.Find(vm.ref) == nil {
				c.end(id)
			}
		}
	}
	if len(c.bars) < enoughBars || 3*c.ended < 2*len(c.bars) {
		return false
	}
	c.cut()
	return true
}

// begin gives a VM the lowest free stretches of its host.
func (c *gantt) begin(vm *grid.VM, h *grid.Host) {
	if h.ID() >= c.hosts {
		return
	}
	wanted, limit := vm.Reserved().CPU, h.Limit().CPU
	if h.Limit().GPU > 0 {
		wanted, limit = vm.Reserved().GPU, h.Limit().GPU
	}
	lanes, from := c.lanes[h.ID()], int64(0)
	for i := 0; wanted > 0 && from < limit && len(c.bars) < mostBars; i++ {
		to := min(from+wanted, limit)
		if i < len(lanes) {
			to = min(to, lanes[i].from)
		}
		if to > from {
			bar := c.barFor(vm, float64(h.ID())+float64(from)/float64(limit), float64(h.ID())+float64(to)/float64(limit))
			lanes, wanted = slices.Insert(lanes, i, lane{from, to, vm.ID(), bar}), wanted-(to-from)
			c.running[vm.ID()], c.lanes[h.ID()] = runningVM{vm.Ref(), h.ID()}, lanes
		}
		from = lanes[i].to
	}
}

// barFor returns the number of a new bar or, for a piece of a wide job that adjoins the last, of that one made taller.
func (c *gantt) barFor(vm *grid.VM, from, to float64) int {
	job, now := vm, c.g.Clock.Now
	parent, isPart := vm.Parent()
	if isPart {
		job = c.g.VM(parent)
	}
	bar := record.GanttBar{JobID: job.JobID(), StartS: power.Seconds(now), FromHost: from, ToHost: to, WaitS: power.Seconds(job.Waited(now)), Hosts: int32(c.hosts)}
	last := len(c.bars) - 1
	if isPart && job.Wide() && last >= 0 && c.pieces[last] > 0 && c.bars[last].JobID == bar.JobID && c.bars[last].StartS == bar.StartS && c.bars[last].ToHost == from {
		c.bars[last].ToHost = to
		c.pieces[last]++
		return last
	}
	c.bars, c.pieces = append(c.bars, bar), append(c.pieces, 1)
	return last + 1
}

// end frees the lanes of a VM, if it has any. A bar ends with the last of its pieces.
func (c *gantt) end(id grid.VMID) {
	vm, ok := c.running[id]
	if !ok {
		return
	}
	delete(c.running, id)
	for _, l := range c.lanes[vm.host] {
		if l.vm != id {
			continue
		}
		c.pieces[l.bar]--
		if c.pieces[l.bar] == 0 {
			c.bars[l.bar].EndS = power.Seconds(c.g.Clock.Now)
			c.ended++
		}
	}
	c.lanes[vm.host] = slices.DeleteFunc(c.lanes[vm.host], func(l lane) bool { return l.vm == id })
}

// cut ends the chart now.
func (c *gantt) cut() {
	for i, pieces := range c.pieces {
		if pieces > 0 {
			c.bars[i].EndS, c.bars[i].Cut = power.Seconds(c.g.Clock.Now), true
		}
	}
	*c = gantt{bars: c.bars, next: workload.Forever}
}

func (c *gantt) rows() []record.GanttBar {
	c.cut()
	return c.bars
}
