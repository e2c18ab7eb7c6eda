package logfile

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/holdfast/holdfast/internal/core/audit"
)

var byteOrderMark = []byte("\uFEFF")

// eachLine emits every line with its ending. Of a line too long to be an entry, it emits only enough to show that.
func eachLine(r *bufio.Reader, emit emitFunc) error {
	var long []byte
	for number := 1; ; number++ {
		line, err := r.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			long = append(long[:0], line...)
			for errors.Is(err, bufio.ErrBufferFull) {
				line, err = r.ReadSlice('\n')
				long = appendBounded(long, line)
			}
			line = long
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		// Files joined with cat have a byte order mark each.
		emit(bytes.TrimPrefix(line, byteOrderMark), number)
		if errors.Is(err, io.EOF) {
			return nil
		}
	}
}

// appendBounded stops growing an entry once it is sure to be refused as too large.
func appendBounded(entry, more []byte) []byte {
	if len(entry) > audit.MaxEntrySize+len(byteOrderMark) {
		return entry
	}
	return append(entry, more...)
}

func splitLines(r *bufio.Reader, emit emitFunc) error {
	return eachLine(r, func(line []byte, number int) {
		if len(bytes.TrimSpace(line)) > 0 {
			emit(line, number)
		}
	})
}
