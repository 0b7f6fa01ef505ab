package env

import (
	"slices"

	"github.com/joulegym/joulegym/env/ledger"
	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/power"
)

// bounds are the bound on all of a run's energy, and that on the part which hosts draw while they run jobs.
type bounds struct{ all, working bound }

func (e *Env) solveBounds(m measure) bounds {
	offers, dearest := e.offers()
	all := solveBound(m, offers, dearest)
	if !slices.ContainsFunc(offers, func(o offer) bool { return o.rest > 0 }) {
		return bounds{all, all}
	}
	for i := range offers {
		offers[i].rest = 0
	}
	return bounds{all, solveBound(m, offers, dearest)}
}

// addEnergyParts says where a summary's energy went. It needs the total, and the energy of migration.
func addEnergyParts(s *record.Summary, m measure, b bounds) {
	kWh := func(a ledger.Activity) float64 { return (m.to.Parts[a] - m.from.Parts[a]) / power.JoulesPerKWh }
	idle, transitions, rest := kWh(ledger.Idle), kWh(ledger.Changing), kWh(ledger.Resting)
	needed := b.working.joules(m) / power.JoulesPerKWh
	partFilled := s.EnergyKWh - idle - transitions - rest - s.MigrationEnergyKWh - needed
	if rounding := 1e-9 * s.EnergyKWh; -rounding < partFilled && partFilled < rounding {
		needed, partFilled = needed+partFilled, 0
	}
	s.EnergyBoundKWh, s.EnergyWastedKWh = b.all.joules(m)/power.JoulesPerKWh, new(idle+transitions)
	s.EnergyNeededKWh, s.EnergyPartFilledKWh = &needed, &partFilled
	s.EnergyIdleKWh, s.EnergyTransitionsKWh, s.EnergyRestKWh = &idle, &transitions, &rest
}
