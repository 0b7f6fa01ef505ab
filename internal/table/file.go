package table

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/joulegym/joulegym/env/workload"
)

// The limits on one file. The largest public VM and job tables have some 25 million rows, and
// gzip shrinks them about tenfold.
const (
	MaxRows     = workload.MaxJobs
	MaxColumns  = 10_000
	MaxLine     = 1 << 20 // bytes
	MaxUnpacked = 8 << 30 // bytes
	MaxRatio    = 200     // unpacked bytes for each gzipped one
)

var (
	errRows     = fmt.Errorf("past the limit of %d million rows", MaxRows/1_000_000)
	errLine     = fmt.Errorf("past the limit on line length, %d MiB", MaxLine>>20)
	errUnpacked = fmt.Errorf("past the limit on unpacked size, %d GiB", MaxUnpacked>>30)
	errRatio    = fmt.Errorf("past the limit on unpacked size, %d times the packed size; if it is a real table, unpack it first", MaxRatio)
)

const gzipMagic = "\x1f\x8b"

// openFile refuses pipes and devices, which cannot be read twice and might never end.
func openFile(path string) (*os.File, *io.SectionReader, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, nil, fmt.Errorf("%s: %w", path, errors.Unwrap(err))
	case !info.Mode().IsRegular():
		return nil, nil, fmt.Errorf("%s: not a regular file", path)
	case info.Size() > MaxUnpacked:
		return nil, nil, fmt.Errorf("%s: %w", path, errUnpacked)
	}
	file, err := os.Open(path)
	return file, io.NewSectionReader(file, 0, info.Size()), err
}

func startsWith(content io.ReaderAt, magic string) bool {
	start := make([]byte, len(magic))
	n, _ := content.ReadAt(start, 0) // a short or failed read is no match
	return string(start[:n]) == magic
}

// unpack returns content from its start, through gzip if it is gzipped.
func unpack(content *io.SectionReader) (io.Reader, error) {
	content = io.NewSectionReader(content, 0, content.Size())
	if !startsWith(content, gzipMagic) {
		return content, nil
	}
	z, err := gzip.NewReader(bufio.NewReaderSize(content, 16<<10))
	if err != nil {
		return nil, damaged(err)
	}
	return &gunzip{z: z, packed: content}, nil
}

// decoder gives UTF-8 without a byte-order mark.
func decoder() transform.Transformer { return unicode.BOMOverride(transform.Nop) }

// IsJSON reports whether a file starts as a JSON object, or a list of them, does.
func IsJSON(path string) bool {
	file, content, err := openFile(path)
	if err != nil {
		return false
	}
	defer file.Close() //nolint:errcheck // only read
	in, err := unpack(content)
	if err != nil {
		return false
	}
	start := make([]byte, 256)
	n, _ := io.ReadFull(transform.NewReader(in, decoder()), start) // a short or failed read is no match
	return jsonStart.Match(start[:n])
}

var jsonStart = regexp.MustCompile(`^\s*(\[\s*)?\{\s*"`)

// ErrTooLarge is ReadFile's error for a file past its limit.
var ErrTooLarge = errors.New("the file is too large")

// ReadFile returns a small file, unpacked and decoded, if that is at most limit bytes.
func ReadFile(path string, limit int) (data []byte, err error) {
	file, content, err := openFile(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	raw := bytes.NewBuffer(make([]byte, 0, min(content.Size(), int64(limit))+bytes.MinRead))
	in, err := unpack(content)
	if err == nil {
		_, err = raw.ReadFrom(io.LimitReader(in, int64(limit)+1))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	} else if raw.Len() > limit {
		return nil, ErrTooLarge
	}
	data, _, err = transform.Bytes(decoder(), raw.Bytes())
	return data, err
}

// gunzip unpacks within the limits.
type gunzip struct {
	z        *gzip.Reader
	packed   *io.SectionReader
	unpacked int64
}

func (g *gunzip) Read(p []byte) (int, error) {
	n, err := g.z.Read(p)
	g.unpacked += int64(n)
	if err != nil && err != io.EOF { //nolint:errorlint // Read returns io.EOF itself
		return n, damaged(err)
	}
	return n, cmp.Or(CheckUnpacked(float64(g.unpacked), float64(g.consumed())), err)
}

// CheckUnpacked holds the size of what is unpacked to its limits.
func CheckUnpacked(unpacked, packed float64) error {
	const leeway = 8 << 20 // a small file may be as repetitive as it likes
	switch {
	case unpacked > leeway && unpacked > MaxRatio*packed:
		return errRatio
	case unpacked > MaxUnpacked:
		return errUnpacked
	}
	return nil
}

func (g *gunzip) consumed() int64 {
	offset, _ := g.packed.Seek(0, io.SeekCurrent) // asking cannot fail
	return offset
}

func damaged(err error) error {
	return fmt.Errorf("the gzip data is truncated or damaged (%s)", err.Error())
}
