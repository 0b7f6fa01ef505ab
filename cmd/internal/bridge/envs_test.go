package bridge

import (
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/joulegym/joulegym/experiments/scenario"
)

// serverOf returns a server of the place decision, to which Python has said this too.
func serverOf(t *testing.T, name, setup string, set ...string) *server {
	t.Helper()
	sc, err := scenario.Load(name, scenario.Options{Set: set})
	if err != nil {
		t.Fatal(err)
	}
	conn, _ := Greet(strings.NewReader(`{"decisions":["place"],"max_vms":1,`+setup+"}\n\n"), io.Discard)
	s := &server{conn: conn, windows: []Window{{sc, sc.Span()}}}
	if err := s.open(); err != nil {
		t.Fatal(err)
	}
	return s
}

// Copies share the history that warm episodes start from, and the arrays. Those with one seed must agree.
func TestCopiesStepSideBySide(t *testing.T) {
	s := serverOf(t, "cloud", `"features":"draw+room","teacher":"best-fit","copies":8`, "workload.from=1h", "workload.to=2h")
	reset := &request{}
	for i := range s.copies {
		reset.Reset = append(reset.Reset, start{Copy: i, Seed: int64(i % 2)})
	}
	_, err := s.handle(reset)
	for err == nil && (s.copies[0].running || s.copies[1].running) {
		for i := range s.copies {
			s.shared.actions[i] = int64(slices.Index(s.copies[i].mask, true))
		}
		s.effort = time.Second // so that every core is used
		s.shared.mailbox.Posted.Add(1)
		_, err = s.handle(&request{})
	}
	if err != nil {
		t.Fatal(err)
	}
	for i := range s.copies {
		got, twin, other := s.copies[i].env.Return(), s.copies[i%2].env.Return(), s.copies[1-i%2].env.Return()
		if got != twin || got == other {
			t.Errorf("copy %d earned %v; the first of its seed %v, and that of the other seed %v", i, got, twin, other)
		}
	}
}

// Python sends its line whenever it tires of waiting, which may be before or after the request was served.
func TestAPostedStepIsTakenOnce(t *testing.T) {
	s := serverOf(t, "cloud", `"copies":1`, "workload.to=1h")
	if err := s.reset(start{}); err != nil {
		t.Fatal(err)
	}
	box := s.shared.mailbox
	for step := int64(1); s.copies[0].running; step++ {
		box.Posted.Add(1)
		if step%3 != 0 {
			s.servePosted()
		}
		served := box.Served.Load() == step
		if served && step%3 == 1 {
			continue
		}
		reply, err := s.collect()
		if ended := !s.copies[0].running; err != nil || s.shared.steps[0] != step || (reply != nil) != ended || served && ended {
			t.Fatalf("request %d led to step %d, with the reply %v and the error %v", step, s.shared.steps[0], reply, err)
		}
	}
}

// The cache must give what filling every row would, through changes of power, migrations and new episodes.
func TestCachedRowsEqualFreshOnes(t *testing.T) {
	t.Run("copied", func(t *testing.T) { checkCachedRows(t, `"copies":1`) })
	t.Run("paged", func(t *testing.T) { checkCachedRows(t, `"copies":1,"single":true`) })
}

func checkCachedRows(t *testing.T, setup string) {
	for _, name := range []string{"grid200", "enacloud", "cloud", "numa"} {
		set := []string{"workload.to=3h", "measure.warmup=0", "sites.0.hosts.0.count=40", "failures.hosts={mtbf: 20h, repair: 10m}", "migration.budget=unlimited", "policies.default=pabfd"}
		if name == "numa" {
			name, set = "cloud", append(set, "sites.0.hosts.0.count=4", "sites.0.hosts.0.numa={nodes: 2, split_above: 10GiB}")
		}
		s := serverOf(t, name, setup, set...)
		if s.copies[0].cache == nil {
			t.Fatalf("%s has no cache", name)
		}
		e := &s.copies[0]
		e.cache.entries = e.cache.entries[:3] // so that sizes take each other's place
		for seed := range int64(2) {
			err := s.reset(start{Seed: seed})
			for ; err == nil && e.running; err = s.step(0) {
				rows, mask := slices.Clone(s.shared.matrix(int(s.shared.page[0]))), slices.Clone(e.mask)
				e.showAll(e.env.Observation())
				if !slices.Equal(rows, e.matrix) || !slices.Equal(mask, e.mask) {
					t.Fatalf("%s, seed %d: the rows differ at step %d", name, seed, s.shared.steps[0])
				}
				s.shared.actions[0] = s.shared.steps[0] * 7 % int64(e.actions)
			}
			if err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestValuesPastTheBoundsAreCutOff(t *testing.T) {
	b, rows := bounds{Low: []float32{0, -1}, High: []float32{1, 4}}, []float32{-2, 5, 0.5, -3}
	if b.clip(rows); !slices.Equal(rows, []float32{0, 4, 0.5, -1}) {
		t.Error(rows)
	}
}
