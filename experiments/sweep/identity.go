package sweep

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/joulegym/joulegym/experiments"
	"github.com/joulegym/joulegym/internal/filehash"
	"github.com/joulegym/joulegym/internal/yamlfile"
)

// traceKey is the one key whose file the scenario hashes by itself.
const traceKey = "workload.trace"

// commonID stands for the scenario's text, apart from its layout and comments and the place of its trace.
func (s *Sweep) commonID() (string, error) {
	source, err := s.source.With(traceKey, yamlfile.Literal("", ""))
	if err != nil {
		return "", err
	}
	plain, err := yamlfile.Plain(source)
	return experiments.RunID(s.name, plain), err
}

// cellID stands for all that a cell's runs depend on, with the content of every file that it names.
// It holds no absolute path and nothing of other cells, so a sweep can be moved and extended.
func (s *Sweep) cellID(c *cell, common string, source *yamlfile.Value, files []string) (string, error) {
	parts := []string{}
	for _, setting := range s.settings(c) {
		parts = append(parts, fmt.Sprintf("%s=%v", setting.Key, setting.Value))
	}
	slices.Sort(parts) // the order of the keys in the file does not matter
	for _, path := range append(texts(source, source.At(traceKey), nil), files...) {
		sum, err := s.inputs.hash(path)
		if err != nil {
			return "", err
		}
		if sum != "" {
			parts = append(parts, sum)
		}
	}
	if c.trace != nil {
		parts = append(parts, c.trace.Report.SHA256)
	}
	if c.Learns {
		parts = append(parts, fmt.Sprint("trained from ", c.TrainSeed))
	}
	return experiments.RunID(common, c.Policy, parts), nil
}

// texts adds every scalar but one as a path. Any of them may name a file, such as a power curve or a
// price series, and looking at all means that no new kind of input can be overlooked.
func texts(v, except *yamlfile.Value, paths []string) []string {
	if v.IsScalar() && v != except {
		return append(paths, v.Path())
	}
	for _, item := range v.Items() {
		paths = texts(item, except, paths)
	}
	return paths
}

// inputs hashes each file once. It is safe for concurrent use.
type inputs struct{ sums sync.Map }

// hash returns "" for a path that names no file.
func (in *inputs) hash(path string) (sum string, err error) {
	if known, ok := in.sums.Load(path); ok {
		return known.(string), nil
	}
	if info, missing := os.Stat(path); missing == nil && info.Mode().IsRegular() {
		if sum, err = hashFile(path); err != nil {
			return "", err
		}
	}
	in.sums.Store(path, sum)
	return sum, nil
}

func hashFile(path string) (string, error) {
	sum, err := filehash.Sum(path)
	if err != nil {
		return "", err
	}
	return hex.EncodeToString(sum[:8]), nil
}

// program identifies the running program. Its version would not do: it stays the same while a user
// works on a policy.
var program = sync.OnceValues(func() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	return hashFile(path)
})

// Digest stands for all the sweep's runs.
func (s *Sweep) Digest() string {
	hash := sha256.New()
	for _, id := range s.plan.IDs {
		_, _ = io.WriteString(hash, id) // a hash takes every write
	}
	return hex.EncodeToString(hash.Sum(nil)[:8])
}
