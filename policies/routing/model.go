package routing

// table is a site's rows by state.
type table map[int]*row

// tables is what all sites have learned.
type tables struct {
	Local  []table `json:"local"`
	Routes []table `json:"routes"`
}

// copyOf returns a copy of a site's table, which is empty if there is none.
func copyOf(bySite []table, site int) table {
	t := table{}
	if site < len(bySite) {
		for state, r := range bySite[site] {
			t[state] = r.clone()
		}
	}
	return t
}
