package logfile

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"io"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"github.com/holdfast/holdfast/internal/core/spelling"
)

const (
	// headSize is how much of a file is looked at to tell its form.
	headSize = 64 << 10
	// A gzip may expand to maxExpansion times its size, past the first freeExpansion bytes. Logs shrink to about a twentieth.
	maxExpansion  = 250
	freeExpansion = 16 << 20
)

var gzipMagic = []byte{0x1f, 0x8b}

// text is a file's content, unpacked, in UTF-8, with lines that end in LF or CRLF.
type text struct {
	*bufio.Reader
	head   []byte
	packed *unpacker
}

func openText(r io.Reader) (*text, error) {
	t := &text{}
	if err := t.readFrom(r); err != nil {
		return nil, err
	}
	r = t.Reader
	if bytes.HasPrefix(t.head, gzipMagic) {
		t.packed = &unpacker{source: source{Reader: r}}
		r = t.packed
	}
	err := t.readFrom(transform.NewReader(r, spelling.Decoder()))
	if err == nil && linesEndInReturn(t.head) {
		err = t.readFrom(transform.NewReader(t.Reader, runes.Map(returnToNewline)))
	}
	t.head = bytes.Clone(t.head)
	return t, err
}

func (t *text) readFrom(r io.Reader) (err error) {
	t.Reader = bufio.NewReaderSize(r, headSize)
	if t.head, err = t.Peek(headSize); errors.Is(err, io.EOF) {
		// Asking again would make a terminal wait for a second end of input.
		t.Reader, err = bufio.NewReader(bytes.NewReader(t.head)), nil
	}
	return err
}

func linesEndInReturn(head []byte) bool {
	return bytes.Count(head, []byte("\r")) > bytes.Count(head, []byte("\n")) && !bytes.Contains(head, []byte("\r\n"))
}

func returnToNewline(r rune) rune {
	if r == '\r' {
		return '\n'
	}
	return r
}

// damage says why the text ended before the file should have, if it did.
func (t *text) damage() error {
	if t.packed == nil {
		return nil
	}
	return t.packed.damage
}

// unpacker reads as much of a gzip as is sound, and then ends as any file does.
type unpacker struct {
	source source
	gzip   *gzip.Reader
	given  int64
	damage error
}

func (u *unpacker) Read(p []byte) (n int, err error) {
	if u.damage != nil {
		return 0, io.EOF
	}
	if u.gzip == nil {
		u.gzip, err = gzip.NewReader(&u.source)
	}
	if err == nil {
		n, err = u.gzip.Read(p)
	}
	u.given += int64(n)
	switch {
	case u.source.err != nil:
		return n, u.source.err
	case u.given > freeExpansion+maxExpansion*u.source.taken:
		u.damage = malformed("the gzip expands over %d times, so the rest is not read; if you trust it, pipe it through gunzip", maxExpansion)
	case err == nil || errors.Is(err, io.EOF):
		return n, err
	case errors.Is(err, io.ErrUnexpectedEOF):
		u.damage = malformed("the gzip is cut short here")
	default:
		u.damage = malformed("the gzip is corrupt at or before this point (%v)", err)
	}
	return n, io.EOF
}

// source counts what is read, and tells a failure to read from a fault in what was read.
type source struct {
	io.Reader
	taken int64
	err   error
}

func (s *source) Read(p []byte) (int, error) {
	n, err := s.Reader.Read(p)
	if s.taken += int64(n); !errors.Is(err, io.EOF) {
		s.err = err
	}
	return n, err
}
