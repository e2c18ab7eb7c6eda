package resource

import (
	"fmt"
	"math"
	"regexp"
	"strings"

	"golang.org/x/text/transform"

	"github.com/holdfast/holdfast/internal/core/spelling"
)

// Limits on one file, well above real use.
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
	// maxInvalid is how many invalid documents show that a file is something else.
	maxInvalid = 100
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
	decoded, _, err := transform.Bytes(spelling.Decoder(), data)
	if err != nil {
		return nil, &Problem{Message: err.Error()}
	}
	text := lineEnds.Replace(string(decoded))
	if problem := findLine(text, 1, math.MaxInt, spelling.NotText); problem != nil {
		return nil, problem
	}
	if !opensJSON.MatchString(text) {
		return parseYAML(text)
	}
	nodes, problem := parseJSON(text)
	if problem == nil || problem.Message != badJSON {
		return nodes, problem
	}
	// YAML's flow style opens as JSON does, so only the file's name can say that it had to be JSON.
	if nodes, asYAML := parseYAML(text); asYAML == nil || !strings.HasSuffix(strings.ToLower(name), ".json") {
		return nodes, asYAML
	}
	return nil, problem
}

var (
	lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	// A comment counts, so that it is refused as one: YAML would take it for text.
	opensJSON = regexp.MustCompile(`^\s*([\[{]|//|/\*)`)
)

// findLine returns the first problem that fault finds among the lines from first to last.
func findLine(text string, first, last int, fault func(line string) string) *Problem {
	number := 0
	for line := range strings.Lines(text) {
		if number++; number < first || number > last {
			continue
		}
		if message := fault(line); message != "" {
			return &Problem{Line: number, Message: message}
		}
	}
	return nil
}

// valueCount counts the values of one file.
type valueCount int

// add counts a value, and refuses one that is past a limit.
func (n *valueCount) add(line, depth int) *Problem {
	switch *n++; {
	case depth > MaxDepth:
		return &Problem{Line: line, Message: fmt.Sprintf("is nested deeper than the limit of %d levels", MaxDepth)}
	case *n > maxValues:
		return &Problem{Line: line, Message: fmt.Sprintf("has more than the limit of %d values: split it", maxValues)}
	}
	return nil
}

func duplicateKey(key string, line, first int) *Problem {
	return &Problem{Line: line, Field: Shown(key), Message: fmt.Sprintf("is given twice, first on line %d: keep one", first)}
}
