package results

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/joulegym/joulegym/internal/atomicfile"
)

// Only files that joulegym recorded as its own are ever removed or replaced. The manifest lists
// those of the results. The report may be written at any later time, so it has a list of its own.
const reportListFile = ".joulegym-report"

// logDirs are the tables that are folders of parts.
var logDirs = []string{StepsDir, TimelineDir, HostTypesDir, JobsDir, SitesDir, WorkflowsDir, FillDir, HostMapDir, GanttDir, CarbonDir}

var (
	logPrefix = "(" + strings.Join(logDirs, "|") + ")/" + partPrefix

	// sweepLog matches the logs of a sweep, which are named after their runs and recorded in its journal.
	sweepLog = regexp.MustCompile("^" + logPrefix + ownPartInfix + `[0-9a-f]{16}\.parquet$`)

	// Release 0.1.0 kept no lists, and wrote exactly these names.
	unlistedResult = regexp.MustCompile("^(runs|learning|" + logPrefix + `\d{7}|decisions/part-[0-9a-f]{16})\.parquet$`)
	unlistedReport = regexp.MustCompile(`^(report\.html|report/table\.(csv|md|tex)|` +
		`report/figure-(ranking|pareto|power|hosts|host-types|sweep-[1-9]\d?|heat-map|learning)\.(svg|pdf))$`)
)

// fileList is the part of a manifest that tells whose it is and which files belong to it.
type fileList struct {
	FormatVersion int      `json:"format_version"`
	Version       *string  `json:"joulegym_version,omitempty"`
	Files         []string `json:"files"`
}

// readFileList returns nil if the file is missing or is another program's.
func readFileList(path string) (*fileList, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var list fileList
	_ = json.Unmarshal(data, &list) // what does not fit stays empty
	if list.FormatVersion < 1 || list.Version == nil && filepath.Base(path) == ManifestFile {
		return nil, nil
	}
	slices.Sort(list.Files)
	return &list, checkVersion(path, list.FormatVersion)
}

func (l *fileList) has(name string) bool {
	_, found := slices.BinarySearch(l.Files, name)
	return found
}

// ownership tells which of the files in a folder are joulegym's. Names have forward slashes.
type ownership struct {
	dir              string
	manifest, report *fileList // nil if the folder has none of ours
	hasSweep         bool
	unlistedReport   bool
}

func readOwnership(dir string) (*ownership, error) {
	manifest, err1 := readFileList(filepath.Join(dir, ManifestFile))
	report, err2 := readFileList(filepath.Join(dir, reportListFile))
	o := &ownership{dir: dir, manifest: manifest, report: report, hasSweep: exists(filepath.Join(dir, SweepStateDir))}
	if report == nil {
		// A model's folder has no manifest, and a copy of a folder may lack its hidden files.
		page, _ := os.ReadFile(filepath.Join(dir, ReportFile))
		o.unlistedReport = manifest != nil && manifest.Files == nil || strings.Contains(string(page), " · joulegym</title>")
	}
	return o, errors.Join(err1, err2)
}

func (o *ownership) isResult(name string) bool {
	switch {
	case sweepLog.MatchString(name):
		return o.hasSweep || o.manifest != nil
	case o.manifest == nil:
		return o.hasSweep && name == RunsFile // 0.1.0 may have been killed before it wrote a sweep's manifest
	case o.manifest.Files == nil && unlistedResult.MatchString(name):
		return true
	}
	return name == ManifestFile || o.manifest.has(name)
}

func (o *ownership) isReport(name string) bool {
	if o.report != nil {
		return o.report.has(name)
	}
	return o.unlistedReport && unlistedReport.MatchString(name)
}

// isDraft reports whether a name is that of a file which a killed command had not finished.
func isDraft(name string) bool {
	matches, _ := path.Match(atomicfile.Drafts, path.Base(name)) // fails only on a bad pattern
	return matches
}

// listFiles returns the files that pass a test, among those in the places where results and reports go.
// Models are kept elsewhere, so no list can have one removed.
func listFiles(dir string, passes func(name string) bool) (names []string) {
	for _, folder := range append([]string{".", ReportDir, DecisionsDir}, logDirs...) {
		entries, _ := os.ReadDir(filepath.Join(dir, folder)) // most folders lack some of them
		for _, e := range entries {
			if name := path.Join(folder, e.Name()); !e.IsDir() && passes(name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// refuseOthers returns an error if one of the names is taken by a file that is not ours.
func (o *ownership) refuseOthers(names ...string) error {
	for _, name := range names {
		if path := filepath.Join(o.dir, name); exists(path) && !o.isResult(name) && !o.isReport(name) {
			return fmt.Errorf("%s is in the way, and joulegym has no record of writing it: move it, or choose another folder", path)
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// ClaimReport records the files that a report is about to write into a folder, by their names
// within it, and removes the other files of an earlier report. It refuses to claim a user's file.
func ClaimReport(dir string, names []string) error {
	own, err := readOwnership(dir)
	if err != nil {
		return err
	}
	if err := own.refuseOthers(names...); err != nil {
		return err
	}
	for _, name := range listFiles(dir, func(name string) bool { return own.isReport(name) && !slices.Contains(names, name) }) {
		if err := os.Remove(filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return writeJSON(filepath.Join(dir, reportListFile), fileList{FormatVersion: FormatVersion, Files: names})
}
