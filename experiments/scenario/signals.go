package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/series"
	"github.com/joulegym/joulegym/internal/table"
	"github.com/joulegym/joulegym/internal/yamlfile"
	"github.com/joulegym/joulegym/power"
)

// Series is a carbon intensity in g/kWh or a price for a kWh. It is written as a number, as the path
// of a file, or with its keys. In a list for the whole grid, a folder stands for its files by name.
type Series struct {
	Value   *float64   `yaml:"value,omitempty" min:"-1e9" max:"1e9"`
	File    string     `yaml:"file,omitempty"`
	Column  string     `yaml:"column,omitempty"`
	Unit    string     `yaml:"unit,omitempty"`
	Zone    table.Zone `yaml:"zone,omitempty"`
	Dates   string     `yaml:"dates,omitempty" oneof:"dmy mdy ymd"`
	Decimal string     `yaml:"decimal,omitempty" oneof:"point comma"`
}

// DecodeYAML reads any of the forms.
func (s *Series) DecodeYAML(v *yamlfile.Value) (err error) {
	type keys Series
	file := v.At("file")
	switch _, notNumber := strconv.ParseFloat(v.Text(), 64); {
	case v.IsScalar() && notNumber == nil:
		if v, err = v.With("value", v); err != nil {
			return err
		}
		return v.Decode((*keys)(s))
	case v.IsScalar():
		s.File = v.Text()
	default:
		if err := v.Decode((*keys)(s)); err != nil || *s == (Series{Value: s.Value}) && s.Value != nil {
			return err
		}
		if path := v.Replaced(); s.File == "" && path != nil { // as after carbon=FILE and carbon.unit=UNIT
			s.File, file = path.Text(), path
		}
	}
	if s.File == "" || s.Value != nil {
		return v.Errorf("give a value, or a file and maybe its column, unit and zone")
	}
	s.File, err = filepath.Abs(file.Path())
	return err
}

// Date is a day or an instant, in UTC unless it has an offset.
type Date struct{ time.Time }

// UnmarshalText reads any spelling of a date that is not ambiguous.
func (d *Date) UnmarshalText(text []byte) (err error) {
	if d.Time, err = table.ParseDate(text); err != nil || d.Year() < 1970 || d.Year() > 2199 {
		return fmt.Errorf("%q is not a date from 1970 to 2199, such as 2023-06-01 or 2023-06-01 08:00", text)
	}
	return nil
}

// feed is one site's series of one quantity, on its way into the site's description.
type feed struct {
	Series
	key   string
	into  *power.Signal
	dated *series.Series // nil if it is one value
}

// SeriesFiles returns the carbon and price files that the scenario has read.
func (s *Scenario) SeriesFiles() (paths []string) {
	for _, site := range s.config.Grid.Sites {
		paths = append(paths, site.Carbon.Name, site.Price.Name)
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return path == "" })
}

func (s *Scenario) buildSignals(sites []listed) error {
	carbon, err := s.feeds("carbon", s.File.Carbon, sites, series.Carbon,
		func(l *listed, c *setup.Site) (*Series, *power.Signal) { return l.Carbon, &c.Carbon })
	if err != nil {
		return err
	}
	price, err := s.feeds("price", s.File.Price, sites, series.Price,
		func(l *listed, c *setup.Site) (*Series, *power.Signal) { return l.Price, &c.Price })
	if err != nil {
		return err
	}
	switch objective := s.File.Objective; {
	case objective["carbon"] > 0 && carbon == nil:
		return s.Errorf("objective", "this needs the sites' carbon intensity, as in --set carbon=FILE")
	case objective["cost"] > 0 && price == nil:
		return s.Errorf("objective", "this needs the sites' price, as in --set price=FILE")
	}
	return s.align(slices.Concat(carbon, price))
}

// feeds reads one quantity for every site, or for none. A site without it would look free.
func (s *Scenario) feeds(quantity string, shared []Series, sites []listed, read func(string, series.Options) (*series.Series, error),
	of func(*listed, *setup.Site) (*Series, *power.Signal)) (feeds []feed, err error) {
	if shared, err = unfold(shared); err != nil {
		return nil, s.Errorf(quantity, "%w", err)
	}
	var lacking *listed
	unused := len(shared) > 0
	for i := range sites {
		own, into := of(&sites[i], &s.config.Grid.Sites[i])
		f := feed{key: quantity, into: into}
		switch {
		case own != nil:
			f.Series, f.key = *own, sites[i].key+"."+quantity
		case len(shared) > 0:
			f.Series, unused = shared[i%len(shared)], false
		default:
			lacking = cmp.Or(lacking, &sites[i])
			continue
		}
		if f.Value != nil && *f.Value < 0 && quantity == "carbon" {
			return nil, s.Errorf(f.key, "%g g/kWh is negative", *f.Value)
		}
		if f.File != "" {
			o := series.Options{Column: f.Column, Unit: f.Unit, Locale: table.Locale{Zone: f.Zone, Dates: f.Dates, Decimal: f.Decimal, Section: f.key}}
			if own == nil && s.source.At(quantity).IsList() {
				o.Section += ".*"
			}
			f.dated, err = once(s.options.Files, func() (*series.Series, error) { return read(f.File, o) }, quantity, f.Series)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil, s.Errorf(f.key, "%w", err)
		} else if err != nil {
			return nil, err
		}
		feeds = append(feeds, f)
	}
	if unused {
		return nil, s.Errorf(quantity, "this would change nothing, because every site has its own: set those, as in sites.%s.%s", sites[0].Name, quantity)
	}
	if lacking != nil && feeds != nil {
		return nil, s.Errorf(lacking.key, "site %q has no %s, and others have: give it one, or give one for the whole grid", lacking.Name, quantity)
	}
	return feeds, nil
}

// unfold replaces each folder with its files.
func unfold(list []Series) (all []Series, err error) {
	for _, one := range list {
		if info, err := os.Stat(one.File); err != nil || !info.IsDir() {
			all = append(all, one)
			continue
		}
		entries, err := os.ReadDir(one.File)
		if err != nil {
			return nil, err
		}
		entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return e.IsDir() || strings.HasPrefix(e.Name(), ".") })
		if len(entries) == 0 {
			return nil, fmt.Errorf("the folder %s has no files", one.File)
		}
		for _, e := range entries {
			all = append(all, one)
			all[len(all)-1].File = filepath.Join(one.File, e.Name())
		}
	}
	return all, nil
}

// align turns dates into simulated time, and refuses a series that cannot cover the run.
func (s *Scenario) align(feeds []feed) error {
	if len(feeds) == 0 {
		return nil
	}
	from, to := s.leastRun()
	zero := s.zeroDate(feeds)
	for _, f := range feeds {
		if f.dated == nil {
			*f.into = power.Signal{Times: []time.Duration{0}, Values: []float64{*f.Value}, End: workload.Forever}
			continue
		}
		const layout = "2006-01-02 15:04"
		at, ok := f.covering(zero, from, to)
		if !ok {
			return s.Errorf(f.key, "%s does not cover the run: it spans %s to %s UTC, and the run needs %s to %s, or those dates of another year; "+
				"the key start sets the date of time 0", f.File, f.dated.Times[0].Format(layout), f.dated.End.Format(layout),
				zero.Add(from).Format(layout), zero.Add(to).Format(layout))
		}
		for _, gap := range f.dated.Gaps {
			if gap.To.After(at.Add(from)) && gap.From.Before(at.Add(max(to, from+1))) {
				return s.Errorf(f.key, "%s has a gap from %s to %s UTC, and the run needs %s to %s; fill the gap, or set start to move the run",
					f.File, gap.From.Format(layout), gap.To.Format(layout), at.Add(from).Format(layout), at.Add(to).Format(layout))
			}
		}
		*f.into, _ = once(s.options.Files, func() (power.Signal, error) { return f.signal(at), nil }, fmt.Sprintf("%p", f.dated), at)
	}
	return nil
}

func (f *feed) signal(zero time.Time) power.Signal {
	signal := power.Signal{Name: f.File, Times: make([]time.Duration, len(f.dated.Times)), Values: f.dated.Values, End: f.dated.End.Sub(zero)}
	for i, t := range f.dated.Times {
		signal.Times[i] = t.Sub(zero)
	}
	for _, gap := range f.dated.Gaps {
		signal.Gaps = append(signal.Gaps, power.Gap{From: gap.From.Sub(zero), To: gap.To.Sub(zero)})
	}
	return signal
}

// zeroDate returns the date of time 0. If nothing gives one, it is when all series have begun.
func (s *Scenario) zeroDate(feeds []feed) (zero time.Time) {
	switch {
	case s.File.Start != nil:
		return s.File.Start.UTC()
	case s.jobs != nil && !s.jobs.Epoch.IsZero():
		return s.jobs.Epoch.UTC()
	}
	for _, f := range feeds {
		if f.dated != nil && f.dated.Times[0].After(zero) {
			zero = f.dated.Times[0]
		}
	}
	return zero
}

// covering moves the date of time 0 by the fewest whole years that put the run within the series.
func (f *feed) covering(zero time.Time, from, to time.Duration) (time.Time, bool) {
	start := zero.Add(from)
	for years := range 2 * 230 { // dates are from 1970 to 2199
		moved := start.AddDate((years+1)/2*(1-years%2*2), 0, 0)
		if !moved.Before(f.dated.Times[0]) && !moved.Add(to-from).After(f.dated.End) {
			return moved.Add(-from), true
		}
	}
	return zero, false
}

// leastRun returns the time that the scenario's run spans whatever the policy does.
func (s *Scenario) leastRun() (from, to time.Duration) {
	span := s.Span()
	if s.jobs == nil {
		if span.ByRows {
			return 0, 0
		}
		return span.From, span.To
	}
	episode, _ := s.Episode(0, span) // checkSpan has passed
	if episode.To != workload.Forever {
		return episode.From, episode.To
	}
	for _, job := range episode.Workload.Jobs {
		if to = max(to, job.EarliestStart()); job.Duration != workload.Forever && !episode.UntilPlaced {
			to = max(to, job.EarliestStart()+job.Duration)
		}
	}
	return episode.From, to
}
