package results

import (
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go"
)

// batchRows is how many rows wait to be encoded together. A run with fewer counts as short.
const batchRows = 2048

// logTable is what the streams of all runs into one table share.
type logTable[T any] struct {
	spool
	batches sync.Pool        // of *batch[T]
	direct  bool             // every run gets a part of its own, in its final place
	timeOf  func(*T) float64 // the instant by which a row belongs to a window
}

type batch[T any] struct {
	rows             [batchRows]T
	values           [batchRows]parquet.Value
	packed, squeezed []byte
}

func newLogTable[T any](dir, table string, direct bool, timeOf func(*T) float64) *logTable[T] {
	t := &logTable[T]{spool: spool{dir: dir, table: table, columns: columnsOf[T]()}, direct: direct, timeOf: timeOf}
	t.batches.New = func() any { return new(batch[T]) }
	return t
}

// stream takes one run's rows into one table. The zero value drops them.
type stream[T any] struct {
	table *logTable[T]
	ids   LogIDs
	batch *batch[T]
	n     int
	part  *partWriter
	err   error
}

func (t *logTable[T]) open(ids LogIDs) stream[T] {
	return stream[T]{table: t, ids: ids, batch: t.batches.Get().(*batch[T])}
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
		s.part, s.err = newPartWriter(s.table.ownPart(s.ids.IDs[0]), s.table.columns)
	}
	if s.err == nil {
		runID := func(row int) string { return s.ids.At(s.table.timeOf(&s.batch.rows[row])) }
		s.err = s.part.write(runID, s.n, func(c *column, values []parquet.Value) {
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
	if b := s.batch; s.part == nil && s.err == nil && !s.table.direct && len(s.ids.IDs) == 1 {
		b.packed = b.packed[:0]
		for _, c := range s.table.columns {
			b.packed = c.pack(b.packed, gather(b.values[:], &c, b.rows[:s.n]))
		}
		b.squeezed = s2.EncodeSnappy(b.squeezed[:cap(b.squeezed)], b.packed)
		return s.table.add(s.ids.IDs[0], spooled{rows: int32(s.n)}, b.squeezed)
	}
	if s.flush(); s.err != nil {
		return s.err
	}
	if err := s.part.Close(); err != nil || s.table.direct {
		return err
	}
	return s.table.add(s.ids.IDs[0], spooled{ownPart: true}, nil)
}

// closeIfUsed is close for a table that a run without rows is not in.
func (s *stream[T]) closeIfUsed() error {
	if s.n == 0 && s.part == nil && s.err == nil {
		s.abort()
	}
	return s.close()
}

// writeAll logs all of a run's rows at once.
func (t *logTable[T]) writeAll(ids LogIDs, rows []T) error {
	if len(rows) == 0 {
		return nil
	}
	s := t.open(ids)
	for i := range rows {
		s.add(&rows[i])
	}
	return s.close()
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
