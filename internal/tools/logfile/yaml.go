package logfile

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/holdfast/holdfast/internal/core/audit"
)

var opensYAMLList = regexp.MustCompile(`^["']?(` + listFields + `)["']?:\s*(\[\]\s*)?(#.*\s*)?$`)

// yamlSplitter finds the documents of a stream, and the items of a document that is a list or an API response.
// Parsing each alone limits a syntax error to one entry, and memory to the size of one entry.
type yamlSplitter struct {
	emit       emitFunc
	entry      []byte
	entryLine  int
	listIndent int // listIndent is -1 outside a list.
}

func splitYAML(r *bufio.Reader, emit emitFunc) error {
	s := &yamlSplitter{emit: emit, listIndent: -1}
	err := eachLine(r, s.addLine)
	s.finish()
	return err
}

func (s *yamlSplitter) addLine(line []byte, number int) {
	content := bytes.TrimLeft(line, " ")
	indent := len(line) - len(content)
	switch {
	case hasMark(line, "---"), hasMark(line, "..."):
		s.finish()
		s.listIndent, line = -1, line[3:]
	case opensYAMLList.Match(line):
		s.entry = s.entry[:0]
		return
	case hasMark(content, "-") && (len(s.entry) == 0 || indent == s.listIndent):
		s.finish()
		s.listIndent = indent
		line = append(bytes.Repeat([]byte(" "), indent+1), content[1:]...)
	case indent <= s.listIndent && !isBlankOrComment(line):
		s.finish()
		s.listIndent = -1
	}
	if len(s.entry) == 0 {
		if isBlankOrComment(line) || line[0] == '%' {
			return
		}
		s.entryLine = number
	}
	s.entry = appendBounded(s.entry, line)
}

func (s *yamlSplitter) finish() {
	if len(s.entry) > 0 {
		s.emit(s.entry, s.entryLine)
	}
	s.entry = s.entry[:0]
}

func hasMark(line []byte, mark string) bool {
	rest, found := bytes.CutPrefix(line, []byte(mark))
	return found && (len(rest) == 0 || rest[0] <= ' ')
}

func isBlankOrComment(line []byte) bool {
	line = bytes.TrimSpace(line)
	return len(line) == 0 || line[0] == '#'
}

func yamlToJSON(raw []byte) ([]byte, error) {
	var document yaml.Node
	// The decoder's own message may quote the input.
	if yaml.Unmarshal(raw, &document) != nil || len(document.Content) == 0 {
		return nil, cmp.Or(explainSyntaxError(raw, ""), malformed("it is not valid YAML, or is nested over %d levels deep", audit.MaxDepth))
	}
	root, seen := document.Content[0], map[string]bool{}
	for i := 0; root.Kind == yaml.MappingNode && i < len(root.Content); i += 2 {
		if seen[root.Content[i].Value] {
			return nil, malformed("it has a field twice: is a --- missing between two entries?")
		}
		seen[root.Content[i].Value] = true
	}
	return appendNode(make([]byte, 0, len(raw)), root, 1)
}

// appendNode expands aliases, so its limits on size and depth also stop an alias bomb or cycle.
func appendNode(out []byte, node *yaml.Node, depth int) (_ []byte, err error) {
	switch {
	case len(out) > audit.MaxEntrySize:
		return nil, audit.ErrTooLarge
	case depth > audit.MaxDepth:
		return nil, malformed("it is nested over %d levels deep", audit.MaxDepth)
	case node.Kind == yaml.AliasNode:
		return appendNode(out, node.Alias, depth)
	case node.Kind == yaml.ScalarNode:
		return appendScalar(out, node), nil
	}
	brackets, step := "[]", 1
	if node.Kind == yaml.MappingNode {
		brackets, step = "{}", 2
	}
	out = append(out, brackets[0])
	for i := 0; i < len(node.Content); i += step {
		if i > 0 {
			out = append(out, ',')
		}
		if node.Kind == yaml.MappingNode {
			out = append(appendString(out, node.Content[i].Value), ':')
		}
		out, err = appendNode(out, node.Content[i+step-1], depth+1)
		if err != nil {
			return nil, err
		}
	}
	return append(out, brackets[1]), nil
}

// appendScalar keeps numbers and times as text, because an id such as 0123e45 is not a number.
func appendScalar(out []byte, node *yaml.Node) []byte {
	switch node.ShortTag() {
	case "!!null":
		return append(out, "null"...)
	case "!!bool":
		if word := strings.ToLower(node.Value); word == "true" || word == "false" {
			return append(out, word...)
		}
	}
	return appendString(out, node.Value)
}

func appendString(out []byte, s string) []byte {
	quoted, _ := json.Marshal(s) // A string always encodes.
	return append(out, quoted...)
}
