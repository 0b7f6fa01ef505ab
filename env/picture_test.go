package env_test

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/envtest"
	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/power"
)

type pictureLog struct {
	envtest.Rows
	got record.Pictures
}

func (l *pictureLog) Pictures(p record.Pictures) { l.got = p }

// pictured runs an episode, and checks that it ends as it does without pictures.
func pictured(t *testing.T, c env.Config, p env.Policy, episode env.Episode) (record.Summary, record.Pictures) {
	t.Helper()
	episode.Workload.Batch = true
	plain, drawn, log := env.New(c), env.New(c), &pictureLog{}
	drawn.Log(log)
	for _, e := range []*env.Env{plain, drawn} {
		if err := e.Play(p, episode); err != nil {
			t.Fatal(err)
		}
	}
	if !reflect.DeepEqual(plain.Summary(), drawn.Summary()) {
		t.Errorf("pictures change the run from %+v to %+v", plain.Summary(), drawn.Summary())
	}
	return drawn.Summary(), log.got
}

func TestTheMapFollowsAHostThroughItsStates(t *testing.T) {
	c, episode := oneCycle()
	c.Grid.Faults.Outages = []setup.Outage{{At: 350 * sec, For: workload.Forever, Host: 0}}
	_, p := pictured(t, c, firstFit, episode)
	for at, want := range map[float64]record.HostBand{
		50: {Off: 1}, 120: {Changing: 1}, 200: {Working: 1, Load: record.Some(0.5)}, 280: {Idle: 1}, 315: {Changing: 1}, 330: {Off: 1}, 399: {Failed: 1},
	} {
		got := p.HostMap[slices.IndexFunc(p.HostMap, func(b record.HostBand) bool { return b.TimeS <= at && at < b.UntilS })]
		want.TimeS, want.UntilS, want.Hosts = got.TimeS, got.UntilS, 1
		if got != want {
			t.Errorf("at %v s the first host is %+v, want %+v", at, got, want)
		}
	}
}

func TestGanttBarsByHand(t *testing.T) {
	// Jobs 0 to 2 fill the first host. Job 3 takes the two stretches that 0 and 2 leave. Job 4 is as wide as both
	// hosts, so it waits for job 3, and is still running at the end.
	_, p := pictured(t, tenCores(2), firstFit, until(100*sec,
		vmJob(0, 10*sec, 2, 1), vmJob(0, 30*sec, 5, 1), vmJob(0, 10*sec, 3, 1), vmJob(20*sec, 20*sec, 4, 1), vmJob(25*sec, time.Hour, 20, 1)))
	bar := func(job int64, start, end, from, to, wait float64) record.GanttBar {
		return record.GanttBar{JobID: job, StartS: start, EndS: end, Cut: end == 100, FromHost: from, ToHost: to, WaitS: wait, Hosts: 2}
	}
	want := []record.GanttBar{bar(0, 0, 10, 0, 0.2, 0), bar(1, 0, 30, 0.2, 0.7, 0), bar(2, 0, 10, 0.7, 1, 0),
		bar(3, 20, 40, 0, 0.2, 0), bar(3, 20, 40, 0.7, 0.9, 0), bar(4, 40, 100, 0, 2, 15)}
	if !slices.Equal(p.Gantt, want) {
		t.Errorf("the bars are\n%+v, want\n%+v", p.Gantt, want)
	}
}

func TestABarEndsWhenItsJobCrashes(t *testing.T) {
	c := tenCores(2)
	c.Grid.Faults.Outages = []setup.Outage{{At: 30 * sec, For: workload.Forever, Host: 1}}
	_, p := pictured(t, c, firstFit, until(100*sec, vmJob(0, time.Hour, 10, 1), vmJob(0, time.Hour, 10, 1)))
	if len(p.Gantt) != 2 || !p.Gantt[0].Cut || p.Gantt[1].Cut || p.Gantt[1].EndS != 30 {
		t.Errorf("the bars are %+v", p.Gantt)
	}
}

func TestCarbonAndLoadByHand(t *testing.T) {
	// Half of one host works for the first 384 s, at 150 W. Intensity goes from 100 to 300 g/kWh at 192.5 s.
	c := tenCores(2)
	c.Agents = idleAfter(0)
	c.Grid.Sites[0].Carbon = power.Signal{Times: []time.Duration{0, 192500 * time.Millisecond}, Values: []float64{100, 300}, End: time.Hour}
	s, p := pictured(t, c, firstFit, until(768*sec, vmJob(0, 384*sec, 5, 1)))
	got, kg := p.Carbon[192], 0.0
	wantNear(t, "the start of the stretch", got.TimeS, 192)
	wantNear(t, "its intensity", got.CarbonGPerKWh, 200)
	wantNear(t, "its load", got.Load, 0.25)
	wantNear(t, "its power", got.PowerW, 150)
	wantNear(t, "the load afterwards", p.Carbon[384].Load, 0)
	for _, row := range p.Carbon {
		kg += row.CarbonKg
	}
	wantNear(t, "the carbon of all stretches", kg, *s.CarbonKg)
}

func TestPicturesOfAnyWorldAreWhole(t *testing.T) {
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 22))
		c, episode := anyWorld(r)
		c.Default = func() env.Policy { return firstFit }
		episode = warmFrom(oneOf(r, 0, 60*sec), episode)
		s, p := pictured(t, c, shuffler{}, episode)
		hostSeconds := 0.0
		for _, b := range p.HostMap {
			hostSeconds += float64(b.Working+b.Idle+b.Changing+b.Asleep+b.Off+b.Failed) * (b.UntilS - b.TimeS)
		}
		wantNear(t, "the map's area", hostSeconds, 5*s.DurationS)
		for i, a := range p.Gantt {
			overlaps := func(b record.GanttBar) bool {
				return max(a.StartS, b.StartS) < min(a.EndS, b.EndS) && max(a.FromHost, b.FromHost) < min(a.ToHost, b.ToHost)
			}
			if a.Cut || a.EndS < a.StartS || a.ToHost > 5 || slices.ContainsFunc(p.Gantt[:i], overlaps) {
				t.Fatalf("seed %d: the bar %+v is open, out of place or over another", seed, a)
			}
		}
	}
}

func TestPicturesAreBounded(t *testing.T) {
	// The last job outlasts the arrivals ten thousand times over.
	c, jobs := tenCores(5000), make([]workload.Job, 30_000)
	c.Grid.Sites[0].Carbon = power.Signal{Times: []time.Duration{0}, Values: []float64{100}, End: workload.Forever}
	for i := range jobs {
		jobs[i] = vmJob(time.Duration(i)*time.Millisecond, 4*sec, 10, 1)
	}
	jobs[len(jobs)-1].Duration = 300_000 * sec
	s, p := pictured(t, c, firstFit, until(workload.Forever, jobs...))
	for table, size := range map[string][2]int{"map": {len(p.HostMap), 64 * 256}, "carbon": {len(p.Carbon), 1024}, "gantt": {len(p.Gantt), 1000}} {
		if size[0] > size[1] || size[0] < size[1]/2 {
			t.Errorf("the %s has %d rows, want up to %d", table, size[0], size[1])
		}
	}
	wantNear(t, "the end of the map", p.HostMap[len(p.HostMap)-1].UntilS, s.DurationS)
	if first := p.Gantt[0]; first.StartS != 15 || first.Hosts != 150 {
		t.Errorf("the chart opens with %+v, and should when the middle job comes, on the hosts of 150 jobs", first)
	}
}

func TestARunWithoutTimeHasNoPictures(t *testing.T) {
	episode := until(workload.Forever, vmJob(0, time.Hour, 1, 1))
	episode.UntilPlaced = true
	_, p := pictured(t, tenCores(1), firstFit, episode)
	if !reflect.DeepEqual(p, record.Pictures{}) {
		t.Errorf("it has %+v", p)
	}
}
