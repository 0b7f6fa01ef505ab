// Package testdata finds the real data that some tests and benchmarks need. It is other people's,
// so it is kept outside the project, in the folder that JOULEGYM_DATA names.
// It also writes made-up files.
package testdata

import (
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"testing"
)

// Path returns a path under JOULEGYM_DATA, and skips the test if that is unset.
func Path(tb testing.TB, elem ...string) string {
	tb.Helper()
	root := os.Getenv("JOULEGYM_DATA")
	if root == "" {
		tb.Skipf("needs %s: set JOULEGYM_DATA to the folder of real data", path.Join(elem...))
	}
	return filepath.Join(root, filepath.Join(elem...))
}

// PlanetLab returns the folder of one day, such as 20110303, unpacking it if need be.
func PlanetLab(tb testing.TB, day string) string {
	tb.Helper()
	folder := Path(tb, "planetlab", day)
	if _, err := os.Stat(folder); err == nil {
		return folder
	}
	into := tb.TempDir()
	archive := Path(tb, "planetlab", "planetlab-2011.tar.gz")
	if out, err := exec.Command("tar", "-xzf", archive, "-C", into, day).CombinedOutput(); err != nil {
		tb.Fatalf("unpacking %s: %v\n%s", archive, err, out)
	}
	return filepath.Join(into, day)
}
