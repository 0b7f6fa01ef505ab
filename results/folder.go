package results

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"github.com/joulegym/joulegym/internal/atomicfile"
)

// The files of a results folder.
const (
	RunsFile     = "runs.parquet"
	ManifestFile = "manifest.json"
	LearningFile = "learning.parquet"
	ReportFile   = "report.html"
	DecisionsDir = "decisions" // a table for offline learning, written through Folder.Path
	ReportDir    = "report"    // the report's figures and table, as files of their own

	lockFile = ".joulegym-lock"
	draftDir = ".joulegym-unfinished"
)

// ErrNotEmpty is Create's refusal to overwrite unasked.
var ErrNotEmpty = errors.New("is not empty")

// Folder is a results folder in the making. All that is written waits in a hidden folder inside
// it, so that earlier results stay whole until Finish.
type Folder struct {
	*Logs
	dir     string
	resumed bool
	lock    *flock.Flock
	made    bool // dir did not exist before
}

// Create claims dir for this process. Unless overwrite is set, it must be new or empty; what a
// killed command left behind does not count.
func Create(dir string, overwrite bool) (*Folder, error) {
	_, err := os.Stat(dir)
	f := &Folder{dir: dir, lock: flock.New(filepath.Join(dir, lockFile)), made: errors.Is(err, fs.ErrNotExist)}
	f.Logs = newLogs(f.Path(""), false)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	if err := f.claim(); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err == nil && !overwrite && slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
		return e.Name() != lockFile && e.Name() != draftDir
	}) {
		err = fmt.Errorf("%s %w", dir, ErrNotEmpty)
	}
	if err == nil {
		err = errors.Join(os.RemoveAll(f.Path("")), os.Mkdir(f.Path(""), 0o777))
	}
	if err != nil {
		f.Abort()
		return nil, err
	}
	return f, nil
}

// Resume claims dir, new or not, for work that may take several commands. Its logs are SharedLogs,
// and Finish keeps all that are there. The caller sees to it that they belong together.
func Resume(dir string) (*Folder, error) {
	f, err := Create(dir, true)
	if err == nil {
		f.Logs, f.resumed = SharedLogs(dir), true
	}
	return f, err
}

func (f *Folder) claim() error {
	locked, err := f.lock.TryLock()
	if errors.Is(err, errors.ErrUnsupported) {
		return nil // some cluster file systems have no locks
	} else if err != nil {
		return fmt.Errorf("cannot write to %s: %w", f.dir, err)
	}
	if locked {
		// The last holder removes the file as it leaves, and a lock on that one would keep nobody out.
		held, _ := f.lock.Stat()
		named, _ := os.Stat(f.lock.Path())
		if os.SameFile(held, named) {
			return nil
		}
	}
	_ = f.lock.Close()
	return fmt.Errorf("%s is in use by another joulegym command", f.dir)
}

// Path returns where to write a further file, such as LearningFile, for Finish to publish.
func (f *Folder) Path(name string) string { return filepath.Join(f.dir, draftDir, name) }

// Finish writes the runs and the manifest, publishes everything in place of any earlier results,
// and lets go of the folder. All logs must be closed. The manifest goes first and comes last, so a
// folder that has one is whole.
func (f *Folder) Finish(runs []Run, m Manifest) error {
	var writers errgroup.Group
	for _, s := range f.spools() {
		writers.Go(func() error { return s.settle(runs) })
	}
	writers.Go(func() error { return writeRuns(f.Path(RunsFile), runs) })
	writers.Go(func() error { return writeManifest(f.Path(""), m) })
	if err := writers.Wait(); err != nil {
		return err
	}
	if err := f.removeEarlier(); err != nil {
		return err
	}
	if err := move(f.Path(""), f.dir); err != nil {
		return err
	}
	if err := os.Rename(f.Path(ManifestFile), filepath.Join(f.dir, ManifestFile)); err != nil {
		return err
	}
	f.Abort()
	return nil
}

// removeEarlier removes results, and nothing that a user put beside them.
func (f *Folder) removeEarlier() error {
	patterns := []string{ManifestFile, RunsFile, LearningFile, ReportFile, atomicfile.Drafts, ReportDir + "/" + atomicfile.Drafts,
		ReportDir + "/figure-*.svg", ReportDir + "/figure-*.pdf",
		ReportDir + "/table.csv", ReportDir + "/table.md", ReportDir + "/table.tex",
		DecisionsDir + "/" + partPrefix + "*.parquet"}
	folders := []string{ReportDir, DecisionsDir}
	for _, s := range f.spools() {
		folders = append(folders, s.table)
		patterns = append(patterns, s.table+"/"+atomicfile.Drafts)
		if !f.resumed {
			patterns = append(patterns, s.table+"/"+partPrefix+"*.parquet")
		}
	}
	for _, pattern := range patterns {
		names, _ := fs.Glob(os.DirFS(f.dir), pattern) // fails only on a bad pattern
		for _, name := range names {
			if err := os.Remove(filepath.Join(f.dir, name)); err != nil {
				return err
			}
		}
	}
	for _, name := range folders {
		if entries, err := os.ReadDir(filepath.Join(f.dir, name)); err == nil && len(entries) == 0 {
			_ = os.Remove(filepath.Join(f.dir, name))
		}
	}
	return nil
}

// move moves all but the manifest from one folder into another, merging folders of the same name.
func move(from, to string) error {
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	for _, e := range entries {
		source, target := filepath.Join(from, e.Name()), filepath.Join(to, e.Name())
		if there, _ := os.Stat(target); there != nil && there.IsDir() && e.IsDir() {
			err = move(source, target)
		} else if e.Name() != ManifestFile {
			err = os.Rename(source, target)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Abort drops all that is not published and lets go of the folder, which it removes if it made it
// and it is empty. After Finish it does nothing, so it can be deferred.
func (f *Folder) Abort() {
	if f.lock == nil {
		return
	}
	for _, s := range f.spools() {
		s.drop()
	}
	_ = os.RemoveAll(f.Path(""))
	open := os.Remove(f.lock.Path()) != nil
	_ = f.lock.Close()
	if open { // Windows removes no open file
		_ = os.Remove(f.lock.Path())
	}
	if f.made {
		_ = os.Remove(f.dir)
	}
	f.lock = nil
}
