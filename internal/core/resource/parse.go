package resource

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

// Limits on one file, well above real use.
const (
	// MaxFileSize is in bytes.
	MaxFileSize = 16 << 20
	// MaxDepth counts nested lists and mappings.
	MaxDepth = 64
	// MaxAliasValues counts the values that YAML aliases expand to; a long text counts as several.
	MaxAliasValues = 250_000
)

// Parse reads every document of a YAML or JSON file, leaving out empty ones. The name is used in errors.
func Parse(name string, data []byte) ([]*Node, error) {
	nodes, problem := parse(name, data)
	if problem != nil {
		problem.File = name
		return nil, problem
	}
	return nodes, nil
}

// ReadObject reads a file that holds one YAML or JSON object, such as the output of gcloud describe.
func ReadObject(name string, data []byte) (map[string]any, error) {
	nodes, err := Parse(name, data)
	if err != nil {
		return nil, err
	}
	if len(nodes) == 1 {
		if object, ok := nodes[0].Plain().(map[string]any); ok {
			return object, nil
		}
	}
	return nil, &Problem{File: name, Message: "must hold exactly one YAML or JSON object"}
}

func parse(name string, data []byte) ([]*Node, *Problem) {
	if len(data) > MaxFileSize {
		return nil, &Problem{Message: fmt.Sprintf("is larger than the limit of %d MiB: split it", MaxFileSize>>20)}
	}
	text, err := decodeText(data)
	if err != nil {
		return nil, &Problem{Message: err.Error()}
	}
	// YAML's flow style opens as JSON does, so only the file's name can say that it had to be JSON.
	if start := strings.TrimSpace(text); strings.HasPrefix(start, "{") || strings.HasPrefix(start, "[") {
		nodes, problem := parseJSON(text)
		if problem == nil || problem.Message != badJSON {
			return nodes, problem
		}
		if nodes, asYAML := parseYAML(text); asYAML == nil || !strings.HasSuffix(strings.ToLower(name), ".json") {
			return nodes, asYAML
		}
		return nil, problem
	}
	return parseYAML(text)
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// decodeText returns UTF-8 with no byte order mark and with plain line ends.
func decodeText(data []byte) (string, error) {
	if order, ok := utf16Order(data); ok {
		var err error
		if data, err = unicode.UTF16(order, unicode.UseBOM).NewDecoder().Bytes(data); err != nil {
			return "", fmt.Errorf("is not valid UTF-16: %w", err)
		}
	}
	if !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return "", errors.New("is not UTF-8 or UTF-16 text: save it as UTF-8")
	}
	return lineEnds.Replace(strings.TrimPrefix(string(data), "\ufeff")), nil
}

// utf16Order recognises UTF-16 by its byte order mark, or by the zero half of its first character.
func utf16Order(data []byte) (order unicode.Endianness, ok bool) {
	switch {
	case len(data) < 2:
		return order, false
	case data[0] == 0xfe && data[1] == 0xff, data[0] == 0:
		return unicode.BigEndian, true
	}
	return unicode.LittleEndian, data[0] == 0xff && data[1] == 0xfe || data[1] == 0
}

func tooDeep(line int) *Problem {
	return &Problem{Line: line, Message: fmt.Sprintf("is nested deeper than the limit of %d levels", MaxDepth)}
}

func duplicateKey(key string, line, first int) *Problem {
	return &Problem{Line: line, Field: Shown(key), Message: fmt.Sprintf("is given twice, first on line %d: keep one", first)}
}
