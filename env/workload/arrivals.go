package workload

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/joulegym/joulegym/internal/units"
)

// Arrivals generates VM requests as a Poisson process with a daily rhythm. A request is a burst of VMs
// of one flavour, submitted at any one site.
type Arrivals struct {
	PerHour  float64        `yaml:"per_hour" required:"true" above:"0"` // VMs, on average
	Swing    float64        `yaml:"swing" min:"0" max:"1"`              // of the rate over a day, either way
	Peak     units.Duration `yaml:"peak" max:"1d"`                      // the busiest time of day
	Burst    float64        `yaml:"burst" min:"1" max:"10000"`          // mean VMs in a request; geometric
	Flavours []Flavour      `yaml:"flavours" required:"true"`
}

// Flavour is one kind of VM.
type Flavour struct {
	Size     `yaml:",inline"`
	Weight   float64        `yaml:"weight" above:"0" max:"1e9"`
	Lifetime units.Duration `yaml:"lifetime" required:"true" above:"0"` // median
	Spread   float64        `yaml:"spread" min:"0" max:"10"`            // standard deviation of its logarithm
}

// SetDefaults sets a steady stream of single VMs.
func (a *Arrivals) SetDefaults() { *a = Arrivals{Peak: units.Duration(14 * time.Hour), Burst: 1} }

// SetDefaults sets an even weight and a moderate spread.
func (f *Flavour) SetDefaults() { *f = Flavour{Weight: 1, Spread: 1} }

// Check requires flavours that all measure CPU alike.
func (a *Arrivals) Check() error {
	if len(a.Flavours) == 0 {
		return errors.New("give at least one flavour")
	}
	for _, f := range a.Flavours {
		if (f.MIPS > 0) != (a.Flavours[0].MIPS > 0) {
			return errors.New("give all flavours in cores, or all in mips")
		}
	}
	return nil
}

// Generate thins a process at the peak rate down to the rate of the hour.
func (a *Arrivals) Generate(r *rand.Rand, until time.Duration, sites []string) (*Workload, error) {
	jobs, err := Expect(a.PerHour * until.Hours())
	if err != nil {
		return nil, err
	}
	details := map[*Flavour]*Detail{}
	for i := range a.Flavours {
		if f := &a.Flavours[i]; f.GPUModel != "" {
			details[f] = &Detail{GPUModels: f.GPUModels()}
		}
	}
	gap := 3600 * a.Burst / (a.PerHour * (1 + a.Swing))
	for t := r.ExpFloat64() * gap; t < until.Seconds(); t += r.ExpFloat64() * gap {
		day := (t - time.Duration(a.Peak).Seconds()) / units.Day.Seconds()
		if r.Float64()*(1+a.Swing) > 1+a.Swing*math.Cos(2*math.Pi*day) {
			continue
		}
		f, shared := a.pick(r), r.NormFloat64()
		job := Job{Arrival: units.Seconds(t).Truncate(time.Millisecond), Demand: f.Resources(), Origin: int32(r.IntN(len(sites))), Detail: details[f]}
		for more := true; more; more = r.Float64()*a.Burst > 1 {
			// The VMs of a burst tend to go together: 0.8² + 0.6² = 1 keeps the spread as stated.
			lifetime := time.Duration(f.Lifetime).Seconds() * math.Exp(f.Spread*(0.8*shared+0.6*r.NormFloat64()))
			job.ID, job.Duration = int64(len(jobs)), units.Seconds(math.Ceil(lifetime))
			jobs = append(jobs, job)
		}
	}
	return &Workload{Jobs: jobs, InMIPS: a.Flavours[0].MIPS > 0, Batch: slices.ContainsFunc(a.Flavours, Flavour.mayBeWide)}, nil
}

func (a *Arrivals) pick(r *rand.Rand) *Flavour {
	total := 0.0
	for i := range a.Flavours {
		total += a.Flavours[i].Weight
	}
	i := 0
	for left := r.Float64() * total; i < len(a.Flavours)-1 && left >= a.Flavours[i].Weight; i++ {
		left -= a.Flavours[i].Weight
	}
	return &a.Flavours[i]
}
