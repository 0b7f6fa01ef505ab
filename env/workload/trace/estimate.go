package trace

import (
	"bytes"
	"cmp"
	"time"

	"github.com/joulegym/joulegym/env/workload"
)

// submitter is what a row says of who submitted its job, and of how long they thought it would run.
type submitter struct {
	estimate time.Duration
	user     int64
}

// readSubmitter gives a job its estimate and its user. Jobs that have nothing else in their Detail share one.
func (r *reader) readSubmitter(j *workload.Job) {
	s := submitter{r.estimate(), r.user()}
	if s.estimate == 0 && r.options.BatchLog && j.Duration != workload.Forever && j.Arrival != traceStart {
		s.estimate = j.Duration
		r.note("where a job has no estimate, schedulers are shown its run time")
	}
	switch {
	case s == submitter{}:
	case j.Detail != nil:
		detail := *j.Detail
		detail.Estimate, detail.User, j.Detail = s.estimate, s.user, &detail
	default:
		if r.details[s] == nil {
			r.details[s] = &workload.Detail{Estimate: s.estimate, User: s.user}
		}
		j.Detail = r.details[s]
	}
}

// estimate returns 0 for a cell that is not positive, or is a word such as Slurm's UNLIMITED or Partition_Limit.
func (r *reader) estimate() time.Duration {
	c := r.at[estimate]
	if c.index < 0 {
		return 0
	}
	if v, isNumber := r.TryNumber(c.index); isNumber && v <= 0 || !isNumber && !bytes.ContainsAny(r.Text(c.index), "0123456789") {
		return 0
	}
	if c.assumed {
		c.worth = cmp.Or(r.at[duration].worth, c.worth)
	}
	return time.Duration(r.amount(&c, duration))
}

func (r *reader) user() int64 {
	c := r.at[user].index
	if c < 0 || r.Blank(c) {
		return 0
	}
	if n, isNumber := r.Integer(c); isNumber {
		return max(n, 0)
	}
	return hash(r.Text(c)) & (1<<53 - 1) // which a float holds exactly
}
