package nodelist

import (
	"slices"
	"strings"

	"github.com/joulegym/joulegym/internal/table"
)

// field is a property of a node that a column may hold.
type field int

const (
	name field = iota
	count
	cpu
	memory
	gpus
	model
	idleWatts
	busyWatts
	fields = iota
)

// columns has the keys (table.Name) of each field, best first. A bar starts those of the next rank.
var columns = [fields]struct {
	usual, keys string
	hints       []string // words with which another column may hold the field
}{
	name:      {"name", "sn | name | node | nodename | host | hostname", nil},
	count:     {"count", "count nodes hosts servers machines quantity qty numnodes nnodes nodecount numhosts hostcount numberofnodes", []string{"count", "quantity", "replicas", "instances"}},
	cpu:       {"cores", "cpumilli millicores cpumillicores cpum | vcpus vcpu | cores cpus cpucores numcores numcpus ncpus ncores corecount cpucount corespernode cpuspernode | cpu", nil},
	memory:    {"memory_gib", "memory mem ram", []string{"memory", "mem", "ram"}},
	gpus:      {"gpus", "gpus numgpu numgpus ngpu ngpus gpucount gpunum gpuspernode numberofgpus | gpu", []string{"gpu", "gpus", "gres", "accelerators"}},
	model:     {"model", "gpumodel gputype gpuname | model", nil},
	idleWatts: {"gpu_idle_w", "gpuidlew gpuidlewatts", nil},
	busyWatts: {"gpu_busy_w", "gpubusyw gpubusywatts", nil},
}

// holds reports whether a column is one of these keys. The name of memory may go on with its unit.
func (f field) holds(n table.Name, keys string) bool {
	return slices.ContainsFunc(strings.Fields(keys), func(key string) bool {
		rest, found := strings.CutPrefix(n.Key, key)
		_, isUnit := bytesOf(strings.TrimPrefix(rest, "in"))
		return found && (rest == "" || f == memory && isUnit)
	})
}

func isKnown(n table.Name) bool {
	for f := range field(fields) {
		if f.holds(n, columns[f].keys) {
			return true
		}
	}
	return false
}

// find returns the column of a field, or -1.
func (f field) find(t *table.Table) int {
	for keys := range strings.SplitSeq(columns[f].keys, "|") {
		holds := func(n table.Name) bool { return f.holds(n, keys) }
		first := slices.IndexFunc(t.Header, holds)
		if first < 0 {
			continue
		}
		if second := slices.IndexFunc(t.Header[first+1:], holds); second >= 0 {
			t.FailAt(0, "both %q and %q could be the column %s; rename one", t.Header[first].Text, t.Header[first+1+second].Text, columns[f].usual)
		}
		return first
	}
	return -1
}

// bind finds the columns. If it cannot, the table has an error and no rows.
func bind(t *table.Table) *reader {
	r := &reader{Table: t, perCore: 1, lines: map[string]int{}}
	for f := range field(fields) {
		r.at[f] = f.find(t)
	}
	if r.at[cpu] < 0 {
		t.FailAt(0, "no column of cores among %.300q; a node list starts with a line such as cores,memory_gib,gpus,model", t.Names())
		return r
	}
	if (r.at[idleWatts] < 0) != (r.at[busyWatts] < 0) {
		t.FailAt(0, "give both of the columns gpu_idle_w and gpu_busy_w, or neither")
	}
	for f := range field(fields) {
		for i, n := range t.Header {
			ofGPUs := f == memory && strings.Contains(n.Key, "gpu")
			if r.at[f] < 0 && n.Has(columns[f].hints...) && !ofGPUs && !slices.Contains(r.at[:], i) {
				t.FailAt(0, "column %q may be the nodes' %s; if so, give it that name, and else take it out", n.Text, columns[f].usual)
			}
		}
	}
	if key := t.Header[r.at[cpu]].Key; strings.Contains(key, "milli") || key == "cpum" {
		r.perCore = 1000
	}
	if r.at[memory] >= 0 {
		r.memoryUnit = t.Header[r.at[memory]].Key
		for _, word := range []string{"memory", "mem", "ram", "in"} {
			r.memoryUnit = strings.TrimPrefix(r.memoryUnit, word)
		}
	}
	return r
}
