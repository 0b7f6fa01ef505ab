package lifetime

import (
	"testing"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/policies/heuristic"
	"github.com/joulegym/joulegym/power"
)

func TestAnInheritedVMHasItsTrueAge(t *testing.T) {
	const from = 10 * time.Hour
	m := fit(t, twoKinds(6000), 100*time.Hour)
	job := workload.Job{Duration: 24 * time.Hour, Demand: workload.Resources{CPU: 8000, Memory: 8000 << 20}}
	all := &workload.Workload{Jobs: []workload.Job{job, job, job}}
	all.Jobs[1].Arrival, all.Jobs[2].Arrival = from-time.Hour, from
	hosts := setup.HostGroup{Count: 1, Cores: 24, Power: power.Model{Curve: power.Curve{10: 1}}}
	config := env.Config{Grid: setup.Grid{Sites: []setup.Site{{Hosts: []setup.HostGroup{hosts}}}}, Default: heuristic.BestFit}
	// prospect returns what is expected of the host when the last job comes.
	prospect := func(episode env.Episode) Outlook {
		e, p := env.New(config), NewTracker(m)
		err := e.Begin(env.Watched(heuristic.FirstFit{}, p), episode)
		for err == nil && e.Observation().Now() < from {
			_, err = e.Step(heuristic.FirstFit{}.Act(e.Observation()))
		}
		if err != nil {
			t.Fatal(err)
		}
		p.Advance(from)
		return p.Host(&e.Hosts()[0]).VMs
	}
	watched := prospect(env.Episode{Workload: all, To: workload.Forever})
	inherited := prospect(env.Episode{Workload: &workload.Workload{Jobs: all.Jobs[2:]}, From: from, To: workload.Forever, History: env.NewHistory(all, 0)})
	if inherited != watched || watched[0] < 1 {
		t.Errorf("after taking over it expects %v VMs to stay, and %v if it has watched them all along", inherited, watched)
	}
}
