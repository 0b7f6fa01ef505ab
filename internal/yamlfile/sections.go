package yamlfile

import (
	"maps"
	"reflect"
	"slices"
)

// Sections are further keys of a struct that are known only when the program runs, each with a struct of
// settings. Embed them with the tag yaml:",inline", and fill them with the defaults before Decode.
type Sections map[string]Section

// Section is a struct of settings that can be written on or off.
type Section struct {
	Settings any
	Off      bool
}

// MarshalYAML writes the settings, or null if they are off.
func (s Section) MarshalYAML() (any, error) {
	if s.Off {
		return nil, nil
	}
	return s.Settings, nil
}

// HasKey reports whether one of a struct's own fields has this key.
func HasKey(settings any, key string) bool {
	names, _ := fields(reflect.TypeOf(settings))
	return slices.Contains(names, key)
}

// sectionsOf returns the Sections that a struct embeds, as a copy that it alone holds, or nil.
func sectionsOf(settings reflect.Value) Sections {
	field, ok := settings.Type().FieldByName("Sections")
	if !ok || field.Type != reflect.TypeFor[Sections]() {
		return nil
	}
	sections := settings.FieldByIndex(field.Index).Addr().Interface().(*Sections)
	*sections = maps.Clone(*sections)
	return *sections
}

// decode lays a value over the section of a name.
func (s Sections) decode(name string, v *Value, key string) error {
	if v.isNull() {
		return nil
	}
	settings := reflect.ValueOf(s[name].Settings)
	pointer := reflect.New(reflect.PointerTo(settings.Type())).Elem()
	pointer.Set(pointerTo(settings))
	if err := v.decodePointer(pointer, key); err != nil {
		return err
	}
	if !pointer.IsNil() {
		settings = pointer.Elem()
	}
	s[name] = Section{settings.Interface(), pointer.IsNil()}
	return nil
}
