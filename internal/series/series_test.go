package series

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/joulegym/joulegym/internal/table"
	"github.com/joulegym/joulegym/internal/testdata"
)

type readFunc func(string, Options) (*Series, error)

func (read readFunc) text(t *testing.T, content string, o Options) (*Series, error) {
	o.Section = "it"
	return read(testdata.File(t, "s.csv", content), o)
}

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
		{Carbon, "when,grid_co2\n2023-06-01 12:00,300\n", "", 300},
		{Carbon, ",time,carbonIntensity\n0,1685620800,300\n", "", 300},
		{Carbon, "time;co2 (kg/kWh)\n2023-06-01T14:00:00+02:00;0,3\n", "", 300},
		{Carbon, "time,kgCO2e/MWh\n2023-06-01 12:00,300\n", "", 300},
		{Carbon, "time,moer_lbs_per_mwh\n2023-06-01 12:00,1000\n", "", 453.59237},
		{Carbon, "date,time,carbon\n2023-06-01,2023-06-01 12:00,300\n", "", 300},
		{Price, "Datetime (Local),Datetime (UTC),Price (USD/MWh)\n2023-06-01 05:00,2023-06-01 12:00,-50\n", "", -0.05},
		{Carbon, "time,carbon (g CO2 equivalent/kWh)\n2023-06-01 12:00,300\n", "", 300},
		{Carbon, "time,Output weight kg/MWh\n2023-06-01 12:00,300\n", "", 300},
		{Carbon, "time,carbonKgPerKWh\n2023-06-01 12:00,0.3\n", "", 300},
		{Carbon, "time,tCO2/GWh\n2023-06-01 12:00,300\n", "", 300},
		{Carbon, "time,metric tons per megawatt-hour\n2023-06-01 12:00,0.3\n", "", 300},
		{Carbon, "time,local_carbon,intensity\n2023-06-01 12:00,1,300\n", "", 300},
		{Carbon, "time,carbon_intensity,units\n2023-06-01 12:00,1000,lbs_co2_per_mwh\n", "", 453.59237},
		{Carbon, "updated_at,Time (UTC+8),carbon\n2020-01-01,2023-06-01 20:00,300\n", "", 300},
		{Carbon, "Time (GMT-03:30),carbon\n2023-06-01 08:30,300\n", "", 300},
		{Carbon, "Time (America/New_York),carbon\n2023-06-01 08:00,300\n", "", 300},
		{Carbon, "Time (+02:00),carbon\n2023-06-01 14:00,300\n", "", 300},
		{Carbon, "Time (UTC+8),DatetimeUTC,carbon\n2000-01-01,2023-06-01 12:00,300\n", "", 300},
		{Carbon, "End time UTC,Start time UTC,carbon\n2023-06-01 13:00,2023-06-01 12:00,300\n", "", 300},
		{Carbon, "Time (PST),carbon\n2023-06-01 05:00-07:00,300\n", "", 300},
		{Carbon, "Time (Berlin),carbon\n2023-06-01 14:00,300\n", "", 300},
		{Carbon, "time_new_york,carbon\n2023-06-01 08:00,300\n", "", 300},
		{Carbon, "Time (YYYY-MM-DD hh:mm),carbon\n2023-06-01 12:00,300\n", "", 300},
		{Carbon, "HourDK,HourUTC,carbon\n2023-06-01 14:00,2023-06-01 12:00,300\n", "", 300},
		{Carbon, "date,hour,carbon\n2023-06-01 12:00,14,300\n", "", 300},
		{Carbon, "date,hour,timestamp,carbon\n2023-06-01,0,2023-06-01 12:00,300\n", "", 300},
		{Carbon, "Date,Time,g/kWh\n2023-06-01,12:00,300\n", "", 300},
		{Carbon, "Date,Time (UTC+2),g/kWh\n01.06.2023,2:00 PM,300\n", "", 300},
		{Carbon, "Date,Hour,carbon\n2023-06-01 00:00:00,12,300\n2023-06-02 00:00:00,0,400\n", "", 300},
		{Carbon, "Date,Hour,carbon\n20230601,13,300\n20230601,24,400\n", "", 300},
		{Carbon, "Delivery Date,Hour Ending,carbon\n2023-06-01,13:00,300\n", "", 300},
		{Carbon, "date,end time,carbon\n2023-06-01,12:15,300\n2023-06-01,12:30,400\n", "", 300},
		{Carbon, "date,hour,carbon\n2023-06-01,12 - 13,300\n", "", 300},
		{Carbon, "Year,Month,Day,Hour,Minute,g/kWh\n2023,6,1,12,0,300\n", "", 300},
		{Price, "time,Dutch price (EUR/MWh)\n2023-06-01 12:00,30\n", "", 0.03},
		{Price, "time,price_recent_mwh\n2023-06-01 12:00,30\n", "", 0.03},
		{Price, "time,Price (c€/kWh)\n2023-06-01 12:00,30\n", "", 0.3},
		{Price, "time,Price (¢/kWh)\n2023-06-01 12:00,30\n", "", 0.3},
		{Price, "time,Price (EUR/MWhe)\n2023-06-01 12:00,30\n", "", 0.03},
		{Price, "time,Price (GBp/kWh)\n2023-06-01 12:00,30\n", "", 0.3},
		{Price, "time,Price (USc/kWh)\n2023-06-01 12:00,30\n", "", 0.3},
		{Price, "time,Price (c EUR/kWh)\n2023-06-01 12:00,30\n", "", 0.3},
		{Price, "time,Price (EURct/kWh)\n2023-06-01 12:00,30\n", "", 0.3},
		{Carbon, "Time (UTC–1),carbon\n2023-06-01 11:00,300\n", "", 300},
		{Carbon, "interval_end_utc,carbon\n2023-06-01 12:15,300\n2023-06-01 12:30,400\n", "", 300},
		{Price, "time,ct/kWh\n2023-06-01 12:00,30\n", "", 0.3},
		{Price, "time,price_gbp_per_kwh\n2023-06-01 12:00,0.3\n", "", 0.3},
	} {
		s, err := c.read.text(t, c.content, Options{Column: c.column})
		if err != nil || s.Times[0] != time.Date(2023, 6, 1, 12, 0, 0, 0, time.UTC) || !near(s.Values[0], c.want) {
			t.Errorf("%q: got %v, %v; want %v", c.content, s, err, c.want)
		}
	}
}

func TestNamesThatLeaveAUnitOrZoneOpen(t *testing.T) {
	for _, c := range []struct {
		read         readFunc
		header, says string
	}{
		{Price, "time,price (mills/kWh)", "it.unit"},
		{Price, "time,price (k€/GWh)", "it.unit"},
		{Carbon, "time,carbon (Mg/MWh)", "it.unit"},
		{Carbon, "time,carbon (Mt/TWh)", "it.unit"},
		{Carbon, "time,low_carbon_share", "it.column"},
		{Carbon, "time_europe_berlin,carbon", "it.zone"},
		{Carbon, "HourDK,carbon", "it.zone"},
		{Carbon, "timestamp_fr,carbon", "it.zone"},
		{Carbon, "HourNO,carbon", "it.zone"},
		{Carbon, "German time,carbon", "it.zone"},
		{Carbon, "Time (Munich),carbon", "it.zone"},
		{Carbon, "time_pacific,carbon", "it.zone"},
		{Carbon, "Time (UTC+1/UTC+2),carbon", "it.zone"},
	} {
		_, err := c.read.text(t, c.header+"\n2023-06-01 12:00,30\n", Options{})
		if err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: got %v, want an error that names %s", c.header, err, c.says)
		}
	}
}

func TestSeparateHoursAcrossAClockChange(t *testing.T) {
	const header = "Date,Hour Ending,carbon\n"
	s, err := readFunc(Carbon).text(t, header+"2023-11-05,1,10\n2023-11-05,2,20\n2023-11-05,2,30\n2023-11-05,3,40\n", Options{Locale: table.Locale{Zone: "America/Chicago"}})
	if err != nil || !slices.Equal(s.Values, []float64{10, 20, 30, 40}) || s.Times[0].Hour() != 5 || s.End.Hour() != 9 {
		t.Errorf("got %v, %v", s, err)
	}
	for content, want := range map[string]string{
		"date,hour,carbon\n2023-06-01,1,10\n2023-06-01,2,10\n": `"hour starting" or "hour ending"`,
		header + "2023-10-29,24,10\n2023-10-29,25,10\n":        `s.csv:3: "25" in column "Hour Ending"`,
		"date,HourDK,carbon\n2023-06-01,0,10\n":                "it.zone",
	} {
		if _, err := readFunc(Carbon).text(t, content, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
}

const untidy = "time,carbon\n2023-01-01 05:00,30\n2023-01-01 00:00,10\n2023-01-01 01:00,\n2023-01-01 02:00,NaN\n2023-01-01 00:00,10\n"

func TestGapsBlanksAndRepeats(t *testing.T) {
	s, err := readFunc(Carbon).text(t, untidy, Options{})
	if err != nil || !slices.Equal(s.Values, []float64{10, 30}) || s.Times[1].Sub(s.Times[0]) != 5*time.Hour || s.Gaps != nil {
		t.Errorf("got %v, %v", s, err)
	}
}

func TestAGapIsOverADayAndTenSteps(t *testing.T) {
	for _, c := range []struct {
		hours []int
		gap   []int // from and to
		end   int
	}{
		{[]int{0, 1, 2, 26, 27}, nil, 28},
		{[]int{0, 1, 2, 27, 28}, []int{3, 27}, 29},
		{[]int{0, 1, 2, 100}, []int{3, 100}, 101},
		{[]int{0, 24, 48, 288, 312}, nil, 336},
		{[]int{0, 24, 48, 289, 313}, []int{72, 289}, 337},
	} {
		at := func(hour int) time.Time { return time.Date(2023, 1, 1, hour, 0, 0, 0, time.UTC) }
		content := "time,carbon\n"
		for _, hour := range c.hours {
			content += at(hour).Format(time.DateTime) + ",100\n"
		}
		var want []Gap
		if c.gap != nil {
			want = []Gap{{at(c.gap[0]), at(c.gap[1])}}
		}
		if s, err := readFunc(Carbon).text(t, content, Options{}); err != nil || !slices.Equal(s.Gaps, want) || s.End != at(c.end) {
			t.Errorf("%v: got %v, %v", c.hours, s, err)
		}
	}
}

const oldExport = `"MTU (CET/CEST)","Day-ahead Price [EUR/MWh]","Currency","BZN|NL"
"28.03.2021 01:00 - 28.03.2021 02:00","1000","EUR"
"28.03.2021 02:00 - 28.03.2021 03:00","",""
"28.03.2021 03:00 - 28.03.2021 04:00","2000","EUR"
"31.10.2021 02:00 - 31.10.2021 03:00","3000","EUR"
"31.10.2021 02:00 - 31.10.2021 03:00","4000","EUR"
"01.11.2021 01:00 - 01.11.2021 02:00","5000","EUR"
"01.11.2021 02:00 - 01.11.2021 03:00","n/e",""
"01.11.2021 03:00 - 01.11.2021 04:00","-",""
`

const newExport = `MTU (CET/CEST),Area,Sequence,Day-ahead Price (EUR/MWh),Intraday Period (CET/CEST),Intraday Price (EUR/MWh)
28/03/2021 01:00:00 (CET) - 28/03/2021 03:00:00 (CEST),BZN|AT,Sequence 1,1000,,
28/03/2021 03:00:00 - 28/03/2021 04:00:00,BZN|AT,Sequence 1,2000,,
28/03/2021 03:00:00 - 28/03/2021 04:00:00,BZN|AT,Sequence 2,2100,,
31/10/2021 02:00:00 (CET) - 31/10/2021 03:00:00,BZN|AT,Sequence 1,4000,,
31/10/2021 02:00:00 (CEST) - 31/10/2021 02:00:00 (CET),BZN|AT,Sequence 1,3000,,
01/11/2021 01:00:00 - 01/11/2021 02:00:00,BZN|AT,Sequence 1,5000,,
`

func TestENTSOEAcrossBothClockChanges(t *testing.T) {
	lines := strings.Split(strings.TrimSpace(oldExport), "\n")
	slices.Reverse(lines[1:])
	for _, content := range []string{oldExport, newExport, strings.ReplaceAll(newExport, ",Sequence ", ",Sequence Sequence "), strings.Join(lines, "\n")} {
		s, err := readFunc(Price).text(t, content, Options{})
		if err != nil {
			t.Fatal(err)
		}
		var times []string
		for _, at := range s.Times {
			times = append(times, at.Format("01-02 15"))
		}
		if !slices.Equal(times, []string{"03-28 00", "03-28 01", "10-31 00", "10-31 01", "11-01 00"}) || !slices.Equal(s.Values, []float64{1, 2, 3, 4, 5}) {
			t.Errorf("got %v at %v", s.Values, times)
		}
	}
}

func TestRealENTSOE(t *testing.T) {
	s, err := Price(testdata.Path(t, "prices/entsoe-FR-2022.csv"), Options{})
	if err != nil || len(s.Times) != 8760 {
		t.Fatalf("got %v, %v", s, err)
	}
	for i, at := range s.Times {
		if want := time.Date(2021, 12, 31, 23+i, 0, 0, 0, time.UTC); at != want {
			t.Fatalf("hour %d is at %v, want %v", i, at, want)
		}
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
		{Carbon, "point_time,value\n2023-01-01,900\n", "", "has no known unit"},
		{Carbon, "time,co2_moer\n2023-01-01,900\n", "", "has no known unit"},
		{Carbon, "time,co2_lbs\n2023-01-01,900\n", "", "has no known unit"},
		{Carbon, "time,carbon (tons/MWh)\n2023-01-01,9\n", "", "has no known unit"},
		{Carbon, "Time (EST),carbon\n2023-01-01,90\n", "", "it.zone"},
		{Carbon, "time_utc_8,carbon\n2023-01-01,90\n", "", "it.zone"},
		{Carbon, "time,timezone,carbon\n2023-01-01,Asia/Tokyo,90\n", "", "it.zone"},
		{Carbon, "Time (Europe/Paris),carbon\n2023-03-26 02:30,90\n", "", "clocks of Europe/Paris skip"},
		{Carbon, "hour,carbon\n0,300\n", "", "is not a date"},
		{Carbon, "time,north,south\n2023-01-01,10,20\n", "", "cannot tell which"},
		{Carbon, "time,carbon\n", "", "no carbon intensity values"},
		{Carbon, "time,Price (USD/MWh)\n2023-01-01,50\n", "", "cannot tell which"},
		{Price, "time,carbon (g/kWh)\n2023-01-01,50\n", "", "cannot tell which"},
		{Carbon, "2023-01-01,300\n", "", "no header"},
		{Price, "time,price\n2023-01-01,50\n", "", "has no known unit"},
	} {
		if _, err := c.read.text(t, c.content, Options{Column: c.column}); err == nil || !strings.Contains(err.Error(), c.want) {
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
		s, err := c.read(testdata.Path(t, path), Options{})
		if err != nil {
			t.Fatal(err)
		}
		values, sum := s.Values, 0.0
		for _, v := range values {
			sum += v
		}
		if len(values) != 8760 || !near(sum, c.sum) {
			t.Errorf("%s: got %d values that sum to %v; want 8760 and %v", path, len(values), sum, c.sum)
		}
	}
}
