package results

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"
)

// The files of a results folder.
const (
	RunsFile      = "runs.parquet"
	ManifestFile  = "manifest.json"
	LearningFile  = "learning.parquet"
	ReportFile    = "report.html"
	DecisionsDir  = "decisions"   // a table for offline learning, written through Folder.Path
	ReportDir     = "report"      // the report's figures and table, as files of their own
	ModelsDir     = "models"      // a folder for each trained model, which is never replaced
	SweepStateDir = "sweep-state" // what lets a sweep resume

	// TrainingDir holds the trainings of a comparison until it has ended, so that they outlast an interruption.
	TrainingDir = ".joulegym-training"

	draftsDir = ".joulegym-unfinished"
)

// ErrNotEmpty is Create's refusal to overwrite unasked.
var ErrNotEmpty = errors.New("is not empty")

// Folder is a results folder in the making. All that is written waits in a hidden folder inside
// it, so that earlier results stay whole until Finish.
type Folder struct {
	*Logs
	// Notes is set by Finish, and says which files and models got another name because theirs was taken.
	Notes []string

	dir       string
	draft     string // of this command alone, since without locks another may be at work
	lock      *folderLock
	overwrite bool
	resumed   bool
	made      bool // dir did not exist before
}

// Create claims dir for this process. Unless overwrite is set, it must be new or empty; what a
// killed command left unfinished does not count.
func Create(dir string, overwrite bool) (*Folder, error) {
	f, err := Claim(dir, overwrite)
	if err != nil {
		return nil, err
	}
	if _, err := f.checkEarlier(); err != nil {
		f.Abort()
		return nil, err
	}
	return f, nil
}

// Claim is Create for a command that only needs the folder to itself, and will publish no runs.
func Claim(dir string, overwrite bool) (*Folder, error) {
	f := &Folder{dir: dir, draft: filepath.Join(dir, draftsDir, rand.Text()[:12]), overwrite: overwrite, made: !exists(dir)}
	f.Logs = newLogs(f.draft, false)
	err := os.MkdirAll(dir, 0o777)
	if err == nil {
		f.lock, err = lockFolder(dir)
	}
	if err == nil {
		err = f.prepare()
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

// prepare clears up after any killed command, checks that the folder may be used, and starts the draft.
func (f *Folder) prepare() error {
	if err := publishCommitted(f.dir); err != nil {
		return err
	}
	entries, err := os.ReadDir(f.dir)
	if err != nil {
		return err
	}
	isContent := func(e fs.DirEntry) bool {
		return !slices.Contains([]string{lockFile, draftsDir, TrainingDir, reportListFile}, e.Name())
	}
	if !f.overwrite && slices.ContainsFunc(entries, isContent) {
		return fmt.Errorf("%s %w", f.dir, ErrNotEmpty)
	}
	if f.lock.held {
		if err := os.RemoveAll(filepath.Dir(f.draft)); err != nil {
			return err
		}
	}
	return os.MkdirAll(f.draft, 0o777)
}

// checkEarlier refuses if the two files that must have their own names may not replace what has them now.
func (f *Folder) checkEarlier() (*ownership, error) {
	own, err := readOwnership(f.dir)
	if err != nil {
		return nil, err
	}
	if own.manifest != nil && !f.overwrite {
		return nil, fmt.Errorf("%s %w: another command has put its results there", f.dir, ErrNotEmpty)
	}
	return own, own.refuseOthers(ManifestFile, RunsFile)
}

// Path returns where to write a further file, such as LearningFile, for Finish to publish.
func (f *Folder) Path(name string) string { return filepath.Join(f.draft, name) }

// Finish writes the runs and the manifest, publishes everything in place of any earlier results,
// and lets go of the folder. All logs must be closed.
func (f *Folder) Finish(runs []Run, m Manifest) error {
	if err := f.writeTables(runs); err != nil {
		return err
	}
	if err := f.commit(m); err != nil {
		return err
	}
	defer f.Abort()
	return publishCommitted(f.dir)
}

func (f *Folder) writeTables(runs []Run) error {
	var writers errgroup.Group
	for _, s := range f.spools() {
		writers.Go(func() error { return s.settle(runs) })
	}
	writers.Go(func() error { return writeRuns(f.Path(RunsFile), runs) })
	return writers.Wait()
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
	_ = os.RemoveAll(f.draft)
	_ = os.Remove(filepath.Dir(f.draft))
	f.lock.release()
	if f.made {
		_ = os.Remove(f.dir)
	}
	f.lock = nil
}

// KeepEarlier moves those of the named files that dir has into a new folder earlier/N inside it,
// which it returns. It returns "" if dir has none of them.
func KeepEarlier(dir string, names ...string) (string, error) {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !exists(filepath.Join(dir, name)) })
	if len(names) == 0 {
		return "", nil
	}
	var kept string
	for n := 1; kept == "" || exists(kept); n++ {
		kept = filepath.Join(dir, "earlier", fmt.Sprint(n))
	}
	for _, name := range names {
		if err := moveFile(dir, kept, name); err != nil {
			return "", err
		}
	}
	return kept, nil
}

// moveFile moves a file from one folder to the same place in another.
func moveFile(from, to, name string) error {
	if err := os.MkdirAll(filepath.Dir(filepath.Join(to, name)), 0o777); err != nil {
		return err
	}
	return os.Rename(filepath.Join(from, name), filepath.Join(to, name))
}
