package table

import (
	"fmt"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // Windows and bare containers have no zone files
)

// Zone is a time zone: a place such as Europe/Berlin, UTC, or an offset such as UTC+8 or -05:00.
type Zone string

// UnmarshalText refuses an unknown zone.
func (z *Zone) UnmarshalText(text []byte) error {
	*z = Zone(text)
	_, err := z.location()
	return err
}

var offsetZone = regexp.MustCompile(`^(?i:UTC|GMT)? ?(?:([-+]) ?(0?\d|1[0-4])(?::?([0-5]\d))?)?$`)

// europe has a place for each zone that ENTSO-E's exports name.
var europe = map[string]Zone{"WET/WEST": "Europe/Lisbon", "CET/CEST": "Europe/Brussels", "EET/EEST": "Europe/Athens"}

func (z Zone) location() (*time.Location, error) {
	name := strings.NewReplacer("−", "-", "–", "-").Replace(string(z))
	if m := offsetZone.FindStringSubmatch(name); m != nil {
		offset, _ := time.ParseDuration(m[1] + "0" + m[2] + "h0" + m[3] + "m") // the pattern allows only digits
		return time.FixedZone(name, int(offset.Seconds())), nil
	}
	if place, ok := europe[strings.ToUpper(name)]; ok {
		return place.location()
	}
	// A name with no slash is the machine's own zone, or one such as CET that may or may not have a summer time.
	if location, err := time.LoadLocation(name); err == nil && strings.Contains(name, "/") {
		return location, nil
	}
	return nil, fmt.Errorf("%.40q is not a time zone, such as Europe/Berlin, America/New_York, UTC or UTC+8", name)
}

// zoneWords match a zone in a column's name. The last two stand for those that leave the offset open.
var zoneWords = []*regexp.Regexp{
	regexp.MustCompile(`()((?:Africa|America|Asia|Atlantic|Australia|Canada|Etc|Europe|Indian|Pacific|US)/[\w/+-]+)`),
	regexp.MustCompile(`(?i)(^|[^a-z])([CEW]ET/[CEW]EST|(?:utc|gmt)(?:[ _]*(?:[-+−–]|plus|minus)?[ _]*\d[\d:.]*(?:/(?:utc|gmt)?[-+]\d+)?)?)(?:[^a-z]|$)`),
	regexp.MustCompile(`([ (\[])([-+−]\d\d:?\d\d)`),
	regexp.MustCompile(`(?i)(^|[^a-z])(local|[cew]es?t|me[s]?z|[ecmp][sdp]t|ae[sd]t|nz[sd]t|[bijk]st|a[cw][sd]t|brt|hkt|sgt|msk|europe|america|asia|australia|pacific|eastern|beijing)(?:[^a-z]|$)`),
	regexp.MustCompile(`([ (\[_])([ECMP]T|Central|Mountain)(?:[^A-Za-z]|$)`),
}

// Zone returns the time zone that the name states, if any, and the key of the rest of the name.
func (n Name) Zone() (zone Zone, key string) {
	text := splitCamelCase(n.Text)
	for _, words := range zoneWords {
		if at := words.FindStringSubmatchIndex(text); at != nil {
			return Zone(text[at[4]:at[5]]), NewName(text[:at[4]] + text[at[5]:]).Key
		}
	}
	return n.place()
}

// zoneOf returns the zone of a column's dates: the user's, else that in its name, else UTC. It
// returns nil if the name tells of a zone without saying which.
func (t *Table) zoneOf(column int) *time.Location {
	if t.zones == nil {
		t.zones = make([]*time.Location, max(t.Width, len(t.Header)))
	}
	if t.zones[column] == nil {
		zone := t.locale.Zone
		if zone == "" && column < len(t.Header) {
			zone, _ = t.Header[column].Zone()
		}
		if zone == "" {
			t.zones[column] = time.UTC
		} else {
			t.zones[column], _ = zone.location()
		}
	}
	return t.zones[column]
}

// readings returns the instants at which a zone's clocks show a date, given as if in UTC. There are
// two in the hour that they repeat, and none in the hour that they skip.
func (d date) readings(zone *time.Location) (instants []time.Time) {
	for _, side := range []time.Duration{-24 * time.Hour, 24 * time.Hour} {
		_, offset := d.Add(side).In(zone).Zone()
		instant := d.Add(-time.Duration(offset) * time.Second)
		name, actual := instant.In(zone).Zone()
		if actual == offset && (d.zoneName == "" || d.zoneName == name) && (instants == nil || !instants[0].Equal(instant)) {
			instants = append(instants, instant)
		}
	}
	return instants
}
