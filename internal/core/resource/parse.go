package resource

import (
	"errors"
	"fmt"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/transform"

	"github.com/holdfast/holdfast/internal/core/humantext"
)

// These limits apply to one file, and are well above real use.
const (
	// MaxFileSize is in bytes.
	MaxFileSize = 16 << 20
	// MaxDepth counts nested lists and mappings.
	MaxDepth = 64
	// MaxAliasValues counts the values that YAML aliases expand to; a long text counts as several.
	MaxAliasValues = 250_000
	// maxValues and maxYAMLEntries bound memory, since a value of two bytes takes a hundred or more once parsed.
	maxValues      = 1_000_000
	maxYAMLEntries = 500_000
	// maxKeys is for one mapping. A document with half as many is past maxDocumentSize.
	maxKeys = 50_000
	// maxInvalid is the number of invalid documents after which the rest of a file is not checked.
	maxInvalid = 100
)

// Parse reads every document of a YAML or JSON file, leaving out empty ones. The name is used in errors.
func Parse(name string, data []byte) ([]*Node, error) {
	nodes, problem := parse(name, data)
	if problem != nil {
		problem.File = name
		return nil, problem
	}
	return slices.DeleteFunc(nodes, (*Node).IsNull), nil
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

// ReadOptions adjusts how files are read.
type ReadOptions struct {
	// IgnorePasswords drops a password with a warning, where it would be refused. It is for callers that store nothing.
	IgnorePasswords bool
}

// Read returns the documents of one YAML or JSON file, which may hold several, or arrays of them.
// The error joins every problem; invalid documents are returned too, each with its own Err.
func Read(name string, data []byte, opts ReadOptions) ([]Document, error) {
	nodes, err := Parse(name, data)
	if err != nil {
		return nil, err
	}
	return ReadNodes(name, nodes, opts)
}

// ReadNodes is Read for a file that has been parsed.
func ReadNodes(name string, nodes []*Node, opts ReadOptions) ([]Document, error) {
	var docs []Document
	var problems []error
	for _, node := range nodes {
		for _, item := range (value{Node: node}).list() {
			if len(problems) == maxInvalid {
				rest := &Problem{File: name, Line: item.Line, Message: fmt.Sprintf("is not checked from here on, after %d invalid documents", maxInvalid)}
				return docs, errors.Join(append(problems, rest)...)
			}
			doc := (&checker{file: name, opts: opts}).document(item.Node)
			doc.Source = fmt.Sprintf("%s:%d", name, item.Line)
			docs = append(docs, doc)
			if doc.Err != nil {
				problems = append(problems, doc.Err)
			}
		}
	}
	return docs, errors.Join(problems...)
}

func parse(name string, data []byte) ([]*Node, *Problem) {
	if len(data) > MaxFileSize {
		return nil, &Problem{Message: fmt.Sprintf("is larger than the limit of %d MiB: split it", MaxFileSize>>20)}
	}
	decoded, _, err := transform.Bytes(humantext.Decoder(), data)
	if err != nil {
		return nil, &Problem{Message: err.Error()}
	}
	text := lineEnds.Replace(string(decoded))
	if problem := findLine(text, 1, math.MaxInt, humantext.NotText); problem != nil {
		return nil, problem
	}
	if isJSON(name, text) {
		return parseJSON(text)
	}
	return parseYAML(text)
}

var (
	lineEnds     = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	opensComment = regexp.MustCompile(`^\s*/[/*]`)
	opensBracket = regexp.MustCompile(`^\s*[\[{]`)
	opensObject  = regexp.MustCompile(`^[\s\[]*\{\s*("|\}|/[/*])`)
)

// isJSON chooses the parser. YAML's flow style also opens with a bracket, so the file's extension decides, or else a quoted first key.
func isJSON(name, text string) bool {
	switch extension := strings.ToLower(path.Ext(name)); {
	case opensComment.MatchString(text):
		// The JSON parser refuses a comment by name, whereas YAML would read it as text.
		return true
	case extension == ".yaml", extension == ".yml", strings.Contains(text, "\n---"):
		return false
	case extension == ".json":
		return opensBracket.MatchString(text)
	}
	return opensObject.MatchString(text)
}

// findLine returns the first problem that check finds among the lines from first to last.
func findLine(text string, first, last int, check func(line string) string) *Problem {
	number := 0
	for line := range strings.Lines(text) {
		number++
		if number < first || number > last {
			continue
		}
		if message := check(line); message != "" {
			return &Problem{Line: number, Message: message}
		}
	}
	return nil
}

// parser is what the JSON and YAML parsers share. It keeps the first problem, after which no more values are read.
type parser struct {
	values  int
	problem *Problem
}

func (p *parser) fail(line int, format string, args ...any) {
	if p.problem == nil {
		p.problem = &Problem{Line: line, Message: fmt.Sprintf(format, args...)}
	}
}

// admit counts a value, and reports whether it may be read.
func (p *parser) admit(line, depth int) bool {
	p.values++
	switch {
	case depth > MaxDepth:
		p.fail(line, "is nested deeper than the limit of %d levels", MaxDepth)
	case p.values > maxValues:
		p.fail(line, "has more than the limit of %d values: split it", maxValues)
	}
	return p.problem == nil
}

func (p *parser) limitKeys(line, keys int) {
	if keys > maxKeys {
		p.fail(line, "has a mapping with more than the limit of %d keys", maxKeys)
	}
}

// refuseRepeat refuses a key that has an earlier value.
func (p *parser) refuseRepeat(key string, line int, earlier *Node) {
	if earlier != nil && p.problem == nil {
		p.problem = &Problem{Line: line, Field: Shown(key), Message: fmt.Sprintf("is given twice, first on line %d: keep one", earlier.Line)}
	}
}
