// Package picture gathers the data behind the pictures of a run. It only reads the grid, and what it keeps is bounded.
package picture

import (
	"cmp"
	"time"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/env/workload"
)

// Recorder follows one episode.
type Recorder struct {
	hostMap hostMap
	carbon  carbon
	gantt   gantt
}

// New starts to record a grid from now on. It takes the jobs to come, and the run's end or workload.Forever.
func New(g *grid.Grid, jobs []workload.Job, until time.Duration, withGantt bool) *Recorder {
	if until == workload.Forever { // The run lasts at least until the last job arrives.
		until = g.Clock.Now
		if len(jobs) > 0 {
			until = max(until, jobs[len(jobs)-1].Arrival)
		}
	}
	r := &Recorder{newHostMap(g, until), newCarbon(g, until), gantt{next: workload.Forever}}
	if withGantt {
		r.gantt = newGantt(g, jobs)
	}
	return r
}

// Next returns when Read must next be called.
func (r *Recorder) Next() time.Duration { return min(r.hostMap.next, r.carbon.next, r.gantt.next) }

// Read takes the readings that are due now.
func (r *Recorder) Read(now time.Duration) {
	if r.hostMap.next == now {
		r.hostMap.add(r.hostMap.read())
	}
	if r.carbon.next == now {
		r.carbon.add(r.carbon.read())
	}
	if r.gantt.next == now {
		r.gantt.open()
	}
}

// Hears returns the events that Note needs. They change with Read, and with the last that is needed.
func (r *Recorder) Hears() grid.EventKinds { return r.gantt.hears }

// Note takes in an event, and reports whether it was the last that is needed.
func (r *Recorder) Note(e *grid.Event) (last bool) {
	return r.gantt.hears.Has(e.Kind) && r.gantt.note(e)
}

// Finish returns the pictures up to now. A run in which no time has passed has none.
func (r *Recorder) Finish() record.Pictures {
	if len(r.hostMap.readings) == 0 {
		return record.Pictures{}
	}
	return record.Pictures{HostMap: r.hostMap.rows(), Gantt: r.gantt.rows(), Carbon: r.carbon.rows()}
}

// series is readings at equal steps of time. When it is full, it drops every second one and doubles its step.
type series[T any] struct {
	readings   []T
	from, next time.Duration
	step       time.Duration
	most       int // an even number
}

// newSeries returns a series of at most so many readings, of which three quarters reach until the expected end.
func newSeries[T any](from, until time.Duration, most int) series[T] {
	expected := cmp.Or(until-from, time.Minute) // if all jobs come at once, nothing is known
	return series[T]{from: from, next: from, step: max(expected/time.Duration(most*3/4), time.Millisecond), most: most}
}

func (s *series[T]) add(reading T) {
	if len(s.readings) == s.most {
		for i := range s.most / 2 {
			s.readings[i] = s.readings[2*i]
		}
		s.readings, s.step = s.readings[:s.most/2], 2*s.step
	}
	s.readings = append(s.readings, reading)
	s.next += min(s.step, workload.Forever-s.next)
}

// stretch returns the time of a reading, and that of the next or of the end.
func (s *series[T]) stretch(i int, end time.Duration) (from, to time.Duration) {
	from = s.from + time.Duration(i)*s.step
	return from, from + min(s.step, end-from)
}
