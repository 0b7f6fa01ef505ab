package trace

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/table"
)

// Unmet is a column that changes the work in a way that the jobs do not show. The trace can be
// inspected, but should not be run until the user says what to do with the column.
type Unmet struct {
	Field     string `json:"field"`
	Name      string `json:"name"`
	Rows      int    `json:"rows"`
	FirstLine int    `json:"first_line"`
	Reason    string `json:"reason"`
}

// Refusal returns why the trace should not be run as it was read, or nil.
func (r Report) Refusal() error {
	var reasons, settings []string
	for _, u := range r.Unmet {
		reasons = append(reasons, fmt.Sprintf("column %q %s (%d of the rows, from line %d)", u.Name, u.Reason, u.Rows, u.FirstLine))
		if setting := "--set workload.columns." + u.Field + "=none"; !slices.Contains(settings, setting) {
			settings = append(settings, setting)
		}
	}
	if reasons == nil {
		return nil
	}
	return errors.New(r.Path + ": " + strings.Join(reasons, "; ") + ". To run without, give " + strings.Join(settings, " "))
}

// anyFormatColumns are the names of the fields that a table of any format may have.
var anyFormatColumns = [fields]string{
	instances: "instances instancenum instancesnum numinstances ninstances instancecount numberofinstances instnum replicas numreplicas replicacount copies",
	deadline:  "deadline deadlinetime deadlineat due duedate duetime dueat finishby",
	gpus: "gpu gpus ngpu ngpus numgpu numgpus gpunum gpucount gpuscount numberofgpus | allocgpus | gpurequest gpurequested gpusrequested " +
		"requestedgpu requestedgpus reqgpu reqgpus gpureq plangpu | gpumilli | allocgres | reqgres | gres",
	gpuModel:  "gpumodel gpumodels gpuspec",
	dependsOn: "dependson dependencies dependency deps parents parentids predecessors precedingjob extradatadependencies | children successors",
	workflow:  "workflow workflowid workflowname dag dagid",
}

// countOfJobs matches keys such as count, tasks, ntasks, numberofvms and jobcount, but not job_num.
var countOfJobs = regexp.MustCompile(`^(?:count|quantity|qty|arraysize|multiplicity|parallelism|repeats|repetitions|tasknum|` +
	`(?:(?:n|nr|no|nb|num|number|count|total|array)(?:of)?)?(?:(?:task|job|vm|pod|worker)s|copies)(?:perjob)?|(?:n|num)(?:task|job|vm|pod)|(?:task|job|vm|pod|worker)s?(?:count|cnt))$`)

// hints say what else a column's name may have if it holds one of those fields, and why that stops a run.
var hints = [fields]struct {
	matches func(table.Name) bool
	reason  string
}{
	instances: {func(n table.Name) bool {
		return n.Has("instances", "replicas") && !n.Has("max", "min", "per") || countOfJobs.MatchString(n.Key)
	}, "may count the like jobs that a row stands for; if so, name it with workload.columns.instances"},
	deadline: {func(n table.Name) bool { return strings.Contains(n.Key, "deadline") || n.Has("due") },
		"may hold deadlines; if so, name it with workload.columns.deadline"},
	gpus: {func(n table.Name) bool { return strings.Contains(n.Key, "gpu") || n.Has("accelerators") },
		"may hold the GPUs that a job asks for; if so, name it with workload.columns.gpus"},
	gpuModel: {func(n table.Name) bool {
		return strings.Contains(n.Key, "gpu") && n.Has("type", "types", "model", "models", "name", "kind", "constraint") || n.Key == "gputype"
	}, "may hold the models of GPU that a job allows, or only say where it ran; if it limits the job, name it with workload.columns.gpu_model"},
	dependsOn: {func(n table.Name) bool {
		return strings.HasPrefix(n.Key, "depend") || n.Has("depends", "dependency", "dependencies", "deps", "parent", "parents",
			"predecessor", "predecessors", "preceding", "prerequisites", "successors", "upstream") || n.Key == "after"
	}, "may name the jobs that a job waits for; if so, name it with workload.columns.depends_on"},
}

// watch counts the jobs that an Unmet column asks something of.
type watch struct {
	Unmet
	column int
	asks   func(cell []byte) bool
}

// watchColumns starts to watch the columns that only look as if they held a field.
func (r *reader) watchColumns() {
	for f := instances; f <= dependsOn; f++ {
		// A published format's gpu_type says where a job ran.
		if r.has(f) || r.columns[f] == none || slices.Contains(r.kind.lacks, f) || f == gpuModel && !(r.has(gpus) && r.kind.own) {
			continue
		}
		for i, name := range r.Header {
			ofOneJob := r.Report.Format == "slurm" && name.Key == "ntasks" // sacct's CPUs are those of all the tasks
			if hints[f].matches(name) && !r.isUsed(i) && !ofOneJob {
				r.watch(f, i)
			}
		}
	}
}

// watch starts to watch a column, in which any value that is not neutral asks for something.
func (r *reader) watch(f field, column int) {
	// Jobs are numbered from 0, except in SWF.
	zeroAsks := f == dependsOn && r.Header[column].Key != "precedingjob"
	asks := func(cell []byte) bool {
		if v, isNumber := table.ParseNumber(cell); isNumber {
			return v > 0 && (v != 1 || f != instances) || v == 0 && zeroAsks
		}
		return !isNothing(cell)
	}
	r.watches = append(r.watches, watch{Unmet{Field: f.String(), Name: r.Header[column].Text, Reason: hints[f].reason}, column, asks})
}

// isNothing tells the words for an empty list, or for no.
func isNothing(cell []byte) bool {
	return slices.Contains([]string{"-", "[]", "{}", "()", "(null)", "false", "False", "FALSE", "no"}, string(cell))
}

func (w *watch) look(r *reader, j *workload.Job) {
	if w.asks != nil && !r.Blank(w.column) && (j.Demand.GPU > 0 || w.Field != gpuModel.String()) && w.asks(r.Text(w.column)) {
		w.count(r.Line())
	}
}

func (u *Unmet) count(line int) {
	if u.Rows++; u.Rows == 1 {
		u.FirstLine = line
	}
}

// doubtDeadlines counts the current row's deadline as one that could be read in two ways.
func (r *reader) doubtDeadlines() {
	const reason = "could hold instants or times after arrival; if jobs should keep them, set workload.deadlines to absolute or relative"
	i := slices.IndexFunc(r.watches, func(w watch) bool { return w.Reason == reason })
	if i < 0 {
		i = len(r.watches)
		r.watches = append(r.watches, watch{Unmet: Unmet{Field: deadline.String(), Name: r.Header[r.at[deadline].index].Text, Reason: reason}})
	}
	r.watches[i].count(r.Line())
}

func (r *reader) reportUnmet() {
	for _, w := range r.watches {
		if w.Rows > 0 {
			r.Report.Unmet = append(r.Report.Unmet, w.Unmet)
			r.Report.Columns = slices.DeleteFunc(r.Report.Columns, func(c Column) bool { return c.Field == w.Field })
		}
	}
}
