package series

import (
	"regexp"
	"slices"
	"strings"

	"github.com/joulegym/joulegym/internal/table"
)

// quantity is what a series may hold.
type quantity struct {
	name     string
	words    []string // that its column's name may have, best first
	unlike   []string // words of columns that hold something else
	signed   bool
	examples []string // of units
	// amount returns the worth of the words that stand before the energy in a unit.
	amount func(words table.Name) (worth float64, ok bool)
	// isEvident reports whether a column that states no unit can only be in the usual one, given its greatest value.
	isEvident func(name table.Name, greatest float64) bool
}

var carbon = quantity{
	name:     "carbon intensity",
	words:    []string{"lca", "lifecycle", "intensity", "co2", "carbon", "moer", "value"},
	unlike:   []string{"price", "percent", "pct", "share"},
	examples: []string{"g/kWh", "kg/kWh", "lb/MWh"},
	amount:   gramsIn,
	// No grid emits 5 kg for each kWh. WattTime gives pounds, and calls them a value or a marginal rate.
	isEvident: func(name table.Name, greatest float64) bool {
		_, hasMass := gramsIn(name)
		return greatest >= 5 && mentions(name, "intensity", "co2", "carbon") && !hasMass && !energy.MatchString(name.Text) &&
			!mentions(name, "twh", "moer", "aoer", "marginal", "watttime")
	},
}

var price = quantity{
	name:      "price",
	words:     []string{"price", "lmp", "cost", "tariff", "value"},
	unlike:    []string{"co2", "carbon"},
	signed:    true,
	examples:  []string{"EUR/MWh", "USD/kWh", "ct/kWh"},
	amount:    moneyIn,
	isEvident: func(table.Name, float64) bool { return false }, // currencies differ too much
}

var (
	energy = regexp.MustCompile(`(?i)^(.*?)(?:per)?[\W_]*(?:([kmg])wh(?:e|el)?|([kmg])(?:ilo|ega|iga)watt[\W_]*hours?)(?:[^a-z]|$)`)
	gas    = regexp.MustCompile(`co2(?:e(?:q(?:uiv(?:alents?)?)?)?)?`)
)

// unitIn returns the worth of the unit in a text, in grams or money for each kWh.
func (q quantity) unitIn(text string) (worth float64, ok bool) {
	m := energy.FindStringSubmatch(strings.ReplaceAll(text, "¢", " cent "))
	if m == nil {
		return 0, false
	}
	worth, ok = q.amount(table.NewName(m[1]))
	return worth / map[string]float64{"k": 1, "m": 1e3, "g": 1e6}[strings.ToLower(m[2]+m[3])], ok
}

// grams lacks mg, which in lower case may be a megagram, and the bare ton, which may be a short one.
var grams = map[string]float64{"g": 1, "gr": 1, "gram": 1, "gramme": 1, "kg": 1e3, "kilogram": 1e3,
	"lb": 453.59237, "pound": 453.59237, "t": 1e6, "tonne": 1e6, "metricton": 1e6}

// gramsIn returns the last mass that is a whole word, or is joined only to the gas, as in gCO2eq.
func gramsIn(name table.Name) (worth float64, ok bool) {
	text := strings.ReplaceAll(strings.Join(name.Words, " "), "metric ton", "metricton")
	for _, word := range slices.Backward(strings.Fields(gas.ReplaceAllString(text, " "))) {
		if worth, ok := grams[strings.TrimSuffix(word, "s")]; ok {
			return worth, true
		}
	}
	return 0, false
}

var (
	// hundredths matches the end of a name whose words are joined by spaces: c, c EUR, USc, EURct.
	hundredths = regexp.MustCompile(`(?:^| )(?:(?:eur|usd?)? ?(?:c|ct)|c ?(?:eur|usd|chf)|p|snt|gbx)$`)
	// scaledMoney matches thousands, millions and thousandths of a currency, which its name alone does not tell apart.
	scaledMoney = regexp.MustCompile(`(?:^| )(?:[km] ?(?:eur|usd|gbp)?|mills?)$`)
)

// moneyIn tells a currency from its hundredths. GBp is pence.
func moneyIn(name table.Name) (worth float64, ok bool) {
	text := strings.Join(name.Words, " ")
	if name.Has("cent", "cents", "centimes", "eurocent", "eurocents", "pence", "ct", "cts", "öre", "øre", "ore", "paise", "rappen", "rp") ||
		hundredths.MatchString(text) || strings.HasSuffix(name.Text, "GBp") {
		return 0.01, true
	}
	return 1, !scaledMoney.MatchString(text)
}

// mentions reports whether a name has any of these words. Long ones, and the gas, may be part of a
// compound such as carbonintensity.
func mentions(name table.Name, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		return name.Has(word) || (len(word) > 4 || word == "co2") && strings.Contains(name.Key, word)
	})
}
