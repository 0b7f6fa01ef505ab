package series

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/joulegym/joulegym/internal/table"
	"github.com/joulegym/joulegym/power"
)

// reading is a row of a power curve.
type reading struct {
	load, watts float64
	line        int
}

// Curve reads a server's watts at 0, 10, ... 100% load: a table of load and watts, with loads as
// percentages or fractions and in any order, the 11 figures alone, or the results as copied from a
// SPECpower page.
func Curve(path string) (curve power.Curve, err error) {
	const maxBytes, maxWatts = 1 << 20, 1e6
	text, err := table.ReadFile(path, maxBytes)
	if errors.Is(err, table.ErrTooLarge) {
		return curve, fmt.Errorf("%s: past the limit of 1 MiB for a power curve", path)
	} else if err != nil {
		return curve, err
	}
	readings := copiedReadings(text)
	if len(readings) == 0 {
		readings = listedReadings(text)
		if len(readings) > 0 && areLoads(readings) {
			return curve, fmt.Errorf("%s: these figures are the loads; add a column with the watts at each", path)
		}
		if len(readings) > 0 && readings[0].watts > readings[len(readings)-1].watts {
			return curve, fmt.Errorf("%s: the watts fall; list them from 0 to 100%% load, or add a column of loads", path)
		}
	}
	if len(readings) == 0 {
		if readings, err = tabledReadings(path); err != nil {
			return curve, err
		}
	}
	full := 1.0
	for _, r := range readings {
		if r.load > 1 {
			full = 100
		}
	}
	var lines [len(curve)]int
	for _, r := range readings {
		tenths := r.load / full * 10
		i := int(math.Round(tenths))
		switch {
		case tenths < 0 || tenths > 10 || math.Abs(tenths-float64(i)) > 1e-6:
			return curve, fmt.Errorf("%s:%d: the load %g is not one of 0, 10, ... 100%%", path, r.line, r.load)
		case lines[i] != 0:
			return curve, fmt.Errorf("%s:%d: line %d has the same load", path, r.line, lines[i])
		case r.watts < 0 || r.watts > maxWatts:
			return curve, fmt.Errorf("%s:%d: %g W is not from 0 to the limit of 1 MW for a host", path, r.line, r.watts)
		}
		curve[i], lines[i] = r.watts, r.line
	}
	for i, line := range lines {
		if line == 0 {
			return curve, fmt.Errorf("%s: no row for %d%% load; a curve has the watts at 0, 10, ... 100%%", path, 10*i)
		}
	}
	return curve, nil
}

// specRow matches a row of SPECpower's summary: target load, actual load (not when idle),
// operations, watts, and operations for each watt.
var specRow = regexp.MustCompile(`^\s*(?:(\d+)%[\s|]+[\d.]+%|Active Idle)[\s|]+[\d,]+[\s|]+([\d,.]+)[\s|]+[\d,.]+\s*$`)

// copiedReadings reads SPECpower's summary, which is no regular table: its cells span rows and columns.
func copiedReadings(text []byte) (readings []reading) {
	for i, line := range bytes.Split(text, []byte("\n")) {
		if m := specRow.FindSubmatch(line); m != nil {
			load, _ := table.ParseNumber(m[1]) // 0 when idle
			if watts, ok := table.ParseNumber(bytes.ReplaceAll(m[2], []byte(","), nil)); ok {
				readings = append(readings, reading{load, watts, i + 1})
			}
		}
	}
	return readings
}

// listedReadings reads a text that is 11 figures and no more, on one line or on one each, perhaps
// below lines of words.
func listedReadings(text []byte) (readings []reading) {
	if bytes.Contains(bytes.ToLower(text), []byte("kw")) {
		return nil // they are not watts
	}
	for _, separators := range []string{" \t\r;[]", " \t\r;[],"} { // a comma may be a decimal mark
		readings = nil
		lines := 0
		for i, line := range bytes.Split(text, []byte("\n")) {
			cells := bytes.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(separators, r) })
			if len(readings) == 0 && bytes.ContainsFunc(line, unicode.IsLetter) || len(cells) == 0 {
				continue
			}
			for _, cell := range cells {
				watts, ok := table.ParseNumber(cell)
				if !ok || isAmbiguous.Match(cell) || len(cells) == 1 && bytes.ContainsRune(cell, ',') {
					watts = math.NaN()
				}
				readings = append(readings, reading{float64(10 * len(readings)), watts, i + 1})
			}
			lines++
		}
		if len(readings) == len(power.Curve{}) && (lines == 1 || lines == len(readings)) &&
			!slices.ContainsFunc(readings, func(r reading) bool { return math.IsNaN(r.watts) }) {
			return readings
		}
	}
	return nil
}

// areLoads reports whether listed figures are 0, 10, ... 100 or 0, 0.1, ... 1, as in a table that has lost its watts.
func areLoads(readings []reading) bool {
	return !slices.ContainsFunc(readings, func(r reading) bool { return r.watts != r.load && r.watts != r.load/100 })
}

// isAmbiguous matches a number whose comma may be a decimal mark or a thousands separator.
var isAmbiguous = regexp.MustCompile(`,\d{3}$`)

func tabledReadings(path string) (readings []reading, err error) {
	isLoad := func(n table.Name) bool { return containsAny(n.Key, "load", "util", "cpu", "pct", "percent") }
	isWatts := func(n table.Name) bool {
		return (containsAny(n.Key, "watt", "power") || n.Last == "w" || n.Last == "kw") && !containsAny(n.Key, "ratio", "ops", "perf")
	}
	t, err := table.Open(path, func(n table.Name) bool { return isLoad(n) || isWatts(n) })
	if err != nil {
		return nil, err
	}
	defer t.Close()
	loads, watts, worth := 0, 1, 1.0
	if t.Header != nil || t.Width != 2 {
		watts = slices.IndexFunc(t.Header, isWatts)
		loads = slices.IndexFunc(t.Header, func(n table.Name) bool { return isLoad(n) && !isWatts(n) })
		if loads < 0 || watts < 0 {
			return nil, fmt.Errorf("%s: a power curve needs the columns load and watts, or the 11 figures alone", path)
		}
		if name := t.Header[watts]; name.Last == "kw" || strings.Contains(name.Key, "kilowatt") {
			worth = 1000
		}
	}
	for t.Next() {
		cell := t.Text(loads)
		load, ok := table.ParseNumber(bytes.TrimSuffix(cell, []byte("%")))
		if !ok && !bytes.HasSuffix(bytes.ToLower(cell), []byte("idle")) {
			t.Refuse(loads, "is not a load, such as 30%% or 0.3")
		}
		readings = append(readings, reading{load, t.Number(watts) * worth, t.Line()})
	}
	return readings, t.Err()
}

func containsAny(key string, words ...string) bool {
	return slices.ContainsFunc(words, func(w string) bool { return strings.Contains(key, w) })
}
