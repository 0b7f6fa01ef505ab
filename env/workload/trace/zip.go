package trace

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/joulegym/joulegym/internal/table"
)

// aboutFile matches the files that come with a trace and are no part of it.
var aboutFile = regexp.MustCompile(`(?i)^(readme|licen[cs]e|copying|notice)|\.(md|pdf|html?)$`)

// readZip reads the trace in a zip file, or in the file or folder of it that member names. It is
// unpacked into a temporary folder, since Parquet cannot be read from a stream.
func (b *builder) readZip(archive, member string) error {
	if _, err := os.Stat(archive); err != nil {
		return fmt.Errorf("%s: %w", archive, errors.Unwrap(err))
	}
	z, err := zip.OpenReader(archive)
	if err != nil {
		return fmt.Errorf("%s: the zip file is truncated or damaged (%w)", archive, err)
	}
	defer z.Close() //nolint:errcheck // only read
	member = filepath.ToSlash(member)
	files := slices.DeleteFunc(z.File, func(f *zip.File) bool {
		if f.Name == member || member != "" && f.Name == path.Join(path.Dir(member), openDCFragments) {
			return false
		}
		return !f.Mode().IsRegular() || slices.ContainsFunc(strings.Split(f.Name, "/"), isHidden) || aboutFile.MatchString(path.Base(f.Name)) ||
			member != "" && !strings.HasPrefix(f.Name, member+"/")
	})
	if len(files) == 0 {
		return fmt.Errorf("%s: no trace in the zip file", filepath.Join(archive, member))
	}
	inside := path.Dir(files[0].Name)
	var size, packed float64
	for _, f := range files {
		if path.Dir(f.Name) != inside {
			return fmt.Errorf("%s holds several folders; name one trace, such as %s", archive, filepath.Join(archive, f.Name))
		}
		size, packed = size+float64(f.UncompressedSize64), packed+float64(f.CompressedSize64)
	}
	if err := table.CheckUnpacked(size, packed); err != nil {
		return fmt.Errorf("%s: %w", archive, err)
	}
	folder, err := os.MkdirTemp("", "joulegym-zip-")
	if err != nil {
		return fmt.Errorf("%s: no temporary folder to unpack it in (%w); unzip it first", archive, err)
	}
	defer os.RemoveAll(folder) //nolint:errcheck // the system clears what is left
	target := folder
	for _, f := range files {
		name := filepath.Join(folder, filepath.Base(f.Name))
		if err := unzip(f, name); err != nil {
			return fmt.Errorf("%s: cannot unpack %.80q: %w", archive, f.Name, err)
		}
		if f.Name == member {
			target = name
		}
	}
	if err := b.readUnpacked(target); err != nil {
		return errors.New(strings.ReplaceAll(err.Error(), folder, filepath.Join(archive, inside)))
	}
	if b.firstBad != nil {
		b.firstBad = errors.New(strings.ReplaceAll(b.firstBad.Error(), folder, filepath.Join(archive, inside)))
	}
	return nil
}

// readUnpacked reads and hashes files that are about to be deleted.
func (b *builder) readUnpacked(path string) error {
	if err := b.readPath(path); err != nil {
		return err
	}
	return b.hash()
}

func unzip(f *zip.File, path string) error {
	if strings.EqualFold(filepath.Ext(path), ".zip") {
		return errors.New("it is a zip file within a zip file")
	}
	in, err := f.Open()
	if err != nil {
		return err
	}
	defer in.Close() //nolint:errcheck // only read
	out, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in) // the library holds it to its stated size and checksum
	return errors.Join(err, out.Close())
}
