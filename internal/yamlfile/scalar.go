package yamlfile

import (
	"encoding"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/joulegym/joulegym/internal/suggest"
	"github.com/joulegym/joulegym/internal/units"
)

func (v *Value) decodeScalar(into reflect.Value, key string) error {
	if !v.IsScalar() {
		return v.fail(key, errors.New("expected a single value, not a list or keys"))
	}
	if err := setText(into, v.text); err != nil {
		return v.fail(key, err)
	}
	return nil
}

func setText(into reflect.Value, text string) error {
	switch target := into.Addr().Interface().(type) {
	case encoding.TextUnmarshaler:
		return target.UnmarshalText([]byte(text))
	case *time.Duration:
		return (*units.Duration)(target).UnmarshalText([]byte(text))
	}
	switch into.Kind() {
	case reflect.String:
		into.SetString(text)
		return nil
	case reflect.Bool:
		on, ok := parseSwitch(text)
		if !ok {
			return fmt.Errorf("%q is neither true nor false", text)
		}
		into.SetBool(on)
		return nil
	}
	number, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	switch {
	case err != nil || math.IsNaN(number) || math.IsInf(number, 0):
		return fmt.Errorf("%q is not a number, such as 200 or 1.5", text)
	case into.CanFloat():
		into.SetFloat(number)
	case number != math.Trunc(number):
		return fmt.Errorf("%s is not a whole number", text)
	case math.Abs(number) > 1<<53 || into.OverflowInt(int64(number)):
		return fmt.Errorf("%s is past the limit on whole numbers", text)
	default:
		into.SetInt(int64(number))
	}
	return nil
}

func parseSwitch(text string) (on, ok bool) {
	text = strings.ToLower(text)
	on = text == "true" || text == "on" || text == "yes"
	return on, on || text == "false" || text == "off" || text == "no"
}

// obey checks a decoded field against the rules in its tags.
func obey(field reflect.Value, tags reflect.StructTag, written *Value) error {
	if field = reflect.Indirect(field); written.isNull() || !field.IsValid() {
		return nil
	}
	if choices := strings.Fields(tags.Get("oneof")); len(choices) > 0 {
		field.SetString(strings.ToLower(field.String()))
		if !slices.Contains(choices, field.String()) {
			return suggest.Unknown("choice", written.text, choices)
		}
	}
	for _, rule := range []struct {
		tag, fault string
		broken     func(v, bound float64) bool
	}{
		{"min", "%s is below the least allowed, %s", func(v, bound float64) bool { return v < bound }},
		{"above", "%s must be more than %s", func(v, bound float64) bool { return v <= bound }},
		{"max", "%s is past the limit of %s", func(v, bound float64) bool { return v > bound }},
	} {
		text, ok := tags.Lookup(rule.tag)
		if !ok {
			continue
		}
		bound := reflect.New(field.Type()).Elem()
		if err := setText(bound, text); err != nil {
			panic("yamlfile: a bad bound in a struct tag: " + err.Error())
		}
		if rule.broken(magnitude(field), magnitude(bound)) {
			return fmt.Errorf(rule.fault, written.text, text)
		}
	}
	return nil
}

func magnitude(v reflect.Value) float64 {
	if v.CanFloat() {
		return v.Float()
	}
	return float64(v.Int())
}

// Describe lists a struct's keys with their present values, as key=value. A nil pointer has no value.
func Describe(settings any) []string {
	v := reflect.ValueOf(settings)
	names, fields := fields(v.Type())
	for i, f := range fields {
		var value any = "none"
		if field := reflect.Indirect(v.FieldByIndex(f.Index)); field.IsValid() {
			value = field.Interface()
		}
		if m, ok := value.(encoding.TextMarshaler); ok {
			text, _ := m.MarshalText()
			value = string(text)
		}
		names[i] = fmt.Sprintf("%s=%v", names[i], value)
	}
	return names
}
