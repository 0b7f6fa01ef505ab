package gpu

import (
	"strings"
	"unique"
)

// Models is the models of GPU that a job allows. The zero Models allows all, and like lists are equal by ==.
type Models struct{ names unique.Handle[string] }

// ParseModels reads names that are joined by |, commas or semicolons. Letter case does not matter.
func ParseModels(text string) Models {
	names := strings.FieldsFunc(strings.ToUpper(text), func(r rune) bool { return strings.ContainsRune("|,;", r) })
	for i := range names {
		names[i] = strings.TrimSpace(names[i])
	}
	joined := strings.Trim(strings.Join(names, "|"), "|")
	if joined == "" {
		return Models{}
	}
	return Models{unique.Make(joined)}
}

// Any reports whether it allows every model.
func (m Models) Any() bool { return m == Models{} }

// Allows reports whether it allows a model.
func (m Models) Allows(model string) bool {
	if m.Any() {
		return true
	}
	for name := range strings.SplitSeq(m.names.Value(), "|") {
		if len(name) == len(model) && strings.EqualFold(name, model) {
			return true
		}
	}
	return false
}

// String returns the names joined by |.
func (m Models) String() string {
	if m.Any() {
		return ""
	}
	return m.names.Value()
}

// MarshalText writes what String returns.
func (m Models) MarshalText() ([]byte, error) { return []byte(m.String()), nil }
