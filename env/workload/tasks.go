package workload

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/joulegym/joulegym/internal/suggest"
	"github.com/joulegym/joulegym/internal/units"
	"gonum.org/v1/gonum/stat/distuv"
)

// Tasks generates tasks of a few types, each as a Poisson process at the sites that receive it.
type Tasks struct {
	Step  units.Duration `yaml:"step,omitempty"` // arrivals and run times are whole steps of this length
	Per   units.Duration `yaml:"per" above:"0"`  // the time that the rates are given for
	Types []TaskType     `yaml:"types" required:"true"`
}

// TaskType is one type of task. Learners know it by its place in the list.
type TaskType struct {
	Name string             `yaml:"name,omitempty"`
	Rate float64            `yaml:"rate,omitempty" min:"0"` // at each site that At does not name
	At   map[string]float64 `yaml:"at,omitempty"`           // rates by site

	Size     `yaml:",inline"`
	Utility  float64        `yaml:"utility,omitempty" min:"0" max:"1e9"` // for each second that it runs
	Sizes    string         `yaml:"sizes" oneof:"fixed poisson"`         // of cores, Mbit/s and utility
	Duration units.Duration `yaml:"duration,omitempty"`
	Work     float64        `yaml:"work,omitempty" min:"0" max:"1e18"` // million instructions, in place of Duration
	Lengths  string         `yaml:"lengths" oneof:"fixed exponential"` // of Duration or Work

	MaxWait   units.Duration `yaml:"max_wait,omitempty"`
	Slack     units.Duration `yaml:"slack,omitempty"`
	MinMIPS   int64          `yaml:"min_mips,omitempty" min:"0"`
	Tags      []string       `yaml:"tags,omitempty"`
	Inputs    []string       `yaml:"inputs,omitempty"`
	Output    units.Bytes    `yaml:"output,omitempty"`
	Divisible bool           `yaml:"divisible,omitempty"`
}

// SetDefaults gives rates by the hour.
func (t *Tasks) SetDefaults() { *t = Tasks{Per: units.Duration(time.Hour)} }

// SetDefaults sets tasks of one size and of exponential length.
func (t *TaskType) SetDefaults() { *t = TaskType{Sizes: "fixed", Lengths: "exponential"} }

// Check requires types that all measure CPU alike.
func (t *Tasks) Check() error {
	if len(t.Types) == 0 {
		return errors.New("give at least one type")
	}
	if slices.ContainsFunc(t.Types, func(k TaskType) bool { return (k.MIPS > 0) != (t.Types[0].MIPS > 0) }) {
		return errors.New("give all types in cores, or all in mips")
	}
	return nil
}

// Check requires a size, a length and somewhere to arrive.
func (t *TaskType) Check() error {
	for _, site := range slices.Sorted(maps.Keys(t.At)) {
		if t.At[site] < 0 {
			return fmt.Errorf("the rate at %s is negative", site)
		}
	}
	switch {
	case (t.Duration > 0) == (t.Work > 0):
		return errors.New("give either duration or work")
	case t.Divisible && t.GPUs > 0:
		return errors.New("a divisible task cannot have gpus, since its shares are any fraction of it, and GPUs go whole")
	case t.Rate == 0 && len(t.At) == 0:
		return errors.New("give its rate at every site, or its rates by site, as in at: {north: 40}")
	}
	return t.Size.Check()
}

// source is the arrivals of one type at one site.
type source struct {
	kind   *TaskType
	detail *Detail
	site   int32
	upTo   float64 // arrivals a second of this source and those before it
}

func (t *Tasks) sources(sites []string) (all []source, perSecond float64, err error) {
	for i := range t.Types {
		k := &t.Types[i]
		for _, name := range slices.Sorted(maps.Keys(k.At)) {
			if !slices.Contains(sites, name) {
				return nil, 0, suggest.Unknown("site", name, sites)
			}
		}
		detail := &Detail{Type: i, MaxWait: time.Duration(k.MaxWait), Slack: time.Duration(k.Slack), MinMIPS: k.MinMIPS,
			Work: k.Work, Tags: k.Tags, Inputs: k.Inputs, Output: int64(k.Output), Divisible: k.Divisible, GPUModels: k.GPUModels()}
		for site, name := range sites {
			rate, named := k.At[name]
			if !named {
				rate = k.Rate
			}
			if rate > 0 {
				perSecond += rate / time.Duration(t.Per).Seconds()
				all = append(all, source{k, detail, int32(site), perSecond})
			}
		}
	}
	return all, perSecond, nil
}

// Generate draws one process at the sum of all rates, and gives each arrival to a source.
func (t *Tasks) Generate(r *rand.Rand, until time.Duration, sites []string) (*Workload, error) {
	sources, rate, err := t.sources(sites)
	if err != nil {
		return nil, err
	}
	jobs, err := Expect(rate * until.Seconds())
	if err != nil {
		return nil, err
	}
	step := cmp.Or(time.Duration(t.Step), time.Millisecond)
	for at := r.ExpFloat64() / rate; at < until.Seconds(); at += r.ExpFloat64() / rate {
		i, _ := slices.BinarySearchFunc(sources, r.Float64()*rate, func(s source, v float64) int { return cmp.Compare(s.upTo, v) })
		job := sources[i].draw(r, step)
		job.ID, job.Arrival = int64(len(jobs)), units.Seconds(at).Truncate(step)
		jobs = append(jobs, job)
	}
	return &Workload{Jobs: jobs, InMIPS: t.Types[0].MIPS > 0, Batch: slices.ContainsFunc(t.Types, TaskType.mayBeWide)}, nil
}

func (s *source) draw(r *rand.Rand, step time.Duration) Job {
	k, length := s.kind, 1.0
	size, job := k.Size, Job{Origin: s.site, Utility: float32(k.Utility), Detail: s.detail}
	if k.Sizes == "poisson" {
		size.Cores, size.MIPS = max(poisson(r, k.Cores), min(k.Cores, 1)), max(int64(poisson(r, float64(k.MIPS))), min(k.MIPS, 1))
		size.Network = units.Rate(1e6 * poisson(r, float64(k.Network)/1e6))
		job.Utility = float32(poisson(r, k.Utility))
	}
	if k.Lengths == "exponential" {
		length = r.ExpFloat64()
	}
	if k.Work == 0 {
		job.Duration = max(units.Seconds(time.Duration(k.Duration).Seconds()*length).Round(step), step)
	} else if length != 1 {
		job.Detail = new(*s.detail)
		job.Detail.Work = math.Ceil(k.Work * length)
	}
	job.Demand = size.Resources()
	return job
}

func poisson(r *rand.Rand, mean float64) float64 {
	if mean == 0 {
		return 0
	}
	return distuv.Poisson{Lambda: mean, Src: r}.Rand()
}
