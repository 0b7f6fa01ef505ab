package testdata

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"testing"
)

// Folder returns a new folder of made-up files, each a name and its content.
func Folder(tb testing.TB, files map[string]string) string {
	tb.Helper()
	folder := tb.TempDir()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600); err != nil {
			tb.Fatal(err)
		}
	}
	return folder
}

// File returns the path of a made-up file, alone in a new folder.
func File(tb testing.TB, name, content string) string {
	tb.Helper()
	return filepath.Join(Folder(tb, map[string]string{name: content}), name)
}

// Gzip returns content gzipped.
func Gzip(content string) string {
	var b bytes.Buffer
	z := gzip.NewWriter(&b)
	_, _ = z.Write([]byte(content)) // a buffer takes everything
	_ = z.Close()
	return b.String()
}
