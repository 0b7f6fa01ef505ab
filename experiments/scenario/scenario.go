// Package scenario reads scenario files, holds the built-in ones, and turns them into environments.
package scenario

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/env/workload/trace"
	"github.com/joulegym/joulegym/internal/suggest"
	"github.com/joulegym/joulegym/internal/units"
	"github.com/joulegym/joulegym/internal/yamlfile"
	"github.com/joulegym/joulegym/policies"
	"github.com/joulegym/joulegym/results"
)

// Default is the scenario that commands use unless they are given another.
const Default = "grid200"

//go:embed builtin/*.yaml
var builtin embed.FS

// Builtins returns the names of the built-in scenarios.
func Builtins() []string {
	files, _ := fs.Glob(builtin, "builtin/*.yaml") // the pattern is valid
	for i, f := range files {
		files[i] = strings.TrimSuffix(filepath.Base(f), ".yaml")
	}
	slices.Sort(files)
	return files
}

// Text returns the file of a built-in scenario.
func Text(name string) ([]byte, error) {
	text, err := builtin.ReadFile("builtin/" + strings.ToLower(name) + ".yaml")
	if err != nil {
		return nil, suggest.Unknown("scenario", name, Builtins())
	}
	return text, nil
}

// Options change a scenario as it is loaded.
type Options struct {
	Trace    string             // replaces its workload
	Set      []string           // each KEY=VALUE, with a dotted key
	Values   *yamlfile.Value    // dotted keys with values from a file, which Trace and Set override; may be nil
	Policies *policies.Registry // nil means the built-in ones
	Files    *Files             // shares what is read between scenarios; may be nil
}

// Scenario is a checked scenario with its trace read. It is safe for concurrent use.
type Scenario struct {
	Name  string
	File  File
	Input *trace.Trace // the file of jobs as it was read, or nil if there is none
	Trace *trace.Trace // Input if its jobs run in time, and nil in a fill; rows count TraceJobs, not its jobs
	Notes []string     // what the user should know of how it was loaded

	source   *yamlfile.Value
	options  Options
	config   env.Config
	jobs     *workload.Workload // the trace as the scenario adjusts it
	list     *workload.Workload // likewise, in place of jobs, for a fill
	mixes    sync.Map           // see mixBefore
	defaults env.Needs

	ownMachine bool // it is a batch log to learn from, whose episodes bring their hosts to another log's scenario

	sharedHistory *env.History // for all seeds, where they cannot change what the default policy does
}

// Load reads a built-in scenario by name, or a file by path. Given neither, it takes the Default or,
// if there is a trace, Batch or that trace's Starter.
func Load(nameOrPath string, o Options) (*Scenario, error) {
	o.Files = cmp.Or(o.Files, &Files{}) // Open may read the trace too
	name, source, err := Open(nameOrPath, o)
	if err != nil {
		return nil, err
	}
	return Build(name, source, o)
}

// Open is the first half of Load: it returns a scenario's name and its values, overrides applied.
func Open(nameOrPath string, o Options) (name string, source *yamlfile.Value, err error) {
	if nameOrPath == "" && o.Trace != "" {
		name, source, err = readStarter(o)
	} else {
		name, source, err = read(cmp.Or(nameOrPath, Default))
	}
	if err == nil {
		source, err = o.Override(source)
	}
	return name, source, err
}

// builtIn follows the name of a built-in scenario's file.
const builtIn = ".yaml (built in)"

func (s *Scenario) isBuiltin() bool { return strings.HasSuffix(s.source.SourceName(), builtIn) }

func readBuiltin(name string) (*yamlfile.Value, error) {
	text, err := Text(name)
	if err != nil {
		return nil, err
	}
	return yamlfile.Parse(strings.ToLower(name)+builtIn, text)
}

func read(nameOrPath string) (name string, source *yamlfile.Value, err error) {
	source, unknown := readBuiltin(nameOrPath)
	if unknown == nil {
		return strings.ToLower(nameOrPath), source, nil
	}
	source, err = yamlfile.Read(nameOrPath)
	extension := filepath.Ext(nameOrPath)
	if errors.Is(err, os.ErrNotExist) && extension == "" {
		err = unknown
	}
	return strings.TrimSuffix(filepath.Base(nameOrPath), extension), source, err
}

// Build is the second half of Load: it checks a scenario's values, and reads the files that they name.
func Build(name string, source *yamlfile.Value, o Options) (*Scenario, error) {
	if o.Policies == nil {
		o.Policies = policies.Builtin()
	}
	if o.Files == nil {
		o.Files = &Files{}
	}
	s := &Scenario{Name: name, source: source, options: o}
	if v := source.At("version"); source.Has("version") && v.Text() != fmt.Sprint(Version) {
		return nil, v.Errorf("version: this joulegym reads scenarios of version %d, not %q", Version, v.Text())
	}
	s.File.SetDefaults()
	if err := s.File.addSections(o.Policies); err != nil {
		return nil, err
	}
	if err := source.Decode(&s.File); err != nil {
		return nil, err
	}
	for _, step := range []func() error{s.loadWorkload, s.loadHosts, s.fitBatchLog, s.chooseSpan, s.checkLength, s.buildGrid, s.checkSize, s.checkGPUs, s.buildVMs, s.buildFailures, s.checkApplications, s.beginFill, s.buildRules, s.buildDefaultPolicy} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	s.sharedHistory = env.NewHistory(s.jobs, 0)
	return s, nil
}

// Errorf returns an error at a dotted key of the scenario, with its file and line or its flag.
func (s *Scenario) Errorf(key, format string, args ...any) error {
	return s.source.At(key).Errorf("%s: %w", key, fmt.Errorf(format, args...))
}

func (s *Scenario) buildRules() error {
	f, c := &s.File, &s.config
	objective, err := f.Objective.build(s.Policies())
	if err != nil {
		return s.Errorf("objective", "%w", err)
	}
	c.Objective = objective
	c.Episodes = func(seed int64) (env.Episode, error) { return s.Episode(seed, s.Span()) }
	c.Agents, c.Penalties, c.TrueLifetimes = f.Agents.build(s.Policies()), f.Penalties, f.TrueLifetimes
	if _, err := results.ParseDetail(f.Measure.Log); err != nil {
		return s.Errorf("measure.log", "%w", err)
	}
	c.PowerReview, c.Planned, c.EASY = time.Duration(f.Power.Review), f.Power.Planned, f.Queue.EASY
	f.Measure.SampleEvery = units.Duration(s.sampleEvery())
	c.Backfill, c.Warmup, c.SampleEvery = f.Queue.Backfill, time.Duration(f.Measure.Warmup), time.Duration(f.Measure.SampleEvery)
	return nil
}

// buildDefaultPolicy completes the default policy, so that every decision that must be taken has a taker.
func (s *Scenario) buildDefaultPolicy() error {
	spec, registry := &s.File.Policies.Default, s.options.Policies
	maker, err := registry.Resolve(*spec)
	if err == nil {
		full, needs := *spec, env.NeedsOf(maker())
		if needs.Kinds&env.Place == 0 {
			full += "+first-fit"
		}
		if needs.Kinds&env.Route == 0 && !needs.Global && len(s.config.Grid.Sites) > 1 {
			full += "+broker" // or a trace without origins would use only the first site
		}
		maker, err = registry.Resolve(full)
	}
	if err != nil {
		return s.Errorf("policies.default", "%w", err)
	}
	s.config.Default, s.defaults = maker, env.NeedsOf(maker())
	return nil
}

// Config returns the description of the scenario's environments.
func (s *Scenario) Config() env.Config { return s.config }

// NewEnv returns a new environment of the scenario. All share its trace.
func (s *Scenario) NewEnv() *env.Env { return env.New(s.config) }

// Policies returns the registry that the scenario was loaded with.
func (s *Scenario) Policies() *policies.Registry { return s.options.Policies }

// Random reports whether the seed matters to a run with a policy of these needs.
func (s *Scenario) Random(needs env.Needs) bool {
	faults := &s.config.Grid.Faults
	generated := s.Input == nil || s.IsFill() && s.File.Workload.Fill.Random()
	return generated || faults.Host.MTBF > 0 || faults.Site.MTBF > 0 || needs.With(s.defaults).Random
}

// Resolved returns the scenario with every default and override, as plain maps and lists.
func (s *Scenario) Resolved() (any, error) {
	plain, err := yamlfile.Plain(&s.File)
	if err == nil && s.File.Migration == nil {
		plain.(map[string]any)["migration"] = "off" // null would be read back as the default
	}
	return plain, err
}

// ChoosesLog reports whether the scenario or an override says how much is logged.
func (s *Scenario) ChoosesLog() bool { return s.source.Has("measure.log") }
