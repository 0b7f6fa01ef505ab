package scenario

import (
	"fmt"
	"sync"
)

// Files reads each input file once, however many scenarios name it. The zero value is ready, and it
// is safe for concurrent use.
type Files struct{ read sync.Map }

// once returns what read returned the first time that it was called with the same key.
func once[T any](f *Files, read func() (T, error), key ...any) (T, error) {
	stored, _ := f.read.LoadOrStore(fmt.Sprintf("%T %+v", read, key), sync.OnceValues(read))
	return stored.(func() (T, error))()
}
