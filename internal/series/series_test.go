package series

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/joulegym/joulegym/internal/testdata"
)

type readFunc func(path, column string) ([]time.Time, []float64, error)

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-9*math.Abs(b) }

func TestColumnsAndUnits(t *testing.T) {
	const both = "Datetime (UTC),Zone,Carbon Intensity gCO₂eq/kWh (direct),Carbon Intensity gCO₂eq/kWh (LCA),Low Carbon Percentage\n2023-06-01 12:00:00,X,100,150,40\n"
	for _, c := range []struct {
		read            readFunc
		content, column string
		want            float64
	}{
		{Carbon, both, "", 150},
		{Carbon, both, "direct", 100},
		{Carbon, "when,grid\n2023-06-01 12:00,300\n", "", 300},
		{Carbon, ",time,value\n0,1685620800,300\n", "", 300},
		{Carbon, "time;co2 (kg/kWh)\n2023-06-01T14:00:00+02:00;0,3\n", "", 300},
		{Carbon, "time,kgCO2e/MWh\n2023-06-01 12:00,300\n", "", 300},
		{Carbon, "time,moer_lbs_per_mwh\n2023-06-01 12:00,1000\n", "", 453.59237},
		{Carbon, "date,time,carbon\n2023-06-01,2023-06-01 12:00,300\n", "", 300},
		{Price, "Datetime (Local),Datetime (UTC),Price (USD/MWh)\n2023-06-01 05:00,2023-06-01 12:00,-50\n", "", -0.05},
		{Price, "time,ct/kWh\n2023-06-01 12:00,30\n", "", 0.3},
		{Price, "time,price_gbp_per_kwh\n2023-06-01 12:00,0.3\n", "", 0.3},
	} {
		times, values, err := c.read(testdata.File(t, "s.csv", c.content), c.column)
		if err != nil || times[0] != time.Date(2023, 6, 1, 12, 0, 0, 0, time.UTC) || !near(values[0], c.want) {
			t.Errorf("%q: got %v, %v, %v; want %v", c.content, times, values, err, c.want)
		}
	}
}

const untidy = "time,carbon\n2023-01-01 05:00,30\n2023-01-01 00:00,10\n2023-01-01 01:00,\n2023-01-01 02:00,NaN\n2023-01-01 00:00,10\n"

func TestGapsBlanksAndRepeats(t *testing.T) {
	times, values, err := Carbon(testdata.File(t, "s.csv", untidy), "")
	if err != nil || !slices.Equal(values, []float64{10, 30}) || times[1].Sub(times[0]) != 5*time.Hour {
		t.Errorf("got %v, %v, %v", times, values, err)
	}
}

func TestBadSeriesNameTheCause(t *testing.T) {
	for _, c := range []struct {
		read                  readFunc
		content, column, want string
	}{
		{Carbon, untidy + "2023-01-01 05:00,31\n", "", "s.csv:7: line 2 has the same time and another value"},
		{Carbon, untidy + "2023-01-01 06:00,-1\n", "", `s.csv:7: "-1" in column "carbon" is negative`},
		{Carbon, untidy + "2023-01-01 06:00,inf\n", "", "is not a finite number"},
		{Carbon, untidy, "carbn", `did you mean "carbon"`},
		{Carbon, "time,carbon\n2023-01-01,0.3\n", "", "has no known unit"},
		{Carbon, "hour,carbon\n0,300\n", "", "is not a date"},
		{Carbon, "time,north,south\n2023-01-01,10,20\n", "", "cannot tell which"},
		{Carbon, "time,carbon\n", "", "no carbon intensity values"},
		{Carbon, "time,Price (USD/MWh)\n2023-01-01,50\n", "", "cannot tell which"},
		{Price, "time,carbon (g/kWh)\n2023-01-01,50\n", "", "cannot tell which"},
		{Carbon, "2023-01-01,300\n", "", "no header"},
		{Price, "time,price\n2023-01-01,50\n", "", "has no known unit"},
	} {
		if _, _, err := c.read(testdata.File(t, "s.csv", c.content), c.column); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got error %v, want one with %q", c.content, err, c.want)
		}
	}
}

// The sums were made with pandas.
func TestRealSeries(t *testing.T) {
	for path, c := range map[string]struct {
		read readFunc
		sum  float64
	}{
		"carbon/DE-LU_2023_hourly.csv":             {Carbon, 3214670.67},
		"prices/DE-LU_electricity_prices_2023.csv": {Price, 898485.28118 / 1000},
	} {
		_, values, err := c.read(testdata.Path(t, path), "")
		sum := 0.0
		for _, v := range values {
			sum += v
		}
		if err != nil || len(values) != 8760 || !near(sum, c.sum) {
			t.Errorf("%s: got %d values that sum to %v, %v; want 8760 and %v", path, len(values), sum, err, c.sum)
		}
	}
}

func FuzzCarbon(f *testing.F) {
	f.Add([]byte(untidy))
	path := filepath.Join(f.TempDir(), "s.csv")
	f.Fuzz(func(t *testing.T, content []byte) {
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		times, values, _ := Carbon(path, "")
		for i, v := range values {
			if !(v >= 0 && v <= 1e9) || i > 0 && !times[i].After(times[i-1]) {
				t.Fatalf("got %v at %v", values, times)
			}
		}
	})
}
