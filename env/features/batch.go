package features

import (
	"math"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/sidetable"
	"github.com/joulegym/joulegym/power"
)

// batchSet describes picking a queued job under EASY backfilling: first as the next to start or to be given the
// reservation, and after that as one to backfill. The orders that are products of powers of wait, estimate and
// width are linear in its logarithms.
func batchSet() env.Features {
	return env.Features{Name: "batch", Kind: env.Admit, Queue: env.EASY, Open: openBatch, Columns: []string{
		"estimate", "width", "wait", "estimate_squared", "width_squared", "estimate_by_width", "wait_by_width", "wait_by_estimate",
		"machine_share", "wait_over_backlog", "fits",
		"backfill_estimate", "backfill_width", "backfill_outlasts_reservation", "backfill_share_of_time_to_reservation",
	}}
}

func openBatch(*env.Memory) env.Rows {
	var backlogs sidetable.ByID[backlog]
	return func(o *env.Observation, candidates []int, rows []float32, stride int) {
		batchRows(o, backlogs.At(o.Site()).work(o), candidates, rows, stride)
	}
}

func batchRows(o *env.Observation, work float64, candidates []int, rows []float32, stride int) {
	capacity, _, _ := o.Sites().Own()
	reservation, reserved := o.Reservation()
	perCPU, left := 1/float64(max(capacity.CPU, 1)), power.Seconds(reservation.At-o.Now())
	backlog := work * perCPU // the time that the queued jobs would take on the whole machine
	for i, place := range candidates {
		vm, row := o.Queued(place), (*[15]float32)(rows[i*stride:])
		seconds, share, waited := estimateS(o, vm), o.Breadth(vm)*perCPU, power.Seconds(vm.Waited(o.Now()))
		// Each logarithm is 0 at an hour, or at a sixteenth of the machine, and changes by 1 for a factor of 32.
		estimate, width, wait := log32((seconds+10)/3600), log32(16*share+1e-3), log32((waited+10)/3600)
		*row = [15]float32{estimate, width, wait, estimate * estimate, width * width, estimate * width, wait * width, wait * estimate,
			float32(share), float32(waited / (backlog + 86400))}
		if reserved {
			row[11], row[12], row[13], row[14] = estimate, width, flag(seconds > left), float32(min(seconds/(left+1), 1))
		} else {
			row[10] = flag(o.HasRoom(vm))
		}
	}
}

// estimateS returns a job's estimate in seconds, up to a year. It is an hour where there is none.
func estimateS(o *env.Observation, vm *env.VM) float64 {
	length, known := o.Estimate(vm)
	if !known {
		length = time.Hour
	}
	return power.Seconds(min(length, 365*24*time.Hour))
}

func log32(x float64) float32 { return float32(math.Log(x) / (5 * math.Ln2)) }
