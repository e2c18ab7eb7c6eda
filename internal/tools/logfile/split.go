package logfile

import (
	"bufio"
	"bytes"
	"io"
	"regexp"
)

// listFields are where the replies of Cloud Logging, Cloud SQL and Pub/Sub keep their lists.
const listFields = "entries|items|receivedMessages"

var beforeList = regexp.MustCompile(`"(` + listFields + `)"\s*:\s*$`)

// splitter finds the entries of an array, of an API's reply or of a run of objects, by counting brackets.
// A JSON decoder would have to give up at the first damage; this takes up again at the next entry.
type splitter struct {
	emit emitFunc

	line      int
	indent    int  // of the current line
	lineBegun bool // whether the current line has had more than spaces
	inArray   bool
	inReply   bool // within the list of a reply
	pastList  bool // the open object is the rest of a reply, and no entry

	entry       []byte // what earlier chunks held of the open entry
	open        bool
	entryLine   int
	entryIndent int // -1 if indentation says nothing about where the next entry begins
	depth       int // 0 in an entry that is no object
	inString    bool
	escaped     bool
}

func splitValues(r *bufio.Reader, emit emitFunc) error {
	s := &splitter{emit: emit, line: 1}
	if _, err := io.Copy(s, r); err != nil {
		return err
	}
	switch {
	case s.open:
		s.finish(nil)
	case s.inArray || s.inReply:
		// The file was cut between entries. An empty one stands for what is lost.
		emit(nil, s.line)
	}
	return nil
}

// Write takes the next chunk of the file.
func (s *splitter) Write(chunk []byte) (int, error) {
	from := 0
	for i := 0; i < len(chunk); i++ {
		c := chunk[i]
		switch {
		case c == '\n':
			// No JSON string spans lines, so a lost quote spoils no more than one.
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
			if s.open && c == '[' && s.isReply(chunk[from:i]) {
				s.entry, s.open, s.inReply = s.entry[:0], false, true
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
func (s *splitter) skipString(text []byte) int {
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
func (s *splitter) begin(c byte) bool {
	switch {
	case c == ']' && s.inReply:
		s.open, s.entryLine, s.entryIndent, s.depth = true, s.line, -1, 1
		s.inReply, s.pastList = false, true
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

// isReply reports whether the open object, having come to a list, is a reply with entries in it.
func (s *splitter) isReply(tail []byte) bool {
	const longestReplyStart = 4 << 10
	return s.depth == 1 && !s.inReply && len(s.entry)+len(tail) < longestReplyStart &&
		beforeList.Match(append(s.entry[:len(s.entry):len(s.entry)], tail...))
}

// endsBefore reports whether c shows the open entry to be a damaged one that is already over.
func (s *splitter) endsBefore(c byte) bool {
	if s.depth == 0 {
		return c == '{' || c == ',' || c == ']'
	}
	if s.lineBegun || s.indent != s.entryIndent {
		return false
	}
	if c == '"' {
		// A field as far left as its entry: the file is not indented, so nested objects line up too.
		s.entryIndent = -1
	}
	return c == '{'
}

// endsWith reports whether c closes the open entry.
func (s *splitter) endsWith(c byte) bool {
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

func (s *splitter) finish(tail []byte) {
	if len(s.entry) > 0 {
		s.entry = appendBounded(s.entry, tail)
		tail = s.entry
	}
	if !s.pastList {
		s.emit(tail, s.entryLine)
	}
	s.entry, s.open, s.pastList = s.entry[:0], false, false
}
