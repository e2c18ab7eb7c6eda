// Package logfile reads audit logs in the forms that people export them in, told apart by content.
// Only the command line links it: the deployed functions are handed one entry at a time.
package logfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/spelling"
)

// Command exports a log that Scan reads.
const Command = `gcloud logging read 'logName:"cloudaudit.googleapis.com"' --freshness=30d --format=json`

// ErrNotExport marks a file that is in none of the forms that Scan reads.
var ErrNotExport = errors.New("not an audit log")

// unknownForm is the error for a file that starts with head.
func unknownForm(head []byte) error {
	first, _, _ := strings.Cut(string(head), "\n")
	if cause := spelling.NotText(first); cause != "" {
		return fmt.Errorf("%w: it %s, or export one with: %s", ErrNotExport, cause, Command)
	}
	return fmt.Errorf("%w in JSON, YAML or CSV; export one with: %s", ErrNotExport, Command)
}

func malformed(format string, args ...any) error {
	return fmt.Errorf("%w: %s", audit.ErrMalformed, fmt.Sprintf(format, args...))
}

// Location is where an entry begins.
type Location struct {
	File string `json:"file"`
	// Line and Index count from 1. Index tells apart the entries of an array that is all on one line.
	Line  int `json:"line"`
	Index int `json:"index"`
}

func (l Location) String() string { return fmt.Sprintf("%s:%d (entry %d)", l.File, l.Line, l.Index) }

// Entry is one entry of an export, or else Err, as audit.Parse would return it.
type Entry struct {
	audit.Entry
	Err      error
	Location Location
}

// Scan streams an export to visit, in file order and on the caller's goroutine. A damaged entry is visited with its error.
// Scan itself fails only if r does, or with ErrNotExport, in which case all that it visited was malformed.
func Scan(name string, r io.Reader, visit func(*Entry)) error {
	if err := scan(name, r, visit); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func scan(name string, r io.Reader, visit func(*Entry)) error {
	text, err := openText(r)
	if err != nil {
		return err
	}
	form, err := recognise(text.head)
	if err != nil {
		return err
	}
	index, recognised := 0, mentionsEntry.Match(text.head)
	queue := newQueue(form.toJSON, func(entry *Entry) {
		index++
		entry.Location.File, entry.Location.Index = name, index
		recognised = recognised || !errors.Is(entry.Err, audit.ErrMalformed)
		visit(entry)
	})
	err = form.split(text.Reader, queue.add)
	queue.finish(text.damage())
	if err == nil && index > 0 && !recognised && text.damage() == nil {
		return unknownForm(text.head)
	}
	return err
}

// form is one way of writing entries down.
type form struct {
	// split only finds where entries begin and end, so that the rest of the work can be spread over the cores.
	split func(*bufio.Reader, emitFunc) error
	// toJSON is nil where an entry is JSON already. It must be safe for concurrent use.
	toJSON func(raw []byte) ([]byte, error)
}

// emitFunc receives an entry's bytes, valid only during the call, and the line on which it begins.
type emitFunc func(raw []byte, line int)
