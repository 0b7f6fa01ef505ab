package env

import (
	"slices"

	"github.com/joulegym/joulegym/env/ledger"
	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/power"
)

// bounds are the bound on all of a run's energy, and that on the part which hosts draw while they run jobs.
// A fill has no real time, so its energy is not divided, and working is nil.
type bounds struct {
	all     bound
	working *bound
}

func (e *Env) solveBounds(m measure) bounds {
	offers, dearest := e.offers()
	all := solveBound(m, offers, dearest)
	if e.episode.Workload.Fill {
		return bounds{all, nil}
	}
	if !slices.ContainsFunc(offers, func(o offer) bool { return o.rest > 0 }) {
		return bounds{all, &all}
	}
	for i := range offers {
		offers[i].rest = 0
	}
	return bounds{all, new(solveBound(m, offers, dearest))}
}

// addEnergyParts says where a summary's energy went. It needs the total, and the energy of migration.
func addEnergyParts(s *record.Summary, m measure, b bounds) {
	kWh := func(a ledger.Activity) float64 { return (m.to.Parts[a] - m.from.Parts[a]) / power.JoulesPerKWh }
	idle, transitions, rest := kWh(ledger.Idle), kWh(ledger.Changing), kWh(ledger.Resting)
	s.EnergyBoundKWh, s.EnergyWastedKWh = b.all.joules(m)/power.JoulesPerKWh, new(idle+transitions)
	if b.working == nil {
		return
	}
	needed := b.working.joules(m) / power.JoulesPerKWh
	partFilled := s.EnergyKWh - idle - transitions - rest - s.MigrationEnergyKWh - needed
	if rounding := 1e-9 * s.EnergyKWh; -rounding < partFilled && partFilled < rounding {
		needed, partFilled = needed+partFilled, 0
	}
	s.EnergyNeededKWh, s.EnergyPartFilledKWh = &needed, &partFilled
	s.EnergyIdleKWh, s.EnergyTransitionsKWh, s.EnergyRestKWh = &idle, &transitions, &rest
}
