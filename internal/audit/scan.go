package audit

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/valyala/fastjson"
)

// sniffSize is how much of a file is looked at to tell its format.
const sniffSize = 64 << 10

// ErrNotExport marks a file that is in none of the formats that Scan reads.
var ErrNotExport = errors.New("not an audit log in JSON or JSON Lines; export one with: " +
	`gcloud logging read 'logName:"cloudaudit.googleapis.com"' --freshness=30d --format=json`)

var byteOrderMark = []byte("\uFEFF")

// Location is where an entry begins.
type Location struct {
	File string `json:"file"`
	// Line and Index count from 1. Index tells apart the entries of an array that is all on one line.
	Line  int `json:"line"`
	Index int `json:"index"`
}

func (l Location) String() string { return fmt.Sprintf("%s:%d (entry %d)", l.File, l.Line, l.Index) }

// Entry is one entry of an export. It has an Operation and a Key, or else Err, as Parse would return it.
type Entry struct {
	Operation Operation
	Err       error
	Location  Location
	// Key is the same for copies of one entry, and differs between an operation's first and last entries.
	Key string
}

// Scan streams an export to visit, in file order. It reads a JSON array, JSON Lines, or indented entries one after another.
// A damaged entry is visited with its error; Scan itself fails only if r does, or with ErrNotExport.
func Scan(name string, r io.Reader, visit func(Entry)) error {
	var parser fastjson.Parser
	index := 0
	err := split(bufio.NewReaderSize(r, sniffSize), func(raw []byte, line int) {
		index++
		entry := readEntry(&parser, raw)
		entry.Location = Location{File: name, Line: line, Index: index}
		visit(entry)
	})
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func readEntry(parser *fastjson.Parser, raw []byte) Entry {
	decoded, err := decode(parser, raw)
	if err != nil {
		return Entry{Err: err}
	}
	op, err := decoded.operation()
	if err != nil {
		return Entry{Err: err}
	}
	// Cloud Logging's own rule is project, timestamp and insertId. The rest keeps entries apart in a log whose ids were scrubbed.
	key := op.Key() + " " + string(op.Outcome) + " " + decoded.root.text("timestamp") + " " + decoded.root.text("insertId")
	return Entry{Operation: op, Key: key}
}

// emitFunc receives an entry's bytes, valid only during the call, and the line on which it begins.
type emitFunc func(raw []byte, line int)

func split(r *bufio.Reader, emit emitFunc) error {
	head, err := r.Peek(sniffSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if rest, marked := bytes.CutPrefix(head, byteOrderMark); marked {
		head = rest
		_, _ = r.Discard(len(byteOrderMark)) // Peek has buffered it.
	}
	head = bytes.TrimSpace(head)
	first, rest, _ := bytes.Cut(head, []byte("\n"))
	switch {
	case len(head) == 0, head[0] == '[', head[0] == '{' && continuesObject(first, rest):
		return splitValues(r, emit)
	case head[0] == '{', bytes.Contains(head, []byte("\n{\"")): // The first line may be the damaged one.
		return splitLines(r, emit)
	}
	return ErrNotExport
}

// continuesObject reports whether the object that opens on the first line goes on in the rest.
func continuesObject(first, rest []byte) bool {
	return len(bytes.TrimSpace(first)) == 1 || bytes.HasPrefix(bytes.TrimSpace(rest), []byte(`"`))
}

func splitLines(r *bufio.Reader, emit emitFunc) error {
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
		if line = bytes.TrimPrefix(line, byteOrderMark); len(bytes.TrimSpace(line)) > 0 {
			emit(line, number)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
	}
}

// appendBounded stops growing an entry once it is sure to be refused as too large.
func appendBounded(entry, more []byte) []byte {
	if len(entry) > MaxEntrySize+len(byteOrderMark) {
		return entry
	}
	return append(entry, more...)
}
