// Package record holds the plain rows that an episode produces. A column's name carries its unit,
// and a figure that is undefined is nil, never NaN.
package record

// Log receives an episode's rows as they are made. It never affects the episode.
type Log interface {
	Step(Step)
	Sample(Sample)
	HostType(HostType)
	Job(Job)
	Workflow(Workflow)
	Site(Site)
}

// CoarseLog is a Log that may do without the rows of steps and jobs, which are then not made.
type CoarseLog interface {
	Log
	Coarse() bool
}

// Step is one decision, and what happened until the next. The first step also covers the time
// before it. An episode without decisions has one step, of kind "none".
type Step struct {
	Step    int64   `parquet:"step"`
	TimeS   float64 `parquet:"time_s"`
	Kind    string  `parquet:"kind"`
	Site    int32   `parquet:"site"`
	Action  int32   `parquet:"action"`
	Reward  float64 `parquet:"reward"`
	EnergyJ float64 `parquet:"energy_j"`
	PowerW  float64 `parquet:"power_w"` // just after the action
	HostsOn int32   `parquet:"hosts_on"`
}

// Sample is the state of the grid at one instant, after all that happens in it.
type Sample struct {
	TimeS       float64        `parquet:"time_s"`
	PowerW      float64        `parquet:"power_w"`
	EnergyKWh   float64        `parquet:"energy_kwh"` // since the episode began
	HostsOn     int32          `parquet:"hosts_on"`
	Utilization Maybe[float64] `parquet:"utilization"` // of the powered hosts' CPU
	JobsRunning int64          `parquet:"jobs_running"`
	JobsWaiting int64          `parquet:"jobs_waiting"`
	UtilityRate float64        `parquet:"utility_rate"`
}

// HostType is the state at one instant of all hosts of one type.
type HostType struct {
	TimeS     float64 `parquet:"time_s"`
	HostType  string  `parquet:"host_type"`
	PowerW    float64 `parquet:"power_w"`
	EnergyKWh float64 `parquet:"energy_kwh"` // since the episode began
	HostsOn   int32   `parquet:"hosts_on"`
}

// Maybe is a figure that may be undefined. Rows that are written by the million use it in place of
// a pointer, which would cost an allocation each. It is stored as a nullable column.
type Maybe[T any] struct {
	Value   T
	Defined bool
}

// Some returns a defined figure.
func Some[T any](v T) Maybe[T] { return Maybe[T]{v, true} }

// Job is the fate of one job, written when it leaves the grid or the episode ends.
type Job struct {
	JobID      int64          `parquet:"job_id"`
	Status     string         `parquet:"status"` // completed, running, waiting or rejected
	Reason     string         `parquet:"reason"` // why it was rejected; empty is stored as null
	ArrivalS   float64        `parquet:"arrival_s"`
	StartS     Maybe[float64] `parquet:"start_s"`
	EndS       Maybe[float64] `parquet:"end_s"`
	WaitS      float64        `parquet:"wait_s"`
	Site       int32          `parquet:"site"`
	Host       Maybe[int32]   `parquet:"host"` // its last
	Cores      Maybe[float64] `parquet:"cores"`
	MIPS       Maybe[float64] `parquet:"mips"`
	MemoryGiB  float64        `parquet:"memory_gib"`
	GPUs       float64        `parquet:"gpus"`
	Hops       int32          `parquet:"hops"`
	Migrations int32          `parquet:"migrations"`
}

// Workflow is the fate of one workflow, written when its last job leaves the grid or the episode ends.
type Workflow struct {
	Workflow      string         `parquet:"workflow"` // its name
	FirstJobID    int64          `parquet:"first_job_id"`
	Status        string         `parquet:"status"` // completed, rejected, unfinished, or partial if the episode lacks some of its jobs
	Jobs          int64          `parquet:"jobs"`
	JobsCompleted int64          `parquet:"jobs_completed"`
	SubmitS       float64        `parquet:"submit_s"` // of its first job
	EndS          Maybe[float64] `parquet:"end_s"`
	MakespanS     Maybe[float64] `parquet:"makespan_s"`
}

// Site is one site's share of a finished episode.
type Site struct {
	Site          int32    `parquet:"site"`
	Name          string   `parquet:"name"`
	Hosts         int32    `parquet:"hosts"`
	EnergyKWh     float64  `parquet:"energy_kwh"`
	HostsOnMean   *float64 `parquet:"hosts_on_mean"`
	Utilization   *float64 `parquet:"utilization"`
	JobsArrived   int64    `parquet:"jobs_arrived"` // submitted here
	JobsCompleted int64    `parquet:"jobs_completed"`
	JobsRejected  int64    `parquet:"jobs_rejected"`
	JobsForwarded int64    `parquet:"jobs_forwarded"`
	WaitTotalS    float64  `parquet:"wait_total_s"`
	UtilityRate   *float64 `parquet:"utility_rate"`
	CarbonKg      *float64 `parquet:"carbon_kg"`
	Cost          *float64 `parquet:"cost"`
	Reward        float64  `parquet:"reward"`
}

// FillPoint is the mean state of the grid after the jobs of a fill at which a whole percent of all GPUs had been asked for.
type FillPoint struct {
	ArrivedPercent   int32   `parquet:"arrived_percent"`
	Jobs             int32   `parquet:"jobs"`
	AllocatedPercent float64 `parquet:"allocated_percent"`
	PowerW           float64 `parquet:"power_w"`
}
