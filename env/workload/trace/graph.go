package trace

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/units"
)

// maxDependencies is the limit on the dependencies between the rows of one trace.
const maxDependencies = 200_000_000

// graph turns what the rows say of their parents into the stages of workflows.
type graph struct {
	r       *reader
	nodes   []node
	byName  []named
	parents [][]int32 // of each node
}

// named is a node in the order in which parents are looked up.
type named struct {
	name           int64
	dropped        int32 // 1 if it has no job
	workflow, node int32
}

func compareNamed(a, b named) int {
	if a.name != b.name {
		return cmp.Compare(a.name, b.name)
	}
	return cmp.Or(cmp.Compare(a.workflow, b.workflow), cmp.Compare(a.dropped, b.dropped))
}

// linkJobs gives each job of a workflow its stage, once all rows are read. A row is odd if it names an unknown
// parent, or closes a cycle.
func (r *reader) linkJobs() {
	d := r.dependencies
	if d == nil || r.columns[dependsOn] == none || r.Err() != nil || len(r.Jobs) == 0 || len(d.text) == 0 && len(d.workflows) == 1 {
		return
	}
	d.fillIn(r)
	g := &graph{r: r, nodes: d.nodes, parents: make([][]int32, len(d.nodes)), byName: make([]named, len(d.nodes))}
	for i, n := range g.nodes {
		g.byName[i] = named{n.name, 1 - min(g.jobs(int32(i)), 1), n.workflow, int32(i)}
	}
	slices.SortFunc(g.byName, func(a, b named) int { return cmp.Or(compareNamed(a, b), cmp.Compare(a.node, b.node)) })
	g.findParents()
	if r.Err() != nil {
		return
	}
	g.makeStages(g.breakCycles())
	if r.Report.Workflows == 0 {
		return
	}
	r.reportColumn(dependsOn.String(), d.column, "")
	if d.delays >= 0 {
		r.reportColumn("think_time", d.delays, "s")
	}
	if r.has(workflow) {
		r.reportColumn(workflow.String(), r.at[workflow].index, "")
	}
}

// jobs returns how many jobs a node stands for.
func (g *graph) jobs(node int32) int32 {
	if int(node) >= len(g.r.rows) {
		return 0
	}
	return g.r.rows[node].copies
}

// find returns the rows that have a name: those of the given workflow or, unless the format numbers each
// workflow's rows apart, of the only workflow that has any. Dropped rows count only if there are no others.
func (g *graph) find(name int64, workflow int32) []named {
	from := func(want named) []named {
		first, _ := slices.BinarySearchFunc(g.byName, want, compareNamed)
		return g.byName[first:]
	}
	rows := from(named{name: name, workflow: workflow})
	if len(rows) == 0 || rows[0].name != name || rows[0].workflow != workflow {
		rows = from(named{name: name})
		n := sort.Search(len(rows), func(i int) bool { return rows[i].name != name })
		if n == 0 || rows[n-1].workflow != rows[0].workflow || !g.r.has(id) {
			return nil
		}
	}
	n := 1
	for n < len(rows) && compareNamed(rows[n], rows[0]) == 0 {
		n++
	}
	return rows[:n]
}

func (g *graph) findParents() {
	r, d, edges := g.r, g.r.dependencies, 0
	for i, n := range g.nodes {
		unknown := eachName(d.text[n.from:n.to], listSeparators, func(text []byte) bool {
			rows := g.find(nameOf(text), n.workflow)
			edges += len(rows)
			for _, row := range rows {
				child, parent := int32(i), row.node
				if d.reversed {
					child, parent = parent, child
				}
				g.parents[child] = append(g.parents[child], parent)
			}
			return len(rows) > 0
		})
		if edges > maxDependencies {
			r.FailAt(int(n.line), "past the limit of %d million dependencies", maxDependencies/1_000_000)
			return
		}
		if unknown != nil {
			where := "the trace"
			if n.workflow > 0 {
				where = fmt.Sprintf("workflow %.40q", d.workflows[n.workflow])
			}
			g.refuse(int32(i), "depends on an unknown job", "names %.40q, which is no job of %s", unknown, where)
		}
	}
	for i := range g.parents {
		slices.Sort(g.parents[i])
		g.parents[i] = slices.Compact(g.parents[i])
	}
}

// refuse drops a row as odd for what it has in the column of dependencies. The cause continues a sentence about the column.
func (g *graph) refuse(node int32, reason, cause string, args ...any) {
	if r := g.r; g.jobs(node) > 0 {
		r.removeJob(int(node))
		r.dropBadRow(r.RowError(int(g.nodes[node].line), reason, "column %.80q %s; to run without dependencies, set workload.columns.depends_on to none",
			r.Header[r.dependencies.column].Text, fmt.Sprintf(cause, args...)))
	}
}

// breakCycles takes out each edge that closes a cycle, and returns the nodes with parents before their children.
func (g *graph) breakCycles() []int32 {
	closing := map[[2]int32]bool{}
	order := workload.ParentsFirst(len(g.nodes), func(node int32) []int32 { return g.parents[node] }, func(child, parent int32) {
		closing[[2]int32{child, parent}] = true
		if g.jobs(child) == 0 && int(child) >= len(g.r.rows) {
			child, parent = parent, child
		}
		if child == parent {
			g.refuse(child, "in a cycle of dependencies", "makes a cycle: the job depends on itself")
		} else {
			g.refuse(child, "in a cycle of dependencies", "makes a cycle: this job and that of line %d wait for each other", g.nodes[parent].line)
		}
	})
	for i := 0; i < len(g.parents) && len(closing) > 0; i++ {
		g.parents[i] = slices.DeleteFunc(g.parents[i], func(parent int32) bool { return closing[[2]int32{int32(i), parent}] })
	}
	return order
}

// workflows returns the workflow of each node, or nil for one that is on its own. Rows that name no workflow
// form one with the others that their dependencies join them to.
func (g *graph) workflows() []*workload.Workflow {
	leaders, linked := make([]int32, len(g.nodes)), make([]bool, len(g.nodes))
	for i := range leaders {
		leaders[i] = int32(i)
	}
	leader := func(node int32) int32 {
		for leaders[node] != node {
			leaders[node] = leaders[leaders[node]]
			node = leaders[node]
		}
		return node
	}
	for child, parents := range g.parents {
		for _, parent := range parents {
			linked[child], linked[parent] = true, true
			if g.nodes[child].workflow == 0 && g.nodes[parent].workflow == 0 {
				a, b := leader(int32(child)), leader(parent)
				leaders[max(a, b)] = min(a, b)
			}
		}
	}
	names := g.r.dependencies.workflows
	byName, of := make([]workload.Workflow, len(names)), make([]*workload.Workflow, len(g.nodes))
	for i, n := range g.nodes {
		switch first := leader(int32(i)); {
		case n.workflow > 0:
			of[i] = &byName[n.workflow]
			of[i].Name = names[n.workflow]
		case int(first) < i:
			of[i] = of[first]
		case linked[i]:
			of[i] = &workload.Workflow{Name: fmt.Sprint("line ", n.line)}
		}
	}
	return of
}

// times is when a node is submitted, and when it ends if no job ever waits.
type times struct{ submit, end time.Duration }

// makeStages goes through the nodes with parents before their children.
func (g *graph) makeStages(order []int32) {
	r, workflows := g.r, g.workflows()
	stages, at, zero := make([]*workload.Stage, len(g.nodes)), make([]times, len(g.nodes)), workload.Forever
	for i := range r.Jobs {
		zero = min(zero, r.Jobs[i].Arrival) // times count from here, so that their sums cannot overflow
	}
	for _, i := range order {
		if workflows[i] == nil {
			continue
		}
		stage := &workload.Stage{Workflow: workflows[i], Parents: make([]*workload.Stage, len(g.parents[i])), Jobs: g.jobs(i), Delay: g.nodes[i].delay}
		for k, parent := range g.parents[i] {
			stage.Parents[k] = stages[parent]
			stages[parent].Children++
			at[i] = times{max(at[i].submit, at[parent].submit), max(at[i].end, min(at[parent].end+stage.Delay, units.MaxTime))}
		}
		stages[i] = stage
		r.Report.Dependencies += len(stage.Parents)
		if stage.Jobs == 0 {
			continue
		}
		if stage.Workflow.Jobs == 0 {
			r.Report.Workflows++
		}
		stage.Workflow.Jobs += int(stage.Jobs)
		at[i] = giveStage(&r.Jobs[i], stage, zero, at[i])
	}
}

// giveStage takes the times of a job's parents, and returns its own. A job that is submitted before a parent is
// submitted with it instead, so that no span of time has a job without its ancestors' submissions.
func giveStage(job *workload.Job, stage *workload.Stage, zero time.Duration, parents times) times {
	detail := *job.Details()
	detail.Stage, detail.FixedDeadline, job.Detail = stage, detail.Slack != 0, &detail
	job.PutOff(max(job.Arrival, zero+parents.submit))
	own := times{job.Arrival - zero, max(job.Arrival-zero, parents.end)}
	stage.Held = own.end - own.submit
	if job.Duration != workload.Forever {
		own.end = min(own.end+job.Duration, units.MaxTime)
	}
	return own
}
