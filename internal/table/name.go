package table

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Name is the name of a column.
type Name struct {
	Text  string        // as written
	Words []string      // in lower case: "Memory (GiB)" and memoryGiB are both memory, gib
	Key   string        // the words joined: memorygib
	Last  string        // the last word, which may be a unit
	Unit  time.Duration // of a column whose type says that it holds spans of time, or else 0
}

// NewName returns the Name that is written as text.
func NewName(text string) Name {
	plain := strings.ToLower(splitCamelCase(norm.NFKC.String(text)))
	plain = strings.ReplaceAll(strings.ReplaceAll(plain, "%", " pct"), "μ", "u")
	words := strings.FieldsFunc(plain, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	if len(words) == 0 {
		return Name{Text: text}
	}
	return Name{Text: text, Words: words, Key: strings.Join(words, ""), Last: words[len(words)-1]}
}

// Has reports whether any of these is a whole word of the name.
func (n Name) Has(words ...string) bool {
	return slices.ContainsFunc(n.Words, func(word string) bool { return slices.Contains(words, word) })
}

// splitCamelCase puts a space before each capital that starts a word. Those of GiB, kB and kWh start none.
func splitCamelCase(text string) string {
	isLower := func(i int) bool { return i >= 0 && i < len(text) && text[i] >= 'a' && text[i] <= 'z' }
	var spaced strings.Builder
	for i, c := range []byte(text) {
		if c >= 'A' && c <= 'Z' && isLower(i-1) {
			inUnit := c == 'B' && !isLower(i+1) && strings.IndexByte("ik", text[i-1]) >= 0 || strings.HasPrefix(text[i-1:], "kWh")
			if !inUnit {
				spaced.WriteByte(' ')
			}
		}
		spaced.WriteByte(c)
	}
	return spaced.String()
}
