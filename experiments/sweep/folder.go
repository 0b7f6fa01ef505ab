package sweep

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/joulegym/joulegym/results"
)

// The folders in results.SweepStateDir.
const (
	journalDir     = "journal"
	modelsDir      = "models"
	slurmDir       = "slurm"
	asideDir       = "other-logs"    // of saved runs that the sweep no longer has
	outdatedDir    = "outdated-logs" // of saved runs that were made again
	overwrittenDir = "overwritten"   // what --overwrite drops, until the new table is published
)

func (s *Sweep) state(elem ...string) string {
	return filepath.Join(s.runner.Out, results.SweepStateDir, filepath.Join(elem...))
}

func (s *Sweep) say(format string, args ...any) {
	if s.Say != nil {
		s.Say(format, args...)
	}
}

// checkFolder refuses a folder that holds anything but a sweep.
func (s *Sweep) checkFolder() error {
	entries, err := os.ReadDir(s.runner.Out)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return nil
	case err != nil, s.runner.Overwrite, slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name() == results.SweepStateDir }):
		return err
	case slices.ContainsFunc(entries, func(e os.DirEntry) bool {
		return !strings.HasPrefix(e.Name(), ".") || e.Name() == results.PublishingDir
	}):
		return fmt.Errorf("%s holds no sweep and %w", s.runner.Out, results.ErrNotEmpty)
	}
	return nil
}

// claimed is the sweep's folder, locked against all but shards.
type claimed struct {
	*results.Folder
	overwritten string
}

// Finish publishes the results, and only then lets go of what --overwrite put aside.
func (c claimed) Finish(runs []results.Run, m results.Manifest) error {
	if err := c.Folder.Finish(runs, m); err != nil {
		return err
	}
	return os.RemoveAll(c.overwritten)
}

// claim locks the folder, and starts it afresh if the runner says so.
func (s *Sweep) claim() (claimed, error) {
	if err := s.checkFolder(); err != nil {
		return claimed{}, err
	}
	folder, err := results.Resume(s.runner.Out)
	if err != nil {
		return claimed{}, err
	}
	err = os.MkdirAll(s.state(journalDir), 0o777)
	if err == nil && s.runner.Overwrite {
		err = s.startAfresh()
	}
	if err == nil {
		err = folder.Select(s.plan.IDs, s.state(asideDir))
	}
	if err != nil {
		folder.Abort()
		return claimed{}, err
	}
	return claimed{folder, s.state(overwrittenDir)}, nil
}

// startAfresh moves the journal and all logs out of the way. Models stay, and so do a user's files.
func (s *Sweep) startAfresh() error {
	names, err := journalFiles(s.state(journalDir))
	if err := cmp.Or(err, os.MkdirAll(s.state(overwrittenDir), 0o777)); err != nil {
		return err
	}
	for _, name := range names {
		if path := s.state(journalDir, name); isJournalFile(path) {
			if err := os.Rename(path, s.state(overwrittenDir, name)); err != nil {
				return err
			}
		}
	}
	for _, dir := range []string{s.state(outdatedDir), s.state(asideDir), s.runner.Out} {
		if err := results.SharedLogs(dir).Select(nil, s.state(overwrittenDir)); err != nil {
			return err
		}
	}
	return nil
}

// saved is what a folder holds of some of a sweep's runs.
type saved struct {
	runs    []results.Run // beside the numbers that were asked for
	missing []int         // positions in runs: of those never made, or made without the logs now wanted
	failed  []int

	outdated []string       // the ids of missing runs that were saved by a build whose word does not count
	changes  map[string]int // how many of those have changed their meaning, by reason
	foreign  int            // saved runs of other settings
}

// todo returns the positions of the runs to make. A failed one is tried again, as its cause may have passed.
func (v *saved) todo() []int { return slices.Sorted(slices.Values(slices.Concat(v.missing, v.failed))) }

// load finds the runs with the given numbers in the journal.
func (s *Sweep) load(numbers []int) (*saved, error) {
	positions := make(map[string]int, len(numbers))
	for at, i := range numbers {
		positions[s.plan.IDs[i]] = at
	}
	v := &saved{runs: make([]results.Run, len(numbers)), changes: map[string]int{}}
	outdated := map[int]string{} // by position: how the run's meaning has changed, or "" if only the build has
	foreign, changesOfCells := map[string]bool{}, map[*cell]string{}
	err := readJournal(s.state(journalDir), func(by journalHeader, id string, line []byte) {
		at, wanted := positions[id]
		if !wanted {
			foreign[id] = true
			return
		}
		var run results.Run
		if json.Unmarshal(line, &run) != nil {
			return
		}
		change := ""
		if by.Revision != revision {
			change = s.changeSince(by.Revision, s.cellOf(numbers[at]), &run, changesOfCells)
		}
		switch {
		case change != "" || by.Build != s.program && !s.AnyBuild:
			outdated[at] = change
		case run.Error == "" || v.runs[at].RunID == "" || v.runs[at].Error != "":
			v.runs[at] = run
		}
	})
	logs, detail := results.SharedLogs(s.runner.Out), s.detail()
	for at := range v.runs {
		first, _ := s.plan.RunOf(numbers[at]) // the logs of all its windows go by that row's id
		switch run := &v.runs[at]; {
		case run.Error != "":
			v.failed = append(v.failed, at)
		case run.RunID == "" || !logs.Has(s.plan.IDs[first], detail):
			v.missing = append(v.missing, at)
			if change, is := outdated[at]; is && run.RunID == "" {
				v.outdated = append(v.outdated, s.plan.IDs[numbers[at]])
				v.changes[change]++
			}
		}
	}
	v.foreign = len(foreign)
	return v, err
}

// setAsideOutdated keeps the logs of outdated runs from passing for those of the runs that replace them.
func (s *Sweep) setAsideOutdated(v *saved) error {
	return results.SharedLogs(s.runner.Out).SetAside(v.outdated, s.state(outdatedDir))
}

// detail leaves out the scenario's own choice, which is meant for a few runs.
func (s *Sweep) detail() results.Detail { return s.runner.Detail(results.None.String()) }

// loadAll finds all the sweep's runs, and says how far it has come.
func (s *Sweep) loadAll() (*saved, error) {
	v, err := s.load(s.numbers(Shard{1, 1}))
	if err != nil {
		return nil, err
	}
	s.say("%s; %d done, %d to make", s.size(), len(s.plan.IDs)-len(v.todo()), len(v.todo()))
	for _, change := range slices.Sorted(maps.Keys(v.changes)) {
		if runs := count(v.changes[change], "run"); change == "" {
			s.say("note: another build of joulegym made %s, which must be made again; --any-build accepts them", runs)
		} else {
			s.say("note: %s of another release must be made again, since %s: see CHANGELOG.md", runs, change)
		}
	}
	if v.foreign > 0 {
		s.say("note: left out, but kept: %s of other settings or of an earlier scenario, trace or model", count(v.foreign, "saved run"))
	}
	return v, nil
}

// size spells out how many runs the sweep has, and why.
func (s *Sweep) size() string {
	factors := []string{count(len(s.cells), "combination") + " of policy and settings", count(len(s.plan.Seeds), "seed")}
	if s.windows() > 1 {
		factors = append(factors, count(s.windows(), "window"))
	}
	size := count(len(s.plan.IDs), "run") + ": " + strings.Join(factors, " x ")
	if s.models > 0 {
		size += ", with " + count(s.models, "trained model")
	}
	return size
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Status counts a sweep's runs.
type Status struct {
	Runs int `json:"runs"`
	Done int `json:"done"`
}

// DryRun says how many of the sweep's runs its folder holds, and changes nothing.
func (s *Sweep) DryRun() (Status, error) {
	if err := s.checkFolder(); err != nil {
		return Status{}, err
	}
	if s.runner.Overwrite {
		s.say("%s", s.size())
		return Status{Runs: len(s.plan.IDs)}, nil
	}
	v, err := s.loadAll()
	if err != nil {
		return Status{}, err
	}
	return Status{len(s.plan.IDs), len(s.plan.IDs) - len(v.todo())}, nil
}
