package table

import (
	"bytes"
	"math"
	"strconv"
	"time"
)

// Instant returns a cell that is a date, a span such as 0 days 00:00:05, or a number of units since
// 1970 or since a trace's own zero, as the time since then. If unit is 0 it is seconds, or for
// numbers too large for that, the one of ms, µs and ns that gives a date after 1973.
func (t *Table) Instant(column int, unit time.Duration) time.Duration {
	const (
		latest    = 230 * 365 * 24 * time.Hour // the year 2199
		ceiling   = 1e11                       // the year 5138 in seconds, and 1973 in ms
		imprecise = 1e15                       // above so many ns, a float64 holds no more than µs
	)
	v, ok := t.TryNumber(column)
	if !ok && bytes.Contains(t.Text(column), []byte(" day")) {
		v, ok = ParseClock(t.Text(column))
		unit = time.Second
	}
	if !ok {
		date, err := ParseDate(t.Text(column))
		since := date.Sub(time.Unix(0, 0))
		if err != nil {
			t.Refuse(column, "%v", err)
		} else if since < 0 || since > latest {
			t.Refuse(column, "is not between the years 1970 and 2199")
		}
		return since
	}
	if unit == 0 {
		if !t.dashless.ruledOut {
			t.noteDashless(column, v)
		}
		for unit = time.Second; unit > 1 && v*float64(unit)/1e9 >= ceiling; {
			unit /= 1000
		}
	}
	switch ns := v * float64(unit); {
	case ns < 0:
		t.Refuse(column, "is negative")
	case ns > float64(latest) && t.dashless.doubt != nil:
		t.Refuse(column, dashlessCause)
	case ns > float64(latest):
		t.Refuse(column, "is past the limit on simulated time, 100 years, and is no date before 2200")
	case ns > imprecise:
		return time.Duration(v*(float64(unit)/1e3)+0.5) * time.Microsecond
	default:
		return time.Duration(math.Round(ns))
	}
	return 0
}

// dashless is whether a file's times could be dates such as 20240131 or 202401310930.
type dashless struct {
	ruledOut bool  // by a time that is no such date
	doubt    error // to report if none does
}

const dashlessCause = "looks like a date without dashes; write dates as 2024-01-31 09:30:00 or, if these are seconds, end the column's name in _s"

func (t *Table) noteDashless(column int, v float64) {
	date, ok := parseAny([]string{"20060102", "2006010215", "200601021504", "20060102150405"}, strconv.FormatFloat(v, 'f', -1, 64))
	if !ok || date.Year() < 1990 || date.Year() > 2099 {
		t.dashless = dashless{ruledOut: true}
	} else if t.dashless.doubt == nil {
		t.dashless.doubt = t.cellError(column, dashlessCause)
	}
}

// ParseClock reads a duration in seconds from hours, minutes and seconds, perhaps after days:
// 1-02:30:00 as Slurm writes it, or 1 days 02:30:00 and 1 days as pandas does.
func ParseClock(text []byte) (seconds float64, ok bool) {
	count, clock, hasDays := bytes.Cut(text, []byte(" day"))
	if clock = bytes.TrimLeft(clock, "s, "); !hasDays {
		count, clock, hasDays = bytes.Cut(text, []byte("-"))
	}
	if hasDays {
		days, ok := parsePlain(count, 0)
		if seconds, text = days*86400, clock; !ok || days < 0 || len(clock) == 0 {
			return seconds, ok && days >= 0
		}
	}
	hours, rest, _ := bytes.Cut(text, []byte(":"))
	minutes, rest, _ := bytes.Cut(rest, []byte(":"))
	h, okH := parsePlain(hours, 0)
	m, okM := parsePlain(minutes, 0)
	s, okS := parsePlain(rest, '.')
	return seconds + h*3600 + m*60 + s, okH && okM && okS && min(h, m, s) >= 0 && max(m, s) < 60
}
