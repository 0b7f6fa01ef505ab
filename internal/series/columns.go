package series

import (
	"slices"
	"strings"

	"github.com/joulegym/joulegym/internal/suggest"
	"github.com/joulegym/joulegym/internal/table"
)

// timeWords are those of a time column's name, best first.
var timeWords = [][]string{{"datetime", "timestamp", "mtu"}, {"time", "starttime"}, {"date"}, {"utc", "gmt"}}

func isTime(n table.Name) bool { return timeRank(n) >= 0 && !isZone(n) }

// timeRank returns the position in timeWords of the best that a name has, or -1. One such as HourDK comes last.
func timeRank(n table.Name) int {
	rank := slices.IndexFunc(timeWords, func(words []string) bool { return mentions(n, words...) })
	if rank < 0 && len(n.Words) == 2 && n.Words[0] == "hour" {
		if zone, _ := n.Zone(); zone != "" {
			return len(timeWords)
		}
	}
	return rank
}

// isEnd tells a column with the time at which each value stops holding, such as "Hour ending".
func isEnd(n table.Name) bool {
	return (n.Has("end", "ending", "until") || n.Last == "to") && !n.Has("start", "from")
}

// isOfRecord tells a column with the time at which a row was written.
func isOfRecord(n table.Name) bool { return n.Has("updated", "created", "published") }

func isZone(n table.Name) bool {
	return slices.Contains([]string{"timezone", "tz", "utcoffset", "gmtoffset", "timezonename"}, n.Key)
}

// timeColumn prefers a start to an end, then a column that is in UTC or, if the user gives a zone, one
// that is not, and then a time to a bare date. Failing all, it is the first column.
func timeColumn(t *table.Table, zoneGiven bool) (column int) {
	var best []int
	for i, n := range t.Header {
		if !isTime(n) {
			continue
		}
		zone, _ := n.Zone()
		inUTC := strings.EqualFold(string(zone), "UTC") || strings.EqualFold(string(zone), "GMT")
		rank := []int{0, 0, timeRank(n)}
		if isEnd(n) || n.Has("to") || isOfRecord(n) {
			rank[0] = 1
		}
		if inUTC == zoneGiven {
			rank[1] = 1
		}
		if best == nil || slices.Compare(rank, best) < 0 {
			column, best = i, rank
		}
	}
	return column
}

func (q quantity) valueColumn(t *table.Table, o Options, times []int) int {
	find := func(is func(table.Name) bool) (found []int) {
		for i, n := range t.Header {
			if !slices.Contains(times, i) && n.Key != "" && is(n) {
				found = append(found, i)
			}
		}
		return found
	}
	if o.Column != "" {
		key := table.NewName(o.Column).Key
		i := t.Column(key)
		if part := find(func(n table.Name) bool { return strings.Contains(n.Key, key) }); i < 0 && len(part) == 1 {
			return part[0]
		} else if i < 0 {
			t.FailAt(0, "%w", suggest.Unknown("column", o.Column, t.Names()))
		}
		return i
	}
	words := append(slices.Clone(q.words), "")
	if isENTSOE(t, times[0]) {
		words = slices.Insert(words, 0, "dayahead") // it may have intraday prices too
	}
	for _, word := range words {
		found := find(func(n table.Name) bool { return word == "" || mentions(n, word) })
		if len(found) == 1 && !mentions(t.Header[found[0]], q.unlike...) && (word != "dayahead" || q.signed) {
			return found[0]
		} else if len(found) > 1 {
			break
		}
	}
	t.FailAt(0, "cannot tell which of %.300q is the %s; set %s.column to one", t.Names(), q.name, o.Section)
	return -1
}
