package sweep

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"regexp"
	"strconv"
	"strings"
)

// sbatch reads its options with getopt: a long name may be cut short, and letters that take no value
// may be joined to each other and to a last one that does, as in -HQMalpha.
var shortOptions = regexp.MustCompile(`^-([HOQsvW]*)([^-].*)?$`)

// isOption reports whether an option of sbatch has a long name, or ends in its letter, and returns its value.
func isOption(option, long, letter string) (value string, is bool) {
	if short := shortOptions.FindStringSubmatch(option); short != nil {
		value, is = strings.CutPrefix(short[2], letter)
		return value, is && letter != ""
	}
	name, value, _ := strings.Cut(option, "=")
	return value, len(name) > len("--a") && strings.HasPrefix(long, name)
}

// checkSbatchOption refuses what would change the jobs themselves.
func checkSbatchOption(option string) error {
	name, _, _ := strings.Cut(option, "=")
	_, array := isOption(option, "--array", "a")
	_, wrap := isOption(option, "--wrap", "")
	switch {
	case !strings.HasPrefix(option, "-") || strings.ContainsAny(name, " \t"):
		return fmt.Errorf("%q is not one option of sbatch: write each by itself, as in --time=2:00:00", option)
	case array || wrap:
		return fmt.Errorf("%s is set by the sweep; --shards gives the size of its array, and --throttle how many tasks run at once", name)
	}
	return nil
}

// withoutQuiet drops --quiet, under which sbatch does not print the job's id. Nobody sees its output anyway.
func withoutQuiet(options []string) (kept []string) {
	for _, option := range options {
		if short := shortOptions.FindStringSubmatch(option); short != nil {
			option = "-" + strings.ReplaceAll(short[1], "Q", "") + short[2]
		}
		if _, quiet := isOption(option, "--quiet", ""); !quiet && option != "-" {
			kept = append(kept, option)
		}
	}
	return kept
}

// clustersOf returns the clusters that sbatch may choose from. The local one is "".
func clustersOf(options []string) []string {
	names := cmp.Or(os.Getenv("SLURM_CLUSTERS"), os.Getenv("SBATCH_CLUSTERS"))
	for _, option := range options {
		if value, is := isOption(option, "--clusters", "M"); is {
			names = value
		}
	}
	return strings.Split(names, ",")
}

var arrayLimit = regexp.MustCompile(`(?i)\b(MaxArraySize|max_array_tasks)\s*=\s*(\d+)`)

// mostShards returns how many shards an array can have on every one of the clusters, and the setting
// that says so. Where scontrol does not answer, it is left to sbatch to refuse.
func mostShards(ctx context.Context, clusters []string) (most int, setting string) {
	most = math.MaxInt
	for _, cluster := range clusters {
		config, _ := call(ctx, "", "scontrol", append(onCluster(cluster), "show", "config")...)
		for _, match := range arrayLimit.FindAllStringSubmatch(config, -1) {
			limit, _ := strconv.Atoi(match[2])
			if strings.EqualFold(match[1], "MaxArraySize") {
				limit-- // a task's number must be below it, and shards count from 1
			}
			if limit < most {
				most, setting = limit, match[1]+"="+match[2]
			}
		}
	}
	return most, setting
}

// onCluster returns the option that sends any Slurm command to a cluster.
func onCluster(name string) []string {
	if name == "" {
		return nil
	}
	return []string{"--clusters=" + name}
}
