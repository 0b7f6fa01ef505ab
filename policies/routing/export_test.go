package routing

// Routes returns the Q of each state that a site has met, by type and forwards left.
func (p *Policy) Routes(site int) map[[2]int][]float64 {
	all := map[[2]int][]float64{}
	for state, r := range p.router.sites[site].rows {
		if t, left := splitState(state); r != nil {
			all[[2]int{t, left}] = r.Q
		}
	}
	return all
}

// LocalQ returns a site's Q where the given types are on offer, at these utilizations.
func (p *Policy) LocalQ(site int, set uint, cpu, other float64) []float64 {
	return p.admitter.sites[site].rows[localState(set, cpu, other)].Q
}
