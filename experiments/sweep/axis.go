package sweep

import (
	"fmt"
	"slices"
	"strings"

	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/internal/yamlfile"
)

// axis is a swept key. The keys of a grid vary each by itself, and all the random ones together.
type axis struct {
	key     string
	written *yamlfile.Value // the key in the file
	values  []value         // of a random key, one for each sample
	random  bool
}

// value is what a key is set to, and how the key's column shows that.
type value struct {
	set   *yamlfile.Value
	shown any
}

// axes returns the file's swept keys, those of the grid first.
func (f *file) axes(flags scenario.Options) (axes []*axis, err error) {
	for _, section := range []*yamlfile.Value{f.Grid, f.Random} {
		for i := 0; section != nil && i < len(section.Keys()); i++ {
			key := section.Keys()[i]
			a := &axis{key: key.Text(), written: key, random: section == f.Random}
			if a.random {
				a.values, err = a.draw(section.Items()[i], f.Samples, f.SampleSeed)
			} else {
				a.values, err = a.list(section.Items()[i])
			}
			if err == nil {
				err = a.checkAlone(axes, flags)
			}
			if err != nil {
				return nil, err
			}
			if axes = append(axes, a); len(axes) > maxKeys {
				return nil, a.errorf("that is past the limit of %d swept keys", maxKeys)
			}
		}
	}
	return axes, nil
}

func (a *axis) errorf(format string, args ...any) error {
	return a.written.Errorf("%s: %w", a.key, fmt.Errorf(format, args...))
}

// list takes a lone value as a list of one.
func (a *axis) list(written *yamlfile.Value) ([]value, error) {
	items := written.Items()
	if written.IsScalar() && written.Text() != "" {
		items = []*yamlfile.Value{written}
	} else if !written.IsList() || len(items) == 0 {
		return nil, a.errorf("give a dotted key a list of values, as in agents.idle_shutdown.after: [60s, 300s]")
	}
	values, seen := make([]value, len(items)), map[string]bool{}
	for i, item := range items {
		shown, err := yamlfile.Plain(item)
		if err != nil {
			return nil, a.errorf("%w", err)
		}
		text := fmt.Sprint(shown)
		if seen[text] {
			return nil, item.Errorf("%s: %s is listed twice", a.key, text)
		}
		values[i], seen[text] = value{item, shown}, true
	}
	return values, nil
}

// checkAlone refuses a key that would undo another or a flag, or do nothing, for then
// a column would not say what ran.
func (a *axis) checkAlone(others []*axis, flags scenario.Options) error {
	for _, other := range others {
		if covers(a.key, other.key) || covers(other.key, a.key) {
			return a.errorf("it overlaps the swept key %s", other.key)
		}
	}
	if covers("training.algo", a.key) {
		return a.errorf("list the learners under policies instead")
	}
	if flags.Trace != "" && covers(a.key, traceKey) {
		return a.errorf("it is swept, so --trace cannot set it too")
	}
	for _, set := range flags.Set {
		if key, _, _ := strings.Cut(set, "="); covers(a.key, key) {
			return a.errorf("it is swept, so --set %s cannot set it too", set)
		}
	}
	return nil
}

// covers reports whether setting one dotted key also sets another.
func covers(key, other string) bool {
	steps := func(key string) []string {
		return strings.FieldsFunc(key, func(r rune) bool { return strings.ContainsRune(".[] ", r) })
	}
	outer, inner := steps(key), steps(other)
	return len(outer) <= len(inner) && slices.EqualFunc(outer, inner[:len(outer)], func(a, b string) bool { return a == b || a == "*" })
}
