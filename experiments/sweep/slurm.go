package sweep

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/joulegym/joulegym/internal/atomicfile"
	"github.com/joulegym/joulegym/internal/shell"
)

// DefaultShards is how many tasks a job array has, unless the sweep has fewer runs.
const DefaultShards = 32

// Slurm says how a sweep is submitted.
type Slurm struct {
	// Args, given to this program in the present working folder, name the same sweep and results folder.
	// Each job adds its own flags to them.
	Args     []string
	Shards   int      // 0 means DefaultShards
	Throttle int      // how many shards may run at once; 0 means all
	Options  []string // for sbatch, after those of the sweep file
}

// Submission is the jobs that were last submitted for a folder.
type Submission struct {
	Version int    `json:"version"`
	Cluster string `json:"cluster,omitempty"`
	Array   string `json:"array_job,omitempty"` // empty if no run was missing
	Merge   string `json:"merge_job"`
	Shards  []int  `json:"shards"`
	Logs    string `json:"logs"`
}

const submissionFile = "submitted.json"

// Submit has Slurm run the shards that lack runs as a job array, and then merge them. It does not wait.
func (s *Sweep) Submit(ctx context.Context, o Slurm) (*Submission, error) {
	for _, option := range o.Options {
		if err := checkSbatchOption(option); err != nil {
			return nil, fmt.Errorf("--sbatch: %w", err)
		}
	}
	if _, err := exec.LookPath("sbatch"); err != nil {
		return nil, errors.New("there is no sbatch here: submit on a login node of a Slurm cluster, or use --shard with another batch system")
	}
	dir, err := filepath.Abs(s.state(slurmDir))
	if err != nil {
		return nil, err
	}
	if strings.Contains(dir, `\`) {
		return nil, fmt.Errorf("no Slurm log can go to %s, whose path has a backslash: choose another --out", dir)
	}
	if err := checkIdle(ctx, dir); err != nil {
		return nil, err
	}
	options := withoutQuiet(slices.Concat([]string{"--cpus-per-task=" + fmt.Sprint(max(1, s.runner.Workers))}, s.file.Sbatch, o.Options))
	shards, err := s.shards(ctx, o.Shards, options)
	if err != nil {
		return nil, err
	}
	folder, err := s.claim()
	if err != nil {
		return nil, err
	}
	defer folder.Abort()
	v, err := s.loadAll()
	if err != nil {
		return nil, err
	}
	sub := &Submission{Version: 1, Logs: dir, Shards: []int{}}
	for _, i := range v.todo() {
		sub.Shards = append(sub.Shards, s.shardOf(i, shards))
	}
	sub.Shards = slices.Compact(slices.Sorted(slices.Values(sub.Shards)))
	script, err := s.script(dir, o.Args)
	if err != nil {
		return nil, err
	}
	// In a name for sbatch, %% is a percent sign, %A the array's job, %a the task and %j any job.
	output := "--output=" + strings.ReplaceAll(dir, "%", "%%")
	merge := slices.Concat([]string{"--job-name=joulegym-merge", output + "/merge-%j.log"}, options)
	if len(sub.Shards) > 0 {
		tasks := ranges(sub.Shards)
		if o.Throttle > 0 {
			tasks += fmt.Sprint("%", o.Throttle)
		}
		array := slices.Concat([]string{"--job-name=joulegym", output + "/shard-%A-%a.log"}, options, []string{"--array=" + tasks})
		if err := sub.sbatch(ctx, &sub.Array, fmt.Sprintf(`%s --shard "$SLURM_ARRAY_TASK_ID/%d"`, script, shards), array); err != nil {
			return nil, err
		}
		// Given several clusters, sbatch chooses anew for each job, and an id means nothing on another one.
		merge = slices.Concat(merge, onCluster(sub.Cluster), []string{"--dependency=afterany:" + sub.Array})
	}
	folder.Abort() // the merge job may start at once, and needs the lock
	if err := sub.sbatch(ctx, &sub.Merge, script+" --merge", merge); err != nil && sub.Array != "" {
		return nil, fmt.Errorf("the shards are job %s, but their merge job was refused, so run --merge when they end: %w", sub.Array, err)
	} else if err != nil {
		return nil, err
	}
	return sub, nil
}

// shards returns how many shards the runs are dealt into, and refuses more than Slurm takes in an array.
func (s *Sweep) shards(ctx context.Context, asked int, options []string) (int, error) {
	most, setting := mostShards(ctx, clustersOf(options))
	switch {
	case most < 1:
		return 0, fmt.Errorf("with Slurm's %s, no job array can be submitted: start each --shard as a job of its own", setting)
	case min(asked, len(s.plan.IDs)) > most:
		return 0, fmt.Errorf("--shards %d is past Slurm's %s: give at most %d", asked, setting, most)
	}
	return cmp.Or(asked, min(DefaultShards, most)), nil
}

// script returns the start of a job's script, up to its own flags. It runs a copy of this program, so
// that the jobs are not disturbed by a new build, nor by one that the nodes cannot see.
func (s *Sweep) script(dir string, args []string) (string, error) {
	path, err1 := os.Executable()
	here, err2 := os.Getwd()
	if err := cmp.Or(err1, err2, os.MkdirAll(dir, 0o777)); err != nil {
		return "", err
	}
	copied := filepath.Join(dir, "joulegym-"+s.program)
	if _, missing := os.Stat(copied); missing != nil {
		data, err := os.ReadFile(path)
		if err != nil {
			return "", err
		}
		if err := atomicfile.WriteFile(copied, data); err != nil {
			return "", err
		}
	}
	if err := os.Chmod(copied, 0o755); err != nil {
		return "", err
	}
	words := slices.Concat([]string{copied}, args, []string{"--expect", s.Digest()})
	return fmt.Sprintf("#!/bin/sh\ncd %s || exit\nexec %s --workers \"${SLURM_CPUS_ON_NODE:-1}\"", shell.Quote(here), shell.Join(words)), nil
}

// ranges writes sorted numbers as 1-4,7.
func ranges(numbers []int) string {
	var parts []string
	for from, to := 0, 0; from < len(numbers); from = to + 1 {
		for to = from; to+1 < len(numbers) && numbers[to+1] == numbers[to]+1; {
			to++
		}
		if parts = append(parts, strconv.Itoa(numbers[from])); to > from {
			parts[len(parts)-1] += "-" + strconv.Itoa(numbers[to])
		}
	}
	return strings.Join(parts, ",")
}

// sbatch submits a script, and records its job.
func (sub *Submission) sbatch(ctx context.Context, job *string, script string, options []string) error {
	out, err := call(ctx, script+"\n", "sbatch", append(options, "--parsable")...)
	if err != nil {
		return err
	}
	// A site's wrapper may print lines of its own first.
	*job, sub.Cluster, _ = strings.Cut(out[strings.LastIndexByte(out, '\n')+1:], ";")
	if _, err := strconv.Atoi(*job); err != nil {
		return fmt.Errorf("sbatch gave no job id, but said %q: see with squeue whether it took the job", out)
	}
	data, err := json.Marshal(sub)
	if err != nil {
		return err
	}
	return atomicfile.WriteFile(filepath.Join(sub.Logs, submissionFile), data)
}

// checkIdle refuses while jobs of the last submission are queued or running, whose runs would be made twice.
func checkIdle(ctx context.Context, dir string) error {
	path := filepath.Join(dir, submissionFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var last Submission
	if err := json.Unmarshal(data, &last); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	// Asking for the jobs by id would be an error once Slurm has forgotten them.
	out, err := call(ctx, "", "squeue", append(onCluster(last.Cluster), "--me", "--all", "--noheader", "--format=%F")...)
	if err != nil {
		return err
	}
	queued := strings.Fields(out)
	jobs := slices.DeleteFunc([]string{last.Array, last.Merge}, func(job string) bool { return !slices.Contains(queued, job) })
	if len(jobs) > 0 {
		return fmt.Errorf("this sweep is still in Slurm's queue: wait for it, or stop it with scancel %s",
			strings.Join(append(onCluster(last.Cluster), jobs...), " "))
	}
	return nil
}

func call(ctx context.Context, input, name string, args ...string) (string, error) {
	var complaint bytes.Buffer
	command := exec.CommandContext(ctx, name, args...)
	command.Stdin, command.Stderr = strings.NewReader(input), &complaint
	// This variable would turn the merge job into an array.
	command.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "SBATCH_ARRAY_INX=") })
	out, err := command.Output()
	if err != nil {
		return "", cmp.Or(ctx.Err(), fmt.Errorf("%s: %w: %s", name, err, bytes.TrimSpace(complaint.Bytes())))
	}
	return string(bytes.TrimSpace(out)), nil
}
