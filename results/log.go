package results

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"

	"github.com/joulegym/joulegym/env/record"
)

// Detail says which of a run's rows are kept.
type Detail int

// The levels of detail.
const (
	None     Detail = iota
	Timeline        // timeline, host_types and sites
	All             // also steps and jobs
)

const (
	stepsDir     = "steps"
	timelineDir  = "timeline"
	hostTypesDir = "host_types"
	jobsDir      = "jobs"
	sitesDir     = "sites"
	partPrefix   = "part-"
)

type stepRow struct {
	RunID string `parquet:"run_id"`
	record.Step
}

type hostTypeRow struct {
	RunID string `parquet:"run_id"`
	record.HostType
}

type siteRow struct {
	RunID string `parquet:"run_id"`
	record.Site
}

type sampleRow struct {
	RunID       string   `parquet:"run_id"`
	TimeS       float64  `parquet:"time_s"`
	PowerW      float64  `parquet:"power_w"`
	EnergyKWh   float64  `parquet:"energy_kwh"`
	HostsOn     int32    `parquet:"hosts_on"`
	Utilization *float64 `parquet:"utilization"`
	JobsRunning int64    `parquet:"jobs_running"`
	JobsWaiting int64    `parquet:"jobs_waiting"`
	UtilityRate float64  `parquet:"utility_rate"`
}

type jobRow struct {
	RunID      string   `parquet:"run_id"`
	JobID      int64    `parquet:"job_id"`
	Status     string   `parquet:"status"`
	Reason     string   `parquet:"reason,optional"`
	ArrivalS   float64  `parquet:"arrival_s"`
	StartS     *float64 `parquet:"start_s"`
	EndS       *float64 `parquet:"end_s"`
	WaitS      float64  `parquet:"wait_s"`
	Site       int32    `parquet:"site"`
	Host       *int32   `parquet:"host"`
	Cores      *float64 `parquet:"cores"`
	MIPS       *float64 `parquet:"mips"`
	MemoryGiB  float64  `parquet:"memory_gib"`
	Hops       int32    `parquet:"hops"`
	Migrations int32    `parquet:"migrations"`
}

func ptr[T any](m *record.Maybe[T]) *T {
	if !m.Defined {
		return nil
	}
	return &m.Value
}

type stream[T, R any] struct {
	path  string
	row   func(*T) R
	batch []T
	rows  []R
	w     *TableWriter[R]
	err   error
}

func newStream[T, R any](f *Folder, table, runID string, row func(*T) R) *stream[T, R] {
	return &stream[T, R]{path: filepath.Join(f.Path(table), partPrefix+url.QueryEscape(runID)+".parquet"), row: row}
}

func (s *stream[T, R]) add(row T) {
	if s == nil {
		return
	}
	if s.batch = append(s.batch, row); len(s.batch) == 1024 {
		s.flush()
	}
}

func (s *stream[T, R]) flush() {
	if s.w == nil && s.err == nil {
		if s.err = os.MkdirAll(filepath.Dir(s.path), 0o777); s.err == nil {
			s.w, s.err = NewTableWriter[R](s.path)
		}
	}
	s.rows = s.rows[:0]
	for i := range s.batch {
		s.rows = append(s.rows, s.row(&s.batch[i]))
	}
	if s.err == nil {
		s.err = s.w.Write(s.rows...)
	}
	s.batch = s.batch[:0]
}

func (s *stream[T, R]) close() error {
	if s == nil {
		return nil
	}
	if s.flush(); s.err != nil {
		s.abort()
		return s.err
	}
	return s.w.Close()
}

func (s *stream[T, R]) abort() {
	if s != nil && s.w != nil {
		s.w.Abort()
	}
}

// Log streams one run's rows into the folder. It is a record.Log, for use by one goroutine; any
// number may be open at once. Close reports any error in writing.
type Log struct {
	steps     *stream[record.Step, stepRow]
	samples   *stream[record.Sample, sampleRow]
	hostTypes *stream[record.HostType, hostTypeRow]
	jobs      *stream[record.Job, jobRow]
	sites     *stream[record.Site, siteRow]
}

// Log starts the log of a run.
func (f *Folder) Log(id string, detail Detail) (*Log, error) {
	l := new(Log)
	if detail >= Timeline {
		l.samples = newStream(f, timelineDir, id, func(s *record.Sample) sampleRow {
			return sampleRow{id, s.TimeS, s.PowerW, s.EnergyKWh, s.HostsOn, ptr(&s.Utilization), s.JobsRunning, s.JobsWaiting, s.UtilityRate}
		})
		l.hostTypes = newStream(f, hostTypesDir, id, func(h *record.HostType) hostTypeRow { return hostTypeRow{id, *h} })
		l.sites = newStream(f, sitesDir, id, func(s *record.Site) siteRow { return siteRow{id, *s} })
	}
	if detail >= All {
		l.steps = newStream(f, stepsDir, id, func(s *record.Step) stepRow { return stepRow{id, *s} })
		l.jobs = newStream(f, jobsDir, id, func(j *record.Job) jobRow {
			return jobRow{id, j.JobID, j.Status, j.Reason, j.ArrivalS, ptr(&j.StartS), ptr(&j.EndS), j.WaitS, j.Site,
				ptr(&j.Host), ptr(&j.Cores), ptr(&j.MIPS), j.MemoryGiB, j.Hops, j.Migrations}
		})
	}
	return l, nil
}

// Step logs a decision.
func (l *Log) Step(s record.Step) { l.steps.add(s) }

// Sample logs the state of the grid.
func (l *Log) Sample(s record.Sample) { l.samples.add(s) }

// HostType logs the state of one type of host.
func (l *Log) HostType(h record.HostType) { l.hostTypes.add(h) }

// Job logs the fate of a job.
func (l *Log) Job(j record.Job) { l.jobs.add(j) }

// Site logs a site's share of the episode.
func (l *Log) Site(s record.Site) { l.sites.add(s) }

// Close commits the run's rows.
func (l *Log) Close() error {
	return cmp.Or(l.steps.close(), l.samples.close(), l.hostTypes.close(), l.jobs.close(), l.sites.close())
}

// Abort drops the run's rows. After Close it does nothing, so it can be deferred.
func (l *Log) Abort() {
	l.steps.abort()
	l.samples.abort()
	l.hostTypes.abort()
	l.jobs.abort()
	l.sites.abort()
}
