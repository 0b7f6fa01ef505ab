package trace

import (
	"bytes"
	"cmp"
	"time"

	"github.com/joulegym/joulegym/env/gpu"
	"github.com/joulegym/joulegym/env/workload"
)

// extras is what a row of any format may add to its job's Detail.
type extras struct {
	estimate time.Duration
	user     int64
	models   gpu.Models
}

// readExtras gives a job its estimate, its user and its GPUs. Jobs that have nothing else in their Detail share one.
func (r *reader) readExtras(j *workload.Job) {
	s := extras{estimate: r.estimate(), user: r.user()}
	if r.has(gpus) {
		s.models = r.readGPUs(j)
	}
	if s.estimate == 0 && r.options.BatchLog && j.Duration != workload.Forever && j.Arrival != traceStart {
		s.estimate = j.Duration
		r.note("where a job has no estimate, schedulers are shown its run time")
	}
	switch {
	case s == extras{}:
	case j.Detail != nil:
		detail := *j.Detail
		detail.Estimate, detail.User, detail.GPUModels, j.Detail = s.estimate, s.user, s.models, &detail
	default:
		if r.details[s] == nil {
			r.details[s] = &workload.Detail{Estimate: s.estimate, User: s.user, GPUModels: s.models}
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
