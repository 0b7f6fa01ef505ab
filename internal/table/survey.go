package table

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/transform"
)

// survey is what a first, quick pass learns of a text. It lets oversized files be refused before
// any row is stored, and lets callers allocate once.
type survey struct {
	content *io.SectionReader
	kept    [][]byte // all of a small gzipped text, to save unpacking it again
	lines   int
	lineEnd byte
	unended bool
}

func newSurvey(content *io.SectionReader) (*survey, error) {
	const (
		keepUpTo    = 32 << 20
		enoughToSay = 64 << 20
	)
	in, err := unpack(content)
	if err != nil {
		return nil, err
	}
	s := &survey{content: content, lineEnd: '\n'}
	packed, _ := in.(*gunzip)
	text, buffer := transform.NewReader(in, decoder()), make([]byte, 64<<10)
	for size, sinceLineEnd := 0, 0; ; {
		n, err := io.ReadFull(text, buffer)
		block := buffer[:n]
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, err
		}
		if s.lines == 0 && bytes.IndexByte(block, '\n') < 0 && bytes.IndexByte(block[:max(n-1, 0)], '\r') >= 0 {
			s.lineEnd = '\r'
		}
		ends := bytes.Count(block, []byte{s.lineEnd})
		if s.lines, size, sinceLineEnd = s.lines+ends, size+n, sinceLineEnd+n; ends > 0 {
			sinceLineEnd = 0
		}
		if n > 0 {
			s.unended = block[n-1] > ' '
		}
		if packed != nil && size <= keepUpTo {
			s.kept = append(s.kept, bytes.Clone(block))
		} else {
			s.kept = nil
		}
		// Unpacking all of a huge file takes too long, so it is judged by its start.
		whole := 1.0
		if packed != nil && size > enoughToSay {
			whole = float64(content.Size()) / float64(packed.consumed())
		}
		switch {
		case float64(s.lines)*whole > MaxRows:
			return nil, errRows
		case float64(size)*whole > MaxUnpacked:
			return nil, errUnpacked
		case err != nil || sinceLineEnd > MaxLine: // the reader of rows names the long line
			return s, nil
		}
	}
}

// scan returns the text's lines, from the first.
func (s *survey) scan() (*bufio.Scanner, error) {
	var text io.Reader
	if s.kept != nil {
		blocks := make([]io.Reader, len(s.kept))
		for i, block := range s.kept {
			blocks[i] = bytes.NewReader(block)
		}
		text = io.MultiReader(blocks...)
	} else {
		in, err := unpack(s.content)
		if err != nil {
			return nil, err
		}
		text = transform.NewReader(in, decoder())
	}
	lines := bufio.NewScanner(text)
	lines.Buffer(make([]byte, 64<<10), MaxLine)
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if i := bytes.IndexByte(data, s.lineEnd); i >= 0 {
			return i + 1, data[:i], nil
		}
		if atEOF && len(data) > 0 {
			return len(data), data, nil
		}
		return 0, nil, nil
	})
	return lines, nil
}
