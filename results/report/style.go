package report

import (
	"encoding/json"
	"fmt"
	"image/color"

	"github.com/joulegym/joulegym/python"
)

// shared is what the report's pictures share with those of Python's joulegym.plot.
var shared = func() (s struct {
	// Colours has one for each thing that a host can do. Empty and full are the ends of the scale of load.
	Colours map[string]hexColour
	// LineColours are those of Okabe and Ito, which colour-blind readers can tell apart, without their yellow.
	LineColours []hexColour `json:"line_colours"`
	// StateLabels are what a legend calls the states among Colours.
	StateLabels map[string]string `json:"state_labels"`
	// EnergyParts are the columns of runs.parquet that add up to energy_kwh. Like names one of Colours.
	EnergyParts []struct{ Column, Label, Like string } `json:"energy_parts"`
	Waits       []waitClass
	// TimeUnits are those for an axis that is longer than some time, the longest first.
	TimeUnits []struct {
		AboveS  float64 `json:"above_s"`
		Seconds float64
		Name    string
	} `json:"time_units"`
}) {
	if err := json.Unmarshal(python.Style, &s); err != nil {
		panic(err)
	}
	return s
}()

// waitClass colours the jobs that waited at least some time, and less than those of the next class.
type waitClass struct {
	FromS  float64 `json:"from_s"`
	Label  string
	Colour hexColour
}

type hexColour color.RGBA

func (c *hexColour) UnmarshalText(text []byte) error {
	c.A = 255
	_, err := fmt.Sscanf(string(text), "#%02x%02x%02x", &c.R, &c.G, &c.B)
	return err
}

func colourOf(name string) color.RGBA { return color.RGBA(shared.Colours[name]) }

// timeUnit returns the unit that suits an axis of so many seconds.
func timeUnit(span float64) (seconds float64, name string) {
	for _, unit := range shared.TimeUnits {
		if span > unit.AboveS {
			return unit.Seconds, unit.Name
		}
	}
	return 1, "s"
}
