package logfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/documents/jsonstream"
)

var (
	errNotYAML      = audit.Malformed("it is not valid YAML, here or just before")
	errLongDocument = audit.Malformed("one YAML document is larger than %d MiB: export the log as JSON", jsonstream.MaxRecordSize>>20)
)

// readYAML reads a sequence of documents, each of which is an entry, a list or an API response.
func readYAML(r *lineReader, q *queue) error {
	// The library holds a whole document in memory, so each is limited. Its text is kept only to explain a syntax error.
	var text bytes.Buffer
	limited := &io.LimitedReader{R: io.TeeReader(r, &text)}
	for decoder := yaml.NewDecoder(limited); ; {
		var document yaml.Node
		limited.N = jsonstream.MaxRecordSize
		switch err := decoder.Decode(&document); {
		case limited.N == 0:
			return q.incomplete(r.number, errLongDocument)
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			// The library's own message may quote the input, so only its line is used, if it has one.
			line := r.number
			_, _ = fmt.Sscanf(err.Error(), "yaml: line %d", &line)
			return q.incomplete(line, cmp.Or(explainSyntaxError(text.Bytes(), ""), errNotYAML))
		}
		for _, entry := range entriesOf(document.Content[0]) {
			raw, err := toJSON(entry)
			q.add(entry.Line, raw, err)
		}
		// The library has read ahead into the next document.
		text.Next(bytes.LastIndex(text.Bytes(), []byte("\n---")) + 1)
	}
}

func entriesOf(document *yaml.Node) []*yaml.Node {
	switch {
	case document.Kind == yaml.SequenceNode:
		return document.Content
	case document.ShortTag() == "!!null":
		return nil
	}
	for field := range slices.Chunk(document.Content, 2) {
		if isListField(field[0].Value) {
			return entriesOf(field[1])
		}
	}
	return []*yaml.Node{document}
}

func toJSON(entry *yaml.Node) ([]byte, error) {
	var out bytes.Buffer
	err := writeNode(jsontext.NewEncoder(&out, jsontext.AllowInvalidUTF8(true)), entry)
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
