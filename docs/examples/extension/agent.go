package main

import (
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/agent"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/policies"
	"github.com/joulegym/joulegym/power"
)

var janitorAgent = policies.DefineAgent("janitor", "turns off the empty hosts on its rounds",
	janitor{Every: 15 * time.Minute}, func(j janitor) env.Agent { return &j })

type janitor struct {
	Every time.Duration `yaml:"every" min:"1s"`

	due bool // its next round is on the calendar
}

func (j *janitor) Notice(w *agent.World, e *env.Event) {
	switch {
	case e.Kind == grid.HostEmptied && !j.due:
		j.due = true
		w.After(j.Every-w.Now()%j.Every, 0)
	case e.Kind == agent.TimerFired:
		j.due = false
		for i := range w.Hosts() {
			w.SetPower(&w.Hosts()[i], power.Off) // a host that is in use stays on
		}
	}
}

func (j *janitor) Clone() env.Agent { return new(*j) }
