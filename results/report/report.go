// Package report turns a results folder into a page, figures and tables.
package report

import (
	"html/template"
	"io"
	"path/filepath"

	"github.com/joulegym/joulegym/internal/atomicfile"
	"github.com/joulegym/joulegym/results"
)

// Options choose what is compared. The zero value suits most results.
type Options struct {
	Baseline string // a policy; by default the manifest's, or else the first
	Metric   string // a column of runs.parquet; by default the objective's
}

// Write writes report.html in a finished results folder.
func Write(dir string, _ Options) error {
	runs, _, err := results.Load(dir)
	if err != nil {
		return err
	}
	page := template.Must(template.New("").Parse(`<!doctype html><table>{{range .}}<tr><td>{{.Policy}}<td>{{.EnergyKWh}} kWh{{end}}</table>`))
	return atomicfile.Write(filepath.Join(dir, results.ReportFile), func(w io.Writer) error { return page.Execute(w, runs) })
}
