// Package filehash identifies files by their contents.
package filehash

import (
	"crypto/sha256"
	"io"
	"os"
)

// Sum returns the SHA-256 of the file at path.
func Sum(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close() //nolint:errcheck // only read
	hash := sha256.New()
	_, err = io.Copy(hash, f)
	return hash.Sum(nil), err
}
