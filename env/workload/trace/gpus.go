package trace

import (
	"bytes"
	"math"
	"slices"
	"strings"

	"github.com/joulegym/joulegym/env/gpu"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/table"
)

// gpuColumns is what a reader knows of a table's GPUs, besides the columns of the two fields.
type gpuColumns struct {
	share    int                   // the column of thousandths of each GPU, or -1
	lists    bool                  // the cells list resources, as Slurm's do
	giveCPUs bool                  // the table has no CPU, so a job takes a core for each GPU
	models   map[string]gpu.Models // by the cell
}

// bindGPUs must be called once the fields are located.
func (r *reader) bindGPUs() {
	r.gpus = gpuColumns{share: -1, models: map[string]gpu.Models{}}
	c := &r.at[gpus]
	if !r.has(gpus) {
		r.at[gpuModel].index = -1
		return
	}
	name := r.Header[c.index]
	if unit, ok := map[string]string{"plangpu": "percent", "gpumilli": "milli"}[name.Key]; ok && c.assumed {
		c.unit = unit
		c.worth, _ = gpus.worth(unit)
	}
	r.gpus.lists = strings.HasSuffix(name.Key, "gres") || strings.HasSuffix(name.Key, "tres")
	if c.worth == gpu.Whole {
		r.gpus.share = r.Column("gpumilli")
	}
	mayBeCPU := func(n table.Name) bool {
		return strings.Contains(n.Key, "cpu") || strings.Contains(n.Key, "core") || strings.Contains(n.Key, "proc")
	}
	r.gpus.giveCPUs = r.kind == plain && !r.has(cpu) && (r.columns[cpu] == none || !slices.ContainsFunc(r.Header, mayBeCPU))
}

// readGPUs gives a job its GPUs, and returns the models that it allows.
func (r *reader) readGPUs(j *workload.Job) gpu.Models {
	j.Demand.GPU = r.gpuAmount()
	if r.gpus.giveCPUs {
		j.Demand.CPU = j.Demand.GPU * workload.Core / gpu.Whole
	}
	if j.Demand.GPU == 0 || !r.has(gpuModel) || r.blank(gpuModel) {
		return gpu.Models{}
	}
	cell := r.Text(r.at[gpuModel].index)
	models, known := r.gpus.models[string(cell)]
	if !known {
		if !isAnyOf(cell, []string{"any", "all", "*", "-"}) {
			models = gpu.ParseModels(listMarks.Replace(string(cell)))
		}
		r.gpus.models[string(cell)] = models
	}
	return models
}

// listMarks are those with which pandas writes a list of names.
var listMarks = strings.NewReplacer("[", "", "]", "", "'", "", `"`, "")

// gpuAmount returns the current row's GPUs in thousandths: a share of one, or some whole ones.
func (r *reader) gpuAmount() int64 {
	c := r.at[gpus]
	count := r.gpuCount(c.index)
	if count == 0 {
		return 0
	}
	amount := max(r.within(count*c.worth, c, gpus), 1)
	if share := r.gpus.share; share >= 0 && !r.Blank(share) {
		switch each := math.Round(r.Number(share)); {
		case each < 1 || each > gpu.Whole:
			r.Refuse(share, "is not the thousandths of a GPU, from 1 to 1000")
		case each < gpu.Whole && amount != gpu.Whole:
			r.Refuse(share, "is a share, and a job can only share one GPU or take several whole")
		case each < gpu.Whole:
			return int64(each)
		}
	}
	if amount > gpu.Whole && amount%gpu.Whole != 0 {
		r.repair("more than one GPU and part of another: rounded up to whole GPUs")
		return int64(gpu.Count(amount)) * gpu.Whole
	}
	return amount
}

func (r *reader) gpuCount(column int) float64 {
	if count, ok := r.TryNumber(column); ok {
		return count
	}
	cell := r.Text(column)
	if r.Blank(column) || isNothing(cell) {
		return 0
	}
	count, named, ok := listedGPUs(cell)
	if !ok {
		r.Refuse(column, "lacks a number of GPUs, as in gpu:2 or gres/gpu=2")
	} else if !named && !r.gpus.lists {
		return r.Number(column)
	}
	return count
}

// listedGPUs counts those in a list of Slurm's, such as cpu=8,gres/gpu=2,gres/gpu:v100=2 or gpu:v100:2(IDX:0-1). An item
// without a type is the total of those with one.
func listedGPUs(list []byte) (count float64, named, ok bool) {
	var total, typed float64
	for item := range bytes.SplitSeq(list, []byte(",")) {
		item = bytes.TrimPrefix(bytes.TrimPrefix(bytes.TrimSpace(item), []byte("gres/")), []byte("gres:"))
		if !bytes.HasPrefix(item, []byte("gpu")) && !bytes.HasPrefix(item, []byte(oldGPUName)) {
			continue
		}
		item, _, _ = bytes.Cut(item, []byte("("))
		parts := bytes.FieldsFunc(item, func(r rune) bool { return r == ':' || r == '=' })
		if name := string(parts[0]); name != "gpu" && name != oldGPUName { // such as gpumem
			continue
		}
		n, counted := table.ParseNumber(parts[len(parts)-1])
		switch {
		case n < 0 || !counted && (len(parts) > 2 || bytes.ContainsRune(item, '=')):
			return 0, true, false
		case counted && len(parts) > 1:
			parts = parts[:len(parts)-1]
		default:
			n = 1
		}
		named = true
		if len(parts) == 1 {
			total += n
		} else {
			typed += n
		}
	}
	return max(total, typed), named, true
}

// oldGPUName is the number that Slurm makes of the letters of "gpu", which some releases print in AllocGRES.
const oldGPUName = "7696487"
