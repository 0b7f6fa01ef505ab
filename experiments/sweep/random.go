package sweep

import (
	"encoding"
	"math"
	"strconv"

	"github.com/joulegym/joulegym/internal/stream"
	"github.com/joulegym/joulegym/internal/units"
	"github.com/joulegym/joulegym/internal/yamlfile"
)

// interval is a range that values are drawn from.
type interval struct {
	Min   string `yaml:"min" required:"true"`
	Max   string `yaml:"max" required:"true"`
	Log   bool   `yaml:"log"`
	Whole bool   `yaml:"whole"`
}

// draw returns n values from a list or an interval. Each key has a stream of its own, so more samples
// or more keys leave the earlier draws as they were.
func (a *axis) draw(written *yamlfile.Value, n int, seed int64) ([]value, error) {
	random, drawn := stream.New(seed, "sweep "+a.key), make([]value, n)
	if written.IsList() || written.IsScalar() {
		choices, err := a.list(written)
		for i := 0; i < n && err == nil; i++ {
			drawn[i] = choices[random.IntN(len(choices))]
		}
		return drawn, err
	}
	var in interval
	if err := written.Decode(&in); err != nil {
		return nil, err
	}
	low, high, unit, ok := in.bounds()
	switch {
	case !ok:
		return nil, a.errorf("min and max must both be numbers, times, sizes or bandwidths, not %q and %q", in.Min, in.Max)
	case low >= high:
		return nil, a.errorf("min, %s, is not below max, %s", in.Min, in.Max)
	case in.Log && low <= 0:
		return nil, a.errorf("with log: true, min must be more than 0")
	case in.Whole && (low != math.Trunc(low) || high != math.Trunc(high)):
		return nil, a.errorf("with whole: true, min and max must be whole numbers")
	}
	for i := range drawn {
		x := in.at(random.Float64(), low, high)
		text := strconv.FormatFloat(x, 'f', -1, 64) + unit
		if drawn[i] = (value{yamlfile.Literal(written.Where(), text), text}); unit == "" {
			drawn[i].shown = x
		}
	}
	return drawn, nil
}

// at returns the value that lies a share of the way from low to high.
func (in interval) at(share, low, high float64) float64 {
	end := high
	if in.Whole {
		end++ // rounding down then gives high its full chance
	}
	x := low*(1-share) + end*share
	if in.Log {
		x = math.Exp(math.Log(low)*(1-share) + math.Log(end)*share)
	}
	if in.Whole {
		x = math.Floor(x)
	} else { // six digits can be read, and are the same on every processor
		x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 6, 64), 64)
	}
	return min(max(x, low), high)
}

// bounds reads both ends as the same kind of quantity, in the unit that it returns.
func (in interval) bounds() (low, high float64, unit string, ok bool) {
	for _, kind := range []struct {
		unit  string
		worth float64
		read  func(string) (float64, error)
	}{
		{"", 1, func(text string) (float64, error) { return strconv.ParseFloat(text, 64) }},
		{"", 1, quantity[units.Ratio]},
		{"s", 1e9, quantity[units.Duration]},
		{"MiB", 1 << 20, quantity[units.Bytes]},
		{"Mbit/s", 1e6, quantity[units.Rate]},
	} {
		low, err1 := kind.read(in.Min)
		high, err2 := kind.read(in.Max)
		if err1 == nil && err2 == nil && math.Abs(high-low) <= math.MaxFloat64 {
			return low / kind.worth, high / kind.worth, kind.unit, true
		}
	}
	return 0, 0, "", false
}

func quantity[Q ~int64 | ~float64](text string) (float64, error) {
	var q Q
	err := any(&q).(encoding.TextUnmarshaler).UnmarshalText([]byte(text))
	return float64(q), err
}
