package series

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/joulegym/joulegym/internal/table"
)

// splitTime is a time that a table has in several columns: a day, or a year, month and day; and the time of day, or
// an hour and perhaps a minute.
type splitTime struct {
	year, month, day, clock, minute int // -1 for those that it lacks

	early time.Duration // by how much each value starts before its time of day
	text  []byte
}

// clockWords name a time of day. Only the qualifiers or a zone may stand beside them, unlike in "peak hour".
var (
	clockWords = strings.Fields("time hour hr he hourending stunde uhrzeit zeit heure hora ora")
	qualifiers = strings.Fields("of day start starting beginning end ending from to delivery interval operating opr trading hh mm ss")
)

func isClock(n table.Name) bool {
	if !n.Has(clockWords...) || isZone(n) {
		return false
	}
	zone, _ := n.Zone()
	return zone != "" || !slices.ContainsFunc(n.Words, func(word string) bool {
		return word[0] > '9' && !slices.Contains(clockWords, word) && !slices.Contains(qualifiers, word)
	})
}

func isDay(n table.Name) bool {
	return n.Has("date", "datum", "fecha", "day") && !n.Has("ahead", "week") && !isOfRecord(n) && (!isClock(n) || n.Has("date"))
}

// hasWholeTime reports whether the current row has its day and time together in a column.
func hasWholeTime(t *table.Table) bool {
	for i, n := range t.Header {
		if isTime(n) && !isDay(n) && !isOfRecord(n) && t.HasCell(i) {
			if seconds, _ := t.TryNumber(i); t.IsDate(i) || seconds > 1e8 {
				return true
			}
		}
	}
	return false
}

// findSplitTime goes through a table's rows, and returns how it splits its times, or nil if it does not.
func findSplitTime(t *table.Table, section string) *splitTime {
	s := &splitTime{year: t.Column("year"), month: t.Column("month"), day: slices.IndexFunc(t.Header, isDay), clock: -1, minute: t.Column("minute")}
	if min(s.year, s.month) < 0 || s.day < 0 || t.Header[s.day].Key != "day" {
		s.year, s.month = -1, -1
	}
	for i, n := range slices.Backward(t.Header) {
		if i != s.day && isClock(n) && (s.clock < 0 || !isEnd(n)) {
			s.clock = i
		}
	}
	if s.day < 0 || s.clock < 0 {
		return nil
	}
	seen, wholeHours := map[time.Duration]bool{}, s.minute < 0 && t.Header[s.clock].Unit == 0
	for t.Next() {
		if t.Blank(s.day) || t.Blank(s.clock) {
			continue
		}
		_, isWhole := t.Integer(s.clock)
		at, isTimeOfDay := s.timeOfDay(t)
		isDate := s.year >= 0 || t.IsDate(s.day) || len(t.Text(s.day)) == len("20240131")
		if len(seen) == 0 && (!isTimeOfDay || !isDate || hasWholeTime(t)) || bytes.ContainsRune(s.dayText(t), ':') {
			return nil
		}
		if isTimeOfDay {
			seen[at], wholeHours = true, wholeHours && isWhole
		}
	}
	_ = t.TakeRowError() // it is reported when the values are read
	s.chooseStartOrEnd(t, seen, wholeHours, section)
	return s
}

// chooseStartOrEnd settles whether the times of day are those at which values start or end.
func (s *splitTime) chooseStartOrEnd(t *table.Table, seen map[time.Duration]bool, wholeHours bool, section string) {
	name := t.Header[s.clock]
	switch {
	case isEnd(name) || name.Has("he", "hourending") || seen[24*time.Hour] && !seen[0]:
		s.early = time.Hour
		for at := range seen {
			for at%s.early != 0 { // the greatest step that divides them all
				s.early, at = at%s.early, s.early
			}
		}
	case wholeHours && len(seen) > 0 && !seen[0] && !name.Has("start", "starting", "beginning", "from"):
		t.FailAt(0, `column %q has neither 0 nor 24, so the first hour of a day could be 0 or 1; in the %s file, name it "hour starting" or "hour ending"`, name.Text, section)
	}
}

// clockText matches 13, 13:30, 1:30:00 PM, and the starts of intervals such as 13:00 - 14:00 and 13-14.
var clockText = regexp.MustCompile(`(?i)^(\d\d?)(?:\.0|:(\d\d)(?::(\d\d))?)? ?(?:([AP])M)?(?: ?[-–] ?\d\d?(?::\d\d)*(?: ?[AP]M)?)?$`)

func (s *splitTime) timeOfDay(t *table.Table) (at time.Duration, ok bool) {
	if unit := t.Header[s.clock].Unit; unit != 0 {
		v, ok := t.TryNumber(s.clock)
		return time.Duration(math.Round(v * float64(unit))), ok && v >= 0 && v*float64(unit) <= float64(24*time.Hour)
	}
	m := clockText.FindSubmatch(t.Text(s.clock))
	if m == nil {
		return 0, false
	}
	at, _ = time.ParseDuration(fmt.Sprintf("%sh0%sm0%ss", m[1], m[2], m[3])) // the pattern allows only digits
	if len(m[4]) > 0 {
		at %= 12 * time.Hour
	}
	if bytes.EqualFold(m[4], []byte("P")) {
		at += 12 * time.Hour
	}
	if s.minute >= 0 && len(m[2]) == 0 {
		minutes, ok := t.Integer(s.minute)
		return at + time.Duration(minutes)*time.Minute, ok && minutes >= 0 && minutes < 60
	}
	return at, true
}

// midnight is how spreadsheets and Parquet may end a day.
var midnight = regexp.MustCompile(`[T ](?:0?0:00(?::00(?:\.0+)?)?|12:00(?::00)? ?AM)$`)

func (s *splitTime) dayText(t *table.Table) []byte {
	if s.year < 0 {
		s.text = append(s.text[:0], midnight.ReplaceAll(t.Text(s.day), nil)...)
		return s.text
	}
	year, _ := t.Integer(s.year)
	month, _ := t.Integer(s.month)
	day, _ := t.Integer(s.day)
	s.text = fmt.Appendf(s.text[:0], "%d-%d-%d", year, month, day)
	return s.text
}

// start returns when the current row's value starts to hold.
func (s *splitTime) start(t *table.Table) (first, second time.Duration) {
	at, ok := s.timeOfDay(t)
	at -= s.early
	if !ok || at < 0 || at >= 24*time.Hour {
		t.Refuse(s.clock, "is not an hour of a day of 24, or a time such as 09:30; if the clocks change, give the times in one column with their offsets")
		return 0, 0
	}
	return t.Date(s.day, time.Time{}.Add(at).AppendFormat(s.dayText(t), " 15:04:05"))
}

func (s *splitTime) columns() []int { return []int{s.day, s.clock, s.year, s.month, s.minute} }
