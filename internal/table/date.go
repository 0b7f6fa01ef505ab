package table

import (
	"bytes"
	"errors"
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/araddon/dateparse"
)

// Instant returns a cell that is a date, or a number of units since 1970 or since a trace's own
// zero, as the time since then. A date with no offset is in UTC. If unit is 0 it is seconds, or
// for numbers too large for that, the one of ms, µs and ns that gives a date after 1973.
func (t *Table) Instant(column int, unit time.Duration) time.Duration {
	const (
		latest    = 230 * 365 * 24 * time.Hour // the year 2199
		ceiling   = 1e11                       // the year 5138 in seconds, and 1973 in ms
		imprecise = 1e15                       // above so many ns, a float64 holds no more than µs
	)
	v, ok := t.TryNumber(column)
	if !ok {
		date, err := parseDate(t.Text(column))
		since := date.Sub(time.Unix(0, 0))
		if err != nil {
			t.Refuse(column, "%v", err)
		} else if since < 0 || since > latest {
			t.Refuse(column, "is not between the years 1970 and 2199")
		}
		return since
	}
	if unit == 0 {
		for unit = time.Second; unit > 1 && v*float64(unit)/1e9 >= ceiling; {
			unit /= 1000
		}
	}
	switch ns := v * float64(unit); {
	case ns < 0:
		t.Refuse(column, "is negative")
	case ns > float64(latest):
		t.Refuse(column, "is past the limit on simulated time, 100 years, and is no date before 2200")
	case ns > imprecise:
		return time.Duration(v*(float64(unit)/1e3)+0.5) * time.Microsecond
	default:
		return time.Duration(math.Round(ns))
	}
	return 0
}

// ParseClock reads a duration in seconds from hours, minutes and seconds, perhaps after days:
// 1-02:30:00 as Slurm writes it, or 1 days 02:30:00 as pandas does.
func ParseClock(text []byte) (seconds float64, ok bool) {
	if i := bytes.LastIndexAny(text, "- "); i >= 0 {
		days, ok := parsePlain(bytes.TrimSuffix(bytes.TrimRight(text[:i], "s,"), []byte(" day")), 0)
		if seconds, text = days*86400, text[i+1:]; !ok || days < 0 {
			return 0, false
		}
	}
	hours, rest, _ := bytes.Cut(text, []byte(":"))
	minutes, rest, _ := bytes.Cut(rest, []byte(":"))
	h, okH := parsePlain(hours, 0)
	m, okM := parsePlain(minutes, 0)
	s, okS := parsePlain(rest, '.')
	return seconds + h*3600 + m*60 + s, okH && okM && okS && m < 60 && s < 60
}

var errNoDate = errors.New("is neither a finite number nor a date such as 2024-01-31 09:30:00")

func parseDate(cell []byte) (date time.Time, err error) {
	const shortest, longest = len("2024-1-1"), 64
	if len(cell) < shortest || len(cell) > longest {
		return date, errNoDate
	}
	// The usual spellings are a step from RFC 3339, which parses ten times as fast.
	iso := append(make([]byte, 0, longest+1), cell...)
	if day := len(time.DateOnly); len(iso) >= len(time.DateTime) {
		if iso[day] == ' ' {
			iso[day] = 'T'
		}
		if last := iso[len(iso)-1]; last != 'Z' && iso[len(iso)-6] != '+' && iso[len(iso)-6] != '-' {
			iso = append(iso, 'Z')
		}
		if date.UnmarshalText(iso) == nil {
			return date, nil
		}
	}
	return parseAnyDate(dotted.ReplaceAllString(string(cell), "$3/$2/$1"))
}

// dotted matches a date such as 31.01.2024, which always has the day first.
var dotted = regexp.MustCompile(`^(\d\d?)\.(\d\d?)\.(\d{4})\b`)

func parseAnyDate(text string) (date time.Time, err error) {
	defer func() {
		if recover() != nil { // dateparse indexes past the end of some malformed dates
			err = errNoDate
		}
	}()
	if _, err = dateparse.ParseStrict(text); errors.Is(err, dateparse.ErrAmbiguousMMDD) || dayOrMonthFirst(text) {
		return date, errors.New("could have the day or the month first; write dates as 2024-01-31 09:30:00")
	}
	if date, err = dateparse.ParseIn(text, time.UTC); err != nil {
		return date, errNoDate
	}
	// Go gives a zone name that it does not know the offset 0.
	if zone, offset := date.Zone(); offset == 0 && zone != "" && zone != "UTC" && zone != "GMT" {
		return date, errors.New("names its time zone, and such names are not unique; write an offset such as +01:00")
	}
	return date, nil
}

// dayOrMonthFirst reports whether text starts as 01/02 or 01-02 do.
func dayOrMonthFirst(text string) bool {
	i := strings.IndexAny(text, "/.-")
	return (i == 1 || i == 2) && strings.Trim(text[:i]+text[i+1:i+2], "0123456789") == ""
}
