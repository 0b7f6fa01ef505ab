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
	const setup = `{"decision":"place","features":"draw+room","teacher":"best-fit","max_vms":1,"copies":8}`
	conn, _ := Greet(strings.NewReader(setup+"\n\n"), io.Discard)
	s := &server{scenario: sc, spans: []scenario.Span{sc.Span()}}
	if err := s.open(conn); err != nil {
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
