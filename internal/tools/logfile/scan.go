// Package logfile reads audit logs in the formats that people export, which it detects by content.
// Only the command line links this package, because the deployed functions receive one entry at a time.
package logfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/humantext"
)

// Command exports a log that Scan reads.
const Command = `gcloud logging read 'logName:"cloudaudit.googleapis.com"' --freshness=30d --format=json`

// ErrNotExport marks a file that is in none of the formats that Scan reads.
var ErrNotExport = errors.New("not an audit log")

// ErrIncomplete marks a fault after which a decoder cannot find the next entry. The entries before the fault were read.
var ErrIncomplete = errors.New("the rest of the file was not read")

// incomplete queues the fault too, so that it is counted and located like any other.
func (q *queue) incomplete(line int, cause error) error {
	q.addError(line, cause)
	return fmt.Errorf("line %d: %w; %w", line, cause, ErrIncomplete)
}

// notExportError returns the error for a file that starts with head.
func notExportError(head []byte) error {
	first, _, _ := strings.Cut(string(head), "\n")
	if cause := humantext.NotText(first); cause != "" {
		return fmt.Errorf("%w: it %s, or export one with: %s", ErrNotExport, cause, Command)
	}
	return fmt.Errorf("%w in JSON, YAML or CSV; export one with: %s", ErrNotExport, Command)
}

// Location is where an entry begins.
type Location struct {
	File string `json:"file"`
	// Line and Index count from 1. Index tells apart the entries of an array that is all on one line.
	Line  int `json:"line"`
	Index int `json:"index"`
}

func (l Location) String() string { return fmt.Sprintf("%s:%d (entry %d)", l.File, l.Line, l.Index) }

// Entry is one entry of an export. Err is the error that audit.Parse would return for it.
type Entry struct {
	audit.Entry
	Err      error
	Location Location
}

// Scan streams an export to visit, in file order and on the caller's goroutine. A malformed entry is visited with its error.
// Scan itself fails only if r does, with ErrIncomplete, or with ErrNotExport, in which case all that it visited was malformed.
func Scan(name string, r io.Reader, visit func(*Entry)) error {
	file := &source{Reader: r}
	err := scan(name, file.text(), visit)
	if file.err != nil && !errors.Is(file.err, io.EOF) {
		err = file.err
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// mentionsEntry distinguishes a log whose entries are all malformed from a file that is not a log.
var mentionsEntry = regexp.MustCompile(`protoPayload|insertId|logName|#operation`)

func scan(name string, text *bufio.Reader, visit func(*Entry)) error {
	head, _ := text.Peek(headSize) // An error is repeated once the text before it has been read.
	head = bytes.ReplaceAll(head, []byte("\r"), []byte("\n"))
	read, err := formatOf(head)
	if err != nil {
		return err
	}
	index, isLog, lines := 0, mentionsEntry.Match(head), newLineReader(text)
	queue := &queue{filling: batches.Get().(*batch), visit: func(entry *Entry) {
		index++
		entry.Location.File, entry.Location.Index = name, index
		isLog = isLog || !errors.Is(entry.Err, audit.ErrMalformed)
		visit(entry)
	}}
	err = read(lines, queue)
	queue.finish(lines.number, lines.Err())
	if onlyMalformed := !isLog && index > 0; onlyMalformed && lines.Err() == nil {
		return notExportError(head)
	}
	return err
}
