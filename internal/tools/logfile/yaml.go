package logfile

import (
	"bytes"
	"cmp"
	"errors"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"github.com/holdfast/holdfast/internal/core/audit"
)

var (
	// yamlBoundary matches a document marker, or one of the fields that surround the list in an API response.
	yamlBoundary = regexp.MustCompile(`^(---|\.\.\.|["']?(` + anyListField + `)["']?:( +\[\])?|nextPageToken:.*|kind: \w+#\w+List)(\s|$)`)
	yamlItem     = regexp.MustCompile(`^ *-\s`)
	yamlComment  = regexp.MustCompile(`^(%|\s*(#|$))`)
)

// readYAML queues each document, or each item of a document that is a list, to be parsed alone.
// The library holds a whole document in memory, and cannot resume at the next document after a syntax error.
func readYAML(r *lineReader, q *queue) error {
	var entry, dash []byte // dash starts each item of the current list.
	var start int
	finish := func() {
		if len(entry) > 0 {
			q.add(start, entry, yamlToJSON)
		}
		entry = entry[:0]
	}
	for r.more() {
		line := r.line()
		if boundary := yamlBoundary.Find(line); boundary != nil {
			finish()
			line = line[len(boundary):]
		} else if dash != nil && bytes.HasPrefix(line, dash) && yamlItem.Match(line) {
			finish()
		}
		if len(entry) == 0 {
			if yamlComment.Match(line) {
				continue
			}
			start, dash = r.number, bytes.Clone(bytes.TrimRight(yamlItem.Find(line), " \t\n"))
		}
		entry = appendBounded(entry, line)
	}
	finish()
	return nil
}

func yamlToJSON(raw []byte) ([]byte, error) {
	var document yaml.Node
	// The decoder's own message may quote the input.
	if yaml.Unmarshal(raw, &document) != nil || len(document.Content) == 0 {
		return nil, cmp.Or(explainSyntaxError(raw, ""), audit.Malformed("it is not valid YAML, or is nested over %d levels deep", audit.MaxDepth))
	}
	root := document.Content[0]
	if root.Kind == yaml.SequenceNode && len(root.Content) == 1 {
		root = root.Content[0]
	}
	out := bytes.NewBuffer(make([]byte, 0, len(raw)))
	err := writeNode(jsontext.NewEncoder(out, jsontext.AllowInvalidUTF8(true)), root)
	if errors.Is(err, jsontext.ErrDuplicateName) {
		return nil, audit.Malformed("it has a field twice: is a --- missing between two entries?")
	}
	return out.Bytes(), err
}

// writeNode expands aliases, so its limits on size and depth also stop an alias bomb or cycle.
// It keeps numbers and times as text, because an id such as 0123e45 is not a number.
func writeNode(out *jsontext.Encoder, node *yaml.Node) error {
	opening, closing := jsontext.BeginArray, jsontext.EndArray
	switch parent, length := out.StackIndex(out.StackDepth()); {
	case out.OutputOffset() > audit.MaxEntrySize:
		return audit.ErrTooLarge
	case out.StackDepth() >= audit.MaxDepth:
		return errTooDeep
	case parent == '{' && length%2 == 0:
		return out.WriteToken(jsontext.String(node.Value))
	case node.Kind == yaml.AliasNode:
		return writeNode(out, node.Alias)
	case node.Kind == yaml.MappingNode:
		opening, closing = jsontext.BeginObject, jsontext.EndObject
	case node.Kind == yaml.SequenceNode:
	case node.ShortTag() == "!!null":
		return out.WriteToken(jsontext.Null)
	case node.ShortTag() == "!!bool":
		return out.WriteToken(jsontext.Bool(strings.EqualFold(node.Value, "true")))
	default:
		return out.WriteToken(jsontext.String(node.Value))
	}
	err := out.WriteToken(opening)
	for i := 0; err == nil && i < len(node.Content); i++ {
		err = writeNode(out, node.Content[i])
	}
	return cmp.Or(err, out.WriteToken(closing))
}
