// Package nearby orders sites by latency, so that a search can stop where the way alone costs too much.
package nearby

import (
	"cmp"
	"slices"

	"github.com/joulegym/joulegym/env"
)

// Sites returns all sites, the deciding one first and then the nearest. Equally near ones are in order of
// number, going round from a given one.
func Sites(o *env.Observation, from int) []int32 {
	view, here := o.Sites(), o.Site()
	sites := append(make([]int32, 0, view.Count()), int32(here))
	for i := range view.Count() {
		if site := (from + i) % view.Count(); site != here {
			sites = append(sites, int32(site))
		}
	}
	slices.SortStableFunc(sites[1:], func(x, y int32) int {
		return cmp.Compare(view.Path(here, int(x)).Latency, view.Path(here, int(y)).Latency)
	})
	return sites
}
