package record

// PictureLog is a Log that also wants the pictures of an episode, which it is given at the end.
type PictureLog interface {
	Log
	Pictures(Pictures)
}

// FillLog is a Log that also wants the curve of a fill, which it is given at the end.
type FillLog interface {
	Log
	Fill([]FillPoint)
}

// Pictures are tables whose size is bounded, whatever the hosts, the jobs and the length of the episode.
type Pictures struct {
	HostMap []HostBand
	Gantt   []GanttBar
	Carbon  []CarbonLoad
}

// HostBand counts some neighbouring hosts by what they do at an instant, after all that happens in it.
type HostBand struct {
	TimeS     float64        `parquet:"time_s"`
	UntilS    float64        `parquet:"until_s"` // the next instant of the map
	FirstHost int32          `parquet:"first_host"`
	Hosts     int32          `parquet:"hosts"` // the sum of the next six
	Working   int32          `parquet:"working"`
	Idle      int32          `parquet:"idle"`
	Changing  int32          `parquet:"changing"` // waking or stopping
	Asleep    int32          `parquet:"asleep"`
	Off       int32          `parquet:"off"`
	Failed    int32          `parquet:"failed"`
	Load      Maybe[float64] `parquet:"load"` // the mean of the working hosts: CPU in use, or GPUs allocated if they have any
}

// GanttBar is a stretch of time in which a job holds a stretch of the hosts. Host h reaches from h to h+1, and a job
// that reserves part of its CPU, or of its GPUs if it has any, has that part.
type GanttBar struct {
	JobID    int64   `parquet:"job_id"`
	StartS   float64 `parquet:"start_s"`
	EndS     float64 `parquet:"end_s"`
	Cut      bool    `parquet:"cut"` // the chart ends at EndS, and the job goes on
	FromHost float64 `parquet:"from_host"`
	ToHost   float64 `parquet:"to_host"`
	WaitS    float64 `parquet:"wait_s"` // of the job, until it began this stretch
	Hosts    int32   `parquet:"hosts"`  // that the chart shows, from the first
}

// CarbonLoad has the means, over a stretch of time, of the sites that share a series of carbon intensity.
type CarbonLoad struct {
	TimeS         float64 `parquet:"time_s"`
	UntilS        float64 `parquet:"until_s"`
	Region        string  `parquet:"region"` // the first of the sites, and how many more there are
	CarbonGPerKWh float64 `parquet:"carbon_g_per_kwh"`
	Load          float64 `parquet:"load"` // CPU in use, as a share of that of all their hosts
	PowerW        float64 `parquet:"power_w"`
	CarbonKg      float64 `parquet:"carbon_kg"` // emitted in this stretch
}
