// Package atomicfile writes files that appear under their name only once they are whole.
package atomicfile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Drafts is a glob for what a killed process may leave behind.
const Drafts = ".draft-????????????.tmp"

// File is a file in the making. Until Commit it has a hidden name with another extension, which
// neither a glob nor a reader of Parquet folders picks up.
type File struct {
	*os.File
	path string
}

// Create starts the file that Commit will put at path.
func Create(path string) (*File, error) {
	// os.CreateTemp would make it private, whatever the umask says about sharing results.
	draft := filepath.Join(filepath.Dir(path), ".draft-"+rand.Text()[:12]+".tmp")
	f, err := os.OpenFile(draft, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, &fs.PathError{Op: "create", Path: path, Err: errors.Unwrap(err)}
	}
	return &File{f, path}, nil
}

// Commit closes the file and gives it its name, in place of any file that had it. That is enough
// against a killed process; call Sync first to outlast a power cut too.
func (f *File) Commit() error {
	err := f.Close()
	if err == nil {
		err = os.Rename(f.Name(), f.path)
	}
	if err != nil {
		f.Abort()
	}
	return err
}

// Abort drops the file. After Commit it does nothing, so it can be deferred.
func (f *File) Abort() {
	_ = f.Close()
	_ = os.Remove(f.Name())
}

// Write puts at path all that fill writes, synced to disk, or else leaves path as it was.
func Write(path string, fill func(io.Writer) error) error {
	f, err := Create(path)
	if err != nil {
		return err
	}
	defer f.Abort()
	w := bufio.NewWriter(f)
	if err := fill(w); err != nil {
		return err
	}
	if err := errors.Join(w.Flush(), f.Sync()); err != nil {
		return err
	}
	return f.Commit()
}

// WriteFile is Write for data that is already in memory.
func WriteFile(path string, data []byte) error {
	return Write(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}
