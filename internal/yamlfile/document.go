// Package yamlfile reads settings from YAML files, with overrides from the command line. It remembers
// where each value came from, so that every error names its file and line, or its flag.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"go.yaml.in/yaml/v4"
)

// Limits on one file. Aliases count as the values that they stand for.
const (
	MaxBytes  = 1 << 20
	MaxValues = 250_000
	MaxDepth  = 32
)

// Value is a scalar, list or map, with its origin. It never changes, so documents share their parts.
type Value struct {
	kind   yaml.Kind
	text   string
	quoted bool
	keys   []*Value // of a map, beside its items
	items  []*Value
	source *source
	line   int

	replaced *Value // see Replaced
}

type source struct {
	name string // a file, or a flag as it was typed
	dir  string // that its paths are relative to
}

// Read parses the file at path.
func Read(path string) (*Value, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close() //nolint:errcheck // only read
	data, err := io.ReadAll(io.LimitReader(f, MaxBytes+1))
	if err != nil {
		return nil, err
	}
	return parse(&source{path, filepath.Dir(path)}, data)
}

// Parse parses a document that has no file. Its paths are relative to the working folder.
func Parse(name string, data []byte) (*Value, error) { return parse(&source{name: name}, data) }

func parse(from *source, data []byte) (*Value, error) {
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("%s: the file is past the limit of %d MiB", from.name, MaxBytes>>20)
	}
	// The library spends 400 bytes on a value, so a list that is plainly too long is not given to it.
	if bytes.Count(data, []byte(","))+bytes.Count(data, []byte("\n")) > MaxValues {
		return nil, fmt.Errorf("%s: the file is past the limit of %d values", from.name, MaxValues)
	}
	var root, second yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	err := decoder.Decode(&root)
	if err == nil {
		if err = decoder.Decode(&second); err == nil && second.Content[0].ShortTag() != "!!null" {
			return nil, fmt.Errorf("%s:%d: the file holds a second document", from.name, second.Line)
		}
	}
	if syntax, ok := errors.AsType[*yaml.LoadError](err); ok {
		return nil, fmt.Errorf("%s:%d: this is not valid YAML: %s%s", from.name, max(syntax.Mark.Line, 1), syntax.Message, hint(data))
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: %w", from.name, err)
	}
	if len(root.Content) == 0 {
		return nil, fmt.Errorf("%s: the file is empty", from.name)
	}
	return (&converter{source: from}).convert(root.Content[0], 0)
}

// hint names what editors and copying leave in a file, and the library's messages do not.
func hint(data []byte) string {
	switch {
	case bytes.Contains(data, []byte("```")):
		return " (delete the lines of ```)"
	case bytes.Contains(data, []byte("\u00a0")):
		return " (the file has no-break spaces: type them again)"
	case bytes.Contains(data, []byte("\t")):
		return " (the file has tabs: indent with spaces)"
	}
	return ""
}

// converter turns the library's nodes into Values, expanding aliases and merge keys within the limits.
type converter struct {
	source *source
	values int
}

func (c *converter) convert(n *yaml.Node, depth int) (*Value, error) {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	v := &Value{kind: n.Kind, text: n.Value, quoted: n.Style != 0, source: c.source, line: n.Line}
	if c.values++; c.values > MaxValues {
		return nil, v.Errorf("the file is past the limit of %d values, with its aliases expanded", MaxValues)
	}
	if depth > MaxDepth {
		return nil, v.Errorf("the file is past the limit of %d levels of nesting", MaxDepth)
	}
	children := make([]*Value, len(n.Content))
	for i, child := range n.Content {
		var err error
		if children[i], err = c.convert(child, depth+1); err != nil {
			return nil, err
		}
	}
	if n.Kind != yaml.MappingNode {
		v.items = children
		return v, nil
	}
	return v, v.fill(children)
}

// fill sets a map from its keys and values in turn.
func (v *Value) fill(pairs []*Value) error {
	var merged []*Value
	seen := map[string]bool{}
	add := func(key, item *Value) {
		seen[key.text], v.keys, v.items = true, append(v.keys, key), append(v.items, item)
	}
	for i := 0; i < len(pairs); i += 2 {
		switch key, item := pairs[i], pairs[i+1]; {
		case key.text == "<<" && item.kind == yaml.SequenceNode:
			merged = append(merged, item.items...)
		case key.text == "<<":
			merged = append(merged, item)
		case seen[key.text]:
			return key.Errorf("the key %q is given twice", key.text)
		default:
			add(key, item)
		}
	}
	for _, m := range merged {
		for i, key := range m.keys {
			if !seen[key.text] {
				add(key, m.items[i])
			}
		}
	}
	return nil
}

// Where returns "file:line", or the flag that gave the value.
func (v *Value) Where() string {
	if v.line == 0 {
		return v.source.name
	}
	return fmt.Sprintf("%s:%d", v.source.name, v.line)
}

// Errorf returns an error at this value.
func (v *Value) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", v.Where(), fmt.Errorf(format, args...))
}

// SameSource reports whether two values come from the same file or flag.
func (v *Value) SameSource(o *Value) bool { return v.source == o.source }

// SourceName returns the name of the file or the flag that the value is from.
func (v *Value) SourceName() string { return v.source.name }

// Text returns a scalar as it was written.
func (v *Value) Text() string { return v.text }

// IsScalar reports whether the value is neither a list nor a map.
func (v *Value) IsScalar() bool { return v.kind == yaml.ScalarNode }

// IsList reports whether the value is a list.
func (v *Value) IsList() bool { return v.kind == yaml.SequenceNode }

// Keys returns a map's keys in the order written.
func (v *Value) Keys() []*Value { return v.keys }

// Items returns a list's items, or a map's values beside its Keys.
func (v *Value) Items() []*Value { return v.items }

// Path returns a scalar as a path: relative to its file, or to the working folder if it has none.
func (v *Value) Path() string {
	if filepath.IsAbs(v.text) {
		return v.text
	}
	return filepath.Join(v.source.dir, v.text)
}

func (v *Value) isNull() bool {
	return v.IsScalar() && !v.quoted && (v.text == "" || v.text == "~" || v.text == "null")
}

// MarshalYAML writes the value as it was read.
func (v *Value) MarshalYAML() (any, error) { return v.node(), nil }

func (v *Value) node() *yaml.Node {
	n := &yaml.Node{Kind: v.kind, Value: v.text}
	if v.quoted && v.IsScalar() {
		n.Style = yaml.DoubleQuotedStyle
	}
	for i, item := range v.items {
		if v.kind == yaml.MappingNode {
			n.Content = append(n.Content, v.keys[i].node())
		}
		n.Content = append(n.Content, item.node())
	}
	return n
}

// Plain returns settings as the maps, lists and scalars that their YAML would hold, fit for JSON.
func Plain(settings any) (plain any, err error) {
	data, err := yaml.Marshal(settings)
	if err != nil {
		return nil, err
	}
	err = yaml.Unmarshal(data, &plain)
	return plain, err
}
