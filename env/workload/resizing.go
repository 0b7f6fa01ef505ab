package workload

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/joulegym/joulegym/internal/units"
)

// Elastic generates VMs that are each one share of a host in every resource, and that may resize as
// they run. Arrivals are a Poisson process, shares are uniform and lifetimes exponential.
type Elastic struct {
	PerHour  float64        `yaml:"per_hour" required:"true" above:"0"`
	Host     Size           `yaml:"host" required:"true"` // what a share of 1 is
	Least    units.Ratio    `yaml:"least" above:"0" max:"1"`
	Most     units.Ratio    `yaml:"most" above:"0" max:"1"`
	Lifetime units.Duration `yaml:"lifetime" above:"0"` // mean

	Resize   bool     `yaml:"resize"`
	Resizing Resizing `yaml:"resizing"`
}

// Resizing is a random walk of a VM's share.
type Resizing struct {
	Every  units.Duration `yaml:"every" min:"1s"`
	Chance units.Ratio    `yaml:"chance" above:"0" max:"1"` // of a resize, each time
	Spread float64        `yaml:"spread" min:"0" max:"10"`  // standard deviation of the logarithm of its factor
	Least  units.Ratio    `yaml:"least" above:"0" max:"1"`
	Most   units.Ratio    `yaml:"most" above:"0" max:"1"`
}

// SetDefaults sets the VMs of the enacloud scenario.
func (e *Elastic) SetDefaults() {
	*e = Elastic{Least: 0.05, Most: 0.6, Lifetime: units.Duration(time.Hour)}
	e.Resizing.SetDefaults()
}

// SetDefaults sets a change of about 15% every 20 minutes.
func (r *Resizing) SetDefaults() {
	*r = Resizing{Every: units.Duration(time.Minute), Chance: 0.05, Spread: 0.15, Least: 0.02, Most: 0.9}
}

// Check requires bounds that are in order.
func (e *Elastic) Check() error {
	if e.Least > e.Most || e.Resizing.Least > e.Resizing.Most {
		return errors.New("least is greater than most")
	}
	if e.Host.GPUs > 0 {
		return errors.New("elastic VMs cannot have gpus, since they are any share of a host and may resize, and a job's GPUs are fixed; use arrivals")
	}
	return nil
}

// Generate gives the same VMs with resizing as without.
func (e *Elastic) Generate(r *rand.Rand, until time.Duration, sites []string) (*Workload, error) {
	expected := e.PerHour * until.Hours()
	if n := expected * float64(min(time.Duration(e.Lifetime), until)) / float64(e.Resizing.Every) * float64(e.Resizing.Chance); e.Resize && n > MaxJobs {
		return nil, fmt.Errorf("that is about %.3g resizes, past the limit of %d", n, MaxJobs)
	}
	jobs, err := Expect(expected)
	if err != nil {
		return nil, err
	}
	var source rand.PCG
	var resizes []Resize
	walk, gap := rand.New(&source), 3600/e.PerHour
	for t := r.ExpFloat64() * gap; t < until.Seconds(); t += r.ExpFloat64() * gap {
		share := float64(e.Least) + r.Float64()*float64(e.Most-e.Least)
		job := Job{ID: int64(len(jobs)), Arrival: units.Seconds(t).Truncate(time.Millisecond), Demand: e.demand(share),
			Duration: units.Seconds(math.Ceil(r.ExpFloat64() * time.Duration(e.Lifetime).Seconds())), Origin: int32(r.IntN(len(sites)))}
		if source.Seed(r.Uint64(), r.Uint64()); e.Resize {
			resizes = e.appendResizes(resizes[:0], walk, share, min(job.Duration, until-job.Arrival))
			job.Detail = &Detail{Resizes: slices.Clone(resizes)}
		}
		jobs = append(jobs, job)
	}
	return &Workload{Jobs: jobs, InMIPS: e.Host.MIPS > 0}, nil
}

func (e *Elastic) appendResizes(resizes []Resize, r *rand.Rand, share float64, within time.Duration) []Resize {
	z := &e.Resizing
	for turns := 0.0; ; {
		turns += 1 + math.Floor(r.ExpFloat64()/-math.Log1p(-float64(z.Chance))) // geometric
		if turns*float64(z.Every) >= float64(within) {
			return resizes
		}
		share = min(max(share*math.Exp(z.Spread*r.NormFloat64()), float64(z.Least)), float64(z.Most))
		resizes = append(resizes, Resize{time.Duration(turns) * time.Duration(z.Every), e.demand(share)})
	}
}

// demand rounds a share to whole units of CPU, so that it is the same in every resource.
func (e *Elastic) demand(share float64) Resources {
	host := e.Host.Resources()
	return host.Scale(max(math.Round(share*float64(host.CPU)), 1) / float64(host.CPU))
}
