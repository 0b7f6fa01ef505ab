package experiments_test

import (
	"math"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/internal/testdata"
)

// raised copies a PlanetLab day with each 0 raised to 1, which keeps CloudSim from deleting VMs.
func raised(tb testing.TB, folder string) string {
	tb.Helper()
	files, err := os.ReadDir(folder)
	if err != nil {
		tb.Fatal(err)
	}
	into, zero := tb.TempDir(), regexp.MustCompile(`(?m)^0\b`)
	for _, f := range files {
		text, err := os.ReadFile(filepath.Join(folder, f.Name()))
		if err == nil {
			err = os.WriteFile(filepath.Join(into, f.Name()), zero.ReplaceAll(text, []byte("1")), 0o600)
		}
		if err != nil {
			tb.Fatal(err)
		}
	}
	return into
}

func outcome(tb testing.TB, s *scenario.Scenario, spec string, seed int64) record.Summary {
	tb.Helper()
	e := s.NewEnv()
	if err := e.Play(maker(tb, spec)(), episode(tb, s, seed)); err != nil {
		tb.Fatal(err)
	}
	return e.Summary()
}

func TestPlanetLabAgainstCloudSim(t *testing.T) {
	// The energies without migration are reference values from a separate simulator; the rest are CloudSim 4.0's.
	for _, day := range []struct {
		name                              string
		shipped, raised, thr, lr, lrMoves float64
	}{
		{"20110303", 936.1916, 936.587, 257.7, 226.7, 45097},
		{"20110306", 798.5405, 798.883, 206.1, 183.1, 37086},
	} {
		t.Run(day.name, func(t *testing.T) {
			shipped := testdata.PlanetLab(t, day.name)
			trace := raised(t, shipped)
			for folder, want := range map[string]float64{shipped: day.shipped, trace: day.raised} {
				s := load(t, "planetlab-reserved", scenario.Options{Trace: folder})
				if got := outcome(t, s, "first-fit:prefer_on=false", 1).EnergyKWh; math.Abs(got-want) > 1e-6*want {
					t.Errorf("without migration: %.4f kWh, want %.4f", got, want)
				}
			}
			s := load(t, "planetlab", scenario.Options{Trace: trace})
			for spec, most := range map[string]float64{"pabfd:detect=thr": day.thr, "pabfd:detect=lr": day.lr} {
				if got := outcome(t, s, spec, 1).EnergyKWh; got > most {
					t.Errorf("%s: %.1f kWh, and CloudSim %.1f", spec, got, most)
				}
			}
			got := outcome(t, s, "consolidate", 1)
			if got.EnergyKWh > 0.72*day.lr || float64(got.Migrations) > day.lrMoves/20 || *got.OverloadFraction > 0.012 {
				t.Errorf("consolidate: %.1f kWh, %d migrations, overload %.4f", got.EnergyKWh, got.Migrations, *got.OverloadFraction)
			}
		})
	}
}

func BenchmarkPlanetLab(b *testing.B) {
	s := load(b, "planetlab", scenario.Options{Trace: raised(b, testdata.PlanetLab(b, "20110303"))})
	for _, spec := range []string{"first-fit", "consolidate", "pabfd", "pabfd:detect=lr", "pabfd:detect=lrr", "pabfd:detect=iqr",
		"pabfd:detect=mad", "pabfd:select=mc", "pabfd:detect=mad,select=mu", "pabfd:detect=mad,select=mc"} {
		b.Run(spec, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				outcome(b, s, spec, 1)
			}
		})
	}
}
