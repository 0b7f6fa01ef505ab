package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/parquet-go/parquet-go"
)

// job is a made-up job. Its tags are those of OpenDC's tasks.
type job struct {
	ID       int     `parquet:"id"`
	Arrival  int     `parquet:"submission_time"`
	Duration int     `parquet:"duration"`
	Cores    int     `parquet:"cpu_count"`
	Memory   int     `parquet:"mem_capacity"`
	MHz      float64 `parquet:"cpu_capacity"`
	site     int
}

// jobs makes up a day of n jobs, timed in seconds and sized in MiB, from one site for each thousand.
func jobs(n int) iter.Seq[job] {
	return func(yield func(job) bool) {
		r := rand.New(rand.NewPCG(1, 2))
		logNormal := func(median, spread, most float64) int {
			return int(math.Ceil(min(median*math.Exp(spread*r.NormFloat64()), most)))
		}
		for i := range n {
			day := float64(i) / float64(n)
			j := job{ID: i + 1, Arrival: int(86400 * (day + 0.05*math.Sin(2*math.Pi*day))), Duration: logNormal(1000, 1, 40000),
				Cores: logNormal(3.5, 0.9, 24), MHz: 2000, site: int(float64(n/1000) * math.Pow(r.Float64(), 1.5))}
			if j.Memory = logNormal(float64(j.Cores)*3000, 0.5, 80000); !yield(j) {
				return
			}
		}
	}
}

// formats write about n rows into a folder, in each format of trace.
var formats = map[string]func(dir string, n int) error{
	"table": text("id,arrival,duration,cores,memory_mib,site\n", "%[1]d,%[2]d,%[3]d,%[5]d,%[6]d,s%[7]d\n"),
	"swf":   text("", "%[1]d %[2]d 0 %[3]d %[5]d -1 %[6]d %[5]d -1 -1 1 1 1 1 1 %[7]d -1 -1\n"),
	"gwf":   text("", "%[1]d %[2]d 0 %[3]d %[5]d -1 %[6]d %[5]d -1 -1 1 u g x q p s%[7]d s%[7]d -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1\n"),
	"azure": text("", "vm%[1]d,s,d,%[2]d,%[4]d,90.5,1.%[3]d,80.5,Unknown,%[5]d,%[5]d\n"),
	"slurm": text("JobID|Submit|Start|ElapsedRaw|NCPUS|ReqMem\n", "%[1]d|%[2]d|%[2]d|%[3]d|%[5]d|%[6]dM\n"),

	"alibaba":         text("name,cpu_milli,memory_mib,creation_time,scheduled_time,deletion_time\n", "pod-%[1]d,%[5]d000,%[6]d,%[2]d,%[2]d,%[4]d\n"),
	"alibaba-2017":    text("", "%[2]d,%[4]d,%[1]d,1,1,Terminated,%[5]d00,0.01\n"),
	"alibaba-2018":    text("", "M1,1,j_%[1]d,1,Terminated,%[2]d,%[4]d,%[5]d00,0.5\n"),
	"alibaba-2020":    text("job_name,task_name,inst_num,status,start_time,end_time,plan_cpu,plan_mem,plan_gpu,gpu_type\n", "j%[1]d,worker,1,Terminated,%[2]d,%[4]d,%[5]d00,%[5]d,,\n"),
	"alibaba-serving": text("instance_sn,cpu_request,memory_request,creation_time,scheduled_time,deletion_time\n", "i%[1]d,%[5]d,%[5]d,%[2]d,%[2]d,%[4]d\n"),
	"philly":          text("timestamp,duration,num_gpus,gpu_time\n", "%[2]d,%[3]d,%[5]d,0\n"),
	"batsim": text(`{"profiles": {"p": {"type": "delay", "delay": 1000}}, "jobs": [`, `{"id": %[1]d, "subtime": %[2]d, "res": %[5]d, "profile": "p"},`+"\n",
		`{"id": 0, "subtime": 0, "res": 1, "profile": "p"}]}`),
	"huawei":        text("vmid,cpu,mem,at,lt\n", "%[1]d,%[5]d,%[5]d,%[2]d,%[3]d\n"),
	"huawei-events": text("vmid,cpu,memory,time,type\n", "%[1]d,%[5]d,%[5]d,%[2]d,0\n%[1]d,%[5]d,%[5]d,%[4]d,1\n"),

	"planetlab": samples("vm%d", "", "%[2]d\n"),
	"bitbrains": samples("%d.csv", "Timestamp [ms];CPU cores;CPU capacity provisioned [MHZ];CPU usage [MHZ];Memory capacity provisioned [KB]\n",
		"%d;4;100;%d;4194304\n"),
	"opendc": openDC,
}

// text is a file with a row for each job, of its id, arrival, duration, end, cores, memory and site.
func text(header, row string, footer ...string) func(string, int) error {
	return func(dir string, n int) error {
		return write(filepath.Join(dir, "jobs.csv"), header, func(w io.Writer) {
			for j := range jobs(n) {
				_, _ = fmt.Fprintf(w, row, j.ID, j.Arrival, j.Duration, j.Arrival+j.Duration, j.Cores, j.Memory, j.site)
			}
			_, _ = io.WriteString(w, strings.Join(footer, ""))
		})
	}
}

// samples is a file for each VM, with a row of time and percent for each five minutes of a day.
func samples(name, header, row string) func(string, int) error {
	return func(dir string, n int) (err error) {
		r := rand.New(rand.NewPCG(1, 2))
		for vm := 0; vm < n/288 && err == nil; vm++ {
			err = write(filepath.Join(dir, fmt.Sprintf(name, vm)), header, func(w io.Writer) {
				for i := range 288 {
					_, _ = fmt.Fprintf(w, row, 1_400_000_000+300*i, r.IntN(101))
				}
			})
		}
		return err
	}
}

func openDC(dir string, n int) error {
	type fragment struct {
		ID       int     `parquet:"id"`
		Duration int     `parquet:"duration"`
		MHz      float64 `parquet:"cpu_usage"`
	}
	var tasks []job
	var fragments []fragment
	for j := range jobs(n / 10) {
		for i := range 9 {
			fragments = append(fragments, fragment{j.ID, j.Duration, float64(j.ID * i % 2000)})
		}
		j.Duration *= 9
		tasks = append(tasks, j)
	}
	return errors.Join(parquet.WriteFile(filepath.Join(dir, "tasks.parquet"), tasks),
		parquet.WriteFile(filepath.Join(dir, "fragments.parquet"), fragments))
}

// writeBatchLog makes up jobs of up to 24 cores, whose users overestimate them up to five times.
func writeBatchLog(n int) error {
	return write("batch.csv", "id,arrival,duration,cores,estimate\n", func(w io.Writer) {
		for j := range jobs(n) {
			_, _ = fmt.Fprintf(w, "%d,%d,%d,%d,%d\n", j.ID, 3*j.Arrival, j.Duration, j.Cores, j.Duration*(1+j.ID%5))
		}
	})
}

// writePods makes up pods of about 200 shapes, most of which want a share of a GPU or whole ones.
func writePods(n int) error {
	return write("pods.csv", "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,creation_time,scheduled_time,deletion_time\n", func(w io.Writer) {
		for j := range jobs(n) {
			gpus := [][2]int{{0, 0}, {1, 130}, {1, 320}, {1, 470}, {1, 810}, {1, 1000}, {1, 1000}, {2, 1000}, {4, 1000}}[j.Memory%9]
			_, _ = fmt.Fprintf(w, "pod-%d,%d000,%d,%d,%d,,%d,%[6]d,%d\n", j.ID, j.Cores, 4096*j.Cores, gpus[0], gpus[1], j.Arrival, j.Arrival+j.Duration)
		}
	})
}

// writeGraphs makes up workflows of a size, whose jobs arrive together. Each but the first depends on two earlier ones.
func writeGraphs(path string, n, size int) error {
	return write(path, "id,arrival,duration,cores,depends_on\n", func(w io.Writer) {
		r, first := rand.New(rand.NewPCG(3, 4)), job{}
		for j := range jobs(n) {
			earlier, parents := (j.ID-1)%size, ""
			if earlier == 0 {
				first = j
			} else {
				parents = fmt.Sprint(first.ID+r.IntN(earlier), " ", first.ID+earlier/2)
			}
			_, _ = fmt.Fprintf(w, "%d,%d,%d,%d,%s\n", j.ID, first.Arrival, j.Duration, j.Cores, parents)
		}
	})
}

// write makes a text file. Its writer keeps the first error for the end.
func write(path, header string, rows func(io.Writer)) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(f)
	_, _ = w.WriteString(header)
	rows(w)
	return errors.Join(w.Flush(), f.Close())
}
