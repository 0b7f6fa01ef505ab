package results

import (
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go"
)

// spool orders one logged table. Runs end in any order, and a file for each of thousands of short
// ones would be slow to write and slower to read. So short runs wait in one scratch file, and
// settle packs them into few parts, in the order of the table of runs.
type spool struct {
	dir, table string
	columns    []column

	mu      sync.Mutex
	scratch *os.File
	size    int64
	runs    map[string]spooled
}

// spooled says where a run's rows are: in the scratch file, or else in a part of their own.
type spooled struct {
	offset     int64
	size, rows int32
	ownPart    bool
}

// ownPart returns where a long run streams its rows.
func (s *spool) ownPart(runID string) string { return ownPartPath(s.dir, s.table, runID) }

// add records a finished run, with its packed and compressed rows unless it has a part of its own.
func (s *spool) add(runID string, run spooled, packed []byte) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, twice := s.runs[runID]; twice {
		return fmt.Errorf("run %s was logged twice", runID)
	}
	if s.scratch == nil {
		if s.scratch, err = os.CreateTemp(s.dir, ".spool"); err != nil {
			return err
		}
		s.runs = map[string]spooled{}
	}
	if _, err := s.scratch.WriteAt(packed, s.size); err != nil {
		return err
	}
	run.offset, run.size = s.size, int32(len(packed))
	s.runs[runID] = run
	s.size += int64(len(packed))
	return nil
}

// settle leaves the table's parts, each named by the position of its first run among runs.
func (s *spool) settle(runs []Run) error {
	defer s.drop()
	for i := 0; i < len(runs); {
		path := partPath(s.dir, s.table, fmt.Sprintf("%07d", i))
		var err error
		n := 1
		if run, logged := s.runs[runs[i].RunID]; run.ownPart {
			err = os.Rename(s.ownPart(runs[i].RunID), path)
		} else if logged {
			n, err = s.pack(path, runs[i:])
		}
		if err != nil {
			return err
		}
		i += n
	}
	return nil
}

// pack writes one part with runs up to the first that has its own, and says how many those were.
func (s *spool) pack(path string, runs []Run) (n int, err error) {
	w, err := newPartWriter(path, s.columns)
	if err != nil {
		return 0, err
	}
	defer w.Abort()
	var squeezed, packed []byte
	for ; n < len(runs) && !s.runs[runs[n].RunID].ownPart; n++ {
		run := s.runs[runs[n].RunID]
		if run.rows == 0 {
			continue
		}
		squeezed = slices.Grow(squeezed[:0], int(run.size))[:run.size]
		if _, err := s.scratch.ReadAt(squeezed, run.offset); err != nil {
			return 0, err
		}
		if packed, err = s2.Decode(packed, squeezed); err != nil {
			return 0, err
		}
		rest := packed
		runID := func(int) string { return runs[n].RunID }
		err := w.write(runID, int(run.rows), func(c *column, values []parquet.Value) { rest = c.unpack(values, rest) })
		if err != nil {
			return 0, err
		}
	}
	return n, w.Close()
}

func (s *spool) drop() {
	if s.scratch != nil {
		_ = s.scratch.Close()
		_ = os.Remove(s.scratch.Name())
	}
}
