package policies

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/internal/yamlfile"
)

// ParseSpec takes name:key=value,key=value apart.
func ParseSpec(spec string) (name string, options *yamlfile.Value, err error) {
	name, list, _ := strings.Cut(spec, ":")
	origin := fmt.Sprintf("policy %q", spec)
	options = yamlfile.Literal(origin, "")
	for option := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
		key, value, ok := strings.Cut(option, "=")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		if !ok || value == "" {
			return "", nil, fmt.Errorf("%s: write each option as key=value, not %q", origin, option)
		}
		if options, err = options.With(key, yamlfile.Literal(origin, value)); err != nil {
			return "", nil, err
		}
	}
	return strings.TrimSpace(name), options, nil
}

// Members splits a spec at each +, except in a number such as 1e+3.
func Members(spec string) []string {
	var members []string
	for part := range strings.SplitSeq(spec, "+") {
		if n := len(members); n > 0 && part != "" && unicode.IsDigit(rune(part[0])) && strings.Contains(members[n-1], "=") {
			members[n-1] += "+" + part
		} else {
			members = append(members, strings.TrimSpace(part))
		}
	}
	return members
}

// Joined returns the maker of a spec's members together, each resolved by resolve.
func Joined(spec string, resolve func(member string) (Maker, error)) (Maker, error) {
	var makers []Maker
	for _, member := range Members(spec) {
		m, err := resolve(member)
		if err != nil {
			return nil, err
		}
		makers = append(makers, m)
	}
	join := func() (env.Policy, error) {
		members := make([]env.Policy, len(makers))
		for i, m := range makers {
			members[i] = m()
		}
		return env.Join(members...)
	}
	if _, err := join(); err != nil {
		return nil, fmt.Errorf("the policies in %q cannot be joined: %w", spec, err)
	}
	return func() env.Policy {
		p, _ := join() // the same policies were joined above
		return p
	}, nil
}
