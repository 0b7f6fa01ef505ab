package ledger

// These objectives judge a fill, in which a job that fits must be placed. So each charges more for a refusal than it could gain.

func allocation(b *Books) float64 { return -b.Count(FillShortfall) - 100*b.Count(JobsRefused) }

func wattsPerGPU(b *Books) float64 {
	return -b.Count(FillWatts)/max(b.Count(FillGPUs), 1) - max(b.scale.watts, 1)*b.Count(JobsRefused)
}
