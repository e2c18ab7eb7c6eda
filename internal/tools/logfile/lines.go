package logfile

import (
	"bufio"
	"bytes"
	"io"

	"github.com/holdfast/holdfast/internal/core/audit"
)

const byteOrderMark = "\uFEFF"

// lineReader gives a decoder at most one line at a time, so the decoder is always on the line with this number.
type lineReader struct {
	*bufio.Scanner
	number int
	// chunk is the current line, or a part of it if continues is set. unread is the end of chunk.
	chunk, unread []byte
	continues     bool
}

func newLineReader(text io.Reader) *lineReader {
	r := &lineReader{Scanner: bufio.NewScanner(text)}
	r.Buffer(make([]byte, 2*headSize), 0)
	r.Split(scanChunk)
	return r
}

// scanChunk is a bufio.SplitFunc for lines that end in LF, CRLF or CR. It ends each in LF, and returns a long line in parts.
func scanChunk(data []byte, atEOF bool) (int, []byte, error) {
	if len(data) > headSize {
		data, atEOF = data[:headSize], false
	}
	line, _, hasLF := bytes.Cut(data, []byte("\n"))
	line, rest, hasCR := bytes.Cut(line, []byte("\r"))
	switch {
	case hasCR && hasLF && len(rest) == 0:
		return len(line) + 2, append(line, '\n'), nil
	case hasLF, len(rest) > 0, hasCR && atEOF:
		return len(line) + 1, append(line, '\n'), nil
	case len(data) == headSize, len(line) > 0 && atEOF:
		return len(line), line, nil
	}
	return 0, nil, nil
}

// more reports whether there is unread text, and reads the next chunk if necessary.
func (r *lineReader) more() bool {
	if len(r.unread) == 0 && r.Scan() {
		r.chunk = r.Bytes()
		if !r.continues {
			// Files joined with cat have a byte order mark each.
			r.chunk = bytes.TrimPrefix(r.chunk, []byte(byteOrderMark))
			r.number++
		}
		r.unread, r.continues = r.chunk, !bytes.HasSuffix(r.chunk, []byte("\n"))
	}
	return len(r.unread) > 0
}

func (r *lineReader) Read(p []byte) (int, error) {
	if !r.more() {
		return 0, io.EOF
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// line returns the rest of the current line, which is valid until the next read.
func (r *lineReader) line() []byte {
	line := r.unread
	if r.continues {
		line = bytes.Clone(line)
	}
	for r.unread = nil; r.continues && r.more(); r.unread = nil {
		line = appendBounded(line, r.unread)
	}
	return line
}

// appendBounded stops growing an entry once it is sure to be refused as too large.
func appendBounded(entry, more []byte) []byte {
	if len(entry) > audit.MaxEntrySize {
		return entry
	}
	return append(entry, more...)
}
