package results

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/joulegym/joulegym/internal/atomicfile"
)

// FormatVersion is the version of the folder's layout and columns. New columns do not change it.
const FormatVersion = 1

// Manifest says how a folder's results were made. It is stored as manifest.json.
type Manifest struct {
	FormatVersion int                `json:"format_version"` // set by Finish
	Version       string             `json:"joulegym_version"`
	Command       []string           `json:"command"`
	Scenario      any                `json:"scenario"` // resolved: with every default and override
	Sweep         any                `json:"sweep,omitempty"`
	Seeds         []int64            `json:"seeds"`
	Traces        any                `json:"traces"`             // hashes and row counts
	Series        map[string]string  `json:"series,omitempty"`   // the SHA-256 of each carbon or price file and node list, by path
	Baseline      string             `json:"baseline,omitempty"` // empty leaves the choice to package stats
	Started       time.Time          `json:"started,omitzero"`
	Workers       int                `json:"workers,omitempty"`
	Timings       map[string]float64 `json:"timings_s"`       // seconds, by phase
	Notes         []string           `json:"notes,omitempty"` // what a reader should know; the report shows them
	Files         []string           `json:"files,omitempty"` // the tables that were written with it; set by Finish
}

func writeJSON(path string, value any) error {
	return atomicfile.Write(path, func(w io.Writer) error {
		enc := json.NewEncoder(w)
		enc.SetIndent("", "  ")
		enc.SetEscapeHTML(false)
		return enc.Encode(value)
	})
}

func readManifest(dir string) (Manifest, error) {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return Manifest{}, fmt.Errorf("%s is a file: give the results folder", dir)
	}
	path := filepath.Join(dir, ManifestFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Manifest{}, fmt.Errorf("%s holds no finished results: there is no %s", dir, ManifestFile)
	} else if err != nil {
		return Manifest{}, err
	}
	var m Manifest
	err = json.Unmarshal(data, &m)
	// The version comes first: a newer format is the likeliest reason for a field that does not fit.
	if err := checkVersion(path, m.FormatVersion); err != nil {
		return Manifest{}, err
	}
	if err != nil {
		return Manifest{}, fmt.Errorf("%s: %w", path, err)
	}
	if m.FormatVersion < 1 {
		return Manifest{}, fmt.Errorf("%s: not a joulegym manifest: it has no format_version", path)
	}
	return m, nil
}

func checkVersion(path string, version int) error {
	if version > FormatVersion {
		return fmt.Errorf("%s: written in results format %d, but this joulegym reads up to %d; update joulegym",
			path, version, FormatVersion)
	}
	return nil
}

// Load reads the runs and the manifest of a finished results folder. If a command was killed as it put
// new results in place, Load first completes that.
func Load(dir string) ([]Run, Manifest, error) {
	if err := recoverFolder(dir); err != nil {
		return nil, Manifest{}, err
	}
	m, err := readManifest(dir)
	if err != nil {
		return nil, m, err
	}
	runs, err := readRuns(filepath.Join(dir, RunsFile))
	fillTraceJobs(runs, m)
	return runs, m, err
}
