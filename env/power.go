package env

import (
	"cmp"
	"time"

	"github.com/joulegym/joulegym/env/powering"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/power"
)

// powerDecision is the Power decision. Package powering has its state and its rules.
type powerDecision struct{}

// idleAgent is the agent that stops what is idle. It steps aside for a policy that takes the Power decision.
type idleAgent interface{ Idle() setup.Idle }

// idleRule returns what the scenario's agents do with idle VMs and hosts.
func (c *Config) idleRule() setup.Idle {
	for _, a := range c.Agents {
		if a, ok := a.(idleAgent); ok {
			return a.Idle()
		}
	}
	return setup.Idle{VMAfter: workload.Forever, HostAfter: workload.Forever, Rest: power.Off}
}

// linger returns how long, by that rule, a host stays on after its last job. It may be workload.Forever.
func (c *Config) linger() time.Duration {
	idle := c.idleRule()
	if c.Grid.VMs.Reuse {
		return workload.After(idle.HostAfter, idle.VMAfter)
	}
	return idle.HostAfter
}

func (e *Env) startPowering() {
	review := cmp.Or(e.config.PowerReview, 15*time.Second)
	if e.needs.NoPowerReviews {
		review = 0
	}
	e.powering.Start(e.grid, e.config.idleRule(), review)
}

// planPower wakes and stops hosts under planned power, and reports whether it did.
func (e *Env) planPower() bool {
	strict := e.needs.Queue == Strict || e.needs.Kinds&Admit == 0 && e.config.Backfill == 0
	return e.powering.Plan(&e.backfill, strict)
}

// openPower shows the question that package powering has opened, if it has.
func (e *Env) openPower(opened bool) bool {
	if q := &e.powering.Question; opened {
		e.decision.show(Power, e.head(q.Host().Site()), q.VM())
	}
	return opened
}

// Power returns the open Power decision: what it is about, and what its candidates do.
func (o *Observation) Power() *powering.Question { return &o.env.powering.Question }

func (powerDecision) candidates(o *Observation) int { return o.Power().Candidates() }

func (powerDecision) allowed(o *Observation, c int) bool { return o.Power().Allowed(c) }

func (powerDecision) apply(e *Env, a *Action) error {
	if !e.decision.Allowed(a.Candidate) || a.Wait < 0 {
		return errMasked
	}
	e.powering.Apply(a.Candidate, a.Wait)
	return nil
}

// powerColumns are those of the feature set "power". Each kind of candidate has its own, and leaves the others
// zero. A name with "_by_" is the product of the two figures, so that a linear score can weigh a timeout by the
// state of the grid.
var powerColumns = []string{
	"vm_stop", "vm_stay", "vm_stay_squared", "vm_stay_by_busy", "vm_stay_by_taken", "vm_stay_by_size", "vm_stay_by_waste", "vm_stay_by_alike", "vm_stay_by_demand",
	"host_stop", "host_stay", "host_stay_squared", "host_stay_by_waste", "host_stay_by_room", "host_stay_by_empty", "host_stay_by_lack", "host_wake_time",
	"wake", "wake_by_lack", "wake_by_lack_by_waste", "wake_by_lack_by_demand", "wake_by_lack_by_surge", "wake_by_room",
	"stop_now", "stop_now_by_room", "stop_now_by_empty", "stop_now_by_lack",
	"level", "level_slowdown", "level_slowdown_by_load", "level_saved_watts",
}

// These are where each kind of candidate's columns begin.
const vmColumns, hostColumns, wakeColumns, stopColumns, levelColumns = 0, 9, 17, 23, 27

func powerRow(o *Observation, candidate int, row []float32) {
	powerRows(o, []int{candidate}, row, len(row))
}

func powerRows(o *Observation, candidates []int, rows []float32, stride int) {
	q := o.Power()
	wake := max(powering.WakeTime(q.Host(), q.Rest()), time.Second).Seconds()
	recent, usual := q.Demand()
	demand := upTo3.of(usual * wake)
	if q.Topic == powering.IdleVM {
		idleVMRows(o, candidates, rows, stride, demand)
		return
	}
	supply := q.Supply()
	room, empty := upTo10.of(supply.Room()), upTo3.of(float64(supply.Empty))
	// This falls to zero as hosts wake, so a weight on it that is too large does not wake every host.
	lack := 1 / float32(1+supply.Roomy*supply.Roomy)
	for i, candidate := range candidates {
		c, row := q.Choice(candidate), rows[i*stride:]
		if c.Do == powering.Nothing {
			continue
		}
		h := c.Host
		waste := idleDraw(o, h)
		switch {
		case c.Do == powering.Wake:
			copy(row[wakeColumns:], []float32{1, lack, lack * waste, lack * demand, lack * (upTo3.of(recent*wake) - demand), room})
		case c.Do == powering.SetLevel:
			full, level, gpus := h.Group().Power.Level(0), h.Group().Power.Level(c.Level), o.GPUs(h)
			saved := full.Curve.Watts(h.Used(), h.Capacity().CPU) - level.Curve.Watts(h.Used(), h.Capacity().CPU) +
				(full.GPU.Busy-level.GPU.Busy)*float64(h.Group().GPUs-gpus.Untouched())
			slowdown := float32(1 - level.Speed)
			copy(row[levelColumns:], []float32{1, slowdown, slowdown * share(h.Used(), h.Capacity().CPU), float32(saved * h.PUE() / o.env.grid.Peak)})
		case q.Topic == powering.Review:
			copy(row[stopColumns:], []float32{1, room, empty, lack})
		default:
			stay := stays[candidate%len(stays)]
			copy(row[hostColumns:], []float32{1, stay, stay * stay, stay * waste, stay * room, stay * empty, stay * lack,
				scaled(powering.WakeTime(h, c.Rest).Seconds(), 300)})
		}
	}
}

func idleVMRows(o *Observation, candidates []int, rows []float32, stride int, demand float32) {
	q, h := o.Power(), o.Power().Host()
	busy, taken := q.Shares()
	size, waste := float32(o.vm.Reserved().ShareOf(h.Limit())), idleDraw(o, h)
	alike := upTo10.of(float64(o.IdleLike(o.vm)))
	for i, candidate := range candidates {
		if candidate < len(stays) {
			stay := stays[candidate]
			copy(rows[i*stride+vmColumns:], []float32{1, stay, stay * stay, stay * float32(busy), stay * float32(taken), stay * size,
				stay * waste, stay * alike, stay * demand})
		}
	}
}

// idleDraw returns what a host draws with no load, cooling included, over the greatest peak.
func idleDraw(o *Observation, h *Host) float32 {
	return float32(h.WattsAt(0) * h.PUE() / o.env.grid.Peak)
}

// stays are the timeouts of the candidates, on a scale that reaches 1 at an hour.
var stays = func() (stays [len(powering.Timeouts)]float32) {
	for i, timeout := range powering.Timeouts {
		stays[i] = scaled(timeout.Seconds()/20, 180)
	}
	return stays
}()

var upTo3, upTo10 = upTo(3), upTo(10)
