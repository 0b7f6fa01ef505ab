package yamlfile

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Flag returns the value that a command line gives. Lists, maps and quoted text are YAML; anything else
// is taken as typed, so that a path may hold any character.
func Flag(origin, text string) (*Value, error) {
	if text == "" || !strings.ContainsAny(text[:1], `[{"'`) {
		return Literal(origin, text), nil
	}
	v, err := Parse(origin, []byte(text))
	if err == nil {
		v.forgetLines()
	}
	return v, err
}

// Literal returns a scalar from a command line.
func Literal(origin, text string) *Value {
	return &Value{kind: yaml.ScalarNode, text: text, source: &source{name: origin}}
}

func (v *Value) forgetLines() {
	v.line = 0
	for _, child := range slices.Concat(v.keys, v.items) {
		child.forgetLines()
	}
}

// split takes a dotted key apart. It also accepts hosts[0] for hosts.0.
func split(key string) []string {
	return strings.FieldsFunc(key, func(r rune) bool { return r == '.' || r == '[' || r == ']' })
}

// index finds a map's key, or a list's item by its number or its name.
func (v *Value) index(step string) int {
	if !v.IsList() {
		return slices.IndexFunc(v.keys, func(k *Value) bool { return k.text == step })
	}
	if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(v.items) {
		return i
	}
	return slices.IndexFunc(v.items, func(item *Value) bool { return item.Has("name") && item.At("name").text == step })
}

func (v *Value) find(key string) (nearest *Value, found bool) {
	for _, step := range split(key) {
		i := v.index(step)
		if i < 0 {
			return v, false
		}
		v = v.items[i]
	}
	return v, true
}

// At returns the value at a dotted key or, if there is none, the nearest one above it.
func (v *Value) At(key string) *Value {
	nearest, _ := v.find(key)
	return nearest
}

// Has reports whether a dotted key has a value other than null.
func (v *Value) Has(key string) bool {
	at, found := v.find(key)
	return found && !at.isNull()
}

// With returns a copy in which a dotted key has another value. In a list, a step of the key is a
// number, an item's name, or * for all items.
func (v *Value) With(key string, to *Value) (*Value, error) {
	steps := split(key)
	if len(steps) == 0 || len(steps) > MaxDepth {
		return nil, to.Errorf("%q is not a key, such as agents.idle_shutdown.after", key)
	}
	return v.with(steps, to)
}

// Replaced returns the scalar that stood here until With gave it keys, or nil.
func (v *Value) Replaced() *Value { return v.replaced }

func (v *Value) with(steps []string, to *Value) (_ *Value, err error) {
	if len(steps) == 0 {
		return to, nil
	}
	if v == nil || v.IsScalar() {
		v = &Value{kind: yaml.MappingNode, source: to.source, line: to.line, replaced: v}
	}
	c, step := *v, steps[0]
	c.items = slices.Clone(v.items)
	switch i := v.index(step); {
	case i >= 0:
		c.items[i], err = c.items[i].with(steps[1:], to)
	case v.IsList() && step == "*":
		for i := 0; i < len(c.items) && err == nil; i++ {
			c.items[i], err = c.items[i].with(steps[1:], to)
		}
	case v.IsList():
		err = to.Errorf("the list has no item %q: give a number from 0 to %d, a name or *", step, len(v.items)-1)
	default:
		var item *Value
		item, err = item.with(steps[1:], to)
		key := &Value{kind: yaml.ScalarNode, text: step, source: to.source, line: to.line}
		c.keys, c.items = append(slices.Clip(v.keys), key), append(c.items, item)
	}
	return &c, err
}
