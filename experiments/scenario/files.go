package scenario

import (
	"encoding/hex"
	"fmt"
	"sync"

	"github.com/joulegym/joulegym/internal/filehash"
)

// Files reads each input file once, however many scenarios name it. The zero value is ready, and it
// is safe for concurrent use.
type Files struct{ read sync.Map }

// once returns what read returned the first time that it was called with the same key.
func once[T any](f *Files, read func() (T, error), key ...any) (T, error) {
	stored, _ := f.read.LoadOrStore(fmt.Sprintf("%T %+v", read, key), sync.OnceValues(read))
	return stored.(func() (T, error))()
}

// InputFiles returns the carbon and price files and the node lists that the scenario has read.
func (s *Scenario) InputFiles() []string {
	paths := s.SeriesFiles()
	for _, site := range s.File.Sites {
		for _, h := range site.Hosts {
			if h.File != "" {
				paths = append(paths, h.File)
			}
		}
	}
	return paths
}

// InputHashes returns the SHA-256 of each of InputFiles, by path.
func (s *Scenario) InputHashes() (map[string]string, error) {
	sums := map[string]string{}
	for _, path := range s.InputFiles() {
		sum, err := once(s.options.Files, func() (string, error) {
			sum, err := filehash.Sum(path)
			return hex.EncodeToString(sum), err
		}, "sha256", path)
		if err != nil {
			return nil, err
		}
		sums[path] = sum
	}
	return sums, nil
}
