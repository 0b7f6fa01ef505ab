package trace

import (
	"math"
	"time"

	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/table"
)

// azure is vmtable.csv of the Azure Public Dataset, 2017 and 2019 (Cortez et al., SOSP 2017).
// The column names and the repairs are those of the data set's own analysis notebook.
var azure = &format{
	name:   "azure",
	doc:    "vmtable.csv of the Azure Public Dataset, 2017 or 2019",
	header: "vmid subscriptionid deploymentid vmcreated vmdeleted maxcpu avgcpu p95maxcpu vmcategory vmcorecount vmmemory",
	columns: [fields]string{id: "vmid", arrival: "vmcreated timestampvmcreated", end: "vmdeleted timestampvmdeleted",
		cpu: "vmcorecount vmcorecountbucket vmvirtualcorecount vmvirtualcorecountbucket", memory: "vmmemory vmmemorybucket"},
	units:  [fields]string{memory: "GiB"},
	others: "avgcpu",
	lacks:  []field{start, duration},
	matches: func(t *table.Table) bool {
		return t.Header == nil && t.Width == 11 || t.Column("subscriptionid") >= 0 && t.Column("avgcpu") >= 0
	},
	read: readAzure,
}

func readAzure(r *reader) {
	const tick = 300 * time.Second // of the trace's clock
	meanUse, category, details := r.use("avgcpu", "usage"), r.Column("vmcategory"), map[int64]*workload.Detail{}
	r.expect(r.MaxRows)
	for r.next() {
		if category >= 0 && len(r.Jobs) == 0 {
			if _, isNumber := r.TryNumber(category); isNumber {
				r.Fail("no header, and eleven columns that are not those of Azure's VM table; add a first line of names")
			}
		}
		j := workload.Job{ID: r.id(), Arrival: r.arrival()}
		if j.Duration = r.runTime(j.Arrival); j.Duration == 0 {
			j.Duration = tick
			r.repair("created and deleted within one 5-minute reading: it runs for 300 s")
		}
		j.Demand.CPU = bucket(r, cpu, ">24", 30*workload.Core)
		j.Demand.Memory = bucket(r, memory, ">64", 70<<30)
		percent := r.Number(meanUse)
		if percent < 0 || percent > 100 {
			r.Refuse(meanUse, "is not a percentage from 0 to 100")
		}
		if r.Err() != nil {
			continue
		}
		used := int64(math.Round(float64(j.Demand.CPU) * percent / 100))
		if details[used] == nil { // shared, or millions of VMs would each need one
			details[used] = &workload.Detail{Usage: []workload.Usage{{CPU: used}}}
		}
		j.Detail = details[used]
		r.add(&j)
	}
}

// bucket reads a size of the 2019 table, whose top bucket is open.
func bucket(r *reader, f field, top string, size int64) int64 {
	switch {
	case !r.has(f):
		return 0
	case string(r.Text(r.at[f].index)) == top:
		r.repair("size bucket >24 or >64: taken as 30 cores or 70 GiB")
		return size
	}
	return r.amount(&r.at[f], f)
}
