package results

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
)

// Parquet's own checksums cover the values in each page, but not the pages' headers or the footer,
// where one wrong bit can change an encoding or a column's name. So the metadata in the footer also
// holds the CRC-32 of the whole file, in hexadecimal, leaving out those digits themselves.
const (
	checksumKey   = "joulegym.crc32"
	blankChecksum = "00000000"

	checksumLabel = checksumKey + "\x18\x08" // what Thrift writes before the value: its field and its length
	tailBytes     = 8 << 10                  // after the metadata, a footer has about three bytes for each column
	writerName    = "parquet-go"
)

// checksum is where a file stores its CRC-32, what is stored there, and what should be.
type checksum struct {
	offset         int64
	stored, actual []byte
}

// readChecksum returns nil for a file that has none. It parses nothing, since nothing can be trusted yet.
func readChecksum(f *os.File) (*checksum, error) {
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	tail := make([]byte, min(info.Size(), tailBytes))
	tailOffset := info.Size() - int64(len(tail))
	if _, err := f.ReadAt(tail, tailOffset); err != nil {
		return nil, err
	}
	label := bytes.LastIndex(tail, []byte(checksumLabel))
	from := label + len(checksumLabel)
	// A table that pyarrow saves again keeps our metadata, but names another writer after it.
	if label < 0 || !bytes.Contains(tail[from:], []byte(writerName)) {
		return nil, nil
	}
	to := from + len(blankChecksum)
	hash := crc32.NewIEEE()
	if tailOffset > 0 {
		if _, err := io.Copy(hash, io.NewSectionReader(f, 0, tailOffset)); err != nil {
			return nil, err
		}
	}
	sum := crc32.Update(hash.Sum32(), crc32.IEEETable, tail[:from])
	sum = crc32.Update(sum, crc32.IEEETable, tail[to:])
	return &checksum{tailOffset + int64(from), tail[from:to], fmt.Appendf(nil, "%08x", sum)}, nil
}

// writeChecksum fills in the blank checksum of a complete file.
func writeChecksum(f *os.File) error {
	c, err := readChecksum(f)
	if c != nil {
		_, err = f.WriteAt(c.actual, c.offset)
	}
	return err
}

func verifyChecksum(f *os.File) error {
	c, err := readChecksum(f)
	if c != nil && !bytes.Equal(c.stored, c.actual) {
		return errors.New("the file is damaged: its checksum does not match")
	}
	return err
}
