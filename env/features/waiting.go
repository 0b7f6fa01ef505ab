package features

import "github.com/joulegym/joulegym/env"

// waitingSet describes starting a queued VM now, ahead of those before it.
func waitingSet() env.Features {
	return set("waiting", env.Admit, waitingRows,
		"starts", "overtakes", "share", "stays_20m", "stays_2h", "share_staying_2h", "share_by_scarcity", "starts_by_queue")
}

func waitingRows(v *site, o *env.Observation, candidates []int, rows []float32, stride int) {
	capacity, free, _ := o.Sites().Own()
	scarcity := 1 - float32(free.CPU)/float32(max(capacity.CPU, 1))
	for i, place := range candidates {
		vm := o.Queued(place)
		share, runs := v.reference.perLimit.of(o.Want(vm)).most(), &v.lives.VM(o, vm).Runs
		if o.Want(vm).GPU > 0 {
			share = greater(share, float32(o.Breadth(vm))*v.perCPU)
		}
		*(*[8]float32)(rows[i*stride:]) = [8]float32{
			1, squash(float32(place)), share, runs[in20m], runs[in2h], share * runs[in2h], share * scarcity, squash(float32(o.QueueLen()) / 10),
		}
	}
}
