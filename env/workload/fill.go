package workload

import (
	"errors"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/joulegym/joulegym/env/gpu"
	"github.com/joulegym/joulegym/internal/units"
)

// Fill makes episodes from a list of jobs by the protocol of Weng et al. (USENIX ATC 2023), which has no clock.
// Jobs come one at a time and never leave, and one that fits nowhere is dropped.
type Fill struct {
	To      FillLimit `yaml:"to"`
	Shuffle bool      `yaml:"shuffle"` // the jobs, and the hosts' numbers, which settle ties
}

// FillLimit is the GPU demand at which a fill ends, as a share of all GPUs. Zero, written off, takes the list as it is.
type FillLimit units.Ratio

// SetDefaults sets the published protocol.
func (f *Fill) SetDefaults() { *f = Fill{To: 1.3, Shuffle: true} }

// UnmarshalText reads a share, or off.
func (l *FillLimit) UnmarshalText(text []byte) error {
	if strings.EqualFold(string(text), "off") || strings.EqualFold(string(text), "false") {
		*l = 0
		return nil
	}
	if err := (*units.Ratio)(l).UnmarshalText(text); err != nil || *l == 0 || *l > 10 {
		return errors.New("give a share of all GPUs above 0 and up to 1000%, such as 130%, or off")
	}
	return nil
}

// MarshalText writes the limit so that UnmarshalText reads it back.
func (l FillLimit) MarshalText() ([]byte, error) {
	if l == 0 {
		return []byte("off"), nil
	}
	return units.Ratio(l).MarshalText()
}

// Random reports whether the seed matters.
func (f *Fill) Random() bool { return f.Shuffle || f.To != 0 }

// Generate returns an episode's jobs for a grid with so many GPUs. A list with too much demand loses jobs at random,
// and one with too little is followed by random copies. The jobs come a second apart.
func (f *Fill) Generate(r *rand.Rand, list *Workload, gpus int) (*Workload, error) {
	total := int64(0)
	for i := range list.Jobs {
		total += list.Jobs[i].Demand.GPU
	}
	if total == 0 {
		return nil, errors.New("no job of the list asks for a GPU")
	}
	limit := total
	if f.To != 0 {
		limit = int64(float64(f.To) * float64(gpus*gpu.Whole))
	}
	jobs, err := Expect(float64(len(list.Jobs)) * float64(limit) / float64(total))
	if err != nil {
		return nil, err
	}
	tooLittle, rows := total < limit, r.Perm(len(list.Jobs))
	left := make([]bool, len(rows))
	for ; total > limit; rows = rows[1:] {
		total, left[rows[0]] = total-list.Jobs[rows[0]].Demand.GPU, true
	}
	for row := range left {
		if !left[row] {
			jobs = append(jobs, list.Jobs[row])
		}
	}
	if f.Shuffle {
		r.Shuffle(len(jobs), func(i, j int) { jobs[i], jobs[j] = jobs[j], jobs[i] })
	}
	for tooLittle {
		job := list.Jobs[r.IntN(len(list.Jobs))]
		if total+min(job.Demand.GPU, gpu.Whole) > limit { // as published, it counts only one of a job's GPUs
			break
		}
		jobs, total = append(jobs, job), total+job.Demand.GPU
	}
	fill := Filling(jobs, list.Mix)
	fill.Batch = list.Batch
	return fill, nil
}

// Filling returns the fill of some jobs in their order. It sets their times.
func Filling(jobs []Job, mix Mix) *Workload {
	for i := range jobs {
		jobs[i].Arrival, jobs[i].Duration = time.Duration(i)*time.Second, Forever
	}
	return &Workload{Jobs: jobs, Mix: mix, Fill: true}
}
