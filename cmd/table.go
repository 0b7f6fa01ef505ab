package cmd

import (
	"fmt"
	"io"

	"github.com/joulegym/joulegym/results"
)

// printTable prints each run's energy and books.
func printTable(w io.Writer, runs []results.Run, _ string) error {
	for _, r := range runs {
		_, err := fmt.Fprintf(w, "%s seed %d: %.4f kWh (bound %.2f), waited %.0f s, %d arrived = %d completed + %d running + %d waiting + %d rejected\n",
			r.Policy, r.Seed, r.EnergyKWh, r.EnergyBoundKWh, r.WaitTotalS, r.JobsArrived, r.JobsCompleted, r.JobsRunning, r.JobsWaiting, r.JobsRejected)
		if err != nil {
			return err
		}
	}
	return nil
}
