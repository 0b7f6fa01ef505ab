// Package setup describes a grid: its hardware, its links, its rules and its faults. All of it is plain data,
// which episodes share and never change. It is taken as valid, since scenario files are checked where they
// are read, while their lines are still known.
package setup

import (
	"math"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/gpu"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/power"
)

// Grid describes a grid.
type Grid struct {
	Sites      []Site
	Network    *Network // nil joins all sites with no delay
	Data       map[string]DataSet
	VMs        VMs
	Overcommit Overcommit
	Migration  Migration
	Routing    Routing
	Faults     Faults

	ReportEvery time.Duration // how often sites publish their state; 0 keeps it always current
	OnePool     bool          // all sites share one queue, from which any host can be chosen
}

// GPUs returns the number on all its hosts.
func (g *Grid) GPUs() (n int) {
	for i := range g.Sites {
		for j := range g.Sites[i].Hosts {
			n += g.Sites[i].Hosts[j].Count * g.Sites[i].Hosts[j].GPUs
		}
	}
	return n
}

// Site describes one site.
type Site struct {
	Name       string
	Hosts      []HostGroup
	Interleave bool  // numbers the hosts by taking one from each group in turn, not group by group
	Order      []int // if set, the group of each host in turn, in place of either
	Tags       []string
	PUE        float64 // facility power over host power; 0 means 1
	Carbon     power.Signal
	Price      power.Signal
}

// HostOrder returns the group of each host, in the order of their numbers.
func (s *Site) HostOrder() (order []int) {
	if s.Order != nil {
		return s.Order
	}
	var left []int // the groups that have hosts without a number
	for group := range s.Hosts {
		if s.Interleave {
			left = append(left, group)
		} else {
			order = append(order, slices.Repeat([]int{group}, s.Hosts[group].Count)...)
		}
	}
	for turn := 1; len(left) > 0; turn++ {
		order = append(order, left...)
		left = slices.DeleteFunc(left, func(group int) bool { return s.Hosts[group].Count <= turn })
	}
	return order
}

// HostGroup is a number of like hosts.
type HostGroup struct {
	Type    string // results report power for each type
	Count   int
	Cores   float64
	MIPS    int64 // of one core
	Memory  int64 // bytes; 0 is no limit
	Network int64 // bits a second; 0 is no limit
	Power   power.Model
	Start   power.State // Off, Asleep or On
	Level   int         // at which they start

	GPUs     int // on each host, which then has no NUMA nodes
	GPUModel string

	Nodes      int   // NUMA nodes, which share the host equally; 0 means 1
	SplitAbove int64 // a VM with more memory than this spans all nodes; 0 splits only what must be
}

// Capacity returns the hardware of each host, with its CPU in MIPS or else in thousandths of a core.
func (h *HostGroup) Capacity(inMIPS bool) workload.Resources {
	perCore := float64(workload.Core)
	if inMIPS {
		perCore = float64(h.MIPS)
	}
	return workload.Resources{CPU: int64(math.Round(h.Cores * perCore)), Memory: h.Memory, Network: h.Network, GPU: int64(h.GPUs) * gpu.Whole}
}

// VMs describes how VMs start and end.
type VMs struct {
	Boot     time.Duration
	Overhead float64              // CPU that a VM uses even without a job, as a share of its demand
	Reuse    bool                 // a VM outlives its job, idle, and the next job of its size takes it
	Warm     []workload.Resources // idle VMs on each host that starts on
	Headroom float64              // a VM reserves this share above its demand, and resizes only outside it
}

// Overcommit says how much a host may promise.
type Overcommit struct {
	CPU, Memory float64 // reservations over capacity; 0 means 1, and +Inf no limit
	ByUse       bool    // a VM reserves the CPU that it now uses, not its demand
}

// Migration describes live migration. The zero value forbids it.
type Migration struct {
	Budget      float64 // migrations allowed for each job that has arrived; may be +Inf
	Instant     bool
	Bandwidth   int64 // bits a second, for each move
	JoulesPerMB float64
	Slowdown    float64 // the share of its CPU that a VM loses while it moves
}

// DataSet is an entry of the replica catalogue.
type DataSet struct {
	Bytes int64
	Sites []int // that hold a copy
}

// Routing bounds the route decision, so that no job wanders or waits for ever.
type Routing struct {
	MaxHops  int
	Retry    time.Duration // until a job that was told to wait is routed again
	MaxDefer time.Duration // since arrival, after which a job without a maximum wait may not be told to
}

// Idle is a rule for stopping what is idle.
type Idle struct {
	VMAfter, HostAfter time.Duration // how long they stay; may be workload.Forever
	Rest               power.State   // that hosts go to
}

// MayRest reports whether a policy may send a group's hosts to a state: to one that the scenario describes, starts
// them in, or sends them to by this rule. Any other would be instant and free only because nobody gave its figures.
func (i Idle) MayRest(hosts *HostGroup, state power.State) bool {
	described := func(s power.State) bool { return *hosts.Power.Rest(s) != power.Rest{} }
	usual := i.HostAfter != workload.Forever || !described(power.Off) && !described(power.Asleep)
	return described(state) || hosts.Start == state || state == i.Rest && usual
}
