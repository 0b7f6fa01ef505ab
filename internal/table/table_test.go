package table

import (
	"bytes"
	"encoding/csv"
	"errors"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/joulegym/joulegym/internal/testdata"
)

// second reads the second cell of every row.
func second[T any](path string, read func(*Table, int) T) (cells []T, err error) {
	t, err := Open(path, func(n Name) bool { return len(n.Key) == 1 })
	if err != nil {
		return nil, err
	}
	defer t.Close()
	for t.Next() {
		cells = append(cells, read(t, 1))
	}
	return cells, t.Err()
}

func TestDecimalMarks(t *testing.T) {
	for _, c := range []struct {
		separator string
		cells     []string
		want      []float64 // nil if the file is ambiguous
	}{
		{",", []string{"1.234", "-.5", "+2", "−3", "1e3", "１２"}, []float64{1.234, -0.5, 2, -3, 1000, 12}},
		{",", []string{`"1,234"`}, nil},
		{",", []string{`"1,234"`, `"0,125"`}, []float64{1.234, 0.125}},
		{",", []string{`"1,234"`, "2.5"}, nil},
		{",", []string{`"1,234.5"`, `"1,234,567"`, "1'234"}, []float64{1234.5, 1234567, 1234}},
		{";", []string{"1,234", "1.234,5", "1\u00a0234,5", "1.234.567", "6,7E7"}, []float64{1.234, 1234.5, 1234.5, 1234567, 6.7e7}},
		{";", []string{"1.234"}, nil},
		{";", []string{"1.234", "2.5"}, []float64{1.234, 2.5}},
		{";", []string{"2,5", "1.234"}, nil},
		{"\t", []string{"1,234"}, nil},
		{"\t", []string{"1.2.3"}, nil},
	} {
		content := "a" + c.separator + "b\n0" + c.separator + strings.Join(c.cells, "\n0"+c.separator)
		got, err := second(testdata.File(t, "t.csv", content), (*Table).Number)
		if (err != nil) != (c.want == nil) || err == nil && !slices.Equal(got, c.want) {
			t.Errorf("%q: got %v, %v; want %v", content, got, err, c.want)
		}
	}
}

func TestDates(t *testing.T) {
	want := time.Date(2024, 1, 31, 9, 30, 0, 0, time.UTC).Sub(time.Unix(0, 0))
	for _, date := range []string{"2024-01-31 09:30:00", "2024-01-31T09:30:00Z", "2024-01-31 09:30", "2024-01-31T15:00:00+05:30",
		"2024-01-31 10:30:00+0100", "2024-01-31 10:30:00+01", "2024-01-31T04:30-05:00", "2024/01/31 09:30:00", "2024-01-31 09:30:00 UTC", "31 Jan 2024 09:30", "31.1.2024 09:30",
		"2024-01-31 10:30:00 UTC+1", "2024-01-31 04:30 GMT-05:00", "2024-01-31 15:00 UTC+5:30", "2024-01-31 10:30+01", "2024-01-30 23:30:00-10", "2024-01-31 09:30Z",
		"31/01/2024 09:30", "1/31/2024 9:30", "1/31/2024 9:30:00 AM", "2024-01-31 9:30 pm +12", "31-Jan-24 09:30", `"Jan 31, 2024, 9:30 AM"`, "20240131 09:30:00",
		"19753 days 09:30:00", "1706693400", "1706693400000", "1706693400000000", "1706693400000000000"} {
		got, err := second(testdata.File(t, "t.csv", "a,b\n0,"+date), func(t *Table, column int) time.Duration {
			at, _ := t.Instant(column, 0)
			return at
		})
		if err != nil || got[0] != want {
			t.Errorf("%s: got %v, %v; want %v", date, got, err, want)
		}
	}
}

func TestFractionsKeepTheirOffset(t *testing.T) {
	for text, want := range map[string]string{
		"2024-01-31 09:40:00.123+01":       "08:40:00.123",
		"2024-01-31 09:30:00.123456+05":    "04:30:00.123456",
		"2024-01-31 09:30:00.5-03":         "12:30:00.5",
		"2024-01-31 09:30:00.123456+05:30": "04:00:00.123456",
		"2024/01/31 09:30:00,25 +0100":     "08:30:00.25",
	} {
		if got, err := ParseDate([]byte(text)); err != nil || got.UTC().Format(time.RFC3339Nano) != "2024-01-31T"+want+"Z" {
			t.Errorf("%s: got %v, %v; want %s UTC", text, got, err, want)
		}
	}
}

func TestClashingMarksAreBothQuoted(t *testing.T) {
	// The file has no point at all: the first number only implies that one would be its decimal mark.
	_, err := second(testdata.File(t, "t.csv", "a,b\n0,\"1,234,567\"\n0,\"12,000\"\n"), (*Table).Number)
	if want := `"12,000" in column "b" may not have the same decimal mark as "1,234,567" on line 2`; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

func TestBadDatesNameTheCause(t *testing.T) {
	for want, texts := range map[error][]string{
		errOrder:  {"01/02/2024", "1-2-2024 09:30"},
		errNoDay:  {"09:30:00", "9:30 PM"},
		errZone:   {"2024-01-31 09:30:00 CET", "2024-01-31 09:30 PST", "2024-01-31 09:30:00 Europe/Berlin"},
		errNoDate: {"", "soon", "2024-02-30", "31/31/2024", "1/31/24", "2024-01-31 25:00", "2024-01-31 09:30:00+99", "2024-01-31-05:00"},
	} {
		for _, text := range texts {
			if _, err := ParseDate([]byte(text)); !errors.Is(err, want) {
				t.Errorf("%q: got error %v, want %v", text, err, want)
			}
		}
	}
}

func TestLimitsAreNamed(t *testing.T) {
	sparse := testdata.File(t, "t.csv", "a,b\n")
	if err := os.Truncate(sparse, MaxUnpacked+1); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		sparse: "limit on unpacked size, 8 GiB",
		testdata.File(t, "t.csv", "a,b\n1,2\n"+strings.Repeat("1", 2*MaxLine)):           "t.csv:3: past the limit on line length",
		testdata.File(t, "t.csv", "a,b\n1,\""+strings.Repeat("\n", 2*MaxLine)):           "t.csv:2: a quote is never closed",
		testdata.File(t, "t.csv", testdata.Gzip("a,b\n"+strings.Repeat("1,2\n", 3<<20))): "200 times the packed size",
		testdata.File(t, "t.csv", "a,b\n"+strings.Repeat("\n", MaxRows)):                 "limit of 50 million rows",
		testdata.File(t, "t.csv", strings.Repeat("a,", MaxColumns)+"b\n1,2\n"):           "limit of 10000 columns",
		t.TempDir(): "not a regular file",
	} {
		if _, err := second(path, (*Table).Number); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one with %q", err, want)
		}
	}
	if _, err := ReadFile(testdata.File(t, "t.csv", testdata.Gzip(strings.Repeat("1\n", 100))), 199); !errors.Is(err, ErrTooLarge) {
		t.Errorf("200 bytes with a limit of 199: got error %v", err)
	}
}

// FuzzSplit holds the splitter to encoding/csv, on rows that it writes.
func FuzzSplit(f *testing.F) {
	f.Add(`say "a,b"`, "", ` "`)
	f.Fuzz(func(t *testing.T, a, b, c string) {
		split([]byte(a), spaces, nil)
		var line bytes.Buffer
		if err := csv.NewWriter(&line).WriteAll([][]string{{a, b, c}}); err != nil {
			t.Fatal(err)
		}
		cells, closed := split(line.Bytes(), ',', nil)
		if !closed || len(cells) != 3 {
			t.Fatalf("%q gave %q", &line, cells)
		}
		for i, want := range []string{a, b, c} {
			if strings.ReplaceAll(string(cells[i]), `""`, `"`) != string(trim([]byte(want))) {
				t.Fatalf("%q gave %q", &line, cells)
			}
		}
	})
}

// FuzzNumber holds both ways of reading numbers to strconv.
func FuzzNumber(f *testing.F) {
	for _, s := range []string{"194.0", "-0.1", "6.7E7", "1,234.5", "9999999999999.9", "NaN", "0x1p2", "1_0", "1 days 02:03:04.5", "2024-01-31 09:30:00"} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		got, ok := ParseNumber([]byte(s))
		want, err := strconv.ParseFloat(s, 64)
		if math.IsNaN(got) || math.IsInf(got, 0) || ok && err == nil && got != want {
			t.Fatalf("%q gave %v, want %v", s, got, want)
		}
		if seconds, ok := ParseClock([]byte(s)); ok && !(seconds >= 0) {
			t.Fatalf("%q is %v seconds", s, seconds)
		}
		_, _ = ParseDate([]byte(s))
	})
}
