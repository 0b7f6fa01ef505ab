package cmd

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/joulegym/joulegym/env/gpu"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/env/workload/trace"
)

// inspection is what inspect prints.
type inspection struct {
	trace.Report
	Timeless      bool      `json:"timeless,omitempty"` // it is a list for a fill: its times are 0, and its peak is all of it
	Batch         bool      `json:"batch"`
	Sites         int       `json:"sites"`
	Epoch         time.Time `json:"epoch,omitzero"`
	From          float64   `json:"first_arrival_s"`
	To            float64   `json:"last_end_s"`
	Endless       int       `json:"jobs_endless"`
	CoreHours     float64   `json:"core_hours"`
	MIPSHours     float64   `json:"mips_hours,omitempty"`
	Cores         spread    `json:"cores"`
	MIPS          spread    `json:"mips,omitzero"`
	Memory        spread    `json:"memory_gib"`
	Lifetime      spread    `json:"lifetime_s"`
	PeakJobs      int       `json:"peak_jobs"`
	PeakCores     float64   `json:"peak_cores"`
	PeakMIPS      int64     `json:"peak_mips,omitempty"`
	PeakMemoryGiB float64   `json:"peak_memory_gib"`

	GPUHours float64 `json:"gpu_hours,omitempty"`
	GPUs     spread  `json:"gpus,omitzero"`
	PeakGPUs float64 `json:"peak_gpus,omitempty"`
	GPUJobs  gpuJobs `json:"gpu_jobs,omitzero"`
}

// gpuJobs counts the jobs that ask for GPUs, by how they do.
type gpuJobs struct {
	Sharing      int `json:"sharing"`
	One          int `json:"one"`
	Several      int `json:"several"`
	NamingModels int `json:"naming_models"`
}

func countGPUJobs(jobs []workload.Job) (n gpuJobs) {
	for i := range jobs {
		switch amount := jobs[i].Demand.GPU; {
		case amount > gpu.Whole:
			n.Several++
		case amount == gpu.Whole:
			n.One++
		case amount > 0:
			n.Sharing++
		}
		if !jobs[i].Details().GPUModels.Any() {
			n.NamingModels++
		}
	}
	return n
}

type spread struct {
	Min    float64 `json:"min"`
	Median float64 `json:"median"`
	P90    float64 `json:"p90"`
	P99    float64 `json:"p99"`
	Max    float64 `json:"max"`
}

func spreadIn(unit float64, s trace.Spread) spread {
	return spread{float64(s.Min) / unit, float64(s.Median) / unit, float64(s.P90) / unit, float64(s.P99) / unit, float64(s.Max) / unit}
}

func newInspection(t *trace.Trace) *inspection {
	const gib = 1 << 30
	shape, load := t.Shape(), t.Changes().Load()
	in := &inspection{
		Report: t.Report, Batch: t.Batch, Sites: max(len(t.Sites), 1), Epoch: t.Epoch,
		From: shape.From.Seconds(), To: shape.To.Seconds(), Endless: shape.Endless,
		CoreHours: shape.CPUHours / workload.Core, Cores: spreadIn(workload.Core, shape.CPU),
		Memory: spreadIn(gib, shape.Memory), Lifetime: spreadIn(float64(time.Second), shape.Lifetime),
		PeakJobs: load.PeakJobs, PeakCores: float64(load.Peak.CPU) / workload.Core, PeakMemoryGiB: float64(load.Peak.Memory) / gib,
		GPUHours: shape.GPUHours / gpu.Whole, GPUs: spreadIn(gpu.Whole, shape.GPU), PeakGPUs: float64(load.Peak.GPU) / gpu.Whole, GPUJobs: countGPUJobs(t.Jobs),
	}
	if t.InMIPS { // each VM is one core of its own speed
		in.MIPSHours, in.MIPS, in.PeakMIPS = shape.CPUHours, spreadIn(1, shape.CPU), load.Peak.CPU
		in.CoreHours, in.Cores, in.PeakCores = shape.JobHours, spread{1, 1, 1, 1, 1}, float64(load.PeakJobs)
	}
	return in
}

func (in *inspection) print(out io.Writer) error {
	var text strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	in.tellReading(line)
	in.tellLoad(line)
	in.tellSizes(line)
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	_, err := io.WriteString(w, text.String())
	return errors.Join(err, w.Flush())
}

type linePrinter func(format string, args ...any)

func (in *inspection) tellReading(line linePrinter) {
	line("trace\t%s\nformat\t%s", in.Path, in.Format)
	for _, c := range in.Columns {
		line("  %s\t%s", c.Field, strings.TrimSuffix(fmt.Sprintf("%q, %s", c.Name, c.Unit), ", "))
	}
	for _, u := range in.Unmet {
		line("  %s\t%q, not used: it %s (%d of the rows, from line %d)", u.Field, u.Name, u.Reason, u.Rows, u.FirstLine)
		line("  \ta run is refused until that is settled, or workload.columns.%s is none", u.Field)
	}
	if len(in.Ignored) > 0 {
		line("  ignored\t%s", strings.ReplaceAll(strings.Trim(fmt.Sprintf("%q", in.Ignored), "[]"), `" "`, `", "`))
	}
	if machine := machineText(in.Machine); machine != "" {
		line("machine\t%s, by its header", machine)
	}
	line("rows\t%d: %d kept, %d repaired, %d dropped", in.Rows, in.Kept, in.Repaired.Rows(), in.Dropped.Rows())
	for _, r := range in.Repaired {
		line("  repaired\t%d, from line %d: %s", r.Rows, r.FirstLine, r.Reason)
	}
	for _, r := range in.Dropped {
		line("  dropped\t%d, from line %d: %s", r.Rows, r.FirstLine, r.Reason)
	}
	for _, note := range in.Notes {
		line("  note\t%s", note)
	}
}

func (in *inspection) tellLoad(line linePrinter) {
	line("jobs\t%d, %s", in.Jobs, map[bool]string{true: "which may span hosts", false: "each on one host"}[in.Batch])
	if in.Workflows > 0 {
		line("workflows\t%d, with %d dependencies", in.Workflows, in.Dependencies)
	}
	if in.Sites > 1 {
		line("sites\t%d", in.Sites)
	}
	if in.Timeless {
		line("times\tnone, so it runs only as a fill, such as the scenario openb; if a column has arrivals, name it with workload.columns.arrival")
		line("in all\t%s cores, %s GiB", decimal(in.PeakCores), decimal(in.PeakMemoryGiB))
		line("GPUs\t%s in all", decimal(in.PeakGPUs))
	} else {
		in.tellTimes(line)
	}
	if n := in.GPUJobs; in.PeakGPUs > 0 {
		line("  jobs\t%d share one, %d take one, %d take several; %d allow only some models", n.Sharing, n.One, n.Several, n.NamingModels)
	}
}

func (in *inspection) tellTimes(line linePrinter) {
	line("span\t%s s to %s s (%.1f days)", decimal(in.From), decimal(in.To), (in.To-in.From)/86400)
	if !in.Epoch.IsZero() {
		line("time 0\t%s UTC", in.Epoch.Format(time.DateTime))
	}
	line("core-hours\t%s", decimal(in.CoreHours))
	line("peak load\t%d jobs, %s cores, %s GiB", in.PeakJobs, decimal(in.PeakCores), decimal(in.PeakMemoryGiB))
	if in.PeakGPUs > 0 {
		line("GPUs\t%s GPU-hours, and %s at the peak", decimal(in.GPUHours), decimal(in.PeakGPUs))
	}
}

func (in *inspection) tellSizes(line linePrinter) {
	line("\neach job\tmin\tmedian\t90%%\t99%%\tmax")
	row := func(name string, s spread) {
		line("  %s\t%s\t%s\t%s\t%s\t%s", name, decimal(s.Min), decimal(s.Median), decimal(s.P90), decimal(s.P99), decimal(s.Max))
	}
	row("cores", in.Cores)
	if in.PeakMIPS > 0 {
		row("MIPS", in.MIPS)
	}
	row("memory, GiB", in.Memory)
	if in.PeakGPUs > 0 {
		row("GPUs", in.GPUs)
	}
	if !in.Timeless {
		row("lifetime, s", in.Lifetime)
	}
}

func machineText(m trace.Machine) string {
	var parts []string
	if m.Processors > 0 {
		parts = append(parts, fmt.Sprint(m.Processors, " processors"))
	}
	if m.Nodes > 0 {
		parts = append(parts, fmt.Sprint(m.Nodes, " nodes"))
	}
	return strings.Join(parts, " in ")
}

// decimal writes up to three decimals.
func decimal(v float64) string {
	return strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(v, 'f', 3, 64), "0"), ".")
}
