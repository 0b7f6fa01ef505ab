package trace

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/testdata"
)

// earliestStarts returns when the jobs start if none waits, in seconds and in order of id.
func earliestStarts(tr *Trace) (starts []float64) {
	for _, j := range slices.SortedFunc(slices.Values(tr.Jobs), func(a, b workload.Job) int { return int(a.ID - b.ID) }) {
		starts = append(starts, j.EarliestStart().Seconds())
	}
	return starts
}

const withParents = "id,arrival,duration,cores,depends_on\n"

func TestDependenciesAreRead(t *testing.T) {
	swfRow := func(id, submit, preceding, think int) string {
		return fmt.Sprintf("%d %d 0 60 2 -1 -1 2 9 -1 1 3 1 1 -1 -1 %d %d\n", id, submit, preceding, think)
	}
	type task struct {
		ID       int32   `parquet:"id"`
		Submit   int64   `parquet:"submission_time"`
		Duration int64   `parquet:"duration"`
		Cores    int32   `parquet:"cpu_count"`
		Capacity float64 `parquet:"cpu_capacity"`
		Memory   int64   `parquet:"mem_capacity"`
		Parents  []int32 `parquet:"parents,list"`
		Children []int32 `parquet:"children,list"`
	}
	drop := Options{BadRows: "drop"}
	for name, c := range map[string]struct {
		content   string
		options   Options
		starts    []float64
		workflows int
	}{
		"a parent later in the file": {withParents + "1,0,5,1,3\n2,0,7,1,\n3,4,10,1,\n", Options{}, []float64{14, 0, 4}, 1},
		"two graphs":                 {withParents + "1,0,5,1,0\n2,0,7,1,1\n3,0,1,1,-1\n4,0,1,1,3.0\n", Options{}, []float64{0, 5, 0, 1}, 2},
		"two ids like one number":    {withParents + "1,0,5,1,\n200,0,7,1,\n1200,0,9,1,\n3,0,1,1,1 200\n", Options{}, []float64{0, 7, 0, 0}, 1},
		"job 0":                      {withParents + "0,0,5,1,\n1,0,7,1,0\n", Options{}, []float64{0, 5}, 1},
		"none":                       {withParents + "1,0,5,1,2\n2,0,7,1,1\n", Options{Columns: Columns{"depends_on": none}}, []float64{0, 0}, 0},
		"names with spaces":          {withParents + "load a,0,5,1,\nload b,0,7,1,\njoin,0,1,1,load a; load b\nlast,0,1,1,join\n", Options{}, []float64{0, 0, 7, 8}, 1},
		"children":                   {"id,arrival,duration,cores,children\n1,0,5,1,2 3\n2,0,7,1,3\n3,0,1,1,\n", Options{}, []float64{0, 5, 12}, 1},
		"ids of each workflow": {"workflow,id,arrival,duration,cores,parents\nx,1,0,5,1,\ny,1,0,9,1,\nx,2,0,1,1,1\ny,2,0,1,1,1\ny,3,0,1,1,\nz,4,0,1,1,3\n",
			Options{}, []float64{0, 0, 5, 9, 0, 1}, 3},
		"a bad row between":          {withParents + "1,0,5,1,\n2,0,7,x,1\n3,0,1,1,2\n", drop, []float64{0, 5}, 1},
		"a parent that never ran":    {"id,arrival,start,end,cores,parents\n1,0,,,1,\n2,3,3,9,1,1\n", Options{}, []float64{3}, 1},
		"a cycle, dropped":           {withParents + "1,0,5,1,2\n2,0,7,1,1\n3,0,1,1,1\n", drop, []float64{0, 5}, 1},
		"an unknown parent, dropped": {withParents + "1,0,5,1,\n2,0,7,1,9 1\n3,0,1,1,2\n", drop, []float64{0, 5}, 1},
		"OpenDC's GWF": {"WorkflowID, JobID , SubmitTime, RunTime, NProcs, ReqNProcs, Dependencies\n0 , 1 , 2 , 10, 1, 1,  \n0 , 2 , 2 , 20, 1, 1, \n0 , 3 , 5 , 1, 1, 1, 1 2 \n",
			Options{}, []float64{2, 2, 22}, 1},
		"SWF":    {swfRow(0, 0, -1, -1) + swfRow(1, 5, 0, 0) + swfRow(2, 6, 1, 10) + swfRow(3, 500, 2, -1), Options{}, []float64{0, 5, 75, 500}, 1},
		"OpenDC": {asParquet(t, task{0, 0, 9000, 1, 1, 1, nil, []int32{2}}, task{1, 0, 4000, 1, 1, 1, nil, []int32{2}}, task{2, 0, 1000, 1, 1, 1, []int32{0, 1}, nil}), Options{}, []float64{0, 0, 9}, 1},
		"Alibaba": {"R3_1_2_Stg4,1,j_1,1,Terminated,10,11,50,0.3\nM1,2,j_1,1,Terminated,10,15,50,0.3\nM2_1_,1,j_1,1,Terminated,10,12,50,0.3\n" +
			"M1,1,j_2,1,Terminated,10,90,50,0.3\ntask_M1_1,1,j_2,1,Terminated,10,11,50,0.3\n", Options{}, []float64{17, 10, 10, 15, 10, 10}, 2},
		"Batsim": {strings.Replace(batsimWorkload, `"walltime": 7`, `"extra_data": "{\"dependencies\": [\"1\"]}"`, 1), Options{}, []float64{0.5, 60.5}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			tr := readText(t, c.content, c.options)
			equal(t, "starts", earliestStarts(tr), c.starts)
			equal(t, "workflows", tr.Report.Workflows, c.workflows)
			equal(t, "refusal", tr.Report.Refusal(), nil)
		})
	}
}

func TestListsOfParentsAsProgramsWriteThem(t *testing.T) {
	for _, list := range []string{"1 2", "2;1;1", "1|2", `"1,2"`, `"[1, 2]"`, `"['1', '2']"`, "[1. 2.]", `"{1,2}"`, `"(1, 2)"`, "afterok:1:2"} {
		tr := readText(t, withParents+"1,0,5,1,[]\n2,0,7,1,\n3,0,1,1,"+list+"\n", Options{})
		equal(t, list, []any{earliestStarts(tr), tr.Report.Dependencies}, []any{[]float64{0, 0, 7}, 2})
	}
}

func TestCyclesAndUnknownParentsHaveTheirLine(t *testing.T) {
	for content, want := range map[string]string{
		withParents + "1,0,5,1,\n2,0,5,1,1 7\n":                              `t.csv:3: column "depends_on" names "7", which is no job of the trace`,
		withParents + "1,0,5,1,\n2,0,5,1,2\n":                                `t.csv:3: column "depends_on" makes a cycle: the job depends on itself`,
		withParents + "9,0,5,1,a\na,0,5,1,c\nb,0,5,1,a\nc,0,5,1,b\n":         `t.csv:4: column "depends_on" makes a cycle: this job and that of line 3`,
		"M1,1,j_1,1,Terminated,1,9,50,1\nR2_1,1,j_2,1,Terminated,1,9,50,1\n": `t.csv:2: column "task_name" names "1", which is no job of workflow "j_2"`,
	} {
		wantError(t, testdata.File(t, "t.csv", content), Options{}, want)
		readText(t, content, Options{BadRows: "drop"})
		readText(t, content, Options{Columns: Columns{"depends_on": none}})
	}
}

func TestAChildKeepsItsDeadlineAndTheLoadFollowsTheGraph(t *testing.T) {
	tr := readText(t, "id,arrival,duration,cores,parents,deadline\n1,40,5,3,,\n2,0,10,4,1,100\n", Options{Deadlines: absolute})
	child := workload.RequestOf(&tr.Jobs[1])
	equal(t, "submission and latest start", []time.Duration{child.Arrival(), child.LatestStart()}, []time.Duration{40 * time.Second, 90 * time.Second})
	equal(t, "peak and end", []any{tr.Changes().Load().Peak.CPU, tr.Shape().To}, []any{int64(4 * workload.Core), 55 * time.Second})
}
