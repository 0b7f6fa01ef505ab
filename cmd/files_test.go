package cmd_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/joulegym/joulegym/cmd"
	"github.com/joulegym/joulegym/internal/testdata"
	"github.com/joulegym/joulegym/policies"
)

// tryJSON runs a command line, and returns the figures of each line that it prints, or else its error.
func tryJSON(t *testing.T, line string) (rows []map[string]any, failure string) {
	t.Helper()
	var out, errs strings.Builder
	if cmd.Run(t.Context(), policies.Builtin(), strings.Fields("joulegym "+line+" --json"), &out, &errs) != 0 {
		return nil, errs.String()
	}
	for text := range strings.Lines(out.String()) {
		var row map[string]any
		if err := json.Unmarshal([]byte(text), &row); err != nil {
			t.Fatal(err)
		}
		rows = append(rows, row)
	}
	return rows, ""
}

// oneKilowatt is a scenario that draws 1 kW for as long as the jobs of jobs.csv run.
const oneKilowatt = `version: 1
sites: [{name: a, hosts: [{cores: 64, power: [1000, 1000, 1000, 1000, 1000, 1000, 1000, 1000, 1000, 1000, 1000]}]}]
workload: {trace: jobs.csv}
`

// Each file is refused with a message that names some settings. With those, and no further error, it gives the right figure.
func TestAdviceWorks(t *testing.T) {
	const twoHours, hours = "arrival,duration,cores\n0,7200,1\n", "2023-05-01 00:00,%[1]s\n2023-05-01 01:00,%[1]s\n"
	const log = "JobID|Submit|Start|End|NCPUS|ReqMem\n"
	for _, c := range []struct {
		jobs, series, settings, figure string
		want                           float64
	}{
		{jobs: "when,duration,cores\n0,7200,1\n", settings: "workload.columns.arrival=when"},
		{jobs: "arrival,duration,cpu,cores\n0,7200,999,1\n", settings: "workload.columns.cpu=cores"},
		{jobs: "arrival,duration,cores,memory\n0,7200,1,4\n", settings: "workload.units.memory=GiB"},
		{jobs: "arrival,duration,cores,memory\n0,7200,1,4G\n", settings: "workload.units.memory=GiB"},
		{jobs: "arrival,duration,cores,max_mem\n0,7200,1,4\n", settings: "workload.columns.memory=none"},
		{jobs: "arrival,duration,cores,max_mem\n0,7200,1,4\n", settings: "workload.columns.memory=max_mem workload.units.memory=MB"},
		{jobs: "timestamp,duration,cores\n1700000000000,7200000,1\n", settings: "workload.units.duration=ms"},
		{jobs: "start,end,duration,cores\n2024-01-31 09:00,2024-01-31 10:00,60,1\n2024-01-31 10:00,,60,1\n", settings: "workload.units.duration=min"},
		{jobs: "arrival,duration,cores\n45100,3600,1\n45100.0416666667,3600,1\n", settings: "workload.units.arrival=d"},
		{jobs: "arrival,duration,cores\n45100,1,1\n48700,1,1\n", settings: "workload.units.arrival=s", figure: "jobs_completed", want: 2},
		{jobs: "arrival,duration,cores\n0,1,1\n3e9,1,1\n", settings: "workload.units.arrival=us workload.units.duration=s", figure: "jobs_completed", want: 2},
		{jobs: "start,end,cores\n01/02/2024 23:00,02/02/2024 01:00,1\n", settings: "workload.dates=dmy"},
		{jobs: "start,end,cores\n02/01/2024 23:00,02/02/2024 01:00,1\n", settings: "workload.dates=mdy"},
		{jobs: "start,end,cores\n202401312300,202402010100,1\n", settings: "workload.dates=ymd"},
		{jobs: "start,end,cores\n2023-11-05 00:30 PDT,2023-11-05 01:30 PST,1\n", settings: "workload.zone=America/Los_Angeles"},
		{jobs: "start (local),end (local),cores\n2023-03-26 01:00,2023-03-26 04:00,1\n", settings: "workload.zone=Europe/Rome"},
		{jobs: "arrival,duration,cores\n0,\"7,200\",1\n", settings: "workload.decimal=point"},
		{jobs: "arrival;duration_h;cores\n0;1,5;1\n5.400;0,5;1\n", settings: "workload.decimal=comma"},
		{jobs: log + "1|2022-10-30T02:30:00|2022-10-30T02:45:00|2022-10-30T02:15:00|1|1G\n", settings: "workload.zone=Europe/Madrid", figure: "turnaround_mean_s", want: 1800},
		{jobs: log + "1|0|0|7200|1|1Gn\n", settings: "workload.columns.memory=none"},
		{jobs: twoHours + "0,9999,\n", settings: "workload.bad_rows=drop"},
		{jobs: "id,arrival,duration,cores\n1,0,3600,1\n1,3600,3600,1\n", settings: "workload.columns.id=none"},
		{jobs: "id,arrival,duration,cores\n1,0,7200,1\n1,3600,7200,1\n", settings: "workload.bad_rows=drop"},
		{jobs: "vmid,cpu,memory,time,type\n1,1,1,0,0\n1,1,1,9,0\n1,1,1,7200,1\n", settings: "workload.bad_rows=drop"},
		{jobs: "arrival,duration,cores,accelerators,parents\n0,7200,1,1,a\n", settings: "workload.columns.gpus=none workload.columns.depends_on=none"},
		{jobs: "arrival,duration,cores,gpus\n0,7200,1,1\n", settings: "workload.columns.gpus=none"},
		{jobs: "id,arrival,duration,cores,parents\n1,0,7200,1,1\n", settings: "workload.columns.depends_on=none"},
		{jobs: "name,arrival,duration,cores,parents\na,0,3600,1,\nb,0,3600,1,a\n", settings: "workload.columns.id=name"},
		{jobs: "id,arrival,duration,cores,after\na,0,3600,1,\nb,0,3600,1,a\n", settings: "workload.columns.depends_on=after"},
		{jobs: "arrival,duration,cores,count\n0,9,1,3\n", settings: "workload.columns.instances=count", figure: "jobs_completed", want: 3},
		{jobs: "arrival,duration,cores,copies\n0,7200,1,4e7\n0,1,1,4e7\n", settings: "workload.columns.instances=none"},
		// The second job waits for 100 s, and so ends 200 s after it arrives.
		{jobs: "arrival,duration,cores,deadline\n60,100,64,210\n60,100,64,210\n", settings: "workload.deadlines=absolute", figure: "deadlines_missed", want: 1},
		{jobs: "arrival,duration,cores,deadline\n60,100,64,210\n60,100,64,210\n", settings: "workload.deadlines=relative", figure: "deadlines_missed"},

		{series: "point_time,value\n" + fmt.Sprintf(hours, "500"), settings: "carbon.unit=lb/MWh", want: 2 * 0.5 * 0.45359237},
		{series: "time,moer\n" + fmt.Sprintf(hours, "0.2"), settings: "carbon.unit=kg/kWh", want: 0.4},
		{series: "time,north (g/kWh),south (g/kWh)\n" + fmt.Sprintf(hours, "1,300"), settings: "carbon.column=south", want: 0.6},
		{series: "Time (CST),carbon\n" + fmt.Sprintf(hours, "300"), settings: "carbon.zone=UTC+8", want: 0.6},
		{series: "time,carbon\n2023-10-29 02:00,100\n2023-10-29 02:00,200\n", settings: "carbon.zone=Europe/Berlin", want: 0.3},
		{series: "time,carbon\n01/05/2023 00:00,100\n01/05/2023 01:00,200\n", settings: "carbon.dates=dmy", want: 0.3},
	} {
		files, line := map[string]string{"s.yaml": oneKilowatt, "jobs.csv": c.jobs, "c.csv": c.series}, "run s.yaml --overwrite"
		if c.series != "" {
			files["jobs.csv"], line, c.figure = twoHours, line+" --set carbon=c.csv", "carbon_kg"
		} else if c.figure == "" {
			c.figure, c.want = "energy_kwh", 2
		}
		t.Chdir(testdata.Folder(t, files))
		_, failure := tryJSON(t, line)
		for _, setting := range strings.Fields(c.settings) {
			if key, _, _ := strings.Cut(setting, "="); !strings.Contains(failure, key) {
				t.Errorf("%q: the message does not name %s: %s", c.jobs+c.series, key, failure)
			}
			line += " --set " + setting
		}
		if rows, failure := tryJSON(t, line); failure != "" || math.Abs(rows[0][c.figure].(float64)-c.want) > 1e-6 {
			t.Errorf("%q with %s: got %v %s; want %s of %v", c.jobs+c.series, c.settings, rows, failure, c.figure, c.want)
		}
	}
}

func TestAGapInASeriesMattersOnlyIfTheRunNeedsIt(t *testing.T) {
	t.Chdir(testdata.Folder(t, map[string]string{"s.yaml": oneKilowatt, "jobs.csv": "arrival,duration,cores\n0,3600,64\n0,3600,64\n",
		"c.csv": "time,carbon\n2023-01-01 00:00,100\n2023-01-01 01:00,100\n2023-09-01 00:00,300\n2023-09-01 01:00,300\n"}))
	for start, want := range map[string]string{
		"2023-01-01":       `carbon_kg:0\.2 `,
		"2023-09-01":       `carbon_kg:0\.6 `,
		"2023-05-01":       "gap from 2023-01-01 02:00 to 2023-09-01 00:00",
		"2023-01-01T01:00": "does not cover the run", // it is only waiting that takes the run into the gap
	} {
		rows, failure := tryJSON(t, "run s.yaml --overwrite --set carbon=c.csv --set start="+start)
		if got := fmt.Sprint(rows, failure); !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("from %s: got %s, want %s", start, got, want)
		}
	}
}

func TestNoJobWaitsInTheStarterScenario(t *testing.T) {
	for seed := range uint64(12) {
		r := rand.New(rand.NewPCG(seed, 1))
		text := []string{"vm", "job"}[seed%2] + ",arrival,duration,cores,memory_gib\n"
		cores, memory := []int{4, 60, 300}[seed%3], []int{1, 400}[seed/6]
		for i := range 150 {
			text += fmt.Sprintf("%d,%d,%d,%d,%d\n", i, r.IntN(100)*10, 10*(1+r.IntN(30)), 1+r.IntN(cores), r.IntN(memory))
		}
		t.Chdir(testdata.Folder(t, map[string]string{"jobs.csv": text}))
		for _, policy := range []string{"first-fit", "worst-fit", "least-power"} {
			rows, failure := tryJSON(t, "run --trace jobs.csv --overwrite --policy "+policy)
			if failure != "" || rows[0]["wait_total_s"] != 0.0 || rows[0]["jobs_completed"] != 150.0 {
				t.Errorf("seed %d: got %v %s", seed, rows, failure)
			}
		}
	}
}
