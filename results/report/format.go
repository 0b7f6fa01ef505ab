package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/joulegym/joulegym/results"
)

// none stands for a figure that is undefined.
const none = "-"

// fixed writes v with thousands separators. What would round to zero keeps two digits instead.
func fixed(v float64, decimals int) string {
	switch size := math.Abs(v); {
	case math.IsNaN(v):
		return none
	case size == 0:
		v = 0 // not minus zero
	case size < 0.5*math.Pow10(-decimals), size >= 1e15:
		return strconv.FormatFloat(v, 'g', 2, 64)
	}
	text := strconv.FormatFloat(v, 'f', decimals, 64)
	whole, _, _ := strings.Cut(text, ".")
	for i := len(whole) - 3; i > 0 && text[i-1] != '-'; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

func signed(v float64, decimals int) string {
	if v > 0 {
		return "+" + fixed(v, decimals)
	}
	return fixed(v, decimals)
}

// decimalsFor returns how many decimals show the largest of values to so many digits. Whole
// numbers need none.
func decimalsFor(values []float64, digits int) int {
	largest, whole := 0.0, true
	for _, v := range values {
		if !math.IsNaN(v) {
			largest, whole = max(largest, math.Abs(v)), whole && v == math.Trunc(v)
		}
	}
	if whole {
		return 0
	}
	return min(max(digits-1-int(math.Floor(math.Log10(largest))), 0), 5)
}

// printable keeps a user's text from breaking a line or steering a terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return ' '
	}, text)
}

func valueText(value any) string {
	switch v := value.(type) {
	case nil:
		return none
	case float64:
		return strconv.FormatFloat(v, 'g', 6, 64)
	}
	return printable(fmt.Sprint(value))
}

// shortKey drops as much of the front of a dotted key as leaves it apart from the other keys.
func shortKey(key string, keys []string) string {
	parts := strings.Split(key, ".")
	for n := 2; n < len(parts); n++ {
		end := strings.Join(parts[len(parts)-n:], ".")
		if !slices.ContainsFunc(keys, func(k string) bool { return k != key && strings.HasSuffix(k, end) }) {
			return printable(end)
		}
	}
	return printable(key)
}

func settingsText(settings []results.Setting, keys []string) string {
	var parts []string
	for _, key := range keys {
		if v := results.Value(settings, key); v != nil {
			parts = append(parts, shortKey(key, keys)+"="+valueText(v))
		}
	}
	return strings.Join(parts, ", ")
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fixed(float64(n), 0) + " " + noun
}

func capital(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

func mapped[T, U any](items []T, f func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}

// orNaN marks an undefined figure, for this package's own use.
func orNaN(v float64, defined bool) float64 {
	if !defined {
		return math.NaN()
	}
	return v
}
