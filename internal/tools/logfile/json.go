package logfile

import (
	"bufio"
	"bytes"
	"io"
	"regexp"
)

// listFields hold the lists in the responses of Cloud Logging, Cloud SQL and Pub/Sub.
const listFields = "entries|items|receivedMessages"

var beforeList = regexp.MustCompile(`"(` + listFields + `)"\s*:\s*$`)

// jsonSplitter finds the entries of an array, an API response or a sequence of objects by counting braces.
// Unlike json.Decoder, it resumes at the entry after a syntax error.
type jsonSplitter struct {
	emit emitFunc

	line       int
	indent     int  // indent counts the spaces that start the current line.
	lineBegun  bool // lineBegun is set once the current line has more than spaces.
	inArray    bool
	inResponse bool // inResponse is set within the list of an API response.
	pastList   bool // pastList is set while the open object is the rest of a response.

	entry       []byte // entry holds the part of the open entry that was in earlier chunks.
	open        bool
	entryLine   int
	entryIndent int // entryIndent is -1 if indentation does not show where the next entry begins.
	depth       int // depth is 0 in an entry that is not an object.
	inString    bool
	escaped     bool
}

func splitJSON(r *bufio.Reader, emit emitFunc) error {
	s := &jsonSplitter{emit: emit, line: 1}
	if _, err := io.Copy(s, r); err != nil {
		return err
	}
	switch {
	case s.open:
		s.finish(nil)
	case s.inArray || s.inResponse:
		// The file is truncated between entries, so an empty entry reports the loss.
		emit(nil, s.line)
	}
	return nil
}

// Write takes the next chunk of the file.
func (s *jsonSplitter) Write(chunk []byte) (int, error) {
	from := 0
	for i := 0; i < len(chunk); i++ {
		c := chunk[i]
		switch {
		case c == '\n':
			// No JSON string spans lines, so a lost quote affects only one line.
			s.line, s.indent, s.lineBegun, s.inString, s.escaped = s.line+1, 0, false, false, false
		case s.inString:
			i += s.skipString(chunk[i:]) - 1
		case c == ' ' || c == '\t' || c == '\r':
			if !s.lineBegun {
				s.indent++
			}
		default:
			if s.open && s.endsBefore(c) {
				s.finish(chunk[from:i])
			}
			if !s.open && s.begin(c) {
				from = i
			}
			if s.open && c == '[' && s.isResponse(chunk[from:i]) {
				s.entry, s.open, s.inResponse = s.entry[:0], false, true
			}
			if s.open && s.endsWith(c) {
				s.finish(chunk[from : i+1])
			}
			s.lineBegun = true
		}
	}
	if s.open {
		s.entry = appendBounded(s.entry, chunk[from:])
	}
	return len(chunk), nil
}

// skipString returns how many bytes, at least one, belong to the current string.
func (s *jsonSplitter) skipString(text []byte) int {
	if s.escaped {
		s.escaped = false
		return 1
	}
	for i, c := range text {
		switch c {
		case '\n':
			return i
		case '\\':
			s.escaped = true
			return i + 1
		case '"':
			s.inString = false
			return i + 1
		}
	}
	return len(text)
}

// begin opens an entry at c, unless c only separates entries.
func (s *jsonSplitter) begin(c byte) bool {
	switch {
	case c == ']' && s.inResponse:
		s.open, s.entryLine, s.entryIndent, s.depth = true, s.line, -1, 1
		s.inResponse, s.pastList = false, true
	case c == '[' || c == ']':
		s.inArray = c == '['
	case c == ',' || bytes.IndexByte(byteOrderMark, c) >= 0:
	default:
		s.open, s.entryLine, s.entryIndent, s.depth = true, s.line, s.indent, 0
		if s.lineBegun {
			s.entryIndent = -1
		}
	}
	return s.open
}

// isResponse reports whether the list that opens after tail holds the entries of an API response.
func (s *jsonSplitter) isResponse(tail []byte) bool {
	const maxResponsePrefix = 4 << 10
	return s.depth == 1 && !s.inResponse && len(s.entry)+len(tail) < maxResponsePrefix &&
		beforeList.Match(append(s.entry[:len(s.entry):len(s.entry)], tail...))
}

// endsBefore reports whether c ends a corrupt entry: a brace at the entry's own indentation starts the next one.
func (s *jsonSplitter) endsBefore(c byte) bool {
	if s.depth == 0 {
		return c == '{' || c == ',' || c == ']'
	}
	if s.lineBegun || s.indent != s.entryIndent {
		return false
	}
	if c == '"' {
		// This field is not indented, so a nested object would also line up with its entry.
		s.entryIndent = -1
	}
	return c == '{'
}

// endsWith reports whether c closes the open entry.
func (s *jsonSplitter) endsWith(c byte) bool {
	switch {
	case c == '"':
		s.inString = true
	case c == '{':
		s.depth++
	case c == '}' && s.depth > 0:
		s.depth--
		return s.depth == 0
	}
	return false
}

func (s *jsonSplitter) finish(tail []byte) {
	if len(s.entry) > 0 {
		s.entry = appendBounded(s.entry, tail)
		tail = s.entry
	}
	if !s.pastList {
		s.emit(tail, s.entryLine)
	}
	s.entry, s.open, s.pastList = s.entry[:0], false, false
}
