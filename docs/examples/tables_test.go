package examples

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/joulegym/joulegym/cmd"
	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/features"
	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/env/state"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/policies"
	"github.com/joulegym/joulegym/results"
)

// These tests hold the names in the manual to those in the code.

func manual(t *testing.T) map[string]string { return readAll(t, "../*.md", "../../*.md") }

// matches returns what the first group of a pattern matches, each time that it does.
func matches(pattern, text string) (found []string) {
	for _, m := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, m[1])
	}
	return found
}

func inBackticks(text string) []string { return matches("`([^`]+)`", text) }

// tables returns the tables of a text, each as rows of cells. The header is the first row.
func tables(text string) (found [][][]string) {
	for _, lines := range matches(`(?m)((?:^\|.*\n)+)`, text) {
		var rows [][]string
		for line := range strings.Lines(lines) {
			if !strings.HasPrefix(line, "|---") {
				rows = append(rows, strings.Split(line, "|")[1:])
			}
		}
		found = append(found, rows)
	}
	return found
}

// rowsUnder returns the rows of the first table under a heading, such as "results.md#steps/", without its header.
func rowsUnder(t *testing.T, place string) [][]string {
	page, heading, _ := strings.Cut(place, "#")
	_, section, _ := strings.Cut(readAll(t, "../"+page)[filepath.FromSlash("../"+page)], "# "+heading+"\n")
	found := tables(section)
	if len(found) == 0 {
		t.Fatalf("%s has no table", place)
	}
	return found[0][1:]
}

// column returns the names in one column of a table.
func column(rows [][]string, i int) (names []string) {
	for _, row := range rows {
		names = append(names, inBackticks(row[i])...)
	}
	return names
}

// grouped returns the names in a table's second column, by the name in its first. A row without one goes on from the last.
func grouped(rows [][]string) map[string][]string {
	groups, group := map[string][]string{}, ""
	for _, row := range rows {
		if names := inBackticks(row[0]); len(names) > 0 {
			group = names[0]
		}
		groups[group] = append(groups[group], inBackticks(row[1])...)
	}
	return groups
}

// columnsOf returns the columns of a struct that is a row of results or of Python's state.
func columnsOf(row any) (names []string) {
	for _, field := range reflect.VisibleFields(reflect.TypeOf(row)) {
		if name := field.Tag.Get("parquet") + field.Tag.Get("column"); name != "" {
			names = append(names, name)
		}
	}
	return names
}

func same(t *testing.T, place string, inManual, inCode any) {
	t.Helper()
	if !reflect.DeepEqual(inManual, inCode) {
		t.Errorf("%s has\n%v\nbut the code has\n%v", place, inManual, inCode)
	}
}

func TestTablesOfColumnsAreWholeAndInOrder(t *testing.T) {
	for place, want := range map[string][]string{
		"results.md#runs.parquet": columnsOf(results.Run{}),
		"results.md#steps/":       columnsOf(record.Step{}),
		"results.md#jobs/":        columnsOf(record.Job{}),
		"workflows.md#Results":    columnsOf(record.Workflow{}),
		"python.md#Costs":         state.CostNames[:],
	} {
		same(t, place, column(rowsUnder(t, place), 0), want)
	}
	for place, rows := range map[string]map[string]any{
		"results.md#The others": {"timeline/": record.Sample{}, "host_types/": record.HostType{}, "sites/": record.Site{},
			"fill/": record.FillPoint{}, "learning.parquet": results.CurvePoint{}},
		"results.md#The tables of pictures": {"host_map/": record.HostBand{}, "gantt/": record.GanttBar{}, "carbon/": record.CarbonLoad{}},
		"python.md#Columns":                 {"hosts": state.Host{}, "vms": state.VM{}, "queue": state.Job{}, "sites": state.Site{}},
		"python.md#GPU columns":             {"hosts": state.HostGPUs{}, "vms": state.VMGPUs{}, "queue": state.JobGPUs{}, "sites": state.SiteGPUs{}},
	} {
		want := map[string][]string{}
		for name, row := range rows {
			want[name] = columnsOf(row)
		}
		same(t, place, grouped(rowsUnder(t, place)), want)
	}
}

func TestTablesOfFeatureSets(t *testing.T) {
	basic := grouped(rowsUnder(t, "environment.md#Basic feature sets"))
	basic["power"] = column(rowsUnder(t, "power.md#Features"), 1)
	want := map[string][]string{}
	for _, set := range env.FeatureSets() {
		want[set.Name] = set.Columns
	}
	same(t, "environment.md, with power.md,", basic, want)

	var listed, inCode []string
	for _, row := range rowsUnder(t, "training.md#Features") {
		listed = append(listed, strings.Join(strings.Fields(row[0]+row[1]+row[3]), " "))
	}
	for _, set := range features.Sets()[len(want):] {
		inCode = append(inCode, "`"+set.Name+"` "+set.Kind.String()+" "+strconv.Itoa(len(set.Columns)))
	}
	same(t, "training.md#Features", listed, inCode)
}

func TestEverythingBuiltInIsListed(t *testing.T) {
	set := func(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
	registry := policies.Builtin()
	for place, want := range map[string][]string{
		"environment.md#Rewards":                  registry.NamesOf(policies.Objectives),
		"statistics.md#Metric, rank and baseline": registry.NamesOf(policies.Objectives),
		"training.md#Training":                    registry.NamesOf(policies.Learners),
		"scenarios.md#Built in":                   scenario.Builtins(),
	} {
		same(t, place, set(column(rowsUnder(t, place), 0)), set(want))
	}
	listed := column(append(rowsUnder(t, "policies.md#Placement"), rowsUnder(t, "policies.md#The others")...), 0)
	same(t, "policies.md", set(listed), set(append(registry.Names(), registry.NamesOf(policies.Learners)...)))
}

func TestAPolicyCanMakeEveryCallInItsTable(t *testing.T) {
	receivers := map[string]reflect.Type{"o": reflect.TypeFor[*env.Observation](), "h": reflect.TypeFor[*env.Host](), "vm": reflect.TypeFor[*env.VM]()}
	for _, calls := range column(rowsUnder(t, "environment.md#What a policy can ask"), 1) {
		parts := strings.Split(calls, ".")
		receiver := receivers[parts[0]]
		for _, call := range parts[1:] {
			name, arguments, _ := strings.Cut(strings.TrimSuffix(call, ")"), "(")
			method, exists := receiver.MethodByName(name)
			if !exists || method.Type.NumIn()-1 != len(strings.Fields(arguments)) {
				t.Fatalf("%s: %v has no method %s with those arguments", calls, receiver, name)
			}
			receiver = method.Type.Out(0)
		}
	}
}

// keysOf returns the dotted keys of a struct of settings, at every depth. Each begins with the prefix.
func keysOf(prefix string, settings reflect.Type) (keys []string) {
	switch settings.Kind() {
	case reflect.Pointer, reflect.Slice:
		return keysOf(prefix, settings.Elem())
	case reflect.Struct:
		for field := range settings.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
			if name == "" && field.Anonymous {
				keys = append(keys, keysOf(prefix, field.Type)...)
			} else if name != "" && name != "-" {
				keys = append(append(keys, prefix+"."+name), keysOf(prefix+"."+name, field.Type)...)
			}
		}
	}
	return keys
}

func TestTheManualHasEveryKeyAndNoOther(t *testing.T) {
	keys := keysOf("", reflect.TypeFor[scenario.File]())
	for kind, prefix := range map[policies.Kind]string{policies.Agents: ".agents.", policies.Policies: "."} {
		for _, entry := range policies.Builtin().Of(kind) {
			keys = append(append(keys, prefix+entry.Name), keysOf(prefix+entry.Name, reflect.TypeOf(entry.Defaults))...)
		}
	}
	var words []string
	for page, text := range readAll(t, "../*.md") {
		words = append(words, matches(`(\w+)`, strings.Join(matches("(?s)(```.*?```|`[^`]+`)", text), " "))...)
		for _, table := range tables(text) {
			// The keys of a sweep file are not a scenario's.
			if !regexp.MustCompile(`^ (key|option|learner's key) `).MatchString(table[0][0]) || filepath.Base(page) == "sweeps.md" {
				continue
			}
			section := strings.Join(append([]string{""}, inBackticks(table[0][0])...), ".") // as in "key of `migration`"
			for _, name := range column(table[1:], 0) {
				ending := section + "." + strings.TrimSuffix(name, ".NAME")
				if !slices.ContainsFunc(keys, func(key string) bool { return strings.HasSuffix(key, ending) }) {
					t.Errorf("%s: there is no key %s", page, ending[1:])
				}
			}
		}
	}
	for _, key := range keys {
		if last := filepath.Ext(key)[1:]; !strings.Contains(last, "-") && !slices.Contains(words, last) {
			t.Errorf("the manual lacks the key %s", key[1:])
		}
	}
}

func TestEveryCommandAndFlagExists(t *testing.T) {
	for page, text := range manual(t) {
		for _, line := range matches("(?m)(?:^|`|then: )joulegym ([a-z]+ [^`#\n]*--[^`#\n]*)", strings.ReplaceAll(text, "\\\n", "")) {
			var help bytes.Buffer
			cmd.Run(t.Context(), policies.Builtin(), []string{"joulegym", strings.Fields(line)[0], "--help"}, &help, &help)
			for _, flag := range matches(` (--[a-z-]+)`, line) {
				if !slices.Contains(matches(`(?m)^ +(--[a-z-]+)`, help.String()), flag) {
					t.Errorf("%s: joulegym %s: there is no flag %s", page, line, flag)
				}
			}
		}
	}
}

func TestEveryLinkResolves(t *testing.T) {
	pages, anchors := manual(t), map[string]bool{}
	for page, text := range pages {
		for _, heading := range matches(`(?m)^#+ (.*)`, regexp.MustCompile("(?s)```.*?```").ReplaceAllString(text, "")) {
			anchor := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading), "") // as GitHub makes it
			anchors[filepath.Base(page)+"#"+strings.ReplaceAll(anchor, " ", "-")] = true
		}
	}
	for page, text := range pages {
		for _, link := range matches(`\]\(([^):]+)\)`, text) {
			if strings.HasPrefix(link, "#") {
				link = filepath.Base(page) + link
			}
			file, _, hasAnchor := strings.Cut(link, "#")
			_, err := os.Stat(filepath.Join(filepath.Dir(page), file))
			if err != nil || hasAnchor && !anchors[filepath.Base(link)] {
				t.Errorf("%s: the link to %s leads nowhere", page, link)
			}
		}
	}
}
