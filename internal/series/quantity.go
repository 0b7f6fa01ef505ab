package series

import (
	"math"
	"regexp"
	"strings"

	"github.com/joulegym/joulegym/internal/table"
)

// quantity is what a series may hold.
type quantity struct {
	name     string
	words    []string // that its column's key may contain, best first
	unlike   []string // words of columns that hold something else
	signed   bool
	examples string
	// unit returns the worth of the unit in a column's name, or else that of the usual unit.
	unit func(table.Name) (worth float64, stated bool)
	// evident is a value so high that a column which reaches it can only be in the usual unit.
	evident float64
}

var carbon = quantity{
	name:     "carbon intensity",
	words:    []string{"lca", "lifecycle", "intensity", "co2", "carbon"},
	unlike:   []string{"price", "percent", "pct"},
	examples: `"carbon (g/kWh)" or "carbon (kg/kWh)"`,
	unit: func(n table.Name) (float64, bool) {
		m := massPerEnergy.FindStringSubmatch(n.Key)
		if m == nil {
			return 1, false
		}
		grams := map[string]float64{"g": 1, "kg": 1e3, "lb": 453.59237, "t": 1e6}
		return grams[m[1]] / kWhIn(m[2]), true
	},
	evident: 5, // no grid emits 5 kg for each kWh
}

var price = quantity{
	name:     "price",
	words:    []string{"price", "lmp", "cost", "tariff"},
	unlike:   []string{"co2", "carbon"},
	signed:   true,
	examples: `"price (EUR/MWh)" or "price (USD/kWh)"`,
	unit: func(n table.Name) (float64, bool) {
		m := energy.FindStringSubmatch(n.Key)
		switch {
		case m == nil:
			return 1, false
		case cents.MatchString(strings.ToLower(n.Text)):
			return 0.01 / kWhIn(m[1]), true
		}
		return 1 / kWhIn(m[1]), true
	},
	evident: math.Inf(1), // currencies differ too much
}

var (
	massPerEnergy = regexp.MustCompile(`(kg|lb|g|t)(?:s|rams?|ons?|onnes?)?(?:co2(?:eq?)?)?(?:per)?([km])wh`)
	energy        = regexp.MustCompile(`([km])wh`)
	cents         = regexp.MustCompile(`(¢|cents?|pence|(^|[^a-z])(c|ct|p))[ _/]*(per[ _]*)?[km]wh`)
)

func kWhIn(prefix string) float64 {
	if prefix == "m" {
		return 1000
	}
	return 1
}
