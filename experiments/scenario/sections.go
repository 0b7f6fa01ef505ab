package scenario

import (
	"fmt"
	"reflect"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/yamlfile"
	"github.com/joulegym/joulegym/policies"
)

// Agents has a section for each agent in the registry.
type Agents struct {
	yamlfile.Sections `yaml:",inline"`
}

// The agents that run unless a scenario turns them off.
const (
	idleShutdown = "idle_shutdown"
	monitor      = "monitor" // runs only where something can fail
)

// addSections gives the file the default settings of the registry's agents and learners.
func (f *File) addSections(r *policies.Registry) error {
	f.Agents.Sections, f.Training.Sections = yamlfile.Sections{}, yamlfile.Sections{}
	for _, e := range r.Of(policies.Agents) {
		f.Agents.Sections[e.Name] = yamlfile.Section{Settings: e.Defaults, Off: e.Name != idleShutdown && e.Name != monitor}
	}
	for _, e := range r.Of(policies.Learners) {
		if len(e.Options) == 0 {
			continue
		}
		if yamlfile.HasKey(f.Training, e.Name) {
			return fmt.Errorf("the learner %s needs another name, as the key training.%[1]s has a meaning already", e.Name)
		}
		f.Training.Sections[e.Name] = yamlfile.Section{Settings: e.Defaults}
	}
	return nil
}

// build returns the agents that are on, in the registry's order.
func (a Agents) build(r *policies.Registry) (on []env.Agent) {
	for _, e := range r.Of(policies.Agents) {
		if section := a.Sections[e.Name]; !section.Off {
			on = append(on, e.Agent(section.Settings))
		}
	}
	return on
}

func (a Agents) turnOff(name string) {
	if section, ok := a.Sections[name]; ok {
		a.Sections[name] = yamlfile.Section{Settings: section.Settings, Off: true}
	}
}

// agentSettings returns the settings of a built-in agent, or nil if it is off or has been replaced.
func agentSettings[T any](a Agents, name string) *T {
	settings, ok := a.Sections[name].Settings.(T)
	if !ok || a.Sections[name].Off {
		return nil
	}
	return &settings
}

// Generators has a section for each generator of jobs.
type Generators struct {
	Arrivals *workload.Arrivals `yaml:"arrivals,omitempty"`
	Elastic  *workload.Elastic  `yaml:"elastic,omitempty"`
	Tasks    *workload.Tasks    `yaml:"tasks,omitempty"`

	Applications workload.Applications `yaml:"applications,omitempty"`
}

// given returns the generators that the scenario has a section for.
func (g *Generators) given() (set []workload.Generator) {
	for _, field := range reflect.ValueOf(g).Elem().Fields() {
		if !field.IsNil() {
			set = append(set, field.Interface().(workload.Generator))
		}
	}
	return set
}
