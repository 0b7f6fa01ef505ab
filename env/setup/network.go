package setup

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/joulegym/joulegym/internal/queue"
	"github.com/joulegym/joulegym/internal/units"
)

// Path is what a transfer between two sites meets.
type Path struct {
	Latency   time.Duration
	Bandwidth float64 // bits a second; may be +Inf
}

// Time returns how long it takes to send bytes in a number of messages, one after another.
func (p Path) Time(messages, bytes int64) time.Duration {
	return units.Seconds(float64(messages)*p.Latency.Seconds() + float64(bytes)*8/p.Bandwidth)
}

// Link joins two sites in both directions. A link from a site to itself is its local network.
type Link struct {
	A, B int
	Path
}

// Network holds the paths between all sites. It does not change, and transfers do not contend.
type Network struct {
	paths      [][]Path
	neighbours [][]int
	linked     []bool        // for each pair of sites
	farthest   time.Duration // the greatest latency
}

// Unreachable is the error for a site that no path leads to from the first.
type Unreachable struct{ Site int }

func (u Unreachable) Error() string { return fmt.Sprintf("no links lead to site %d", u.Site) }

var noDelay = Path{Bandwidth: math.Inf(1)}

// NewNetwork joins sites by links. Neighbours use their link, the last given if there are several;
// other sites use the path of least latency, at the bandwidth of its slowest link.
func NewNetwork(sites int, links []Link) (*Network, error) {
	n := &Network{paths: make([][]Path, sites), neighbours: make([][]int, sites), linked: make([]bool, sites*sites)}
	for i := range sites {
		n.paths[i] = make([]Path, sites)
		n.paths[i][i] = noDelay
	}
	for _, l := range links {
		if l.A != l.B && !n.Linked(l.A, l.B) {
			n.linked[l.A*sites+l.B], n.linked[l.B*sites+l.A] = true, true
			n.neighbours[l.A], n.neighbours[l.B] = append(n.neighbours[l.A], l.B), append(n.neighbours[l.B], l.A)
		}
		n.paths[l.A][l.B], n.paths[l.B][l.A] = l.Path, l.Path
	}
	for from := range sites {
		slices.Sort(n.neighbours[from])
		if len(n.neighbours[from]) == sites-1 {
			continue
		}
		for to, path := range n.search(from) {
			if path.Bandwidth == 0 {
				return nil, Unreachable{to}
			}
			if n.paths[from][to].Bandwidth == 0 {
				n.paths[from][to] = path
			}
		}
	}
	for _, paths := range n.paths {
		for _, path := range paths {
			n.farthest = max(n.farthest, path.Latency)
		}
	}
	return n, nil
}

// search finds the best paths from one site by relaxing links, widest first among equally quick ones.
func (n *Network) search(from int) []Path {
	best := make([]Path, len(n.paths))
	best[from] = noDelay
	var improved queue.Queue[int]
	for improved.Push(from); improved.Len() > 0; {
		via := improved.Pop()
		for _, to := range n.neighbours[via] {
			link, old := n.paths[via][to], best[to]
			p := Path{best[via].Latency + link.Latency, min(best[via].Bandwidth, link.Bandwidth)}
			if old.Bandwidth == 0 || p.Latency < old.Latency || p.Latency == old.Latency && p.Bandwidth > old.Bandwidth {
				best[to] = p
				improved.Push(to)
			}
		}
	}
	return best
}

// FreeNetwork joins every site to every other, with no delay.
func FreeNetwork(sites int) *Network {
	var links []Link
	for a := range sites {
		for b := range a {
			links = append(links, Link{a, b, noDelay})
		}
	}
	n, _ := NewNetwork(sites, links) // every site is linked to every other
	return n
}

// Path returns the path between two sites, or within one.
func (n *Network) Path(from, to int) Path { return n.paths[from][to] }

// Neighbours returns the sites that one is linked to, in order. They must not be changed.
func (n *Network) Neighbours(site int) []int { return n.neighbours[site] }

// Linked reports whether two different sites are neighbours.
func (n *Network) Linked(a, b int) bool { return n.linked[a*len(n.paths)+b] }

// Rounds returns how many rounds of reports are in use at once, if they are made this often.
func (n *Network) Rounds(every time.Duration) int { return int((n.farthest+every-1)/every) + 1 }
