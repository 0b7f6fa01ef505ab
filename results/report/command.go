package report

import (
	"slices"
	"strings"
)

// asTyped returns a recorded command without the path of its program, which may come from any system. A comparison
// that Python started is shown as the command that does the same.
func asTyped(command []string) []string {
	if len(command) == 0 {
		return nil
	}
	words := slices.Clone(command)
	words[0] = strings.TrimSuffix(words[0][strings.LastIndexAny(words[0], `/\`)+1:], ".exe")
	if len(words) > 1 && words[1] == "serve-compare" {
		words[1] = "compare"
	}
	return words
}
