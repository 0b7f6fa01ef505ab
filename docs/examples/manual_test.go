package examples

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// readAll returns the text of the files that match, by path, without indentation.
func readAll(t *testing.T, patterns ...string) map[string]string {
	texts, indentation := map[string]string{}, regexp.MustCompile(`(?m)^[ \t]+|\r`)
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(pattern) // the patterns are valid
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			texts[path] = indentation.ReplaceAllString(string(text), "")
		}
	}
	return texts
}

func TestEveryGoBlockOfTheManualIsInAnExample(t *testing.T) {
	var code string
	for _, text := range readAll(t, "*.go", "*/*.go") {
		code += "\n" + text
	}
	blocks := 0
	for page, text := range readAll(t, "../*.md", "../../README.md") {
		for _, block := range regexp.MustCompile("(?s)```go(\n.*?\n)```").FindAllStringSubmatch(text, -1) {
			blocks++
			if !strings.Contains(code, block[1]) {
				t.Errorf("%s shows code that no file in docs/examples has:%s", page, block[1])
			}
		}
	}
	if blocks == 0 {
		t.Error("found no Go code in the manual")
	}
}
