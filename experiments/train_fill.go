package experiments

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/gpu"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/internal/stream"
)

// varyFill returns a fill with another mix than an episode's, so that a learner does not suit only one. Jobs without
// a GPU, with a share, with one and with several each become more or less common. In half of the fills, some shapes
// also come to allow only some models.
func varyFill(s *scenario.Scenario, e env.Episode) (*workload.Workload, error) {
	rng, grid := stream.New(e.Seed, "varied fill"), new(s.Config().Grid)
	var odds [4]float64
	for kind := range odds {
		odds[kind] = math.Exp(rng.NormFloat64())
	}
	choosy, details := max(rng.Float64()-0.5, 0), map[workload.Resources]*workload.Detail{}
	for _, shape := range e.Workload.Mix {
		if shape.Demand.GPU > 0 && rng.Float64() < choosy {
			details[shape.Demand] = &workload.Detail{GPUModels: someModels(grid.Sites[0].Hosts, rng)}
		}
	}
	list := workload.Workload{Batch: e.Workload.Batch}
	for _, job := range e.Workload.Jobs {
		kind := min(job.Demand.GPU, 1) + min(job.Demand.GPU/gpu.Whole, 2)
		job.Detail = cmp.Or(details[job.Demand], job.Detail)
		list.Jobs = append(list.Jobs, slices.Repeat([]workload.Job{job}, int(odds[kind]+rng.Float64()))...)
	}
	if !workload.AskForGPUs(list.Jobs) {
		return e.Workload, nil
	}
	list.Mix = workload.MixOf(list.Jobs)
	fill := workload.Fill{To: cmp.Or(s.File.Workload.Fill.To, 1), Shuffle: true}
	return fill.Generate(rng, &list, grid.GPUs())
}

// someModels returns the models of one or two of the groups' hosts.
func someModels(groups []setup.HostGroup, rng *rand.Rand) gpu.Models {
	return gpu.ParseModels(groups[rng.IntN(len(groups))].GPUModel + "|" + groups[rng.IntN(len(groups))].GPUModel)
}
