package trace

import (
	"cmp"
	"time"

	"github.com/joulegym/joulegym/env/workload"
)

// The two meanings of a deadline: an instant, written as the arrivals are, or a time after the job's arrival.
const absolute, relative = "absolute", "relative"

// readDeadline gives a job the time from its arrival to its deadline as its slack, from which
// settleDeadlines takes its duration. A cell that is empty, 0 or negative is no deadline.
func (r *reader) readDeadline(j *workload.Job) {
	c := r.at[deadline]
	v, isNumber := r.TryNumber(c.index)
	if r.blank(deadline) || isNumber && v <= 0 || j.Arrival == traceStart {
		return
	}
	var allowed time.Duration
	switch {
	case r.deadlines == relative:
		if c.assumed {
			c.unit, c.worth = r.at[duration].unit, r.at[duration].worth
		}
		allowed = time.Duration(r.amount(&c, duration))
		r.reportColumn(deadline.String(), c.index, unitName(duration, c)+" after arrival")
	case r.deadlines == absolute || r.IsDate(c.index) || j.Arrival >= earliestDate && v >= earliestDate.Seconds():
		if allowed = r.instantFrom(deadline, j.Arrival) - j.Arrival; allowed < 0 {
			r.Refuse(c.index, "is before the job's arrival")
		}
	default:
		r.doubtDeadlines()
		return
	}
	detail := *cmp.Or(j.Detail, &workload.Detail{})
	detail.Slack, j.Detail = max(allowed, 1), &detail
}

// settleDeadlines turns the time by which each job should end into that by which it should start.
func (r *reader) settleDeadlines() {
	for i := range r.Jobs {
		j := &r.Jobs[i]
		if j.Detail == nil || j.Detail.Slack == 0 || r.rows[i].copies == 0 {
			continue
		}
		if j.Duration > j.Detail.Slack {
			r.repairJob(i, "it cannot end by its deadline: it should start at once")
		}
		j.Detail.Slack = max(j.Detail.Slack-j.Duration, 1) // 0 would be no deadline
	}
}
