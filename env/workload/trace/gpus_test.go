package trace

import (
	"fmt"
	"testing"

	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/testdata"
)

func withGPU(thousandths int64, j workload.Job) workload.Job {
	j.Demand.GPU = thousandths
	return j
}

// gpusOf spells each job's GPUs and the models that it allows.
func gpusOf(tr *Trace) (all []string) {
	for i := range tr.Jobs {
		all = append(all, fmt.Sprint(tr.Jobs[i].Demand.GPU, tr.Jobs[i].Details().GPUModels))
	}
	return all
}

func TestGPUsAsTablesSpellThem(t *testing.T) {
	const times, row, sacct, sacctRow = "arrival,duration,cores,", "\n0,9,1,", "JobID|Submit|Elapsed|NCPUS|", "\n1|0|00:01:00|1|"
	for content, want := range map[string]string{
		times + "gpus" + row + "0.5" + row + "2" + row + row + "0.0001":                                                            "[500  2000  0  1 ]",
		times + "Requested GPUs" + row + "1.5":                                                                                     "[2000 ]",
		times + "plan_gpu" + row + "25" + row + "200":                                                                              "[250  2000 ]",
		times + "gpu_milli" + row + "250":                                                                                          "[250 ]",
		times + "num_gpu,gpu_milli" + row + "1,300" + row + "2,1000" + row + "0,500":                                               "[300  2000  0 ]",
		times + "gpus,gpu_model" + row + "1,t4|A10" + row + "0,T4" + row + "1,any":                                                 "[1000 T4|A10 0  1000 ]",
		times + "gpus,gpu_model" + row + `1,"['T4', 'G2']"`:                                                                        "[1000 T4|G2]",
		times + "gres" + row + "gpu:2" + row + "gpu:v100:3(IDX:0-2)" + row + "gpu:v100":                                            "[2000  3000  1000 ]",
		times + "gres" + row + "(null)" + row + "mps:100":                                                                          "[0  0 ]",
		sacct + "AllocTRES" + sacctRow + "cpu=1,gres/gpu:a100=2,gres/gpu=2":                                                        "[2000 ]",
		sacct + "AllocTRES" + sacctRow + "gres/gpu:a=2,gres/gpu:b=1,gres/gpumem=9G":                                                "[3000 ]",
		sacct + "AllocGRES" + sacctRow + "7696487:4":                                                                               "[4000 ]",
		"a1,worker,1.0,Terminated,50.0,80.0,600.0,0.5,150.0,V100\n":                                                                "[2000 ]", // its gpu_type is where it ran
		"instance_sn,cpu_request,gpu_request,gpu_limit,memory_request,creation_time,scheduled_time,deletion_time\na,4,1,1,8,,,9\n": "[1000 ]",
	} {
		tr := readText(t, content, Options{})
		equal(t, content, []any{fmt.Sprint(gpusOf(tr)), tr.Report.Refusal()}, []any{want, nil})
		for _, none := range gpusOf(readText(t, content, Options{Columns: Columns{"gpus": none}})) {
			equal(t, content+" without", none, "0 ")
		}
	}
	named := readText(t, times+"share,gpu_type"+row+"50,T4", Options{Columns: Columns{"gpus": "share", "gpu_model": "gpu_type"}, Units: Units{"gpus": "percent"}})
	equal(t, "named columns", gpusOf(named), []string{"500 T4"})
	equal(t, "rounding up is counted", counts(readText(t, times+"gpus"+row+"1.5"+row+"2", Options{})), [3]int{1, 1, 0})
	equal(t, "no CPU column", readText(t, "arrival,duration,gpus\n0,9,4\n", Options{}).Jobs, []workload.Job{withGPU(4000, job(0, 0, 9, 4, 0))})
	for cells, want := range map[string]string{"2,500": "only share one GPU", "1,1500": "from 1 to 1000", "-1,0": "negative", "two,1000": "number", "gpu:a:b,1000": "as in gpu:2"} {
		wantError(t, testdata.File(t, "t.csv", times+"num_gpu,gpu_milli"+row+cells), Options{}, want)
	}
}

func TestOnlyPodsStayOnOneHost(t *testing.T) {
	for content, want := range map[string]bool{podList: false, phillyLog: true, tresSacct: true, "arrival,duration,gpus\n0,1,16\n": true,
		"creation_time,deletion_time,cpu_milli,num_gpu,gpu_milli\n0,1,1,1,1000\n": false} {
		equal(t, content, readText(t, content, Options{}).Batch, want)
	}
}

func TestAListWithoutTimes(t *testing.T) {
	const short = "name,cpu_milli,memory_mib,num_gpu,gpu_milli\nz,1500,512,1,460\nz,8000,1024,0,0\n"
	want := []workload.Job{endless(withGPU(460, job(0, 0, 0, 1.5, gib/2))), endless(job(1, 0, 0, 8, gib))}
	for _, content := range []string{short, podList, "id,arrival,cores,memory_gib,gpus\n9,late,1.5,0.5,0.46\n3,early,8,1,0\n"} {
		equal(t, content, readText(t, content, Options{Timeless: true}).Jobs, want)
	}
	wantError(t, testdata.File(t, "t.csv", short), Options{}, "the scenario openb")
	wantError(t, testdata.File(t, "t.swf", swfLog), Options{Timeless: true}, "without times")
}
