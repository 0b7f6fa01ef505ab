package bridge

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/internal/testdata"
)

// BenchmarkStep is the Go side of a step from Python: the action, the simulation, features and mask.
func BenchmarkStep(b *testing.B) {
	const copies = 64
	for _, name := range []string{"huawei", "huawei-numa"} {
		b.Run(name, func(b *testing.B) {
			sc, err := scenario.Load(name, scenario.Options{Trace: testdata.Path(b, "huawei/Huawei-East-1-lt.csv")})
			if err != nil {
				b.Fatal(err)
			}
			conn, _ := Greet(strings.NewReader(fmt.Sprintf(`{"decisions":["place"],"max_vms":1,"copies":%d}`+"\n\n", copies)), io.Discard)
			s := &server{conn: conn, windows: []Window{{sc, sc.Span()}}}
			err = s.open()
			for i := 0; b.Loop() && err == nil; i = (i + 1) % copies {
				if e := &s.copies[i]; e.running {
					s.shared.actions[i] = int64(slices.Index(e.mask, true))
					err = s.step(i)
				} else {
					err = s.reset(start{Copy: i})
				}
			}
			if err != nil {
				b.Fatal(err)
			}
		})
	}
}
