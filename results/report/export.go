package report

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/joulegym/joulegym/results"
	"github.com/joulegym/joulegym/results/stats"
)

// Heading gives the name with its unit.
func (c Column) Heading() string { return stats.Metric{Name: c.Name, Unit: c.Unit}.Label() }

// rowsOf turns columns into rows of cells.
func rowsOf(columns []Column) [][]string {
	rows := make([][]string, len(columns[0].Cells))
	for i := range rows {
		rows[i] = mapped(columns, func(c Column) string { return c.Cells[i] })
	}
	return rows
}

// choose gives each column one of two marks, by whether it holds text.
func choose(columns []Column, text, figures string) []string {
	return mapped(columns, func(c Column) string { return map[bool]string{true: text, false: figures}[c.Text] })
}

var markdownSpecial = regexp.MustCompile("[\\\\`*_\\[\\]<>&|~$#]")

func (t Table) markdown() []byte {
	escape := func(text string) string { return markdownSpecial.ReplaceAllString(text, `\$0`) }
	var out bytes.Buffer
	line := func(cells []string) { fmt.Fprintf(&out, "| %s |\n", strings.Join(mapped(cells, escape), " | ")) }
	fmt.Fprintf(&out, "%s\n", escape(t.Title))
	for _, block := range t.Blocks {
		columns := slices.Concat(t.Labels, block)
		out.WriteByte('\n')
		line(mapped(columns, Column.Heading))
		line(choose(columns, ":--", "--:"))
		for _, row := range rowsOf(columns) {
			line(row)
		}
	}
	for _, note := range t.Notes {
		fmt.Fprintf(&out, "\n%s\n", escape(note))
	}
	return out.Bytes()
}

// latex gives a tabular for each block, in plain LaTeX with no package.
func (t Table) latex() []byte {
	escape := strings.NewReplacer(`\`, `\textbackslash{}`, "&", `\&`, "%", `\%`, "$", `\$`, "#", `\#`, "_", `\_`, "{", `\{`, "}", `\}`,
		"~", `\textasciitilde{}`, "^", `\textasciicircum{}`, "<", `\textless{}`, ">", `\textgreater{}`, "|", `\textbar{}`, "±", `$\pm$`,
		"[", "{[}", "*", "{*}", // after a row's \\ these would be its options
		"--", "-{}-").Replace
	var out bytes.Buffer
	line := func(cells []string) { fmt.Fprintf(&out, "%s \\\\\n", strings.Join(mapped(cells, escape), " & ")) }
	for _, comment := range append([]string{t.Title}, t.Notes...) {
		fmt.Fprintf(&out, "%% %s\n", comment)
	}
	for _, block := range t.Blocks {
		columns := slices.Concat(t.Labels, block)
		fmt.Fprintf(&out, "\n\\begin{tabular}{%s}\n\\hline\n", strings.Join(choose(columns, "l", "r"), ""))
		line(mapped(columns, func(c Column) string { return c.Name }))
		line(mapped(columns, func(c Column) string { return c.Unit }))
		out.WriteString("\\hline\n")
		for _, row := range rowsOf(columns) {
			line(row)
		}
		out.WriteString("\\hline\n\\end{tabular}\n")
	}
	return out.Bytes()
}

// csvCell keeps a spreadsheet from taking text for a formula.
func csvCell(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case string:
		if strings.IndexAny(strings.TrimSpace(v), "=+-@") == 0 {
			return "'" + v
		}
	case float64:
		if math.IsNaN(v) {
			return ""
		}
		return strconv.FormatFloat(v, 'g', -1, 64)
	}
	return fmt.Sprint(value)
}

// writeCSV gives every group at full precision, with the mean of every figure.
func writeCSV(w io.Writer, c *stats.Comparison) error {
	out := csv.NewWriter(w)
	write := func(cells []any) { _ = out.Write(mapped(cells, csvCell)) } // out.Error keeps any failure
	header := slices.Concat([]string{"policy"}, c.Keys, strings.Fields(`rank runs runs_failed metric mean low high iqm trimmed_mean tail
		baseline pairs difference difference_low difference_high significant probability_of_improvement`), results.Figures())
	write(mapped(header, func(name string) any { return name }))
	metrics := mapped(results.Figures(), stats.MustMetric)
	for _, g := range c.Groups {
		row := []any{g.Policy}
		for _, key := range c.Keys {
			row = append(row, results.Value(g.Settings, key))
		}
		add := func(defined bool, cells ...any) {
			if !defined {
				clear(cells)
			}
			row = append(row, cells...)
		}
		d := cmp.Or(g.Versus, new(stats.Difference))
		add(true, g.Rank, len(g.Runs), len(g.Failed), c.Metric.Column)
		add(g.N > 0, g.Mean)
		add(g.HasInterval, g.Low(), g.High())
		add(g.N > 0, g.IQM, g.Trimmed, g.Tail)
		add(true, baselineName(c))
		add(d.Pairs > 0, d.Pairs, d.Mean)
		add(d.HasInterval, d.Low(), d.High(), d.Significant())
		add(d.Pairs > 0, d.Improvement)
		for _, m := range metrics {
			row = append(row, orNaN(m.Mean(g.Runs)))
		}
		write(row)
	}
	out.Flush()
	return out.Error()
}
