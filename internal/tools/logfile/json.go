package logfile

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/documents/jsonstream"
)

var (
	errNotJSON = audit.Malformed("it is not valid JSON: a comma, quote or brace is missing or astray")
	errTooDeep = audit.Malformed("it is nested over %d levels deep", audit.MaxDepth)
)

func readJSONLines(r *lineReader, q *queue) error {
	for r.more() {
		if line := r.line(); len(bytes.TrimSpace(line)) > 0 {
			q.add(r.number, line, nil)
		}
	}
	return nil
}

// readJSON reads a sequence of arrays, API responses and objects. A line of other text between them is a malformed entry.
func readJSON(r *lineReader, q *queue) error {
	// line is where the latest entry began.
	var line int
	visitor := jsonstream.Visitor{
		IsList: func(name string) bool { return slices.Contains(listFields, name) },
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
	for r.more() {
		r.unread = bytes.TrimLeft(r.unread, " \t\n"+byteOrderMark)
		if len(r.unread) == 0 {
			continue
		}
		if r.unread[0] != '[' && r.unread[0] != '{' {
			q.add(r.number, r.line(), nil)
			continue
		}
		decoder := jsonstream.NewReader(r)
		switch err := decoder.Records(visitor); {
		case err == nil:
			// The next value may begin in the part of this line that the decoder has read ahead.
			r.unread = r.chunk[len(r.chunk)-len(r.unread)-len(decoder.UnreadBuffer()):]
		case errors.Is(err, io.ErrUnexpectedEOF):
			q.addError(r.number, audit.Malformed("it is not valid JSON: the file ends before it does"))
		case errors.Is(err, jsonstream.ErrTooLarge):
			return q.incomplete(r.number, audit.ErrTooLarge)
		case errors.Is(err, jsonstream.ErrTooDeep):
			return q.incomplete(r.number, errTooDeep)
		default:
			// The decoder's own message quotes the input.
			return q.incomplete(r.number, cmp.Or(explainSyntaxError(r.chunk, " \t"), errNotJSON))
		}
	}
	return nil
}
