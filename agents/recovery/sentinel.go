package recovery

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/agent"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/internal/units"
)

// Sentinel gives each job the agents of Fukuda's AgentTeamwork (NSF report 0438193, 2006): a commander,
// a resource agent, a tree with a sentinel for each process, and bookkeepers that hold the processes'
// snapshots. Each lives on a host, and dies with it.
type Sentinel struct {
	SnapshotEvery Interval    `yaml:"snapshot_every"`
	State         units.Ratio `yaml:"state" max:"100"`     // a snapshot's size, as a share of the VM's memory
	Serialize     units.Rate  `yaml:"serialize" above:"0"` // how fast state is written out, or read back
	Copies        int         `yaml:"copies" min:"1" max:"4"`

	PingEvery units.Duration `yaml:"ping_every" min:"1ms" max:"30d"`
	Misses    int            `yaml:"misses" min:"1" max:"1000"`
	FanOut    int            `yaml:"fan_out" min:"1"`
	Spawn     units.Duration `yaml:"spawn" max:"30d"`

	ReviewEvery units.Timer `yaml:"review_every" min:"1s"` // between looks for idle, faster hosts

	processes []process       // by VM
	teams     []team          // by the VM of the whole job
	guests    [][]grid.VMID   // by host: the team of each agent there, but for sentinels
	busy      []time.Duration // by host: until when snapshots fill its network port
	cursor    int             // spreads agents over hosts
}

// SetDefaults sets Young's rule, and two copies of all of a VM's memory.
func (s *Sentinel) SetDefaults() {
	*s = Sentinel{SnapshotEvery: Auto, State: 1, Serialize: 8 * 500e6, Copies: 2, PingEvery: units.Duration(5 * time.Second),
		Misses: 3, FanOut: 4, Spawn: units.Duration(5 * time.Second), ReviewEvery: units.Timer(5 * time.Minute)}
}

// Interval is the running time between a process's snapshots, or Auto or Off.
type Interval units.Timer

// The intervals that are not times.
const (
	Auto Interval = -1 // Young's rule
	Off           = Interval(units.Never)
)

// UnmarshalText reads a time of at least a second, auto or off.
func (i *Interval) UnmarshalText(text []byte) error {
	if strings.EqualFold(strings.TrimSpace(string(text)), "auto") {
		*i = Auto
		return nil
	}
	if err := (*units.Timer)(i).UnmarshalText(text); err != nil || time.Duration(*i) < time.Second {
		return fmt.Errorf("%q is not auto, off or a time of at least 1s, such as 10m", text)
	}
	return nil
}

// MarshalText writes the interval so that UnmarshalText reads it back.
func (i Interval) MarshalText() ([]byte, error) {
	if i == Auto {
		return []byte("auto"), nil
	}
	return units.Timer(i).MarshalText()
}

// Clone returns an independent copy.
func (s *Sentinel) Clone() env.Agent {
	c := *s
	c.processes, c.teams, c.busy = slices.Clone(s.processes), slices.Clone(s.teams), slices.Clone(s.busy)
	c.guests = slices.Clone(s.guests)
	for host, teams := range c.guests {
		c.guests[host] = slices.Clone(teams)
	}
	return &c
}

// Hears names the events that Notice acts on, besides its timers. The first two are for its reviews, which count
// from the first event of a run.
func (s *Sentinel) Hears() grid.EventKinds {
	return grid.Events(grid.Arrived, grid.HostEmptied,
		grid.Started, grid.Migrated, grid.Ended, grid.Completed, grid.Rejected, agent.VMCrashed, agent.HostFailed)
}

// Notice follows each process from its start to its end.
func (s *Sentinel) Notice(w *agent.World, e *env.Event) {
	if s.guests == nil {
		s.guests, s.busy = make([][]grid.VMID, len(w.Hosts())), make([]time.Duration, len(w.Hosts()))
		s.planReview(w)
	}
	switch e.Kind {
	case grid.Started:
		if e.Host != nil { // else it is the whole of an application
			s.started(w, e.VM, e.Host)
		}
	case grid.Migrated:
		s.teams[w.Whole(e.VM).ID()].pace = 0
	case grid.Ended:
		s.retire(e.VM.ID())
	case grid.Completed, grid.Rejected:
		_, started := e.VM.Started()
		s.disband(e.VM.ID(), started && e.Kind == grid.Rejected)
	case agent.VMCrashed:
		s.crashed(w, e.VM)
	case agent.HostFailed:
		s.hostFailed(w, e.Host.ID())
	case agent.TimerFired:
		s.ring(w, alarm(e.Key))
	}
}

// An alarm is a timer's key: its purpose, a VM, and the turn of that VM's process in which it was set.
type alarm int64

const (
	processDue alarm = iota
	teamDue
	reviewDue
)

func (a alarm) of(id grid.VMID, turn uint32) int64 { return int64(a) | int64(id)<<2 | int64(turn)<<32 }

func (s *Sentinel) ring(w *agent.World, a alarm) {
	switch id, turn := grid.VMID(uint32(a)>>2), uint32(a>>32); a & 3 {
	case processDue:
		if s.processes[id].turn == turn {
			s.step(w, w.VM(id))
		}
	case teamDue:
		s.tend(w, id)
	case reviewDue:
		s.review(w)
	}
}

// slot returns a VM's entry in a table, which grows to hold it.
func slot[T any](table *[]T, id grid.VMID) *T {
	if missing := int(id) + 1 - len(*table); missing > 0 {
		*table = append(*table, make([]T, missing)...)
	}
	return &(*table)[id]
}
