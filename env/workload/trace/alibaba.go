package trace

// alibaba is the pod list of github.com/alibaba/clusterdata, cluster-trace-gpu-v2023.
var alibaba = &format{
	name: "alibaba",
	columns: [fields]string{id: "name", cpu: "cpumilli", memory: "memorymib",
		arrival: "creationtime", start: "scheduledtime", end: "deletiontime"},
	units: [fields]string{cpu: "millicores", memory: "MiB"},
	read: func(r *reader) {
		r.note("GPU requests are left out")
		readJobs(r)
	},
}
