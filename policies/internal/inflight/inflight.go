// Package inflight counts the jobs that have been sent to a site, and that its reports do not show yet.
// Without that, a burst of jobs would all go to the site that last looked free.
package inflight

import (
	"time"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/sites"
	"github.com/joulegym/joulegym/internal/queue"
)

// Jobs is those for one site, and is empty in its zero value.
type Jobs struct {
	jobs  queue.Queue[job]
	total grid.Resources
}

type job struct {
	shown time.Duration
	size  grid.Resources
}

// Add counts a job until there is a report from the given time or later. These times must not fall.
func (j *Jobs) Add(size grid.Resources, shown time.Duration) {
	j.jobs.Push(job{shown, size})
	j.total = j.total.Plus(size)
}

// Beyond forgets the jobs that a report shows, and returns what the others want.
func (j *Jobs) Beyond(r *sites.Report) grid.Resources {
	for j.jobs.Len() > 0 && j.jobs.Items()[0].shown <= r.At {
		j.total = j.total.Minus(j.jobs.Pop().size)
	}
	return j.total
}

// Clone returns an independent copy.
func (j *Jobs) Clone() Jobs { return Jobs{j.jobs.Clone(), j.total} }
