package table

import (
	"errors"
	"regexp"
	"strings"
	"time"
)

// A date is a day, then perhaps a time of day and a zone, each in one of these layouts.
var (
	dayLayouts = []string{"2006-1-2", "2006/1/2", "2006.1.2", "20060102", "2.1.2006", // with dots the day is always first
		"2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06", "Jan 2, 2006", "January 2, 2006", "Mon, 2 Jan 2006"}
	dayFirst     = []string{"2/1/2006", "2-1-2006"}
	monthFirst   = []string{"1/2/2006", "1-2-2006"}
	clockLayouts = []string{"15:04:05", "15:04", "3:04:05PM", "3:04PM"}
	zoneLayouts  = []string{"", "Z07", "Z07:00", "Z0700"}

	afterDay = regexp.MustCompile(`(?:^|T|,? +)(\d\d?:[\d:.,]+) ?([AP]M)? *(UTC|GMT)?(.*)`)
	zoneName = regexp.MustCompile(`^\(?([A-Z][A-Z/_]+)\)?$`)
)

var (
	errNoDate = errors.New("is neither a finite number nor a date written as 2024-01-31 09:30:00")
	errNoDay  = errors.New("is a time of day with no date; write 2024-01-31 09:30:00, or the time since the start in seconds or as 0 days 09:30:00")
	errOrder  = errors.New("could have the day or the month first; write dates as 2024-01-31 09:30:00")
	errZone   = errors.New("names its time zone, and such names are not unique; write an offset such as +01:00")
)

// date is a date as a cell has it.
type date struct {
	time.Time        // if it is local, as if that were UTC
	local     bool   // it has no offset
	zoneName  string // such as CEST, if it is local
}

// ParseDate reads a day or an instant, which is in UTC unless it has an offset. An error continues
// a sentence about the text.
func ParseDate(text []byte) (time.Time, error) {
	d, err := parseDate(text, "")
	if err == nil && d.zoneName != "" {
		err = errZone
	}
	return d.Time, err
}

// parseDate takes the order of day and month as Locale.Dates has it.
func parseDate(text []byte, order string) (d date, err error) {
	const longest, toMinutes = 64, len("2006-01-02 15:04")
	if len(text) > longest {
		return d, errNoDate
	}
	// The usual spellings are a step from RFC 3339, which parses ten times as fast.
	if n, day := len(text), len(time.DateOnly); n >= toMinutes && (text[day] == ' ' || text[day] == 'T') {
		iso := append(make([]byte, 0, longest+len(":00")), text...)
		switch iso[day] = 'T'; {
		case n == toMinutes:
			iso, d.local = append(iso, ":00Z"...), true
		case iso[n-3] == '+' || iso[n-3] == '-':
			iso = append(iso, ":00"...)
		case iso[n-1] != 'Z' && iso[n-6] != '+' && iso[n-6] != '-':
			iso, d.local = append(iso, 'Z'), true
		}
		if d.UnmarshalText(iso) == nil {
			return d, nil
		}
	}
	return parseInParts(strings.ToUpper(string(text)), order)
}

func parseInParts(text, order string) (date, error) {
	m := afterDay.FindStringSubmatch(text)
	if m == nil {
		day, err := parseDay(text, order)
		return date{Time: day, local: true}, err
	}
	dayText, zoneText := strings.TrimSuffix(text, m[0]), m[4]
	d := date{local: m[3]+zoneText == ""}
	if name := zoneName.FindStringSubmatch(zoneText); name != nil {
		d.local, d.zoneName, zoneText = true, name[1], ""
	}
	if hours, _, _ := strings.Cut(zoneText, ":"); len(hours) == len("+1") && hours[0] < '0' {
		zoneText = zoneText[:1] + "0" + zoneText[1:]
	}
	day, err := parseDay(dayText, order)
	clock, isClock := parseAny(clockLayouts, m[1]+m[2])
	zone, isZone := parseAny(zoneLayouts, zoneText)
	switch {
	case isClock && dayText == "":
		err = errNoDay
	case !isClock || !isZone:
		err = errNoDate
	}
	_, offset := zone.Zone()
	d.Time = time.Date(day.Year(), day.Month(), day.Day(), clock.Hour(), clock.Minute(), clock.Second()-offset, clock.Nanosecond(), time.UTC)
	return d, err
}

func parseDay(text, order string) (time.Time, error) {
	if day, ok := parseAny(dayLayouts, text); ok {
		return day, nil
	}
	european, isEuropean := parseAny(dayFirst, text)
	american, isAmerican := parseAny(monthFirst, text)
	isEuropean, isAmerican = isEuropean && order != "mdy", isAmerican && order != "dmy"
	switch {
	case isEuropean && isAmerican && !european.Equal(american):
		return time.Time{}, errOrder
	case isEuropean:
		return european, nil
	case isAmerican:
		return american, nil
	}
	return time.Time{}, errNoDate
}

func parseAny(layouts []string, text string) (time.Time, bool) {
	for _, layout := range layouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}
