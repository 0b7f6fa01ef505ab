package cmd_test

import (
	"os"
	"reflect"
	"testing"

	"github.com/joulegym/joulegym/internal/testdata"
	"github.com/joulegym/joulegym/results"
)

func TestResultsGiveEachWorkflowsMakespan(t *testing.T) {
	t.Chdir(testdata.Folder(t, map[string]string{
		"jobs.csv": "workflow,id,arrival,duration,cores,depends_on\nlong,b,0,20,1,a\nlong,a,0,100,1,\nshort,a,5,7,1,\n",
		"apps.yaml": "version: 1\nsites: [{hosts: [{cores: 8, power: dell-r240}]}]\nworkload: {to: 1h, applications: [{name: fork, class: workflow, at: 1m, duration: 10s, " +
			"components: [{cores: 1, replicas: 3, depends_on: first}, {name: first, cores: 1}]}]}",
	}))
	for line, want := range map[string]map[string]float64{
		"run --trace jobs.csv": {"long": 120, "short": 7},
		"run apps.yaml":        {"fork": 20},
	} {
		if _, failure := tryJSON(t, line+" --out out --overwrite"); failure != "" {
			t.Fatal(failure)
		}
		rows, err := results.ReadTable[struct {
			Workflow string  `parquet:"workflow"`
			Makespan float64 `parquet:"makespan_s,optional"`
		}]("out/workflows/part-0000000.parquet")
		got := map[string]float64{}
		for _, row := range rows {
			got[row.Workflow] = row.Makespan
		}
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %v, %v; want %v", line, got, err, want)
		}
	}
	_, failure := tryJSON(t, "run --trace jobs.csv --set workload.columns.depends_on=none --out out --overwrite")
	if _, err := os.Stat("out/workflows/part-0000000.parquet"); failure != "" || err == nil {
		t.Errorf("without dependencies, the earlier workflows are left, or the run fails: %s", failure)
	}
}
