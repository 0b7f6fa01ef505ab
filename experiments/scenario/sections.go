package scenario

import (
	"reflect"

	"github.com/joulegym/joulegym/agents"
	"github.com/joulegym/joulegym/agents/recovery"
	"github.com/joulegym/joulegym/env/workload"
)

// Agents has a section for each agent. One that is nil is off.
type Agents struct {
	IdleShutdown *agents.IdleShutdown `yaml:"idle_shutdown"`
	Monitor      *recovery.Monitor    `yaml:"monitor"` // runs only where something can fail
	Sentinel     *recovery.Sentinel   `yaml:"sentinel"`
}

func (a *Agents) setDefaults() {
	a.IdleShutdown = &agents.IdleShutdown{}
	a.IdleShutdown.SetDefaults()
	a.Monitor = &recovery.Monitor{}
	a.Monitor.SetDefaults()
}

// Generators has a section for each generator of jobs.
type Generators struct {
	Arrivals *workload.Arrivals `yaml:"arrivals,omitempty"`
	Elastic  *workload.Elastic  `yaml:"elastic,omitempty"`
	Tasks    *workload.Tasks    `yaml:"tasks,omitempty"`

	Applications workload.Applications `yaml:"applications,omitempty"`
}

// sections returns those fields of a struct of pointers that are set, so that adding an agent or a
// generator takes one line above.
func sections[T any](of any) []T {
	var set []T
	for _, field := range reflect.ValueOf(of).Elem().Fields() {
		if !field.IsNil() {
			set = append(set, field.Interface().(T))
		}
	}
	return set
}
