package results

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go"

	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/internal/suggest"
)

// Detail says which of a run's rows are kept.
type Detail int

// The levels of detail.
const (
	None     Detail = iota
	Timeline        // timeline, host_types and sites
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
)

// batchRows is how many rows wait to be encoded together. A run with fewer counts as short.
const batchRows = 2048

// logTable is what the streams of all runs into one table share.
type logTable[T any] struct {
	spool
	batches sync.Pool // of *batch[T]
	direct  bool      // every run gets a part of its own, in its final place
}

type batch[T any] struct {
	rows             [batchRows]T
	values           [batchRows]parquet.Value
	packed, squeezed []byte
}

func newLogTable[T any](dir, table string, direct bool) *logTable[T] {
	t := &logTable[T]{spool: spool{dir: dir, table: table, columns: columnsOf[T]()}, direct: direct}
	t.batches.New = func() any { return new(batch[T]) }
	return t
}

// stream takes one run's rows into one table. The zero value drops them.
type stream[T any] struct {
	table *logTable[T]
	runID string
	batch *batch[T]
	n     int
	part  *partWriter
	err   error
}

func (t *logTable[T]) open(runID string) stream[T] {
	return stream[T]{table: t, runID: runID, batch: t.batches.Get().(*batch[T])}
}

func (s *stream[T]) add(row *T) {
	if s.batch == nil {
		return
	}
	s.batch.rows[s.n] = *row
	if s.n++; s.n == batchRows {
		s.flush()
	}
}

func (s *stream[T]) flush() {
	if s.part == nil && s.err == nil {
		s.part, s.err = newPartWriter(s.table.ownPart(s.runID), s.table.columns)
	}
	if s.err == nil {
		s.err = s.part.write(s.runID, s.n, func(c *column, values []parquet.Value) {
			gather(values, c, s.batch.rows[:s.n])
		})
	}
	s.n = 0
}

func (s *stream[T]) close() error {
	if s.batch == nil {
		return nil
	}
	defer s.abort()
	if b := s.batch; s.part == nil && s.err == nil && !s.table.direct {
		b.packed = b.packed[:0]
		for _, c := range s.table.columns {
			b.packed = c.pack(b.packed, gather(b.values[:], &c, b.rows[:s.n]))
		}
		b.squeezed = s2.EncodeSnappy(b.squeezed[:cap(b.squeezed)], b.packed)
		return s.table.add(s.runID, spooled{rows: int32(s.n)}, b.squeezed)
	}
	if s.flush(); s.err != nil {
		return s.err
	}
	if err := s.part.Close(); err != nil || s.table.direct {
		return err
	}
	return s.table.add(s.runID, spooled{ownPart: true}, nil)
}

func (s *stream[T]) abort() {
	if s.part != nil {
		s.part.Abort()
	}
	if s.batch != nil {
		s.table.batches.Put(s.batch)
	}
	*s = stream[T]{}
}

// Logs opens the logs of runs. It is safe for use by several goroutines.
type Logs struct {
	dir       string
	steps     *logTable[record.Step]
	samples   *logTable[record.Sample]
	hostTypes *logTable[record.HostType]
	jobs      *logTable[record.Job]
	sites     *logTable[record.Site]
}

// SharedLogs writes straight into the results folder at dir, a file for each run and table, which
// outlasts a kill once the run's Log is closed. Any number of processes may do so at once, with
// different runs; one of them then uses Resume to publish the table of runs.
func SharedLogs(dir string) *Logs { return newLogs(dir, true) }

func newLogs(dir string, direct bool) *Logs {
	return &Logs{
		dir,
		newLogTable[record.Step](dir, StepsDir, direct),
		newLogTable[record.Sample](dir, TimelineDir, direct),
		newLogTable[record.HostType](dir, HostTypesDir, direct),
		newLogTable[record.Job](dir, JobsDir, direct),
		newLogTable[record.Site](dir, SitesDir, direct),
	}
}

func (l *Logs) spools() []*spool {
	return []*spool{&l.steps.spool, &l.samples.spool, &l.hostTypes.spool, &l.jobs.spool, &l.sites.spool}
}

// Log starts the log of a run.
func (l *Logs) Log(runID string, detail Detail) (*Log, error) {
	if len(partName(runID)) > 200 {
		return nil, fmt.Errorf("run id %q is too long for a file name", runID)
	}
	log := new(Log)
	if detail >= Timeline {
		log.samples, log.hostTypes, log.sites = l.samples.open(runID), l.hostTypes.open(runID), l.sites.open(runID)
	}
	if detail >= All {
		log.steps, log.jobs = l.steps.open(runID), l.jobs.open(runID)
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
}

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
