package setup

import "time"

// Faults says what fails, and when. Hosts fail whatever their power state, so that every policy meets
// the same faults.
type Faults struct {
	Host, Site   Hazard
	Outages      []Outage
	KeepProgress bool // jobs are VMs with lifetimes, which a crash does not set back
}

// Any reports whether anything can fail.
func (f *Faults) Any() bool { return f.Host.MTBF > 0 || f.Site.MTBF > 0 || len(f.Outages) > 0 }

// Hazard is a recurring random failure. The zero Hazard never strikes.
type Hazard struct {
	MTBF   time.Duration // mean time from repair to failure
	Shape  float64       // of that time's Weibull distribution; 0 means 1, the exponential
	Repair time.Duration // mean of an exponential distribution
}

// Outage is a failure at a set time.
type Outage struct {
	At, For time.Duration // For may be workload.Forever
	Site    int
	Host    int // within the site, or WholeSite
}

// WholeSite is the Host of an outage of all of a site's hosts.
const WholeSite = -1
