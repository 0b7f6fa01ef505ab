package results

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Has reports whether shared logs hold all of a run's rows at a level of detail.
func (l *Logs) Has(runID string, detail Detail) bool {
	var spools []*spool
	if detail >= Timeline {
		spools = append(spools, &l.samples.spool, &l.hostTypes.spool, &l.sites.spool)
	}
	if detail >= All {
		spools = append(spools, &l.steps.spool, &l.jobs.spool)
	}
	return !slices.ContainsFunc(spools, func(s *spool) bool {
		_, err := os.Stat(s.ownPart(runID))
		return err != nil
	})
}

// Select leaves in shared logs the rows of the given runs and no others. Those others wait in the
// folder aside, from where a later call brings them back.
func (l *Logs) Select(runIDs []string, aside string) error {
	for _, s := range l.spools() {
		var wanted map[string]bool
		for _, way := range []struct {
			from, to string
			wanted   bool
		}{{s.dir, aside, false}, {aside, s.dir, true}} {
			names, _ := fs.Glob(os.DirFS(way.from), s.table+"/"+partPrefix+"*.parquet") // fails only on a bad pattern
			if len(names) > 0 && wanted == nil {
				wanted = map[string]bool{}
				for _, id := range runIDs {
					wanted[filepath.Base(s.ownPart(id))] = true
				}
			}
			for _, name := range names {
				if wanted[filepath.Base(name)] != way.wanted {
					continue
				}
				if err := os.MkdirAll(filepath.Join(way.to, s.table), 0o777); err != nil {
					return err
				}
				if err := os.Rename(filepath.Join(way.from, name), filepath.Join(way.to, name)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
