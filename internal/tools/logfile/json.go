package logfile

import (
	"bytes"
	"cmp"
	"errors"
	"io"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/documents/jsonstream"
)

var (
	errNotJSON = audit.Malformed("it is not valid JSON: a comma, quote or brace is missing or astray")
	errTooDeep = audit.Malformed("it is nested over %d levels deep", audit.MaxDepth)
)

func readJSONLines(r *lineReader, q *queue) error {
	for r.more() {
		q.addLine(r)
	}
	return nil
}

// addLine queues the next line as an entry, unless it is blank.
func (q *queue) addLine(r *lineReader) {
	if line := r.line(); len(bytes.TrimSpace(line)) > 0 {
		q.add(r.number, line, nil)
	}
}

// readJSON reads a sequence of arrays, API responses and objects.
func readJSON(r *lineReader, q *queue) error {
	// A shell's 2>&1 puts gcloud's warnings first.
	for r.more() && !jsonStart.Match(r.unread) {
		q.addLine(r)
	}
	var line int
	visitor := jsonstream.Visitor{
		IsList: isListField,
		Begin:  func() { line = r.number },
		Record: func(record []byte, isResponse bool) error {
			if record[0] != '{' {
				q.addError(r.number, audit.ErrNotEntry)
			} else if !isResponse {
				q.add(line, record, nil)
			}
			return nil
		},
	}
	for decoder := jsonstream.NewReader(r); ; {
		switch err := decoder.Records(visitor); {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, io.ErrUnexpectedEOF):
			q.addError(r.number, audit.Malformed("it is not valid JSON: the file ends before it does"))
			return nil
		case errors.Is(err, jsonstream.ErrTooLarge):
			return q.incomplete(r.number, audit.ErrTooLarge)
		case errors.Is(err, jsonstream.ErrTooDeep):
			return q.incomplete(r.number, errTooDeep)
		case err != nil:
			// The decoder's own message quotes the input.
			return q.incomplete(r.number, cmp.Or(explainSyntaxError(r.chunk, " \t"), errNotJSON))
		}
	}
}
