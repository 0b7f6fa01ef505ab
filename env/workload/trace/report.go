package trace

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/joulegym/joulegym/internal/filehash"
)

// Report says what was understood of a trace. Each of its Rows was kept as it was, repaired or dropped.
type Report struct {
	Path string `json:"path"`
	// SHA256 is that of the file or, for several files, of what sha256sum prints for them in their folder.
	SHA256   string   `json:"sha256"`
	Format   string   `json:"format"`
	Columns  []Column `json:"columns"`
	Unmet    []Unmet  `json:"unmet,omitempty"`
	Ignored  []string `json:"ignored,omitempty"` // the names of the other columns
	Machine  Machine  `json:"machine,omitzero"`
	Jobs     int      `json:"jobs"`
	Rows     int      `json:"rows"`
	Kept     int      `json:"kept"`
	Repaired Reasons  `json:"repaired,omitempty"`
	Dropped  Reasons  `json:"dropped,omitempty"`
	Notes    []string `json:"notes,omitempty"`

	Workflows    int `json:"workflows,omitempty"`
	Dependencies int `json:"dependencies,omitempty"` // between rows
}

// Cleaning says in a line what was repaired, dropped or noted, or returns "" if nothing was.
func (r Report) Cleaning() string {
	var parts []string
	for _, reason := range r.Repaired {
		parts = append(parts, fmt.Sprintf("%d repaired (%s)", reason.Rows, reason.Reason))
	}
	for _, reason := range r.Dropped {
		parts = append(parts, fmt.Sprintf("%d dropped (%s)", reason.Rows, reason.Reason))
	}
	if len(parts) > 0 {
		parts[0] = fmt.Sprintf("of %d rows, %s", r.Rows, parts[0])
	}
	if parts = append(parts, r.Notes...); len(parts) == 0 {
		return ""
	}
	return r.Path + ": " + strings.Join(parts, "; ")
}

// Column says where a field was found, and in what unit.
type Column struct {
	Field string `json:"field"`
	Name  string `json:"name"`
	Unit  string `json:"unit,omitempty"`
}

// Machine is what a log's header says that it ran on. What it does not say is 0.
type Machine struct {
	Processors int `json:"processors,omitempty"`
	Nodes      int `json:"nodes,omitempty"`
}

// Reasons count rows by why they were repaired or dropped.
type Reasons []Reason

// Reason is one of Reasons.
type Reason struct {
	Reason    string `json:"reason"`
	Rows      int    `json:"rows"`
	FirstLine int    `json:"first_line"`
}

// Rows returns the count over all reasons.
func (rs Reasons) Rows() (n int) {
	for _, r := range rs {
		n += r.Rows
	}
	return n
}

// add counts a row, and returns the position of its reason.
func (rs *Reasons) add(reason string, line int) int {
	for i := range *rs {
		if r := &(*rs)[i]; r.Reason == reason {
			r.Rows++
			return i
		}
	}
	*rs = append(*rs, Reason{reason, 1, line})
	return len(*rs) - 1
}

// listing is the SHA-256 of each of several files, as sha256sum prints it.
type listing []byte

func (l *listing) add(name string, sum []byte) { *l = fmt.Appendf(*l, "%x  %s\n", sum, name) }

func (l listing) hash() string { return fmt.Sprintf("%x", sha256.Sum256(l)) }

func hashFiles(paths []string) (string, error) {
	var all listing
	for _, path := range paths {
		sum, err := filehash.Sum(path)
		if err != nil || len(paths) == 1 {
			return hex.EncodeToString(sum), err
		}
		all.add(filepath.Base(path), sum)
	}
	return all.hash(), nil
}
