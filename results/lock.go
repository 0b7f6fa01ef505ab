package results

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/gofrs/flock"
)

const lockFile = ".joulegym-lock"

// errKernelNotSupported is Linux's internal ENOTSUPP, which some cluster file systems let out.
const errKernelNotSupported = syscall.Errno(524)

// tryLock is a variable so that tests can stand in for a file system without locks.
var tryLock = (*flock.Flock).TryLock

// folderLock keeps other commands out of a folder, if its file system has locks.
type folderLock struct {
	file *flock.Flock
	held bool // false where there are no locks
}

func lockFolder(dir string) (*folderLock, error) {
	file := flock.New(filepath.Join(dir, lockFile))
	locked, err := tryLock(file)
	switch {
	case errors.Is(err, errors.ErrUnsupported), errors.Is(err, syscall.ENOLCK), errors.Is(err, errKernelNotSupported):
		return &folderLock{file: file}, nil
	case err != nil:
		return nil, fmt.Errorf("cannot write to %s: %w", dir, err)
	case locked:
		// The last holder removes the file as it leaves, and a lock on that one would keep nobody out.
		opened, _ := file.Stat()
		named, _ := os.Stat(file.Path())
		if os.SameFile(opened, named) {
			return &folderLock{file: file, held: true}, nil
		}
	}
	_ = file.Close()
	return nil, fmt.Errorf("%s is in use by another joulegym command", dir)
}

func (l *folderLock) release() {
	stillThere := os.Remove(l.file.Path()) != nil
	_ = l.file.Close()
	if stillThere { // Windows removes no open file
		_ = os.Remove(l.file.Path())
	}
}
