package workload

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/joulegym/joulegym/env/gpu"
	"github.com/joulegym/joulegym/internal/units"
)

// MaxJobs is the limit on the jobs of one workload, which take 72 bytes each.
const MaxJobs = 50_000_000

// Generator makes up a workload. Its exported fields are its settings in scenario files.
type Generator interface {
	// Generate returns the jobs that arrive before until, for a grid with these sites.
	Generate(r *rand.Rand, until time.Duration, sites []string) (*Workload, error)
}

// Expect returns room for about this many jobs, or the error for too many.
func Expect(jobs float64) ([]Job, error) {
	if jobs > MaxJobs {
		return nil, fmt.Errorf("that is about %.3g jobs, past the limit of %d", jobs, MaxJobs)
	}
	return make([]Job, 0, int(jobs+4*math.Sqrt(jobs))), nil
}

// Size is a VM's demand as scenario files write it.
type Size struct {
	Cores   float64     `yaml:"cores,omitempty" above:"0" max:"1e6"`
	MIPS    int64       `yaml:"mips,omitempty" above:"0" max:"1e9"` // in all, in place of cores
	Memory  units.Bytes `yaml:"memory,omitempty"`
	Network units.Rate  `yaml:"network,omitempty"`

	GPUs     float64 `yaml:"gpus,omitempty" min:"0" max:"1e6"` // a share of one, or a number of whole ones
	GPUModel string  `yaml:"gpu_model,omitempty"`              // those that it allows, joined by |
}

// Check requires one measure of CPU, and GPUs that a job can hold.
func (s *Size) Check() error {
	switch {
	case (s.Cores > 0) == (s.MIPS > 0):
		return errors.New("give either cores or mips")
	case s.GPUs > 1 && s.GPUs != math.Trunc(s.GPUs):
		return fmt.Errorf("gpus: a job shares one GPU or takes whole ones, so it cannot have %g", s.GPUs)
	case s.GPUs == 0 && s.GPUModel != "":
		return errors.New("gpu_model needs gpus")
	}
	return nil
}

// Resources returns the size in the model's units.
func (s *Size) Resources() Resources {
	return Resources{s.MIPS + int64(math.Ceil(s.Cores*Core-1e-6)), int64(s.Memory), int64(s.Network), int64(math.Ceil(s.GPUs*gpu.Whole - 1e-6))}
}

// mayBeWide reports whether it has several GPUs, which makes it a batch job that may span hosts.
func (s Size) mayBeWide() bool { return s.GPUs > 1 }

// GPUModels returns the models of GPU that it allows.
func (s *Size) GPUModels() gpu.Models { return gpu.ParseModels(s.GPUModel) }
