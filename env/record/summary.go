package record

// Summary is the outcome of one episode.
type Summary struct {
	DurationS     float64 `parquet:"duration_s" json:"duration_s"`
	Decisions     int64   `parquet:"decisions" json:"decisions"`
	Objective     string  `parquet:"objective" json:"objective"`           // the name of what the rewards add up to
	Reward        float64 `parquet:"reward" json:"reward"`                 // their sum
	TrueLifetimes bool    `parquet:"true_lifetimes" json:"true_lifetimes"` // policies were shown the future

	EnergyKWh           float64  `parquet:"energy_kwh" json:"energy_kwh"`
	EnergyBoundKWh      float64  `parquet:"energy_bound_kwh" json:"energy_bound_kwh"`   // the least with which the same work could be done in the same time
	EnergyWastedKWh     *float64 `parquet:"energy_wasted_kwh" json:"energy_wasted_kwh"` // by hosts that were idle, waking or stopping
	PowerEndW           *float64 `parquet:"power_end_w" json:"power_end_w"`
	CarbonKg            *float64 `parquet:"carbon_kg" json:"carbon_kg"`
	Cost                *float64 `parquet:"cost" json:"cost"` // in the price series' currency
	HostsOnMean         *float64 `parquet:"hosts_on_mean" json:"hosts_on_mean"`
	Utilization         *float64 `parquet:"utilization" json:"utilization"`                   // CPU used, of the powered hosts' CPU
	ReservedUtilization *float64 `parquet:"reserved_utilization" json:"reserved_utilization"` // CPU reserved, likewise

	// These five and MigrationEnergyKWh add up to EnergyKWh.
	EnergyNeededKWh      *float64 `parquet:"energy_needed_kwh" json:"energy_needed_kwh"`           // the bound, if hosts without a job drew nothing
	EnergyPartFilledKWh  *float64 `parquet:"energy_part_filled_kwh" json:"energy_part_filled_kwh"` // what hosts with jobs drew beyond that
	EnergyIdleKWh        *float64 `parquet:"energy_idle_kwh" json:"energy_idle_kwh"`
	EnergyTransitionsKWh *float64 `parquet:"energy_transitions_kwh" json:"energy_transitions_kwh"` // waking and stopping
	EnergyRestKWh        *float64 `parquet:"energy_rest_kwh" json:"energy_rest_kwh"`               // off or asleep

	GPUAllocation     *float64 `parquet:"gpu_allocation" json:"gpu_allocation"`           // the share of all GPUs that is held at the end
	GPUAllocationMean *float64 `parquet:"gpu_allocation_mean" json:"gpu_allocation_mean"` // and over time
	FillAllocation    *float64 `parquet:"fill_allocation" json:"fill_allocation"`         // in a fill, once 100% has been asked for, or at its end if that is sooner
	PowerPerGPUW      *float64 `parquet:"power_per_gpu_w" json:"power_per_gpu_w"`         // in a fill, for each allocated GPU while 10 to 80% has been asked for

	JobsArrived   int64 `parquet:"jobs_arrived" json:"jobs_arrived"`
	JobsCompleted int64 `parquet:"jobs_completed" json:"jobs_completed"`
	JobsRunning   int64 `parquet:"jobs_running" json:"jobs_running"`
	JobsWaiting   int64 `parquet:"jobs_waiting" json:"jobs_waiting"`   // queued, booting or between sites
	JobsRejected  int64 `parquet:"jobs_rejected" json:"jobs_rejected"` // the sum of the next three
	JobsUnfit     int64 `parquet:"jobs_unfit" json:"jobs_unfit"`       // too large for every host they could reach
	JobsRefused   int64 `parquet:"jobs_refused" json:"jobs_refused"`   // by the policy
	JobsExpired   int64 `parquet:"jobs_expired" json:"jobs_expired"`   // past their maximum wait

	JobsInherited int64 `parquet:"jobs_inherited" json:"jobs_inherited"` // left by the time before a warm span; they are in none of the above

	WorkDoneCoreH   *float64 `parquet:"work_done_core_h" json:"work_done_core_h"`     // useful work, as time on the fastest core
	WorkUndoneCoreH *float64 `parquet:"work_undone_core_h" json:"work_undone_core_h"` // of jobs that were turned away, or were behind at the end

	WaitTotalS      float64  `parquet:"wait_total_s" json:"wait_total_s"`
	WaitMeanS       *float64 `parquet:"wait_mean_s" json:"wait_mean_s"`             // over jobs that arrived
	TurnaroundMeanS *float64 `parquet:"turnaround_mean_s" json:"turnaround_mean_s"` // over jobs that completed
	WaitMaxS        *float64 `parquet:"wait_max_s" json:"wait_max_s"`               // of any job that arrived, even if it still waits
	SlowdownMean    *float64 `parquet:"slowdown_mean" json:"slowdown_mean"`         // bounded at 10 s, over jobs that completed
	DeadlinesMissed int64    `parquet:"deadlines_missed" json:"deadlines_missed"`
	UtilityRate     *float64 `parquet:"utility_rate" json:"utility_rate"`
	HopsMean        *float64 `parquet:"hops_mean" json:"hops_mean"`

	WorkflowsCompleted int64    `parquet:"workflows_completed" json:"workflows_completed"`
	MakespanMeanS      *float64 `parquet:"makespan_mean_s" json:"makespan_mean_s"` // over those, from the first submission to the last end

	Migrations         int64    `parquet:"migrations" json:"migrations"`
	MigrationEnergyKWh float64  `parquet:"migration_energy_kwh" json:"migration_energy_kwh"` // included in energy_kwh
	OverloadFraction   *float64 `parquet:"overload_fraction" json:"overload_fraction"`       // of powered host time
	ShortfallFraction  *float64 `parquet:"shortfall_fraction" json:"shortfall_fraction"`     // of CPU demand, lost to overload
	PDM                *float64 `parquet:"pdm" json:"pdm"`                                   // share of CPU demand lost to migration
	SLAV               *float64 `parquet:"slav" json:"slav"`                                 // overload_fraction times pdm

	HostFailures       int64    `parquet:"host_failures" json:"host_failures"`
	Recoveries         int64    `parquet:"recoveries" json:"recoveries"` // crashed VMs that ran again
	Restarts           int64    `parquet:"restarts" json:"restarts"`     // those that had to begin again
	LostWorkS          float64  `parquet:"lost_work_s" json:"lost_work_s"`
	RecoveryDelayMeanS *float64 `parquet:"recovery_delay_mean_s" json:"recovery_delay_mean_s"` // from a crash until the VM runs again
	Snapshots          int64    `parquet:"snapshots" json:"snapshots"`
	SnapshotCostS      float64  `parquet:"snapshot_cost_s" json:"snapshot_cost_s"`
	SnapshotEveryMeanS *float64 `parquet:"snapshot_every_mean_s" json:"snapshot_every_mean_s"` // running time between snapshots
	ReplayedBytes      int64    `parquet:"replayed_bytes" json:"replayed_bytes"`
	ProcessMoves       int64    `parquet:"process_moves" json:"process_moves"` // by sentinels, to faster hosts
}
