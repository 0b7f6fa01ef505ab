package sweep

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/joulegym/joulegym/results"
)

// A journal is a folder of files that only grow: a header, then a run a line, in JSON. Each process
// writes a file of its own, which is safe on a network file system and needs no lock. A line that a
// kill or a full disk cut short is not JSON, and its run is simply made again.
const (
	journalVersion = 1
	journalSuffix  = ".jsonl"
	syncEvery      = 5 * time.Second // bounds what a power cut can take
)

type journalHeader struct {
	Version  int    `json:"journal_version"`
	Build    string `json:"build"`
	Revision int    `json:"revision"`
}

// journal adds runs to a file that it makes for the first. It is safe for concurrent use.
type journal struct {
	dir, build string

	mu     sync.Mutex
	file   *os.File
	synced time.Time
	err    error // stays, so that nothing is written after half a line
}

func (j *journal) add(run results.Run) error {
	line, err := run.MarshalJSON()
	if err != nil {
		return err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.file == nil && j.err == nil {
		j.err = j.create()
	}
	if j.err == nil {
		_, j.err = j.file.Write(append(line, '\n'))
	}
	if j.err == nil && time.Since(j.synced) > syncEvery {
		j.err, j.synced = j.file.Sync(), time.Now()
	}
	return j.err
}

func (j *journal) create() (err error) {
	j.synced = time.Now()
	name := j.synced.UTC().Format("20060102-150405.000-") + rand.Text()[:8] + journalSuffix
	if j.file, err = os.OpenFile(filepath.Join(j.dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err != nil {
		return err
	}
	return json.NewEncoder(j.file).Encode(journalHeader{journalVersion, j.build, revision})
}

func (j *journal) close() error {
	if j.file == nil {
		return j.err
	}
	return cmp.Or(j.err, j.file.Sync(), j.file.Close())
}

// readJournal calls each with every whole line of a journal, the oldest file first. It leaves the
// decoding to each, since a shard wants few of them.
func readJournal(dir string, each func(by journalHeader, id string, line []byte)) error {
	names, err := journalFiles(dir)
	for i := 0; i < len(names) && err == nil; i++ {
		err = readJournalFile(filepath.Join(dir, names[i]), each)
	}
	return err
}

// journalFiles returns the names of a journal's files, the oldest first.
func journalFiles(dir string) (names []string, err error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	for _, e := range entries {
		if filepath.Ext(e.Name()) == journalSuffix {
			names = append(names, e.Name())
		}
	}
	return names, err
}

// isJournalFile reports whether a file starts with a journal's header.
func isJournalFile(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close() //nolint:errcheck // only read
	var header journalHeader
	return json.NewDecoder(f).Decode(&header) == nil && header.Version > 0
}

func readJournalFile(path string, each func(by journalHeader, id string, line []byte)) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close() //nolint:errcheck // only read
	var header journalHeader
	for lines := bufio.NewReaderSize(f, 64<<10); ; {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if rest, isRun := bytes.CutPrefix(line, []byte(`{"run_id":"`)); isRun {
			id, _, _ := bytes.Cut(rest, []byte(`"`))
			each(header, string(id), line)
		} else if json.Unmarshal(line, &header) == nil && header.Version > journalVersion {
			return fmt.Errorf("%s: written in journal format %d, but this joulegym reads up to %d; update joulegym", path, header.Version, journalVersion)
		}
	}
}
