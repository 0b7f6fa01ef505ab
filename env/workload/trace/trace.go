// Package trace reads workloads from files: plain job tables, and the formats of the public VM,
// pod and batch traces. docs/traces.md gives each format's rules.
//
// A format is a description of its columns and, where they do not say everything, a loop over its
// rows. To add one, write its file and list it in formats.
package trace

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/table"
)

// Trace is a workload and the account of how it was read.
type Trace struct {
	workload.Workload
	Report Report
}

// Read reads the trace at path, which is a file or a folder. Before running it, see Report.Refusal.
func Read(path string, o Options) (*Trace, error) {
	b, err := newBuilder(path, o)
	if err != nil {
		return nil, err
	}
	if err := b.readPath(path); err != nil {
		return nil, err
	}
	return b.finish()
}

func (b *builder) readPath(path string) error {
	if archive, member, ok := inArchive(path); ok && strings.EqualFold(filepath.Ext(archive), ".zip") {
		return b.readZip(archive, member)
	} else if ok {
		return b.readPlanetLabArchive(archive, member)
	}
	if isFolder(path) {
		return b.readFolder(path)
	}
	if folder, name := filepath.Split(path); name == openDCFragments {
		path = filepath.Join(folder, openDCTasks)
	}
	return b.readFile(path, b.format)
}

// readFolder reads one of the formats that have several files.
func (b *builder) readFolder(folder string) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	var files, folders []string
	for _, e := range entries {
		switch name := e.Name(); {
		case isHidden(name):
		case e.IsDir():
			folders = append(folders, name)
		default:
			files = append(files, name)
		}
	}
	switch {
	case slices.Contains(files, openDCTasks):
		return b.readFile(filepath.Join(folder, openDCTasks), b.format)
	case len(folders) > 0:
		return fmt.Errorf("%s holds other folders; name one trace, such as %s", folder, filepath.Join(folder, folders[0]))
	case len(files) == 0:
		return fmt.Errorf("%s: the folder is empty", folder)
	}
	first := filepath.Join(folder, files[0])
	switch b.formatOfFolder(first) {
	case planetLab:
		return b.readPlanetLabFolder(folder, files)
	case bitbrains:
		for _, name := range files {
			if err := b.readFile(filepath.Join(folder, name), bitbrains); err != nil {
				return err
			}
		}
		return nil
	}
	if len(files) == 1 {
		return b.readPath(first)
	}
	return fmt.Errorf("%s is no PlanetLab day, Bitbrains folder or OpenDC pair; name a file in it, such as %s", folder, first)
}

// formatOfFolder judges a folder by one file.
func (b *builder) formatOfFolder(path string) *format {
	if b.format != nil {
		return b.format
	}
	t, err := table.Open(path, b.knows)
	if err != nil {
		return nil
	}
	defer t.Close()
	return detect(t)
}

// readFile adds the jobs of one table. If f is nil, the table tells its format.
func (b *builder) readFile(path string, f *format) error {
	t, f, err := b.open(path, f)
	if err != nil {
		return err
	}
	defer t.Close()
	r := b.newReader(t)
	b.files, b.Report.Format, b.Batch = append(b.files, path), f.name, f.batch
	if r.bind(f); t.Err() == nil {
		f.read(r)
		r.checkJobs()
		r.linkJobs()
		r.reportUnmet()
		r.reportIgnored()
	}
	if t.Unended {
		b.note("the last line has no line end: check that the file is not cut short")
	}
	return t.Err()
}

// open returns a file as a table, and its format.
func (b *builder) open(path string, f *format) (*table.Table, *format, error) {
	if table.IsJSON(path) {
		return b.openJSON(path, f)
	}
	t, err := table.Open(path, b.knows)
	if err == nil && f == nil {
		f = detect(t)
	}
	return t, f, err
}

// isHidden tells the files that systems and archivers leave in folders.
func isHidden(name string) bool {
	return strings.HasPrefix(name, ".") || slices.Contains([]string{"Thumbs.db", "desktop.ini", "__MACOSX"}, name)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
