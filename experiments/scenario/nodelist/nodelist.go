// Package nodelist reads a table with a row for each node of a cluster, or for several like ones.
package nodelist

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/joulegym/joulegym/env/gpu"
	"github.com/joulegym/joulegym/internal/table"
	"github.com/joulegym/joulegym/internal/units"
	"github.com/joulegym/joulegym/power"
)

// List is the nodes of a file.
type List struct {
	Kinds []Kind // in the order of their first rows
	Order []int  // the kind of each node
}

// Kind is a number of like nodes.
type Kind struct {
	Node
	Count int
}

// Node is what a row says.
type Node struct {
	Cores    float64
	Memory   int64 // bytes; 0 if the list does not say
	GPUs     int
	Model    string // of its GPUs; "" if the list does not say
	HasWatts bool
	Watts    power.GPU
}

// Read reads a list of at most so many nodes.
func Read(path string, most int) (List, error) {
	t, err := table.Open(path, isKnown)
	if err != nil {
		return List{}, err
	}
	defer t.Close()
	r := bind(t)
	var list List
	kinds := map[Node]int{}
	for t.Next() {
		if r.sumsUp() {
			continue
		}
		node, count := r.node(), r.whole(count, 1, math.MaxInt32, "")
		if count > most-len(list.Order) {
			t.Fail("the list is past the limit of %d nodes", most)
		}
		if r.checkName(); t.Err() != nil || count == 0 {
			continue
		}
		kind, seen := kinds[node]
		if !seen {
			kind, kinds[node] = len(list.Kinds), len(list.Kinds)
			list.Kinds = append(list.Kinds, Kind{Node: node})
		}
		list.Kinds[kind].Count += count
		list.Order = append(list.Order, slices.Repeat([]int{kind}, count)...)
	}
	if t.Err() == nil && len(list.Order) == 0 {
		return list, fmt.Errorf("%s: the list has no nodes", path)
	}
	return list, t.Err()
}

// reader reads the cells of a table's current row.
type reader struct {
	*table.Table
	at         [fields]int // the column of each field, or -1
	perCore    float64     // of the unit of the CPU column
	memoryUnit string      // "" if the cells must tell
	lines      map[string]int
}

// sumsUp tells a row of totals, and the header of a further list that was appended.
func (r *reader) sumsUp() bool {
	label := strings.TrimSuffix(strings.ToLower(string(r.Word(0))), ":")
	return slices.Contains([]string{"total", "totals", "grand total", "sum"}, label) || string(r.Text(r.at[cpu])) == r.Header[r.at[cpu]].Text
}

// checkName refuses a node that is listed twice. Where rows have counts, a name is that of a kind.
func (r *reader) checkName() {
	if r.blank(name) || r.at[count] >= 0 {
		return
	}
	text := string(r.Text(r.at[name]))
	if line, seen := r.lines[text]; seen {
		r.Refuse(r.at[name], "is the node of line %d again; list each once", line)
	}
	r.lines[text] = r.Line()
}

func (r *reader) blank(f field) bool { return r.at[f] < 0 || r.Blank(r.at[f]) }

func (r *reader) node() Node {
	n := Node{Cores: r.cores(), Memory: r.memory(), GPUs: r.whole(gpus, 0, gpu.MostPerHost, " GPUs, the limit for one host")}
	if n.GPUs == 0 {
		return n
	}
	if !r.blank(model) {
		n.Model = string(r.Text(r.at[model]))
		if known, ok := power.FindGPU(n.Model); ok {
			n.Model = known.Name
		}
	}
	if n.HasWatts = !r.blank(idleWatts) || !r.blank(busyWatts); n.HasWatts {
		n.Watts = power.GPU{Idle: r.NonNegative(r.at[idleWatts]), Busy: r.NonNegative(r.at[busyWatts])}
	}
	return n
}

// whole returns a count, or what stands for one that the list has no column for. An empty cell of GPUs is none.
func (r *reader) whole(f field, absent, most int, of string) int {
	if r.at[f] < 0 || f == gpus && r.blank(f) {
		return absent
	}
	v := r.NonNegative(r.at[f])
	if v != math.Trunc(v) || v > float64(most) {
		r.Refuse(r.at[f], "is not a whole number up to %d%s", most, of)
		return 0
	}
	return int(v)
}

// withUnit splits a cell such as 512GiB or 64000m. The unit of a bare number is "".
func (r *reader) withUnit(column int) (float64, string) {
	cell := r.Text(column)
	digits := bytes.TrimRightFunc(cell, unicode.IsLetter)
	if v, ok := table.ParseNumber(bytes.TrimSpace(digits)); ok && len(digits) < len(cell) && !bytes.ContainsRune(digits, ',') {
		return v, string(cell[len(digits):])
	}
	return r.Number(column), ""
}

func (r *reader) cores() float64 {
	v, unit := r.withUnit(r.at[cpu])
	cores := v / r.perCore
	if unit == "m" {
		cores = v / 1000
	}
	if unit != "" && unit != "m" {
		r.Refuse(r.at[cpu], "is not a number of cores, such as 64 or 64000m")
	} else if cores < 0.1 || cores > 1e6 {
		r.Refuse(r.at[cpu], "reads as %g cores, and a host has 0.1 to 1e6; check the column's unit, and write no thousands separators", cores)
	}
	return cores
}

func (r *reader) memory() int64 {
	column := r.at[memory]
	if column < 0 {
		return 0
	}
	v, unit := r.withUnit(column)
	if unit == "" {
		unit = r.memoryUnit
	}
	worth, known := bytesOf(unit)
	if !known {
		r.Doubt(column, "has no clear unit; put one in the column's name, as in memory_gib, or in the cell, as in 512GiB")
	} else if v*worth < 1 || v*worth > units.MaxAmount {
		r.Refuse(column, "is not a host's memory, above 0 and up to 10 PB")
	}
	return int64(math.Round(v * worth))
}

// bytesOf returns the worth of a unit of memory. One letter, as in 16G, could be of either kind.
func bytesOf(unit string) (float64, bool) {
	if unit == "bytes" {
		return 1, true
	}
	var b units.Bytes
	err := b.UnmarshalText([]byte("1" + unit))
	return float64(b), err == nil && len(unit) > 1
}
