package recovery

import (
	"math"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/agent"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/ledger"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/units"
)

// process is what a sentinel knows of the VM that it watches.
type process struct {
	live     bool
	team     grid.VMID
	phase    phase
	turn     uint32        // a timer from an earlier turn has lapsed
	since    time.Duration // when the phase began
	declared time.Duration // when its parent will declare it dead; 0 unless it is dead and watched

	keepers [mostCopies]keeper
	saved   float64       // share of the work in its last stored snapshot
	cost    time.Duration // of that snapshot, less its message log
	moveTo  int           // the host that the snapshot under way is for, or nowhere
}

// A process is paused while it is saving or restoring.
type phase uint8

const (
	running phase = iota
	saving
	restoring
)

const nowhere = -1

// enter ends a process's phase, books the time that it took, and begins another.
func (s *Sentinel) enter(w *agent.World, vm *env.VM, next phase) *process {
	p := &s.processes[vm.ID()]
	if next != running {
		w.Pause(vm)
	}
	switch took := (w.Now() - p.since).Seconds(); p.phase {
	case saving:
		w.Add(vm.Site(), ledger.SnapshotCostS, took)
		w.Resume(vm)
	case restoring:
		if p.moveTo == nowhere {
			w.Add(vm.Site(), ledger.RecoveryDelayS, took)
		}
		w.Resume(vm)
	}
	p.phase, p.since = next, w.Now()
	p.turn++
	return p
}

func (s *Sentinel) started(w *agent.World, vm *env.VM, h *env.Host) {
	p, whole := slot(&s.processes, vm.ID()), w.Whole(vm)
	s.found(w, whole, h)
	s.teams[whole.ID()].pace = 0
	if p.live {
		s.restore(w, vm)
		return
	}
	*p = process{live: true, team: whole.ID(), turn: p.turn + 1, moveTo: nowhere}
	for i := range p.keepers {
		p.keepers[i].host = nowhere
	}
	s.run(w, vm)
}

func (s *Sentinel) retire(id grid.VMID) {
	if p := slot(&s.processes, id); p.live {
		for i := range p.keepers {
			s.lodge(&p.keepers[i].post, p.team, nowhere)
		}
		*p = process{turn: p.turn + 1}
	}
}

func (s *Sentinel) crashed(w *agent.World, vm *env.VM) {
	p := s.enter(w, vm, running)
	if p.declared, p.moveTo = 0, nowhere; p.keepers[0].awaited.from == theProcess {
		p.keepers[0].awaited = copyOf{}
	}
	w.Claim(vm)
	s.alert(w, p.team)
}

// step follows a process's timer.
func (s *Sentinel) step(w *agent.World, vm *env.VM) {
	switch p := &s.processes[vm.ID()]; {
	case vm.State() != workload.Busy: // it gave way to another job, and is restored when it starts again
		s.enter(w, vm, running)
	case p.phase == saving:
		s.stored(w, vm)
	case p.phase == restoring && s.newest(w, p).share < w.Progress(vm):
		s.restore(w, vm) // its bookkeeper died meanwhile
	case p.phase == restoring || w.Progress(vm) <= p.saved || !s.save(w, vm):
		s.run(w, vm)
	}
}

// run lets a process go on until its next snapshot.
func (s *Sentinel) run(w *agent.World, vm *env.VM) {
	p := s.enter(w, vm, running)
	p.moveTo = nowhere
	if every := s.interval(w, vm); every != workload.Forever {
		w.Routinely(every, processDue.of(vm.ID(), p.turn))
	}
}

// interval applies Young's rule, "A first order approximation to the optimum checkpoint interval"
// (1974), if the scenario leaves the choice open.
func (s *Sentinel) interval(w *agent.World, vm *env.VM) time.Duration {
	const shortest = time.Minute // for snapshots that cost next to nothing
	if w.RunTime(vm) == workload.Forever || w.Setup().Faults.KeepProgress {
		return workload.Forever // it has no work to lose
	}
	if s.SnapshotEvery != Auto {
		return time.Duration(s.SnapshotEvery)
	}
	p := &s.processes[vm.ID()]
	rate := s.failureRate(w, vm)
	if rate == 0 {
		return workload.Forever
	}
	if p.cost == 0 {
		p.cost = s.transferTime(w, vm, hostOf(w, vm))
	}
	return max(units.Seconds(math.Sqrt(2*p.cost.Seconds()/rate)), shortest)
}

// failureRate returns how often in a second a process is set back: by its own crash, or by that of one
// it is coupled to.
func (s *Sentinel) failureRate(w *agent.World, vm *env.VM) (rate float64) {
	const assumed = units.Day // as a host's MTBF, where failures are only listed
	f, t := &w.Setup().Faults, &s.teams[s.processes[vm.ID()].team]
	if f.Host.MTBF > 0 {
		rate = float64(t.hosts) / f.Host.MTBF.Seconds()
	}
	if f.Site.MTBF > 0 {
		rate += float64(t.sites) / f.Site.MTBF.Seconds()
	}
	if rate == 0 && f.Any() {
		return float64(t.hosts) / assumed.Seconds()
	}
	return rate
}

// save pauses a process until its first bookkeeper has its state, and the messages that it has sent
// since its last snapshot. It returns false if there is no host for a bookkeeper.
func (s *Sentinel) save(w *agent.World, vm *env.VM) bool {
	p := &s.processes[vm.ID()]
	if s.staff(w, vm); p.keepers[0].host == nowhere {
		return false
	}
	s.enter(w, vm, saving)
	sent, _ := w.Traffic(vm)
	bytes := s.stateBytes(vm) + sent*(w.Progress(vm)-p.saved)
	p.keepers[0].awaited = copyOf{bytes: bytes, from: theProcess, lands: workload.Forever}
	takes := s.serializeTime(bytes) + s.send(w, &w.Hosts()[p.keepers[0].host], hostOf(w, vm), bytes)
	w.After(takes, processDue.of(vm.ID(), p.turn))
	return true
}

// stored follows the arrival of a snapshot, which counts only now.
func (s *Sentinel) stored(w *agent.World, vm *env.VM) {
	p := &s.processes[vm.ID()]
	first := &p.keepers[0]
	if first.awaited.from != theProcess { // its bookkeeper died meanwhile
		if !s.save(w, vm) {
			s.run(w, vm)
		}
		return
	}
	// Each message is saved once however often snapshots are taken, so the log has no place in Young's rule.
	logged := first.awaited.bytes - s.stateBytes(vm)
	logging := s.serializeTime(logged) + pathBetween(w, &w.Hosts()[first.host], hostOf(w, vm)).Time(0, int64(logged))
	w.Add(vm.Site(), ledger.SnapshotWorkS, (w.Progress(vm)-p.saved)*w.RunTime(vm).Seconds())
	p.saved, p.cost = w.Progress(vm), w.Now()-p.since-logging
	first.held, first.awaited = copyOf{share: p.saved, bytes: first.awaited.bytes}, copyOf{}
	w.Add(vm.Site(), ledger.Snapshots, 1)
	s.replicate(w, p)
	if p.moveTo != nowhere && w.Hosts()[p.moveTo].Empty() && w.Transplant(vm, &w.Hosts()[p.moveTo]) {
		w.Add(vm.Site(), ledger.ProcessMoves, 1)
		s.enter(w, vm, running)
		return
	}
	s.run(w, vm)
}

// rewind sets a process back to its newest snapshot, and returns the bookkeeper that has it. Its peers
// replay what they sent it since. But they have dropped what came before a stored snapshot, so if all
// copies are lost they must begin again too.
func (s *Sentinel) rewind(w *agent.World, vm *env.VM) holding {
	p := &s.processes[vm.ID()]
	newest := s.newest(w, p)
	if w.Setup().Faults.KeepProgress {
		return newest
	}
	lost := w.Progress(vm) - newest.share
	if lost > 0 && newest.share == 0 {
		w.Add(vm.Site(), ledger.Restarts, 1)
	}
	if newest.share == 0 && p.saved > 0 && w.Coupled(vm) {
		w.Restart(vm)
		for peer := range w.Parts(w.Whole(vm)) {
			s.processes[peer.ID()].forget()
		}
	} else if lost > 0 {
		_, received := w.Traffic(vm)
		w.Add(vm.Site(), ledger.ReplayedBytes, received*lost)
		w.RollBack(vm, newest.share)
	}
	p.saved = newest.share
	return newest
}

// restore pauses a process that has a host again, while its sentinel is spawned and its snapshot fetched.
func (s *Sentinel) restore(w *agent.World, vm *env.VM) {
	p, takes := s.enter(w, vm, restoring), time.Duration(s.Spawn)
	if from := s.rewind(w, vm); from.share > 0 {
		takes += s.send(w, &w.Hosts()[from.host], hostOf(w, vm), from.bytes) + s.serializeTime(from.bytes)
	}
	w.After(takes, processDue.of(vm.ID(), p.turn))
	s.alert(w, p.team) // it may have children to watch
}

func (s *Sentinel) stateBytes(vm *env.VM) float64 {
	return float64(s.State) * float64(vm.Demand().Memory)
}

func (s *Sentinel) serializeTime(bytes float64) time.Duration {
	return units.Seconds(bytes * 8 / float64(s.Serialize))
}

// transferTime estimates how long a process's state takes between its host and another.
func (s *Sentinel) transferTime(w *agent.World, vm *env.VM, other *env.Host) time.Duration {
	bytes := s.stateBytes(vm)
	return s.serializeTime(bytes) + pathBetween(w, hostOf(w, vm), other).Time(1, int64(bytes))
}

func hostOf(w *agent.World, vm *env.VM) *env.Host { return w.Pool(vm.Site()).HostOf(vm) }
