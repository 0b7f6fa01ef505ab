package trace

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/joulegym/joulegym/internal/table"
)

const maxJSONBytes = 512 << 20

// openJSON returns the jobs of a JSON file as a table. Batsim's is an object, and Philly's a list.
func (b *builder) openJSON(path string, f *format) (*table.Table, *format, error) {
	text, err := table.ReadFile(path, maxJSONBytes)
	if errors.Is(err, table.ErrTooLarge) {
		return nil, nil, fmt.Errorf("%s: past the limit of %d MiB for JSON", path, maxJSONBytes>>20)
	} else if err != nil {
		return nil, nil, err
	}
	if f == nil {
		f = batsim
		if bytes.HasPrefix(bytes.TrimSpace(text), []byte("[")) {
			f = philly
		}
	}
	if f.fromJSON == nil {
		return nil, nil, fmt.Errorf("%s: this is JSON, and the %s format is not", path, f.name)
	}
	t, err := f.fromJSON(path, text, b)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, nil, fmt.Errorf("%s:%d: the JSON is truncated or damaged (%w)", path, 1+bytes.Count(text[:syntax.Offset], []byte("\n")), err)
	} else if err != nil {
		return nil, nil, fmt.Errorf("%s: JSON is read as a Batsim workload or as Philly's job log, and %w", path, err)
	}
	return t, f, nil
}
