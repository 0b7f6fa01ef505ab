package trace

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/table"
)

// planetLab is a day of the CoMon traces that CloudSim ships: a folder with a file for each VM,
// and in it a line of CPU percent for each five minutes.
var planetLab = &format{
	name:    "planetlab",
	doc:     "a day of CloudSim's PlanetLab traces: a folder with a file of CPU use for each VM",
	matches: func(t *table.Table) bool { return t.Header == nil && t.Width == 1 },
	read: func(r *reader) {
		r.FailAt(0, "one column of numbers is not a trace; if it is a PlanetLab VM, name its day's folder")
	},
}

const (
	planetLabInterval = 300 * time.Second
	maxPlanetLabBytes = 64 << 20 // of all files; a published day has about one
)

// planetLabTypes are the VM types of Beloglazov and Buyya (2012) as CloudSim has them, in MIPS and bytes.
var planetLabTypes = []workload.Resources{
	{CPU: 2500, Memory: 870e6}, {CPU: 2000, Memory: 1740e6}, {CPU: 1000, Memory: 1740e6}, {CPU: 500, Memory: 613e6},
}

var errPlanetLabSize = fmt.Errorf("past the limit on PlanetLab's unpacked size, %d MiB", maxPlanetLabBytes>>20)

func (b *builder) readPlanetLabFolder(folder string, names []string) error {
	files, room := make(map[string][]byte, len(names)), maxPlanetLabBytes
	for _, name := range names {
		data, err := table.ReadFile(filepath.Join(folder, name), room)
		if errors.Is(err, table.ErrTooLarge) {
			return fmt.Errorf("%s: %w", folder, errPlanetLabSize)
		} else if err != nil {
			return err
		}
		files[name], room = data, room-len(data)
	}
	return b.addPlanetLab(folder, files)
}

// addPlanetLab makes a VM of each file. In order of name, they fall into a block for each type.
func (b *builder) addPlanetLab(folder string, files map[string][]byte) error {
	if len(b.options.Columns)+len(b.options.Units) > 0 {
		return fmt.Errorf("%s: a PlanetLab day has no columns or units to set; remove workload.columns and workload.units", folder)
	}
	names := slices.Sorted(maps.Keys(files))
	block := (len(names) + len(planetLabTypes) - 1) / len(planetLabTypes)
	details := make([]workload.Detail, len(names))
	var sums listing
	var scratch []workload.Usage
	for i, name := range names {
		demand := planetLabTypes[i/block]
		usage, span, err := parsePercents(files[name], demand.CPU, scratch[:0])
		if i == 0 {
			b.End = span
		}
		switch {
		case err != nil:
			return fmt.Errorf("%s:%w", filepath.Join(folder, name), err)
		case span == 0:
			return fmt.Errorf("%s: the file is empty", filepath.Join(folder, name))
		case span != b.End:
			return fmt.Errorf("%s: %d samples, but %s has %d; is one truncated?",
				filepath.Join(folder, name), span/planetLabInterval, names[0], b.End/planetLabInterval)
		}
		details[i], scratch = workload.Detail{Type: i / block, MinMIPS: demand.CPU, Usage: slices.Clone(usage)}, usage
		b.Jobs = append(b.Jobs, workload.Job{ID: int64(i), Duration: span, Demand: demand, Detail: &details[i]})
		sum := sha256.Sum256(files[name])
		sums.add(name, sum[:])
	}
	b.InMIPS = true
	b.Report.Format, b.Report.SHA256, b.Report.Rows = planetLab.name, sums.hash(), len(names)*int(b.End/planetLabInterval)
	b.Report.Columns = []Column{{"usage", "each line", "percent of the VM's MIPS, for 300 s"}}
	return nil
}

// parsePercents appends a file's samples to usage, and returns the time that they cover. An error
// starts with its line.
func parsePercents(data []byte, mips int64, usage []workload.Usage) (_ []workload.Usage, span time.Duration, err error) {
	const mostSamples = int(maxSpan / planetLabInterval)
	line, samples := 1, 0
	for i := 0; i < len(data); i++ {
		if data[i] <= ' ' {
			if data[i] == '\n' {
				line++
			}
			continue
		}
		from := i
		for i+1 < len(data) && data[i+1] != '\n' && data[i+1] != '\r' {
			i++
		}
		percent, ok := table.ParseNumber(data[from : i+1])
		if samples++; !ok || percent < 0 || percent > 100 {
			return nil, 0, fmt.Errorf("%d: %.40q is not a percentage from 0 to 100", line, data[from:i+1])
		} else if samples > mostSamples {
			return nil, 0, fmt.Errorf("%d: past the limit of 30 years of samples", line)
		}
		usage = appendUsage(usage, span, int64(math.Round(percent*float64(mips)/100)))
		span += planetLabInterval
	}
	return usage, span, nil
}
