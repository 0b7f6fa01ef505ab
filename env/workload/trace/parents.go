package trace

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/joulegym/joulegym/internal/table"
	"github.com/joulegym/joulegym/internal/units"
)

// This file reads which rows depend on which. A parent may come later in the file, so its name is kept until all
// rows are read.

// dependencies is what the rows of a table say of their parents and workflows.
type dependencies struct {
	column   int
	describe func() (name int64, parents []byte) // the current row
	reversed bool                                // the column lists children
	delays   int                                 // the column of think times, or -1

	nodes     []node // while reading, only of the rows that were dropped or have more to say than their id
	text      []byte // the cells of the column
	workflows []string
	numbers   map[string]int32 // of the workflows, from 1
}

// node is a row as a part of the graph.
type node struct {
	name           int64 // see nameOf
	from, to       int   // where its cell is in the text
	delay          time.Duration
	workflow, line int32 // the workflow is 0 if the row names none
	job            int32 // its position in Jobs, or -1
}

const parentsWithoutIDs = "makes jobs wait for other jobs, but no column has their ids; name it with workload.columns.id"

// bindDependencies prepares to read a column of parents. Without ids it can only be watched.
func (r *reader) bindDependencies() {
	column, ids := r.at[dependsOn].index, r.at[id].index
	if r.columns[dependsOn] == none && ids >= 0 && r.has(workflow) { // each workflow may still have ids of its own
		r.readDependencies(ids, func() (int64, []byte) { return 0, nil })
	}
	if column < 0 {
		return
	}
	if ids < 0 {
		r.watch(dependsOn, column)
		r.watches[len(r.watches)-1].Reason = parentsWithoutIDs
		return
	}
	preceding := r.Header[column].Key == "precedingjob"
	d := r.readDependencies(column, func() (int64, []byte) {
		name, isNumber := r.Integer(ids)
		if !isNumber {
			name = hash(r.Text(ids))
		}
		return name, r.Text(column)
	})
	d.reversed = r.Header[column].Has("children", "successors")
	if preceding {
		d.delays = r.Column("thinktime")
	}
}

func (r *reader) readDependencies(column int, describe func() (int64, []byte)) *dependencies {
	r.dependencies = &dependencies{column: column, describe: describe, delays: -1, workflows: []string{""}, numbers: map[string]int32{}}
	return r.dependencies
}

// note keeps what the current row says. Its job is at a position in Jobs, or -1 if the row is dropped.
func (d *dependencies) note(r *reader, job int) {
	if !r.HasCell(max(d.column, r.at[id].index, r.at[workflow].index, d.delays)) {
		return
	}
	hasParents := !r.Blank(d.column) && string(r.Text(d.column)) != "-1"
	if hasParents && d.delays >= 0 { // SWF numbers its jobs from 1
		preceding, isNumber := r.Integer(d.column)
		hasParents = !isNumber || preceding > 0
	}
	if !hasParents && job >= 0 && !r.has(workflow) {
		return
	}
	name, parents := d.describe()
	n := node{name: name, from: len(d.text), line: int32(r.Line()), job: int32(job)}
	if hasParents {
		d.text = append(d.text, parents...)
	}
	n.to = len(d.text)
	if hasParents && d.delays >= 0 {
		seconds, _ := r.TryNumber(d.delays)
		n.delay = units.Seconds(max(seconds, 0))
	}
	if r.has(workflow) && !r.blank(workflow) {
		n.workflow = d.workflowNumber(r.Text(r.at[workflow].index))
	}
	d.nodes = append(d.nodes, n)
}

func (d *dependencies) workflowNumber(name []byte) int32 {
	number, known := d.numbers[string(name)]
	if !known && string(name) != "-1" {
		number = int32(len(d.workflows))
		d.workflows = append(d.workflows, string(name))
		d.numbers[d.workflows[number]] = number
	}
	return number
}

// fillIn makes the nodes those of the jobs, each at its position in Jobs, and then those of the dropped rows.
func (d *dependencies) fillIn(r *reader) {
	nodes := make([]node, len(r.Jobs))
	for i := range nodes {
		nodes[i] = node{name: r.Jobs[i].ID, line: r.rows[i].line, job: int32(i)}
	}
	for _, n := range d.nodes {
		if n.job >= 0 {
			nodes[n.job] = n
		} else {
			nodes = append(nodes, n)
		}
	}
	d.nodes = nodes
}

// workflowOf returns the workflow of the job at a position in Jobs. It serves before fillIn.
func (r *reader) workflowOf(job int) int32 {
	d := r.dependencies
	if d == nil || !r.has(workflow) {
		return 0
	}
	i, found := slices.BinarySearchFunc(d.nodes, r.rows[job].line, func(n node, line int32) int { return cmp.Compare(n.line, line) })
	if !found {
		return 0
	}
	return d.nodes[i].workflow
}

// nameOf returns what stands for an id: a whole number as it is, and any other text as its hash.
// A space never groups digits here, since "1 200" is a list of two ids.
func nameOf(text []byte) int64 {
	if len(text) > 0 && text[0] <= '9' && bytes.IndexByte(text, ' ') < 0 {
		if n, err := strconv.ParseInt(string(text), 10, 64); err == nil {
			return n
		}
		if v, ok := table.ParseNumber(text); ok && v == math.Trunc(v) && math.Abs(v) < 1<<53 {
			return int64(v)
		}
	}
	return hash(text)
}

// listSeparators are the ways to divide a cell into ids. Each is tried on the pieces that are not yet ids, since
// an id may have spaces or colons in it.
var listSeparators = []string{",;|\t\n", " ", ":"}

// noParent are the words for none, unless a job has one for its id. Slurm writes afterok:12:13.
var noParent = strings.Fields("- -1 -1.0 0 0.0 null none false no set afterok afterany")

// eachName gives take the ids in a cell, and returns the first that it does not accept, or nil.
func eachName(cell []byte, separators []string, take func(id []byte) bool) (unknown []byte) {
	for len(cell) > 0 {
		piece := cell
		cell = nil
		if i := bytes.IndexAny(piece, separators[0]); i >= 0 {
			piece, cell = piece[:i], piece[i+1:]
		}
		bare := bytes.Trim(piece, `[]{}()"' `)
		switch {
		case len(bare) == 0 || take(bytes.TrimSpace(piece)) || len(bare) < len(piece) && take(bare):
		case slices.ContainsFunc(noParent, func(word string) bool { return strings.EqualFold(word, string(bare)) }):
		case len(separators) > 1:
			if name := eachName(bare, separators[1:], take); unknown == nil {
				unknown = name
			}
		case unknown == nil:
			unknown = bare
		}
	}
	return unknown
}
