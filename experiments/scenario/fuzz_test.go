package scenario

import (
	"regexp"
	"strings"
	"testing"

	"github.com/joulegym/joulegym/internal/yamlfile"
)

// FuzzBuild checks that any scenario is built or refused, without a panic.
func FuzzBuild(f *testing.F) {
	for _, name := range Builtins() {
		text, _ := Text(name)
		f.Add(text)
	}
	f.Add([]byte("version: 1\nsites: [&s {hosts: {cores: 1, power: dell-r710}}, {<<: *s, name: b}]\nworkload: {trace: t}"))
	leavesFolder := regexp.MustCompile(`(^|\W)/|\.\.|\\`)
	f.Fuzz(func(t *testing.T, text []byte) {
		if leavesFolder.Match(text) {
			t.Skip("it might name a file of the machine")
		}
		source, err := yamlfile.Parse("s.yaml", text)
		if err == nil {
			_, err = Build("s", source, Options{})
		}
		if err != nil && strings.Contains(err.Error(), "%!") && !strings.Contains(string(text), "%") {
			t.Fatalf("a malformed message: %v", err)
		}
	})
}

func TestBadYAMLNamesTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"sites:\n\t- name: a":                    "indent with spaces",
		"version:\u00a01\nsites: []":             "no-break spaces",
		"```yaml\nversion: 1\n```":               "delete the lines",
		"a: {" + strings.Repeat("?,", 300_000):   "past the limit of 250000 values",
		"a: &a [*a]":                             "levels of nesting",
		strings.Repeat("#", yamlfile.MaxBytes+1): "past the limit of 1 MiB",
	} {
		if _, err := yamlfile.Parse("s.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one with %q", err, want)
		}
	}
}
