package bridge

import (
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/joulegym/joulegym/experiments/scenario"
)

// Copies share the history that warm episodes start from, and the arrays. Those with one seed must agree.
func TestCopiesStepSideBySide(t *testing.T) {
	sc, err := scenario.Load("cloud", scenario.Options{Set: []string{"workload.from=1h", "workload.to=2h"}})
	if err != nil {
		t.Fatal(err)
	}
	const setup = `{"decisions":["place"],"features":"draw+room","teacher":"best-fit","max_vms":1,"copies":8}`
	conn, _ := Greet(strings.NewReader(setup+"\n\n"), io.Discard)
	s := &server{conn: conn, windows: []Window{{sc, sc.Span()}}}
	if err := s.open(); err != nil {
		t.Fatal(err)
	}
	reset := &request{}
	for i := range s.copies {
		reset.Reset = append(reset.Reset, start{Copy: i, Seed: int64(i % 2)})
	}
	_, err = s.handle(reset)
	for err == nil && (s.copies[0].running || s.copies[1].running) {
		for i := range s.copies {
			s.shared.actions[i] = int64(slices.Index(s.copies[i].mask, true))
		}
		s.effort = time.Second // so that every core is used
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

// The cache must give what filling every row would, through changes of power, migrations and new episodes.
func TestCachedRowsEqualFreshOnes(t *testing.T) {
	for _, name := range []string{"grid200", "enacloud", "cloud"} {
		set := []string{"workload.to=3h", "measure.warmup=0", "sites.0.hosts.0.count=40", "failures.hosts={mtbf: 20h, repair: 10m}", "migration.budget=unlimited", "policies.default=pabfd"}
		sc, err := scenario.Load(name, scenario.Options{Set: set})
		if err != nil {
			t.Fatal(err)
		}
		conn, _ := Greet(strings.NewReader(`{"decisions":["place"],"max_vms":1,"copies":1}`+"\n\n"), io.Discard)
		s := &server{conn: conn, windows: []Window{{sc, sc.Span()}}}
		if err := s.open(); err != nil || s.copies[0].cache == nil {
			t.Fatalf("%s has no cache: %v", name, err)
		}
		e := &s.copies[0]
		e.cache.most = 3 // so that sizes take each other's place
		for seed := range int64(2) {
			for err = s.reset(start{Seed: seed}); err == nil && e.running; err = s.step(0) {
				rows, mask := slices.Clone(e.matrix), slices.Clone(e.mask)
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
