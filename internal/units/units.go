// Package units reads and writes quantities as users type them: 300s, 20d, 180GiB, 10Gbit/s.
package units

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Day is 24 hours.
const Day = 24 * time.Hour

// MaxTime is the limit on simulated time. It leaves room to add two times without overflow.
const MaxTime = 100 * 365 * Day

// MaxAmount is the limit on a size in bytes or a rate in bits a second.
const MaxAmount = 1e16

// Duration is a time such as 300s, 1.5h, 20d or 1d12h.
type Duration time.Duration

// Bytes is a size such as 870MB or 180GiB. Decimal prefixes are powers of 1,000.
type Bytes int64

// Rate is a bandwidth in bits a second, such as 10Gbit/s, 100Mbps or 62.5MB/s.
type Rate int64

// unit is a spelling and its worth. Each list starts with the units that values are printed in.
type unit struct {
	name  string
	worth float64
}

var timeUnits = []unit{{"d", 86400e9}, {"h", 3600e9}, {"m", 60e9}, {"s", 1e9}, {"ms", 1e6}, {"us", 1e3}, {"ns", 1},
	{"µs", 1e3}, {"sec", 1e9}, {"second", 1e9}, {"seconds", 1e9}, {"min", 60e9}, {"minute", 60e9}, {"minutes", 60e9},
	{"hour", 3600e9}, {"hours", 3600e9}, {"day", 86400e9}, {"days", 86400e9}, {"w", 7 * 86400e9}}

var sizeUnits = []unit{{"TiB", 1 << 40}, {"TB", 1e12}, {"GiB", 1 << 30}, {"GB", 1e9}, {"MiB", 1 << 20}, {"MB", 1e6},
	{"KiB", 1 << 10}, {"kB", 1e3}, {"B", 1}, {"Ti", 1 << 40}, {"Gi", 1 << 30}, {"Mi", 1 << 20}, {"Ki", 1 << 10}}

var rateUnits = []unit{{"Tbit/s", 1e12}, {"Gbit/s", 1e9}, {"Mbit/s", 1e6}, {"kbit/s", 1e3}, {"bit/s", 1},
	{"Tbps", 1e12}, {"Gbps", 1e9}, {"Mbps", 1e6}, {"kbps", 1e3}, {"bps", 1}, {"Gb/s", 1e9}, {"Mb/s", 1e6}, {"kb/s", 1e3},
	{"GB/s", 8e9}, {"MB/s", 8e6}, {"kB/s", 8e3}, {"B/s", 8}, {"GBps", 8e9}, {"MBps", 8e6}, {"kBps", 8e3},
	{"GiB/s", 8 << 30}, {"MiB/s", 8 << 20}, {"KiB/s", 8 << 10}}

var term = regexp.MustCompile(`^((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*([\pL/]*)\s*`)

// UnmarshalText reads a time. Only 0 needs no unit.
func (d *Duration) UnmarshalText(text []byte) error {
	v, err := parse(string(text), timeUnits, "a time, such as 300s, 15m, 6h or 20d")
	if v > float64(MaxTime) {
		return fmt.Errorf("%q is past the limit on simulated time, 100 years", text)
	}
	*d = Duration(v)
	return err
}

// UnmarshalText reads a size. Only 0 needs no unit.
func (b *Bytes) UnmarshalText(text []byte) error {
	return parseAmount((*int64)(b), text, sizeUnits, "a size, such as 512MB or 180GiB")
}

// UnmarshalText reads a bandwidth. Only 0 needs no unit.
func (r *Rate) UnmarshalText(text []byte) error {
	return parseAmount((*int64)(r), text, rateUnits, "a bandwidth, such as 10Gbit/s or 62.5MB/s")
}

func (d Duration) String() string { return format(int64(d), timeUnits) }
func (b Bytes) String() string    { return format(int64(b), sizeUnits) }
func (r Rate) String() string     { return format(int64(r), rateUnits) }

// MarshalText writes the time so that UnmarshalText reads it back.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// MarshalText writes the size so that UnmarshalText reads it back.
func (b Bytes) MarshalText() ([]byte, error) { return []byte(b.String()), nil }

// MarshalText writes the bandwidth so that UnmarshalText reads it back.
func (r Rate) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// Seconds converts seconds to a duration, rounded to the nanosecond and at most MaxTime.
func Seconds(s float64) time.Duration {
	return time.Duration(math.Round(min(s*1e9, float64(MaxTime))))
}

func parseAmount(into *int64, text []byte, units []unit, want string) error {
	v, err := parse(string(text), units, want)
	if v > MaxAmount {
		return fmt.Errorf("%q is past the limit of %g bytes or bits a second", text, MaxAmount)
	}
	*into = int64(v)
	return err
}

// parse adds up the terms of text, each a number and a unit.
func parse(text string, units []unit, want string) (float64, error) {
	sum := 0.0
	for rest := strings.TrimSpace(text); ; {
		m := term.FindStringSubmatch(rest)
		if m == nil {
			return 0, fmt.Errorf("%q is not %s", text, want)
		}
		number, _ := strconv.ParseFloat(m[1], 64) // out of range gives +Inf, which is past every limit
		worth, ok := lookUp(m[2], units)
		switch {
		case ok:
			sum += math.Round(number * worth)
		case m[2] != "" || len(m[0]) < len(rest):
			return 0, fmt.Errorf("%q is not %s", text, want)
		case number != 0:
			return 0, fmt.Errorf("%q has no unit: write %s", text, want)
		}
		if rest = rest[len(m[0]):]; rest == "" {
			return sum, nil
		}
	}
}

// lookUp ignores letter case, except where only case tells bits from bytes.
func lookUp(name string, units []unit) (worth float64, ok bool) {
	for _, u := range units {
		if u.name == name {
			return u.worth, true
		}
	}
	for _, u := range units {
		if strings.EqualFold(u.name, name) {
			return u.worth, true
		}
	}
	return 0, false
}

// format uses the first unit that divides v; every list has one of worth 1.
func format(v int64, units []unit) string {
	for _, u := range units {
		if worth := int64(u.worth); v != 0 && v%worth == 0 {
			return strconv.FormatInt(v/worth, 10) + u.name
		}
	}
	return "0"
}
