package workload

import (
	"cmp"
	"time"
)

// Workflow is a set of jobs that belong together, some of which may depend on others.
type Workflow struct {
	Name string
	Jobs int
}

// Stage is a place in a workflow: one job, or the like jobs that one row of a trace stands for. Its jobs are
// submitted together, and not before those of its parents. They arrive when all of those have completed.
type Stage struct {
	Workflow *Workflow
	Parents  []*Stage
	Children int32 // the stages that have it among their parents
	Jobs     int32 // 0 for a row that was dropped, which only hands its parents on to its children

	Delay time.Duration // from the end of its last parent until its jobs arrive
	Held  time.Duration // how long its parents hold it back after it is submitted, if no job ever waits
}

// Stage returns the job's place in a workflow, or nil.
func (j *Job) Stage() *Stage {
	if j.Detail == nil {
		return nil
	}
	return j.Detail.Stage
}

// EarliestStart returns when the job starts if no job ever waits. That is its arrival, unless its parents hold it back.
func (j *Job) EarliestStart() time.Duration {
	if stage := j.Stage(); stage != nil {
		return j.Arrival + stage.Held
	}
	return j.Arrival
}

// PutOff moves the job's arrival to a later time. A fixed deadline stays where it is, and may then have passed.
func (j *Job) PutOff(to time.Duration) {
	if j.Details().FixedDeadline && to > j.Arrival {
		d := *j.Detail
		d.Slack, j.Detail = cmp.Or(d.Slack-(to-j.Arrival), 1), &d // 0 would be no deadline
	}
	j.Arrival = to
}

// ParentsFirst orders the nodes of a graph so that each comes after its parents, and otherwise by number. For each
// edge that closes a cycle it calls onCycle, and goes on as if that edge were not there.
func ParentsFirst(nodes int, parents func(node int32) []int32, onCycle func(node, parent int32)) []int32 {
	const unseen, onPath, done = 0, 1, 2
	type visit struct{ node, nextParent int32 }
	order, marks := make([]int32, 0, nodes), make([]uint8, nodes)
	var path []visit
	for first := range int32(nodes) {
		if marks[first] == unseen {
			path, marks[first] = append(path, visit{node: first}), onPath
		}
		for len(path) > 0 {
			v := &path[len(path)-1]
			rest := parents(v.node)[v.nextParent:]
			if len(rest) == 0 {
				order, marks[v.node], path = append(order, v.node), done, path[:len(path)-1]
				continue
			}
			v.nextParent++
			switch parent := rest[0]; marks[parent] {
			case unseen:
				path, marks[parent] = append(path, visit{node: parent}), onPath
			case onPath:
				onCycle(v.node, parent)
			}
		}
	}
	return order
}
