package series

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/joulegym/joulegym/internal/table"
)

// fuzzFile returns a function that writes the fuzzer's file, and one that checks that an error names it.
func fuzzFile(f *testing.F) (write func(*testing.T, []byte) string, named func(*testing.T, error)) {
	path := filepath.Join(f.TempDir(), "s.csv")
	write = func(t *testing.T, content []byte) string {
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	return write, func(t *testing.T, err error) {
		if !strings.HasPrefix(err.Error(), path) {
			t.Fatalf("the error does not name the file: %v", err)
		}
	}
}

// FuzzSeries checks that any file gives an error that names it, or finite values in order of time.
func FuzzSeries(f *testing.F) {
	for i, content := range []string{untidy, oldExport, newExport, "Date,Hour Ending,carbon\n2023-10-29,3,9\n2023-10-29,3:00 AM,8\n",
		"year,month,day,hour,minute,price (ct/kWh)\n2023,1,2,0,15,9\n", "point_time,value,units\n2023-10-29 02:00,9,lb/MWh\n2023-10-29 02:00,8,g/kWh\n"} {
		f.Add([]byte(content), uint8(i))
	}
	write, named := fuzzFile(f)
	options := []Options{{}, {Unit: "lb/MWh", Locale: table.Locale{Zone: "Europe/Berlin"}}, {Column: "value", Locale: table.Locale{Dates: "mdy", Decimal: "comma"}}}
	f.Fuzz(func(t *testing.T, content []byte, choice uint8) {
		path := write(t, content)
		for _, q := range []quantity{carbon, price} {
			s, err := q.read(path, options[int(choice)%len(options)])
			if err != nil {
				named(t, err)
				continue
			}
			times := append(slices.Clone(s.Times), s.End)
			for i, v := range s.Values {
				if !(math.Abs(v) <= 1e9) || v < 0 && !q.signed || !times[i].Before(times[i+1]) {
					t.Fatalf("got %+v", s)
				}
			}
			for _, gap := range s.Gaps {
				if !gap.From.Before(gap.To) || !slices.Contains(s.Times, gap.To) {
					t.Fatalf("got %+v", s)
				}
			}
		}
	})
}

// FuzzCurve checks that any file gives an error that names it, or watts that a host may draw.
func FuzzCurve(f *testing.F) {
	for _, content := range []string{plainCurve, "load (%);power (kW)\n" + strings.ReplaceAll(plainCurve, ",", ";"), "1 2 3 4 5 6 7 8 9 10 11",
		"100%\t99.1%\t1,234\t300\t9\nActive Idle\t0\t100\t0\n"} {
		f.Add([]byte(content))
	}
	write, named := fuzzFile(f)
	f.Fuzz(func(t *testing.T, content []byte) {
		curve, err := Curve(write(t, content))
		if err != nil {
			named(t, err)
		} else if slices.ContainsFunc(curve[:], func(watts float64) bool { return !(watts >= 0 && watts <= 1e6) }) {
			t.Fatalf("got %v", curve)
		}
	})
}
