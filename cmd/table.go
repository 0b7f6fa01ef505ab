package cmd

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/joulegym/joulegym/results"
	"github.com/joulegym/joulegym/results/report"
	"github.com/joulegym/joulegym/results/stats"
	"github.com/mattn/go-runewidth"
	"golang.org/x/term"
)

const (
	tableRows  = 40  // more would scroll the top away
	tableWidth = 120 // for a file or a pipe
	tableGap   = "  "
)

// printTable prints a summary of runs. The baseline may be empty.
func printTable(w io.Writer, runs []results.Run, baseline string) error {
	c, err := stats.Compare(runs, stats.Options{Baseline: baseline})
	if err != nil {
		return err
	}
	return printComparison(w, c)
}

func printComparison(w io.Writer, c *stats.Comparison) error {
	_, err := io.WriteString(w, tableText(report.NewTable(c, tableRows), widthFor(w)))
	return err
}

// widthFor returns how wide a table may be.
func widthFor(w io.Writer) int {
	if f, ok := w.(*os.File); ok {
		if columns, _, err := term.GetSize(int(f.Fd())); err == nil && columns > 0 {
			return columns
		}
	}
	return tableWidth
}

func tableText(t report.Table, width int) string {
	paragraphs := []string{t.Title + "\n"}
	if len(t.Labels[0].Cells) == 1 {
		paragraphs = append(paragraphs, listText(slices.Concat(t.Labels, slices.Concat(t.Blocks...))))
	} else {
		for _, columns := range fit(t.Blocks, width-widthOf(t.Labels)) {
			paragraphs = append(paragraphs, gridText(slices.Concat(t.Labels, columns)))
		}
	}
	if len(t.Notes) > 0 {
		paragraphs = append(paragraphs, strings.Join(t.Notes, "\n")+"\n")
	}
	return strings.Join(paragraphs, "\n")
}

// fit deals the columns out to as many tables as the room calls for. It splits only a block that
// is too wide by itself.
func fit(blocks [][]report.Column, room int) [][]report.Column {
	room = max(room, 40) // very long names wrap in any case
	tables := [][]report.Column{nil}
	for _, block := range blocks {
		for i, column := range block {
			next := block[i : i+1]
			if i == 0 && widthOf(block) <= room {
				next = block
			}
			if last := tables[len(tables)-1]; len(last) > 0 && widthOf(last)+widthOf(next) > room {
				tables = append(tables, nil)
			}
			tables[len(tables)-1] = append(tables[len(tables)-1], column)
		}
	}
	return tables
}

func lines(c report.Column) []string { return append([]string{c.Name, c.Unit}, c.Cells...) }

func widest(texts []string) (width int) {
	for _, text := range texts {
		width = max(width, runewidth.StringWidth(text))
	}
	return width
}

func widthOf(columns []report.Column) (width int) {
	for _, c := range columns {
		width += widest(lines(c)) + len(tableGap)
	}
	return width
}

func gridText(columns []report.Column) string {
	rows := make([]string, len(lines(columns[0])))
	for _, c := range columns {
		pad, width := runewidth.FillLeft, widest(lines(c))
		if c.Text {
			pad = runewidth.FillRight
		}
		for i, text := range lines(c) {
			rows[i] += pad(text, width) + tableGap
		}
	}
	var out strings.Builder
	for _, row := range rows {
		if row = strings.TrimRight(row, " "); row != "" {
			fmt.Fprintln(&out, row)
		}
	}
	return out.String()
}

// listText sets a table of one row on its side.
func listText(columns []report.Column) string {
	var names, figures []string
	for _, c := range columns {
		if names = append(names, c.Name); !c.Text {
			figures = append(figures, c.Cells[0])
		}
	}
	var out strings.Builder
	for _, c := range columns {
		line := runewidth.FillRight(c.Name, widest(names)) + tableGap + runewidth.FillLeft(c.Cells[0], widest(figures)) + " " + c.Unit
		fmt.Fprintln(&out, strings.TrimRight(line, " "))
	}
	return out.String()
}
