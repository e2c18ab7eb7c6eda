package logfile

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"io"

	"golang.org/x/text/transform"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/humantext"
)

const (
	// headSize is how much of a file is read to detect its format.
	headSize = 64 << 10
	// A gzip may expand to maxExpansion times its size, past the first freeExpansion bytes. Logs shrink to about a twentieth.
	maxExpansion  = 250
	freeExpansion = 16 << 20
)

// source counts a file's bytes, and repeats the error that ended it, since a terminal would wait for a second end of input.
type source struct {
	io.Reader
	size int64
	err  error
}

func (s *source) Read(p []byte) (n int, _ error) {
	if s.err == nil {
		n, s.err = s.Reader.Read(p)
		s.size += int64(n)
	}
	return n, s.err
}

// text returns the file's content, decompressed if necessary, in UTF-8.
func (s *source) text() *bufio.Reader {
	buffered := bufio.NewReaderSize(s, headSize)
	var content io.Reader = buffered
	if magic, _ := buffered.Peek(2); bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		unzip, err := gzip.NewReader(buffered)
		content = &gzipReader{source{Reader: unzip, err: err}, s}
	}
	return bufio.NewReaderSize(transform.NewReader(content, humantext.Decoder()), headSize)
}

// gzipReader words a fault as a malformed entry, since the entries before it are still read.
type gzipReader struct {
	expanded   source
	compressed *source
}

func (g *gzipReader) Read(p []byte) (int, error) {
	switch n, err := g.expanded.Read(p); {
	case g.expanded.size > freeExpansion+maxExpansion*g.compressed.size:
		return n, audit.Malformed("the gzip expands over %d times, so the rest is not read; if you trust it, pipe it through gunzip", maxExpansion)
	case err == nil || errors.Is(err, io.EOF):
		return n, err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return n, audit.Malformed("the gzip is cut short here")
	default:
		return n, audit.Malformed("the gzip is corrupt at or before this point (%v)", err)
	}
}
