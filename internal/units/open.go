package units

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Timer is a Duration that may also be off.
type Timer Duration

// Never is a Timer that is off.
const Never Timer = math.MaxInt64

// Ratio is a number that is not negative, written 0.01 or 1%, or is unlimited, which is +Inf.
type Ratio float64

func isOneOf(text []byte, words ...string) bool {
	return slices.Contains(words, strings.ToLower(strings.TrimSpace(string(text))))
}

// UnmarshalText reads a time, or off.
func (t *Timer) UnmarshalText(text []byte) error {
	if isOneOf(text, "off", "never", "false", "no") {
		*t = Never
		return nil
	}
	return (*Duration)(t).UnmarshalText(text)
}

// MarshalText writes the timer so that UnmarshalText reads it back.
func (t Timer) MarshalText() ([]byte, error) {
	if t == Never {
		return []byte("off"), nil
	}
	return Duration(t).MarshalText()
}

// UnmarshalText reads a number, a percentage, or unlimited.
func (r *Ratio) UnmarshalText(text []byte) error {
	if isOneOf(text, "unlimited", ".inf") {
		text = []byte("inf")
	}
	number, percent := strings.CutSuffix(strings.TrimSpace(string(text)), "%")
	v, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || !(v >= 0) {
		return fmt.Errorf("%q is not a ratio, such as 0.01, 1%% or unlimited", text)
	}
	if percent {
		v /= 100
	}
	*r = Ratio(v)
	return nil
}

// MarshalText writes the ratio so that UnmarshalText reads it back.
func (r Ratio) MarshalText() ([]byte, error) {
	if math.IsInf(float64(r), 1) {
		return []byte("unlimited"), nil
	}
	return strconv.AppendFloat(nil, float64(r), 'g', -1, 64), nil
}
