package table

import (
	"bytes"
	"errors"
	"math"
	"strconv"
	"time"
)

const (
	day    = 24 * time.Hour
	latest = 230 * 365 * day // the year 2199
)

// A spreadsheet counts days from the end of 1899. These are its days of 1970, 2000 and 2040.
const spreadsheet1970, spreadsheet2000, spreadsheet2040 = 25569, 36526, 51136

// IsSpreadsheetDay reports whether a number is what a spreadsheet calls a day of 2000 to 2039.
func IsSpreadsheetDay(v float64) bool { return v >= spreadsheet2000 && v < spreadsheet2040 }

// Instant returns a cell that is a date, a span such as 0 days 00:00:05, or a number of units since
// 1970 or since a trace's own zero, as the time since then. If unit is 0 it is seconds, or for
// numbers too large for that, the one of ms, µs and ns that gives a date after 1973. Days may be a
// spreadsheet's.
//
// The two results are the same, except for a local time in the hour that the clocks repeat.
func (t *Table) Instant(column int, unit time.Duration) (first, second time.Duration) {
	const (
		ceiling   = 1e11 // the year 5138 in seconds, and 1973 in ms
		imprecise = 1e15 // above so many ns, a float64 holds no more than µs
	)
	v, ok := t.TryNumber(column)
	if !ok && bytes.Contains(t.Text(column), []byte(" day")) {
		v, ok = ParseClock(t.Text(column))
		unit = time.Second
	}
	switch {
	case !ok:
		return t.Date(column, t.Text(column))
	case unit == day && IsSpreadsheetDay(v):
		since := time.Duration((v - spreadsheet1970) * float64(day)).Round(time.Millisecond)
		return t.place(column, date{Time: time.Unix(0, int64(since)), local: true})
	case unit == 0 && t.locale.Dates == "ymd":
		if d, ok := parseDashless(v); ok {
			return t.place(column, date{Time: d, local: true})
		}
		t.Refuse(column, "is not a date such as 20240131 or 202401310930")
	case unit == 0:
		if !t.dashless.ruledOut {
			t.noteDashless(column, v)
		}
		for unit = time.Second; unit > 1 && v*float64(unit)/1e9 >= ceiling; {
			unit /= 1000
		}
	}
	switch ns := v * float64(unit); {
	case ns > float64(latest) && t.dashless.doubt != nil:
		t.Doubt(column, "%s", t.dashlessCause())
	case math.Abs(ns) > float64(latest):
		t.Refuse(column, "is past the limit on simulated time, 100 years, and is no date before 2200")
	case ns > imprecise:
		first = time.Duration(v*(float64(unit)/1e3)+0.5) * time.Microsecond
	default:
		first = time.Duration(ns + math.Copysign(0.5, ns))
	}
	return first, first
}

// Date is Instant for a date that is a cell, or part of one.
func (t *Table) Date(column int, text []byte) (first, second time.Duration) {
	d, err := parseDate(text, t.locale.Dates)
	switch {
	case err == nil:
		return t.place(column, d)
	case errors.Is(err, errOrder):
		t.Doubt(column, "%v%s", err, t.advise("dates", "dmy or mdy"))
	default:
		t.Refuse(column, "%v", err)
	}
	return 0, 0
}

// IsDate reports whether a cell is written as a date.
func (t *Table) IsDate(column int) bool {
	_, err := parseDate(t.Text(column), "")
	return (err == nil || errors.Is(err, errOrder)) && !isNumber(t.Text(column))
}

// place puts a date into its column's time zone.
func (t *Table) place(column int, d date) (first, second time.Duration) {
	const examples = "a place such as Europe/Berlin, or an offset such as UTC+1"
	instants := []time.Time{d.Time}
	switch zone := t.zoneOf(column); {
	case !d.local || zone == time.UTC && d.zoneName == "":
	case zone == nil:
		t.Doubt(column, "is in a time zone that the column's name leaves open; write offsets such as +01:00%s", t.advise("zone", examples))
	default:
		instants = d.readings(zone)
		if instants == nil && d.zoneName != "" {
			t.Doubt(column, "%v%s", errZone, t.advise("zone", "the place, such as Europe/Berlin"))
			return 0, 0
		} else if instants == nil {
			t.Refuse(column, "is a time that the clocks of %s skip", zone)
			return 0, 0
		}
	}
	first, second = instants[0].Sub(time.Unix(0, 0)), instants[len(instants)-1].Sub(time.Unix(0, 0))
	if first < 0 || second > latest {
		t.Refuse(column, "is not between the years 1970 and 2199")
		return 0, 0
	}
	return first, second
}

// dashless is whether a file's times could be dates such as 20240131 or 202401310930.
type dashless struct {
	ruledOut bool  // by a time that is no such date
	doubt    error // to report if none does
}

// MayBeDashless reports whether all times so far could be dates such as 20240131. If that lasts, it is an error.
func (t *Table) MayBeDashless() bool { return t.dashless.doubt != nil }

func (t *Table) dashlessCause() string {
	return "looks like a date without dashes; if these are seconds, end the column's name in _s, and if not, write them as 2024-01-31 09:30:00" +
		t.advise("dates", "ymd")
}

func parseDashless(v float64) (time.Time, bool) {
	d, ok := parseAny([]string{"20060102", "2006010215", "200601021504", "20060102150405"}, strconv.FormatFloat(v, 'f', -1, 64))
	return d, ok && d.Year() >= 1990 && d.Year() <= 2099
}

func (t *Table) noteDashless(column int, v float64) {
	if _, ok := parseDashless(v); !ok {
		t.dashless = dashless{ruledOut: true}
	} else if t.dashless.doubt == nil {
		t.dashless.doubt = t.cellError(column, t.dashlessCause())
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
