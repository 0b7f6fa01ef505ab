package env_test

import (
	"testing"

	"github.com/joulegym/joulegym/agents"
	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/internal/units"
	"github.com/joulegym/joulegym/power"
)

// warmHost is one host that starts on, with an idle VM of 5 cores.
func warmHost(overhead float64) env.Config {
	c := tenCores(1)
	hostsOf(&c).Start = power.On
	c.Grid.VMs = setup.VMs{Reuse: true, Boot: 30 * sec, Overhead: overhead, Warm: []grid.Resources{vmJob(0, 0, 5, 1).Demand}}
	return c
}

func TestIdleShutdownStopsTheVMThenTheHost(t *testing.T) {
	c := warmHost(0.02)
	hostsOf(&c).Power.Sleep.Watts = 7
	c.Agents = []env.Agent{&agents.IdleShutdown{After: units.Timer(300 * sec), HostsTo: "sleep"}}
	s, _ := audited(t, c, firstFit, until(1000*sec))
	// 2% of 5 cores adds 1 W until 300 s; the host is empty until 600 s, then sleeps.
	wantJoules(t, s, 101*300+100*300+7*400)
}

func TestWorkResetsTheIdleTimerAndAReusedVMDoesNotBoot(t *testing.T) {
	c := warmHost(0.02)
	c.Agents = idleAfter(300 * sec)
	s, _ := audited(t, c, firstFit, until(2000*sec, vmJob(299*sec, 11*sec, 5, 1), vmJob(610*sec, 10*sec, 5, 1)))
	// The first job reuses the VM, which is then idle from 310 s and stops just before the second arrives.
	// That one boots for 30 s and ends at 650 s; its VM stops at 950 s, and the host at 1,250 s.
	wantNear(t, "wait", s.WaitTotalS, 30)
	wantJoules(t, s, 101*(950-21)+150*21+100*300)
}

func TestAnIdleVMGivesWayToAJobOfAnotherSize(t *testing.T) {
	s, _ := audited(t, warmHost(0), firstFit, until(1000*sec, vmJob(10*sec, 100*sec, 8, 1)))
	wantNear(t, "wait", s.WaitTotalS, 30)
	wantJoules(t, s, 100*900+180*100)
}

func TestWithoutOverheadOrHostShutdownStoppingVMsSavesNothing(t *testing.T) {
	c := warmHost(0)
	c.Agents = []env.Agent{&agents.IdleShutdown{After: units.Timer(300 * sec), HostAfter: new(units.Never)}}
	s, _ := audited(t, c, firstFit, until(1000*sec))
	wantJoules(t, s, 100*1000)
}
