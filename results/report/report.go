// Package report turns a results folder into one page that works offline, and its figures and
// table into files for a paper.
package report

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"html/template"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/joulegym/joulegym/internal/atomicfile"
	"github.com/joulegym/joulegym/internal/shell"
	"github.com/joulegym/joulegym/results"
	"github.com/joulegym/joulegym/results/stats"
)

// Options choose the baseline and the metric. Without a baseline, the manifest's is used.
type Options = stats.Options

// mostRows bounds the table on the page, in Markdown and in LaTeX. The CSV has every row.
const mostRows = 200

//go:embed report.html.tmpl
var pageTemplate string

// Write writes report.html and the folder report/ into a finished results folder, or a model's.
func Write(dir string, o Options) error {
	_, err := WriteComparison(dir, o)
	return err
}

// WriteComparison is Write that also returns what it reported, or nil for a folder without runs.
func WriteComparison(dir string, o Options) (*stats.Comparison, error) {
	runs, manifest, err := results.Load(dir)
	if err != nil && !onlyTraining(dir) {
		return nil, err
	}
	var c *stats.Comparison
	if len(runs) > 0 {
		o.Baseline = cmp.Or(o.Baseline, manifest.Baseline)
		if c, err = stats.Compare(runs, o); err != nil {
			return nil, err
		}
	}
	figures, err := figuresOf(dir, manifest, c)
	if err != nil {
		return nil, err
	}
	manifest.Command = asTyped(manifest.Command)
	p := page{Table: Table{Title: "Training"}, Manifest: manifest}
	files := map[string]func(io.Writer) error{}
	if c != nil {
		p.Table = NewTable(c, mostRows)
		files["table.csv"] = func(w io.Writer) error { return writeCSV(w, c) }
		files["table.md"], files["table.tex"] = content(p.markdown()), content(p.latex())
	}
	for _, f := range figures {
		svg := f.svg()
		files["figure-"+f.name+".svg"], files["figure-"+f.name+".pdf"] = content(svg), f.writePDF
		_, body, _ := bytes.Cut(svg, []byte("<svg")) // the drawing library has escaped all text in it
		p.Figures = append(p.Figures, pageFigure{f.name, f.title, f.caption, "<svg" + template.HTML(body)})
	}
	return c, writeFiles(dir, files, p)
}

// onlyTraining reports whether dir has learning curves and no runs, as a model's folder does.
func onlyTraining(dir string) bool {
	has := func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	}
	return has(results.LearningFile) && !has(results.RunsFile)
}

func figuresOf(dir string, m results.Manifest, c *stats.Comparison) ([]figure, error) {
	if c == nil {
		return learningFigure(dir, m, nil)
	}
	h := newHistory(c)
	figures := slices.Concat(sweepFigures(c), rankingFigure(c), paretoFigure(c), energyFigure(c))
	fromLogs := []func(dir string) ([]figure, error){h.hostMap, h.gantt, h.carbon, h.overTime, h.byHostType}
	if h.filling {
		fromLogs = []func(dir string) ([]figure, error){h.fill, h.hostMap}
	}
	for _, draw := range fromLogs {
		more, err := draw(dir)
		if err != nil {
			return nil, err
		}
		figures = append(figures, more...)
	}
	learning, err := learningFigure(dir, m, c.Policies)
	return append(figures, learning...), err
}

func content(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

// writeFiles writes the files of the folder report/ and then the page, in place of any earlier report.
func writeFiles(dir string, files map[string]func(io.Writer) error, p page) error {
	names := []string{results.ReportFile}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		names = append(names, path.Join(results.ReportDir, name))
	}
	if err := results.ClaimReport(dir, names); err != nil {
		return fmt.Errorf("the results are whole, but have no new report: %w", err)
	}
	if err := os.MkdirAll(filepath.Join(dir, results.ReportDir), 0o777); err != nil {
		return err
	}
	var writers errgroup.Group
	for name, fill := range files {
		writers.Go(func() error { return atomicfile.Write(filepath.Join(dir, results.ReportDir, name), fill) })
	}
	if err := writers.Wait(); err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(dir, results.ReportFile), p.write)
}

type page struct {
	Table
	Manifest results.Manifest
	Figures  []pageFigure
}

type pageFigure struct {
	Name, Title, Caption string
	SVG                  template.HTML
}

func (p page) write(w io.Writer) error {
	t, err := template.New("").Funcs(template.FuncMap{
		"rows":   rowsOf,
		"shell":  shell.Join,
		"concat": slices.Concat[[]Column],
		"json": func(v any) (string, error) {
			var out bytes.Buffer
			enc := json.NewEncoder(&out)
			enc.SetIndent("", "  ")
			enc.SetEscapeHTML(false) // the template does that
			err := enc.Encode(v)
			return out.String(), err
		},
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	return t.Execute(w, p)
}
