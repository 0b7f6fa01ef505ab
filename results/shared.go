package results

import (
	"path"
	"slices"
	"sync"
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
	return !slices.ContainsFunc(spools, func(s *spool) bool { return !exists(s.ownPart(runID)) })
}

// Select leaves in a sweep's shared logs the rows of the given runs and no others. Those others wait
// in the folder aside, from where a later call brings them back.
func (l *Logs) Select(runIDs []string, aside string) error {
	wanted := sync.OnceValue(func() map[string]bool { return partsOf(runIDs) }) // most sweeps have no logs
	if err := moveSweepLogs(l.dir, aside, func(part string) bool { return !wanted()[part] }); err != nil {
		return err
	}
	return moveSweepLogs(aside, l.dir, func(part string) bool { return wanted()[part] })
}

// SetAside moves the rows of the given runs out of a sweep's shared logs, into the folder aside.
func (l *Logs) SetAside(runIDs []string, aside string) error {
	if len(runIDs) == 0 {
		return nil
	}
	parts := partsOf(runIDs)
	return moveSweepLogs(l.dir, aside, func(part string) bool { return parts[part] })
}

// partsOf returns the names that the runs' own parts have in every table.
func partsOf(runIDs []string) map[string]bool {
	parts := map[string]bool{}
	for _, id := range runIDs {
		parts[ownPartPath("", "", id)] = true
	}
	return parts
}

func moveSweepLogs(from, to string, chosen func(part string) bool) error {
	for _, name := range listFiles(from, func(name string) bool { return sweepLog.MatchString(name) && chosen(path.Base(name)) }) {
		if err := moveFile(from, to, name); err != nil {
			return err
		}
	}
	return nil
}
