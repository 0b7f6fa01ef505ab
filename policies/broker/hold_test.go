package broker_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/internal/testdata"
	"github.com/joulegym/joulegym/power"
)

func TestCarbonAwareWaitsForYesterdaysCleanHourWithinTheDeadline(t *testing.T) {
	c, h := config(t, "agents.idle_shutdown.after=0"), time.Hour
	for i := range c.Grid.Sites {
		c.Grid.Sites[i].Carbon = power.Signal{Times: []time.Duration{0, 12 * h, 13 * h, 36 * h, 37 * h}, Values: []float64{400, 100, 400, 100, 400}, End: 48 * h}
	}
	jobs := []workload.Job{
		job(h, workload.Detail{}),
		job(9*h, workload.Detail{Slack: 8 * h}),  // It has no day before to go by.
		job(32*h, workload.Detail{}),             // It has no deadline.
		job(33*h, workload.Detail{Slack: 8 * h}), // It waits.
		job(34*h, workload.Detail{Slack: 2 * h}), // It would have no time to spare.
	}
	for i := range jobs {
		jobs[i].Demand = grid.Resources{CPU: workload.Core}
	}
	_, rows := play(t, c, "carbon-aware", jobs...)
	for i, hour := range []float64{1, 9, 32, 36, 34} {
		wantNear(t, "start", rows[i].StartS.Value, hour*3600)
	}
}

// both runs the plain broker and carbon-aware.
func both(t *testing.T, name, trace string, set ...string) (blind, aware record.Summary) {
	t.Helper()
	s, err := scenario.Load(name, scenario.Options{Trace: trace, Set: set})
	if err != nil {
		t.Fatal(err)
	}
	episode, err := s.Episode(1, s.Span())
	if err != nil {
		t.Fatal(err)
	}
	run := func(spec string) record.Summary {
		e := s.NewEnv()
		if err := e.Play(policy(t, spec), episode); err != nil {
			t.Fatal(err)
		}
		return e.Summary()
	}
	return run("broker"), run("carbon-aware")
}

// saving returns the share of carbon that carbon-aware saves. It must serve as many jobs, as promptly.
func saving(t *testing.T, name, trace string, set ...string) float64 {
	t.Helper()
	blind, aware := both(t, name, trace, set...)
	if aware.DeadlinesMissed > blind.DeadlinesMissed || aware.JobsWaiting > blind.JobsWaiting || aware.JobsRejected > blind.JobsRejected {
		t.Errorf("%d jobs were late, %d left waiting and %d rejected, against %d, %d and %d", aware.DeadlinesMissed,
			aware.JobsWaiting, aware.JobsRejected, blind.DeadlinesMissed, blind.JobsWaiting, blind.JobsRejected)
	}
	return 1 - *aware.CarbonKg / *blind.CarbonKg
}

// noise is how much the carbon of a run may differ by the luck of packing.
const noise = 0.01

func tasks(perHour int, duration, lengths string) string {
	return fmt.Sprintf("workload={to: 7d, until: done, tasks: {types: [{cores: 4, rate: %d, duration: %s, lengths: %s, slack: 12h}]}}",
		perHour, duration, lengths)
}

func TestHoldingOnAMadeUpSunnyGrid(t *testing.T) {
	series := "time,carbon\n"
	for hour := range 90 * 24 { // 300 g/kWh at night, and 120 at noon
		sun := max(0, -math.Cos(2*math.Pi*float64(hour)/24))
		series += fmt.Sprintf("%s,%.0f\n", time.Date(2023, 5, 1, hour, 0, 0, 0, time.UTC).Format(time.DateTime), 300-180*sun)
	}
	sunny := []string{"carbon=" + testdata.File(t, "sunny.csv", series), "start=2023-05-10"}
	week, hourly := "workload={to: 7d, until: done, slack: 12h, arrivals: {per_hour: 100, flavours: [%s]}}", tasks(100, "1h", "fixed")
	small := "sites.0.hosts=[{count: 600, cores: 4, power: hp-ml110-g4}]" // which draw nearly as much idle as busy
	for name, c := range map[string]struct {
		least float64
		set   []string
	}{
		"short jobs":                {0.15, []string{hourly}},
		"short jobs on a busy site": {0.05, []string{tasks(250, "1h", "fixed")}},
		"after a take-over":         {0.1, []string{hourly, "workload.from=1d", "workload.tasks.types.0.duration=2h", "workload.tasks.types.0.rate=50"}},
		"a nearly full site":        {-noise, []string{tasks(400, "1h", "fixed")}},
		"hosts that are always on":  {0.03, []string{hourly, "agents.idle_shutdown=off", "sites.0.hosts.0.start=on"}},
		"hosts that never go off":   {-noise, []string{hourly, "agents.idle_shutdown=off"}},
		"or only by failing":        {-noise, []string{hourly, small, "agents.idle_shutdown=off", "failures.hosts={mtbf: 20d, repair: 10m}"}},
		"hosts that linger":         {-noise, []string{hourly, small, "agents.idle_shutdown.after=5h"}},
		"jobs of most of a day":     {-noise, []string{tasks(6, "20h", "fixed")}},
		"a few long among short":    {-noise, []string{fmt.Sprintf(week, "{cores: 2, lifetime: 10m, spread: 2}")}},
		"cloud":                     {-noise, []string{"workload.to=3d", "workload.until=done", "workload.slack=1d"}},
	} {
		t.Run(name, func(t *testing.T) {
			if got := saving(t, "cloud", "", append(c.set, sunny...)...); got < c.least {
				t.Errorf("it saves %.1f%%, want at least %.0f%%", 100*got, 100*c.least)
			}
		})
	}
}

func TestCarbonAwareOnRealSeries(t *testing.T) {
	california := "carbon=" + testdata.Path(t, "carbon", "US-CAL-CISO_2023_hourly.csv")
	germany := "carbon=" + testdata.Path(t, "carbon", "DE-LU_2023_hourly.csv")
	huawei := testdata.Path(t, "huawei", "Huawei-East-1-lt.csv")
	for name, c := range map[string]struct {
		least           float64
		scenario, trace string
		set             []string
	}{
		"lcg":                   {0.27, "lcg", testdata.Path(t, "swf", "LCG.swf.gz"), []string{"carbon=" + testdata.Path(t, "carbon")}},
		"jobs of an hour":       {0.1, "cloud", "", []string{california, "start=2023-06-01", tasks(100, "1h", "fixed")}},
		"of an hour on average": {0.1, "cloud", "", []string{california, "start=2023-06-01", tasks(100, "1h", "exponential")}},
		"cloud":                 {-noise, "cloud", "", []string{california, "start=2023-06-01 12:00", "workload.to=3d", "workload.slack=1d", "workload.until=done"}},
		"huawei in March":       {-noise, "huawei", huawei, []string{germany, "start=2023-03-01", "workload.to=27d", "workload.slack=12h"}},
		"huawei in September":   {-noise, "huawei", huawei, []string{germany, "start=2023-09-01", "workload.to=27d", "workload.slack=12h"}},
	} {
		t.Run(name, func(t *testing.T) {
			if got := saving(t, c.scenario, c.trace, c.set...); got < c.least {
				t.Errorf("it saves %.1f%%, want at least %.0f%%", 100*got, 100*c.least)
			}
		})
	}
}

func TestJobsThatAreHeldPastTheEndAreNoGain(t *testing.T) {
	blind, aware := both(t, "cloud", "", "carbon="+testdata.Path(t, "carbon", "US-CAL-CISO_2023_hourly.csv"),
		"start=2023-06-01 12:00", "workload.to=3d", "workload.slack=1d", "objective=carbon")
	if aware.JobsWaiting <= blind.JobsWaiting || aware.Reward >= blind.Reward {
		t.Errorf("a reward of %.1f with %d jobs not started, against %.1f with %d", aware.Reward, aware.JobsWaiting, blind.Reward, blind.JobsWaiting)
	}
}
