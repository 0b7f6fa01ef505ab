package results

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/internal/suggest"
)

// Detail says which of a run's rows are kept.
type Detail int

// The levels of detail.
const (
	None     Detail = iota
	Timeline        // timeline, host_types, sites, workflows and the tables of pictures
	All             // also steps and jobs
)

// DetailNames returns the names of the levels of detail, in their order.
func DetailNames() []string { return []string{"none", "timeline", "all"} }

// ParseDetail returns the level of detail that has a name, in any letter case.
func ParseDetail(name string) (Detail, error) {
	level := slices.Index(DetailNames(), strings.ToLower(name))
	if level < 0 {
		return None, suggest.Unknown("detail", name, DetailNames())
	}
	return Detail(level), nil
}

func (d Detail) String() string { return DetailNames()[d] }

// The logged tables, each a folder of Parquet files.
const (
	StepsDir     = "steps"
	TimelineDir  = "timeline"
	HostTypesDir = "host_types"
	JobsDir      = "jobs"
	SitesDir     = "sites"
	WorkflowsDir = "workflows" // only runs that have workflows are in it
	FillDir      = "fill"      // likewise for fills
	HostMapDir   = "host_map"
	GanttDir     = "gantt"
	CarbonDir    = "carbon"
)

// Logs opens the logs of runs. It is safe for use by several goroutines.
type Logs struct {
	dir       string
	steps     *logTable[record.Step]
	samples   *logTable[record.Sample]
	hostTypes *logTable[record.HostType]
	jobs      *logTable[record.Job]
	sites     *logTable[record.Site]
	workflows *logTable[record.Workflow]
	fill      *logTable[record.FillPoint]
	hostMap   *logTable[record.HostBand]
	gantt     *logTable[record.GanttBar]
	carbon    *logTable[record.CarbonLoad]
}

// SharedLogs writes straight into the results folder at dir, a file for each run and table, which
// outlasts a kill once the run's Log is closed. Any number of processes may do so at once, with
// different runs; one of them then uses Resume to publish the table of runs.
func SharedLogs(dir string) *Logs { return newLogs(dir, true) }

func newLogs(dir string, direct bool) *Logs {
	return &Logs{
		dir,
		newLogTable(dir, StepsDir, direct, func(r *record.Step) float64 { return r.TimeS }),
		newLogTable(dir, TimelineDir, direct, func(r *record.Sample) float64 { return r.TimeS }),
		newLogTable(dir, HostTypesDir, direct, func(r *record.HostType) float64 { return r.TimeS }),
		newLogTable(dir, JobsDir, direct, func(r *record.Job) float64 { return r.ArrivalS }),
		newLogTable(dir, SitesDir, direct, func(*record.Site) float64 { return math.Inf(1) }), // they sum up the whole run, at its end
		newLogTable(dir, WorkflowsDir, direct, func(r *record.Workflow) float64 { return r.SubmitS }),
		newLogTable(dir, FillDir, direct, func(*record.FillPoint) float64 { return math.Inf(1) }),
		newLogTable(dir, HostMapDir, direct, func(r *record.HostBand) float64 { return r.TimeS }),
		newLogTable(dir, GanttDir, direct, func(r *record.GanttBar) float64 { return r.StartS }),
		newLogTable(dir, CarbonDir, direct, func(r *record.CarbonLoad) float64 { return r.TimeS }),
	}
}

func (l *Logs) spools() []*spool {
	return []*spool{&l.steps.spool, &l.samples.spool, &l.hostTypes.spool, &l.jobs.spool, &l.sites.spool, &l.workflows.spool,
		&l.fill.spool, &l.hostMap.spool, &l.gantt.spool, &l.carbon.spool}
}

// LogIDs are the run ids of the consecutive windows of one run. The run's files go by the first.
type LogIDs struct {
	IDs   []string
	CutsS []float64 // the instants at which the second and later windows begin
}

// At returns the id of the window that holds an instant.
func (l *LogIDs) At(timeS float64) string {
	return l.IDs[sort.Search(len(l.CutsS), func(i int) bool { return l.CutsS[i] > timeS })]
}

// Log starts the log of a run. Each row gets the id of its window.
func (l *Logs) Log(ids LogIDs, detail Detail) (*Log, error) {
	if len(partName(ids.IDs[0])) > 200 {
		return nil, fmt.Errorf("run id %q is too long for a file name", ids.IDs[0])
	}
	log := &Log{logs: l, ids: ids, wantsFill: detail >= Timeline}
	if detail >= Timeline {
		log.samples, log.hostTypes, log.sites = l.samples.open(ids), l.hostTypes.open(ids), l.sites.open(ids)
		log.workflows = l.workflows.open(ids)
	}
	if detail >= All {
		log.steps, log.jobs = l.steps.open(ids), l.jobs.open(ids)
	}
	return log, nil
}

// Log streams one run's rows. It is a record.Log, for use by one goroutine. An error in writing
// does not disturb the run; Close reports it.
type Log struct {
	steps     stream[record.Step]
	samples   stream[record.Sample]
	hostTypes stream[record.HostType]
	jobs      stream[record.Job]
	sites     stream[record.Site]
	workflows stream[record.Workflow]

	logs      *Logs
	ids       LogIDs
	fill      []record.FillPoint
	pictures  record.Pictures
	wantsFill bool
}

// Coarse reports whether it drops steps and jobs. It makes l a record.CoarseLog.
func (l *Log) Coarse() bool { return l.steps.batch == nil }

// Step logs a decision.
func (l *Log) Step(s record.Step) { l.steps.add(&s) }

// Sample logs the state of the grid.
func (l *Log) Sample(s record.Sample) { l.samples.add(&s) }

// HostType logs the state of one type of host.
func (l *Log) HostType(h record.HostType) { l.hostTypes.add(&h) }

// Job logs the fate of a job.
func (l *Log) Job(j record.Job) { l.jobs.add(&j) }

// Site logs a site's share of the episode.
func (l *Log) Site(s record.Site) { l.sites.add(&s) }

// Workflow logs the fate of a workflow.
func (l *Log) Workflow(w record.Workflow) { l.workflows.add(&w) }

// Fill logs the curve of a fill. It makes l a record.FillLog.
func (l *Log) Fill(curve []record.FillPoint) {
	if l.wantsFill {
		l.fill = curve
	}
}

// PictureLog is the Log of a run that is to be drawn. It is a record.PictureLog.
type PictureLog struct{ *Log }

// Pictures logs the tables behind the run's pictures.
func (l PictureLog) Pictures(p record.Pictures) { l.pictures = p }

// Close commits the run's rows. Those of pictures, fills and workflows come first, since Logs.Has cannot tell that they are missing.
func (l *Log) Close() error {
	p, fill := l.pictures, l.fill
	l.pictures, l.fill = record.Pictures{}, nil
	return cmp.Or(l.logs.hostMap.writeAll(l.ids, p.HostMap), l.logs.gantt.writeAll(l.ids, p.Gantt), l.logs.carbon.writeAll(l.ids, p.Carbon),
		l.logs.fill.writeAll(l.ids, fill), l.workflows.closeIfUsed(), l.steps.close(), l.samples.close(), l.hostTypes.close(), l.jobs.close(), l.sites.close())
}

// Abort drops the run's rows. After Close it does nothing, so it can be deferred.
func (l *Log) Abort() {
	l.steps.abort()
	l.samples.abort()
	l.hostTypes.abort()
	l.jobs.abort()
	l.sites.abort()
	l.workflows.abort()
}
