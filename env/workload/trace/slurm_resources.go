package trace

import (
	"bytes"
	"strings"

	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/table"
)

// resource returns one value of a list such as billing=4,cpu=4,mem=8G,node=1, or nil.
func resource(list []byte, name string) []byte {
	for item := range bytes.SplitSeq(list, []byte(",")) {
		if key, value, _ := bytes.Cut(item, []byte("=")); string(key) == name {
			return value
		}
	}
	return nil
}

// scaled reads a number that is in a column, as sacct shortens it: 2K is 2,048. The unit is the
// worth of one with no letter.
func (s *slurmLog) scaled(column int, text []byte, unit float64) float64 {
	if n := len(text); n > 1 && strings.IndexByte("KMGTP", text[n-1]) >= 0 {
		text, unit = text[:n-1], float64(int64(1024)<<(10*strings.IndexByte("KMGTP", text[n-1])))
	}
	v, ok := table.ParseNumber(text)
	if !ok {
		s.Refuse(column, "lacks a figure such as 4 or 16G")
	}
	return v * unit
}

func (s *slurmLog) cpu() int64 {
	c := s.at[cpu]
	cell := s.Text(c.index)
	if strings.HasSuffix(s.Header[c.index].Key, "tres") {
		cell = resource(cell, "cpu")
	} else if !bytes.HasSuffix(cell, []byte("K")) {
		return s.reader.cpu()
	}
	return s.within(s.scaled(c.index, cell, 1)*c.worth, c, cpu)
}

// memory returns what the job requested or, where the dump does not say, what it was allocated.
// Before 21.08, a request ends in c if it is for each CPU, and in n if for each node.
func (s *slurmLog) memory(cpus int64) int64 {
	c, request := s.at[memory], []byte(nil)
	if s.has(memory) {
		request = s.Text(c.index)
	}
	// A request of 0 is for all of a node's memory, and 0? is one that was not recorded.
	if unknown := len(bytes.Trim(request, "0cn?")) == 0; unknown && s.resources >= 0 && s.columns[memory] != none {
		if allocated := resource(s.Text(s.resources), "mem"); allocated != nil {
			return s.within(s.scaled(s.resources, allocated, 1<<20), column{index: s.resources}, memory)
		}
		return 0
	} else if string(request) == "0?" || !s.has(memory) {
		return 0
	}
	var times float64
	switch {
	case bytes.HasSuffix(request, []byte("c")):
		times = float64(cpus) / workload.Core
	case bytes.HasSuffix(request, []byte("n")):
		times = s.nodeCount()
	default:
		return s.reader.memory()
	}
	request = s.Text(c.index)
	return s.within(s.scaled(c.index, request[:max(len(request)-1, 0)], c.worth)*times, c, memory)
}

func (s *slurmLog) nodeCount() float64 {
	switch {
	case s.nodes >= 0:
		s.reportColumn("nodes", s.nodes, "")
		return s.scaled(s.nodes, s.Text(s.nodes), 1)
	case s.resources >= 0:
		return s.scaled(s.resources, resource(s.Text(s.resources), "node"), 1)
	}
	s.Doubt(s.at[memory].index, "is for each node, and the log has no NNodes; dump it with that column, or set workload.columns.memory to none")
	return 0
}
