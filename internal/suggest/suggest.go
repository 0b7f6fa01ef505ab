// Package suggest words the error for a name that is not known.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Unknown returns the error for a name that is not among known. It offers the nearest one or, if
// none is near, all of them.
func Unknown(what, name string, known []string) error {
	const longest = 80 // keeps the message to a line and the search quick
	if len(name) > longest {
		name = strings.ToValidUTF8(name[:longest], "") + "..."
	}
	nearest, least := "", max(3, len(name)/2+1)
	for _, k := range known {
		if d := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(k)); d < least {
			nearest, least = k, d
		}
	}
	switch {
	case nearest != "":
		return fmt.Errorf("unknown %s %q; did you mean %q?", what, name, nearest)
	case len(known) == 0:
		return fmt.Errorf("unknown %s %q; there are none", what, name)
	}
	return fmt.Errorf("unknown %s %q; choose from %s", what, name, strings.Join(known, ", "))
}
