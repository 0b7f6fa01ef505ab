// Package state gives what an observation shows as plain tables, and a run's costs as plain numbers. They are
// for those who build their own features and rewards, as Python's users do. A column's name is in its tag.
//
// CPU is in cores. Where a workload counts MIPS, those are cores of the fastest kind in the grid.
package state

import (
	"math"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/powering"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/power"
)

const gibPerByte = 1.0 / (1 << 30)

// Host is a candidate of the place decision: a host or one of its NUMA nodes. A node has its own room, and an
// equal share of its host's hardware, use and draw.
type Host struct {
	ID         int64   `column:"host_id"`
	CPU        float64 `column:"cpu_cores"`
	CPULimit   float64 `column:"cpu_limit_cores"`
	CPUFree    float64 `column:"cpu_free_cores"`
	CPUUsed    float64 `column:"cpu_used_cores"`
	Memory     float64 `column:"memory_limit_gib"`
	MemoryFree float64 `column:"memory_free_gib"`
	Watts      float64 `column:"power_w"`
	AddedWatts float64 `column:"added_w"`
	IdleS      float64 `column:"idle_s"`
	VMs        int32   `column:"vms"`
	State      int8    `column:"power_state"`
	On         bool    `column:"on"`
	Fits       bool    `column:"fits"`
	Asked      bool    `column:"asked"`
}

// VM is one that is on a host.
type VM struct {
	JobID     int64   `column:"job_id"`
	CPU       float64 `column:"cpu_cores"`
	CPUUsed   float64 `column:"cpu_used_cores"`
	Memory    float64 `column:"memory_gib"`
	AgeS      float64 `column:"age_s"`
	LifetimeS float64 `column:"lifetime_s"`
	Host      int32   `column:"host"`
	Action    int32   `column:"action"`
	Running   bool    `column:"running"`
	Moving    bool    `column:"moving"`
}

// Job is one that waits, or that a decision is about.
type Job struct {
	JobID     int64   `column:"job_id"`
	CPU       float64 `column:"cpu_cores"`
	CPUUsed   float64 `column:"cpu_used_cores"`
	Memory    float64 `column:"memory_gib"`
	WaitS     float64 `column:"wait_s"`
	SlackS    float64 `column:"slack_s"`
	ExpiresS  float64 `column:"expires_s"`
	EstimateS float64 `column:"estimate_s"`
	LifetimeS float64 `column:"lifetime_s"`
	Utility   float64 `column:"utility_per_s"`
	ReservedS float64 `column:"reserved_in_s"`
	User      int64   `column:"user"`
	Width     int32   `column:"width"`
	Type      int32   `column:"type"`
	Host      int32   `column:"host"`
}

// pastHours is how far back a site's signals are shown.
const pastHours = 24

// Site is what the acting site last heard from one, and its signals.
type Site struct {
	ReportAgeS float64            `column:"report_age_s"`
	LatencyS   float64            `column:"latency_s"`
	CPULimit   float64            `column:"cpu_limit_cores"`
	CPUFree    float64            `column:"cpu_free_cores"`
	CPUQueued  float64            `column:"cpu_queued_cores"`
	MemoryFree float64            `column:"memory_free_gib"`
	Watts      float64            `column:"power_w"`
	Carbon     float64            `column:"carbon_g_per_kwh"`
	Price      float64            `column:"price_per_kwh"`
	PastCarbon [pastHours]float64 `column:"carbon_past_g_per_kwh"`
	PastPrice  [pastHours]float64 `column:"price_past_per_kwh"`
	HostsOn    int32              `column:"hosts_on"`
	Waiting    int32              `column:"jobs_waiting"`
	Running    int32              `column:"jobs_running"`
	Here       bool               `column:"here"`
}

// Hosts appends a row for each place candidate of the acting site.
func Hosts(rows []Host, o *env.Observation) []Host {
	core, vm, asked := o.Sites().CPUPerCore(), subject(o), (*env.Host)(nil)
	if o.Kind() == env.Power && o.Power().Topic != powering.Review {
		asked = o.Power().Host()
	}
	first := len(rows)
	rows = slices.Grow(rows, o.Size())[:first+o.Size()]
	for c, rows := 0, rows[first:]; c < len(rows); {
		h := o.Host(c)
		nodes := h.Nodes()
		for end := c + o.Alike(h)*nodes; c < end; c++ {
			row := &rows[c]
			if c < h.Candidate()+nodes {
				row.fill(o, c, vm, core)
			} else {
				*row = rows[c-nodes] // Most hosts of a large pool are empty twins.
			}
			own := o.Host(c)
			row.ID, row.Asked, row.IdleS = int64(own.ID()), own == asked, 0
			if h.Empty() && h.State() == power.On {
				row.IdleS = power.Seconds(o.Now() - own.EmptySince())
			}
		}
	}
	return rows
}

// subject returns the job that the hosts' rows are about, or nil.
func subject(o *env.Observation) *env.VM {
	if o.Kind() == env.Power {
		return nil
	}
	return o.VM()
}

// fill sets the columns in which like hosts agree. The VM may be nil.
func (row *Host) fill(o *env.Observation, candidate int, vm *env.VM, core float64) {
	h, free := o.Host(candidate), o.Free(candidate)
	nodes, limit := float64(h.Nodes()), h.NodeLimit()
	row.CPU, row.CPUUsed = float64(h.Capacity().CPU)/(core*nodes), float64(h.Used())/(core*nodes)
	row.CPULimit, row.CPUFree = float64(limit.CPU)/core, float64(free.CPU)/core
	row.Memory, row.MemoryFree = float64(limit.Memory)*gibPerByte, float64(free.Memory)*gibPerByte
	row.Watts, row.VMs, row.State, row.On = h.Watts()/nodes, int32(h.Residents()), int8(h.State()), h.On()
	row.Fits, row.AddedWatts = false, 0
	if vm != nil {
		row.Fits, row.AddedWatts = o.Fits(vm, candidate), o.AddedWatts(vm, h)
	}
}

// VMs appends a row for each VM on the acting site's hosts, in host order. Actions has the action that picks
// each VM that can be picked, and may be nil.
func VMs(rows []VM, o *env.Observation, actions map[grid.VMID]int) []VM {
	core, now := o.Sites().CPUPerCore(), o.Now()
	for h := range o.Powered() {
		rows = slices.Grow(rows, h.Residents())
		for vm := range o.Residents(h) {
			rows = rows[:len(rows)+1]
			row, size := &rows[len(rows)-1], vm.Reserved()
			row.JobID, row.Host, row.Running, row.Moving = vm.JobID(), int32(h.Candidate()), vm.State() == workload.Busy, vm.Moving()
			row.CPU, row.CPUUsed, row.Memory = float64(size.CPU)/core, float64(vm.Used())/core, float64(size.Memory)*gibPerByte
			row.AgeS, row.LifetimeS, row.Action = 0, lifetime(o, vm), -1
			if at, started := vm.Started(); started {
				row.AgeS = power.Seconds(now - at)
			}
			if len(actions) > 0 {
				if action, listed := actions[vm.ID()]; listed {
					row.Action = int32(action)
				}
			}
		}
	}
	return rows
}

// Queue appends a row for each job in the acting site's queue, in order.
func Queue(rows []Job, o *env.Observation) []Job {
	for place := range o.QueueLen() {
		rows = append(rows, job(o, o.Queued(place)))
	}
	return rows
}

// Current appends a row for the job that the decision is about, if there is one.
func Current(rows []Job, o *env.Observation) []Job {
	if o.VM() == nil {
		return rows
	}
	return append(rows, job(o, o.VM()))
}

func job(o *env.Observation, vm *env.VM) Job {
	core, now, size := o.Sites().CPUPerCore(), o.Now(), o.Want(vm)
	row := Job{JobID: vm.JobID(), CPU: float64(size.CPU) / core, CPUUsed: float64(vm.Used()) / core, Memory: float64(size.Memory) * gibPerByte,
		WaitS: power.Seconds(vm.Waited(now)), SlackS: secondsUntil(vm.LatestStart(), now), ExpiresS: secondsUntil(vm.Expiry(), now),
		EstimateS: math.NaN(), LifetimeS: lifetime(o, vm), Utility: vm.Utility(), Type: int32(vm.Type()), Host: -1,
		User: vm.User(), Width: 1, ReservedS: math.NaN()}
	if vm.Wide() {
		row.Width, row.CPU, row.Memory = int32(vm.Width()), float64(vm.Wants().CPU)/core, float64(vm.Wants().Memory)*gibPerByte
		row.CPUUsed = row.CPU
	}
	if r, reserved := o.Reservation(); reserved && r.Job == vm {
		row.ReservedS = secondsUntil(r.At, now)
	}
	if estimate, known := o.Estimate(vm); known {
		row.EstimateS = secondsUntil(estimate, 0)
	} else if vm.Work() > 0 {
		row.EstimateS = power.Seconds(o.Sites().ComputeTime(vm.Work(), vm.Demand().CPU, o.Host(0).Group().MIPS))
	}
	if vm.State() == workload.Busy || vm.State() == workload.Idle {
		row.Host = int32(o.HostOf(vm).Candidate())
	}
	return row
}

// lifetime is NaN unless the scenario grants true lifetimes.
func lifetime(o *env.Observation, vm *env.VM) float64 {
	length, granted := o.Lifetime(vm)
	if !granted {
		return math.NaN()
	}
	return secondsUntil(length, 0)
}

func secondsUntil(at, now time.Duration) float64 {
	if at == workload.Forever {
		return math.Inf(1)
	}
	return power.Seconds(at - now)
}

// Sites appends a row for each site.
func Sites(rows []Site, o *env.Observation) []Site {
	sites, now := o.Sites(), o.Now()
	core := sites.CPUPerCore()
	for i := range sites.Count() {
		r := sites.Report(i)
		rows = append(rows, Site{ReportAgeS: power.Seconds(now - r.At), LatencyS: power.Seconds(sites.Path(o.Site(), i).Latency),
			CPULimit: float64(r.Capacity.CPU) / core, CPUFree: float64(r.Free.CPU) / core, CPUQueued: float64(r.Queued.CPU) / core,
			MemoryFree: float64(r.Free.Memory) * gibPerByte, Watts: r.Watts,
			HostsOn: int32(r.HostsOn), Waiting: int32(r.Waiting), Running: int32(r.Running), Here: i == o.Site()})
		row := &rows[len(rows)-1]
		row.Carbon, row.Price = sites.Signals(i, now)
		for hour := range pastHours {
			row.PastCarbon[hour], row.PastPrice[hour] = sites.Signals(i, now-time.Duration(hour+1)*time.Hour)
		}
	}
	return rows
}
