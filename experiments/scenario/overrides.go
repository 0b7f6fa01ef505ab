package scenario

import (
	"fmt"
	"slices"
	"strings"

	"github.com/joulegym/joulegym/internal/yamlfile"
)

// Override returns a scenario's values with Values, Trace and Set applied.
func (o Options) Override(source *yamlfile.Value) (_ *yamlfile.Value, err error) {
	for i := 0; o.Values != nil && i < len(o.Values.Keys()); i++ {
		if source, err = source.With(o.Values.Keys()[i].Text(), o.Values.Items()[i]); err != nil {
			return nil, err
		}
	}
	if o.Trace != "" {
		if source, err = source.With("workload.trace", yamlfile.Literal("--trace", o.Trace)); err != nil {
			return nil, err
		}
	}
	for _, set := range o.Set {
		key, text, ok := strings.Cut(set, "=")
		if !ok {
			return nil, fmt.Errorf("--set %s: write KEY=VALUE, as in agents.idle_shutdown.after=60s", set)
		}
		value, err := yamlfile.Flag("--set "+set, strings.TrimSpace(text))
		if err != nil {
			return nil, err
		}
		if source, err = source.With(strings.TrimSpace(key), value); err != nil {
			return nil, err
		}
	}
	return source, nil
}

// forget clears the field of a key, unless an override has set it.
func forget[T any](s *Scenario, key string, field *T) {
	if !s.overrides(key) {
		*field = *new(T)
	}
}

// overrides reports whether a key, or one directly below it, was set from outside the scenario's file.
func (s *Scenario) overrides(key string) bool {
	outside := func(v *yamlfile.Value) bool { return !v.SameSource(s.source) }
	return s.source.Has(key) && (outside(s.source.At(key)) || slices.ContainsFunc(s.source.At(key).Items(), outside))
}

// given reports whether any of these keys of the workload was set by an override, or else by the file.
func (s *Scenario) given(overridden bool, keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool {
		return s.source.Has("workload."+key) && s.source.At("workload."+key).SameSource(s.source) != overridden
	})
}
