package table

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/language"
)

// plainWords may stand in the name of a time column without meaning a place, though some are also a country's
// code or a city.
var plainWords = strings.Fields(`time times date datetime timestamp stamp day days hour hours minute minutes second seconds month year
	start end begin beginning ending starting period interval delivery submit arrival from to until at in on of by as is no id ts dt tm hr he hb
	s ms us ns sec secs min mins h d iso rfc epoch unix since format text string hourly daily am pm and
	yyyy yy mm dd hh ss mi nn yyyymmdd hhmm yyyymmddhh yyyymmddhhmm ddthh ssz z t mmm mon fff sss index north south west wake easter`)

// countries are the names of some that publish prices or carbon intensities. Most others are known by their capitals or codes.
var countries = strings.Fields(`germany german deutschland ortszeit lokal lokalzeit locale france french spain spanish italy italian denmark danish
	sweden swedish norway norwegian finland finnish netherlands dutch belgium belgian austria austrian switzerland swiss poland polish
	portugal ireland irish britain british uk england india indian china japan korea brazil canada california texas ontario alberta nz`)

var inBrackets = regexp.MustCompile(`[(\[][^)\]]*`)

// place returns the zone of a city in the name, as in "Time (Berlin)", and the key of the rest of the name. For a
// country, as in HourDK, or an unknown word in brackets, it returns that word, which leaves the zone open.
func (n Name) place() (zone Zone, key string) {
	bracketed := NewName(strings.Join(inBrackets.FindAllString(n.Text, -1), " "))
	for i, word := range n.Words {
		if slices.Contains([]string{"at", "in", "no", "us"}, word) && n.Text != strings.ToUpper(n.Text) && strings.Contains(n.Text, strings.ToUpper(word)) {
			zone = Zone(word) // in HourNO, unlike in created_at, it is a country
		}
		if slices.Contains(plainWords, word) || strings.ContainsAny(word, "0123456789") {
			continue
		}
		for end := min(i+2, len(n.Words)); end > i; end-- {
			if city := zoneOfCity(n.Words[i:end]); city != "" {
				return city, strings.Join(slices.Concat(n.Words[:i], n.Words[end:]), "")
			}
		}
		region, err := language.ParseRegion(word)
		if len(word) == 2 && err == nil && region.IsCountry() || slices.Contains(countries, word) || bracketed.Has(word) {
			zone = Zone(word)
		}
	}
	return zone, n.Key
}

// zoneOfCity returns the zone that is named after a city, given as words in lower case, or "".
func zoneOfCity(words []string) Zone {
	city := ""
	for _, word := range words {
		city += "_" + strings.ToUpper(word[:1]) + word[1:]
	}
	for _, region := range []string{"Europe/", "America/", "Asia/", "Australia/", "Africa/", "Pacific/", "Atlantic/"} {
		if _, err := time.LoadLocation(region + city[1:]); err == nil {
			return Zone(region + city[1:])
		}
	}
	return ""
}
