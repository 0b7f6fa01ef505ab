package yamlfile

import (
	"encoding"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/joulegym/joulegym/internal/suggest"
	"go.yaml.in/yaml/v4"
)

// Defaulter is a struct with defaults, which Decode sets wherever it makes a new one.
type Defaulter interface{ SetDefaults() }

// Checker is a struct with rules beyond its fields' tags. Decode adds the place to its error.
type Checker interface{ Check() error }

// keyError is an error of a Checker that is about one dotted key below it.
type keyError interface {
	error
	Key() string
}

// Decoder is a type that can be written in more than one shape.
type Decoder interface{ DecodeYAML(*Value) error }

// Decode stores the value in what into points to, over what is there.
//
// Struct fields are named by their yaml tags, and unknown keys are errors. Further tags state rules:
// required:"true", oneof:"a b", and min, above and max, whose bounds are written like the value. A
// pointer to a struct can be written on or off. A *Value field keeps its value undecoded.
func (v *Value) Decode(into any) error { return v.decode(reflect.ValueOf(into).Elem(), "") }

func (v *Value) fail(key string, err error) error {
	if key == "" {
		return v.Errorf("%w", err)
	}
	return v.Errorf("%s: %w", key, err)
}

func (v *Value) decode(into reflect.Value, key string) error {
	if v.isNull() {
		return nil
	}
	switch target := into.Addr().Interface().(type) {
	case **Value:
		*target = v
		return nil
	case Decoder:
		return target.DecodeYAML(v)
	case encoding.TextUnmarshaler:
		return v.decodeScalar(into, key)
	}
	switch into.Kind() {
	case reflect.Pointer:
		return v.decodePointer(into, key)
	case reflect.Struct:
		return v.decodeStruct(into, key)
	case reflect.Slice:
		return v.decodeList(into, key)
	case reflect.Map:
		return v.decodeMap(into, key)
	}
	return v.decodeScalar(into, key)
}

func fresh(t reflect.Type) reflect.Value {
	p := reflect.New(t)
	if d, ok := p.Interface().(Defaulter); ok {
		d.SetDefaults()
	}
	return p
}

// pointerTo returns a pointer to a copy of a value.
func pointerTo(v reflect.Value) reflect.Value {
	p := reflect.New(v.Type())
	p.Elem().Set(v)
	return p
}

func (v *Value) decodePointer(into reflect.Value, key string) error {
	on, isSwitch := parseSwitch(v.text)
	isSwitch = isSwitch && into.Type().Elem().Kind() == reflect.Struct
	if isSwitch && !on {
		into.SetZero()
		return nil
	}
	if into.IsNil() {
		into.Set(fresh(into.Type().Elem()))
	} else {
		into.Set(pointerTo(into.Elem())) // what was there may be a default that others share
	}
	if isSwitch {
		v = &Value{kind: yaml.MappingNode, source: v.source, line: v.line}
	}
	return v.decode(into.Elem(), key)
}

// decodeList takes a lone value as a list of one.
func (v *Value) decodeList(into reflect.Value, key string) error {
	items := v.items
	if !v.IsList() {
		items = []*Value{v}
	}
	list := reflect.MakeSlice(into.Type(), 0, len(items))
	for i, item := range items {
		if item.isNull() {
			return item.fail(key, errors.New("an item of the list is empty"))
		}
		element := fresh(into.Type().Elem()).Elem()
		if err := item.decode(element, join(key, strconv.Itoa(i))); err != nil {
			return err
		}
		list = reflect.Append(list, element)
	}
	into.Set(list)
	return nil
}

var errNotMap = errors.New("expected keys with values, as in {key: value}")

func (v *Value) decodeMap(into reflect.Value, key string) error {
	if v.kind != yaml.MappingNode {
		return v.fail(key, errNotMap)
	}
	into.Set(reflect.MakeMap(into.Type()))
	for i, k := range v.keys {
		element := fresh(into.Type().Elem()).Elem()
		if err := v.items[i].decode(element, join(key, k.text)); err != nil {
			return err
		}
		into.SetMapIndex(reflect.ValueOf(k.text), element)
	}
	return nil
}

// fields returns a struct's keys and their fields, with those of embedded structs.
func fields(t reflect.Type) (names []string, fields []reflect.StructField) {
	for _, f := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(f.Tag.Get("yaml"), ","); name != "" && name != "-" {
			names, fields = append(names, name), append(fields, f)
		}
	}
	return names, fields
}

func (v *Value) decodeStruct(into reflect.Value, key string) error {
	if v.kind != yaml.MappingNode {
		return v.fail(key, errNotMap)
	}
	names, fields := fields(into.Type())
	sections := sectionsOf(into)
	for i, k := range v.keys {
		if _, ok := sections[k.text]; ok {
			if err := sections.decode(k.text, v.items[i], join(key, k.text)); err != nil {
				return err
			}
			continue
		}
		at := slices.Index(names, k.text)
		if at < 0 {
			return k.fail(key, suggest.Unknown("key", k.text, append(names, slices.Sorted(maps.Keys(sections))...)))
		}
		item, field, itemKey := v.items[i], into.FieldByIndex(fields[at].Index), join(key, k.text)
		if err := item.decode(field, itemKey); err != nil {
			return err
		}
		if err := obey(field, fields[at].Tag, item); err != nil {
			return item.fail(itemKey, err)
		}
	}
	for i, f := range fields {
		if f.Tag.Get("required") != "" && !v.Has(names[i]) {
			return v.fail(key, fmt.Errorf("%q is missing", names[i]))
		}
	}
	if c, ok := into.Addr().Interface().(Checker); ok {
		err := c.Check()
		if below, ok := errors.AsType[keyError](err); ok && v.Has(below.Key()) {
			return v.At(below.Key()).fail(join(key, below.Key()), err)
		} else if err != nil {
			return v.fail(key, err)
		}
	}
	return nil
}

func join(key, step string) string { return strings.TrimPrefix(key+"."+step, ".") }
