package report

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"

	"github.com/joulegym/joulegym/results"
)

// The report is written by a new process, since one that has drawn before may have its fonts cached.
func TestAReportNeedsNoTemporaryFolder(t *testing.T) {
	const variable = "JOULEGYM_TEST_REPORT"
	if dir := os.Getenv(variable); dir != "" {
		check(t, Write(dir, Options{}))
		return
	}
	dir := t.TempDir()
	check(t, must(results.Create(dir, false)).Finish([]results.Run{{Policy: "a"}, {Policy: "b"}}, results.Manifest{}))
	child := exec.Command(must(os.Executable()), "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), variable+"="+dir, "TMPDIR="+filepath.Join(dir, "missing"))
	if said, err := child.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, said)
	}
	wantFigures(t, dir, "ranking")
}

func TestAPDFHasItsOriginAtTheBottomLeft(t *testing.T) {
	c := newPDFCanvas(100, 50)
	c.doc.SetCompression(false)
	var line vg.Path
	line.Move(vg.Point{X: 1, Y: 2})
	line.Line(vg.Point{X: 30, Y: 40})
	c.Stroke(line)
	c.FillString(font.DefaultCache.Lookup(textStyle().Font, fontSize), vg.Point{X: 5, Y: 6}, "Ω😀")
	c.Pop()
	var out bytes.Buffer
	check(t, c.doc.Output(&out))
	// Text is in UTF-16, and the font lacks the second letter.
	for _, want := range []string{"1.00 2.00 m\n30.00 40.00 l\nS", "5.00 6.00 Td (\x03\xa9\x00?) Tj"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}
