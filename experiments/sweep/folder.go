package sweep

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/joulegym/joulegym/results"
)

// stateDir is the folder, inside a sweep's results, that lets it resume.
const stateDir = "sweep-state"

// The folders in stateDir.
const (
	journalDir = "journal"
	modelsDir  = "models"
	asideDir   = "other-logs" // of saved runs that the sweep no longer has
	slurmDir   = "slurm"
)

func (s *Sweep) state(elem ...string) string {
	return filepath.Join(s.lab.Out, stateDir, filepath.Join(elem...))
}

func (s *Sweep) say(format string, args ...any) {
	if s.Say != nil {
		s.Say(format, args...)
	}
}

// checkFolder refuses a folder that holds anything but a sweep.
func (s *Sweep) checkFolder() error {
	entries, err := os.ReadDir(s.lab.Out)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return nil
	case err != nil, s.lab.Overwrite, slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name() == stateDir }):
		return err
	case slices.ContainsFunc(entries, func(e os.DirEntry) bool { return !strings.HasPrefix(e.Name(), ".") }):
		return fmt.Errorf("%s holds no sweep and %w", s.lab.Out, results.ErrNotEmpty)
	}
	return nil
}

// claim locks the folder against all but shards, and starts it afresh if the lab says so.
func (s *Sweep) claim() (*results.Folder, error) {
	if err := s.checkFolder(); err != nil {
		return nil, err
	}
	folder, err := results.Resume(s.lab.Out)
	if err != nil {
		return nil, err
	}
	if s.lab.Overwrite {
		if err = folder.Select(nil, s.state(asideDir)); err == nil {
			err = os.RemoveAll(s.state())
		}
	}
	if err == nil {
		err = os.MkdirAll(s.state(journalDir), 0o777)
	}
	if err == nil {
		err = folder.Select(s.ids, s.state(asideDir))
	}
	if err != nil {
		folder.Abort()
		return nil, err
	}
	return folder, nil
}

// saved is what a folder holds of some of a sweep's runs.
type saved struct {
	runs    []results.Run // beside the numbers that were asked for
	missing []int         // positions in runs: of those never made, or made without the logs now wanted
	failed  []int

	outdated, foreign int // runs by another build, and of other settings
}

// todo returns the positions of the runs to make. A failed one is tried again, as its cause may have passed.
func (v *saved) todo() []int { return slices.Sorted(slices.Values(slices.Concat(v.missing, v.failed))) }

// load finds the runs with the given numbers in the journal.
func (s *Sweep) load(numbers []int) (*saved, error) {
	positions := make(map[string]int, len(numbers))
	for at, i := range numbers {
		positions[s.ids[i]] = at
	}
	v, outdated, foreign := &saved{runs: make([]results.Run, len(numbers))}, map[int]bool{}, map[string]bool{}
	err := readJournal(s.state(journalDir), func(build, id string, line []byte) {
		var run results.Run
		switch at, wanted := positions[id]; {
		case !wanted:
			foreign[id] = true
		case build != s.program && !s.AnyBuild:
			outdated[at] = true
		case json.Unmarshal(line, &run) == nil && (run.Error == "" || v.runs[at].RunID == "" || v.runs[at].Error != ""):
			v.runs[at] = run
		}
	})
	logs, detail := results.SharedLogs(s.lab.Out), s.detail()
	for at := range v.runs {
		switch run := &v.runs[at]; {
		case run.Error != "":
			v.failed = append(v.failed, at)
		case run.RunID == "" || !logs.Has(run.RunID, detail):
			if v.missing = append(v.missing, at); outdated[at] && run.RunID == "" {
				v.outdated++
			}
		}
	}
	v.foreign = len(foreign)
	return v, err
}

// detail leaves out the scenario's own choice, which is meant for a few runs.
func (s *Sweep) detail() results.Detail { return s.lab.Detail(results.None.String()) }

// loadAll finds all the sweep's runs, and says how far it has come.
func (s *Sweep) loadAll() (*saved, error) {
	v, err := s.load(s.numbers(Shard{1, 1}))
	if err != nil {
		return nil, err
	}
	s.say("%s; %d done, %d to make", s.size(), len(s.ids)-len(v.todo()), len(v.todo()))
	if v.outdated > 0 {
		s.say("note: another build of joulegym made %s, which must be made again; --any-build accepts them", count(v.outdated, "run"))
	}
	if v.foreign > 0 {
		s.say("note: left out, but kept: %s of other settings or of an earlier scenario, trace or model", count(v.foreign, "saved run"))
	}
	return v, nil
}

// size spells out how many runs the sweep has, and why.
func (s *Sweep) size() string {
	factors := []string{count(len(s.cells), "combination") + " of policy and settings", count(len(s.seeds), "seed")}
	if s.windows() > 1 {
		factors = append(factors, count(s.windows(), "window"))
	}
	size := count(len(s.ids), "run") + ": " + strings.Join(factors, " x ")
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
	if s.lab.Overwrite {
		s.say("%s", s.size())
		return Status{Runs: len(s.ids)}, nil
	}
	v, err := s.loadAll()
	if err != nil {
		return Status{}, err
	}
	return Status{len(s.ids), len(s.ids) - len(v.todo())}, nil
}
