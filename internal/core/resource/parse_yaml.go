package resource

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/holdfast/holdfast/internal/core/humantext"
)

func parseYAML(text string) ([]*Node, *Problem) {
	if problem := limitEntries(text); problem != nil {
		return nil, problem
	}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var converter yamlConverter
	var nodes []*Node
	for converter.problem == nil {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nodes, nil
		} else if err != nil {
			return nil, yamlProblem(text, err)
		}
		for _, root := range document.Content {
			nodes = append(nodes, converter.convert(root, 0))
		}
	}
	return nil, converter.problem
}

// limitEntries refuses a document that is too long before the parser, which builds each one whole, runs out of memory.
// It counts the marks that start an entry, even those within text.
func limitEntries(text string) *Problem {
	entries := 0
	return findLine(text, 1, math.MaxInt, func(line string) string {
		if line == "---\n" || strings.HasPrefix(line, "--- ") {
			entries = 0
		}
		for i := range len(line) {
			endsWord := i+1 == len(line) || line[i+1] <= ' ' || line[i+1] > '~'
			c := line[i]
			isFlowMark := c == ',' || c == '[' || c == '{'
			isBlockMark := endsWord && (c == '-' || c == ':' || c == '?')
			if isFlowMark || isBlockMark {
				entries++
			}
		}
		if entries <= maxYAMLEntries {
			return ""
		}
		return fmt.Sprintf("has more than the limit of %d entries in one YAML document: split it", maxYAMLEntries)
	})
}

var (
	yamlError     = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)
	unknownAnchor = regexp.MustCompile(`unknown anchor '(.*)' referenced`)
)

// yamlProblem rewords a syntax error. The parser quotes its input only for an unknown anchor,
// which is how it takes an unquoted password that starts with a star.
func yamlProblem(text string, err error) *Problem {
	if anchor := unknownAnchor.FindStringSubmatch(err.Error()); anchor != nil {
		before, _, _ := strings.Cut(text, "*"+anchor[1])
		return &Problem{Line: strings.Count(before, "\n") + 1, Message: "an alias names no anchor: quote a value that starts with *"}
	}
	parts := yamlError.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1]) // The parser gives no number for the first line.
	if json.Valid([]byte(text)) {
		// The parser refuses two of JSON's escapes.
		return &Problem{Line: max(line, 1), Message: "is JSON that YAML cannot read: give the file the extension .json"}
	}
	// The parser may blame a line next to the syntax error.
	return cmp.Or(findLine(text, line-2, line+1, humantext.SyntaxError), &Problem{Line: max(line, 1), Message: "is not valid YAML: " + parts[2]})
}

type yamlConverter struct {
	parser
	// aliasLine is the line of the outermost alias being expanded, or 0.
	aliasLine   int
	aliasValues int
	// keyLine is the line of the latest key.
	keyLine int
}

func (c *yamlConverter) convert(n *yaml.Node, depth int) *Node {
	if !c.admit(n.Line, depth) {
		return &Node{}
	}
	if c.aliasLine > 0 {
		const bytesPerValue = 64
		c.aliasValues += 1 + len(n.Value)/bytesPerValue
		if c.aliasValues > MaxAliasValues {
			c.fail(c.aliasLine, "aliases expand past the limit of %d values", MaxAliasValues)
		}
	}
	tag, isScalar := n.ShortTag(), n.Kind == yaml.ScalarNode
	switch {
	case n.Kind == yaml.AliasNode:
		if c.aliasLine == 0 {
			c.aliasLine = n.Line
			defer func() { c.aliasLine = 0 }()
		}
		return c.convert(n.Alias, depth+1)
	case n.Kind == yaml.MappingNode && tag == "!!map":
		return c.mapping(n, depth)
	case n.Kind == yaml.SequenceNode && tag == "!!seq":
		return c.sequence(n, depth)
	case c.hasOddSpace(n):
		c.fail(n.Line, humantext.OddSpace)
	case isScalar && tag == "!!null":
		return &Node{Line: n.Line, bare: n.Value == ""}
	case isScalar && tag == "!!bool":
		return &Node{Line: n.Line, Value: strings.EqualFold(n.Value, "true"), Text: n.Value}
	case isScalar && (tag == "!!int" || tag == "!!float"):
		return numberNode(n.Line, n.Value)
	case isScalar && slices.Contains([]string{"!!str", "!!timestamp", "!!merge"}, tag):
		return TextNode(n.Line, n.Value)
	default:
		c.fail(n.Line, "has an unsupported YAML tag: quote a value that starts with !")
	}
	return &Node{}
}

// hasOddSpace reports whether unquoted text starts with a special space, or is a "key: value" line that a special space turned into text.
func (c *yamlConverter) hasOddSpace(n *yaml.Node) bool {
	at := strings.IndexAny(n.Value, humantext.OddSpaces)
	besideKey := n.Line == c.keyLine || c.aliasLine > 0
	hidesKey := at > 0 && !besideKey && humantext.SyntaxError(n.Value) == humantext.OddSpace
	return n.Style == 0 && (at == 0 || hidesKey)
}

func (c *yamlConverter) sequence(n *yaml.Node, depth int) *Node {
	node := &Node{Line: n.Line, Items: make([]*Node, len(n.Content))}
	for i, item := range n.Content {
		node.Items[i] = c.convert(item, depth+1)
	}
	return node
}

func (c *yamlConverter) mapping(n *yaml.Node, depth int) *Node {
	c.limitKeys(n.Line, len(n.Content)/2)
	node := &Node{Line: n.Line, Fields: make(map[string]*Node, len(n.Content)/2)}
	var merged *Node
	for i := 0; i+1 < len(n.Content) && c.problem == nil; i += 2 {
		key := n.Content[i]
		if key.Kind != yaml.ScalarNode {
			c.fail(key.Line, "a key must be plain text: is a template left unfilled?")
		}
		if key.Style == 0 && strings.ContainsAny(key.Value, humantext.OddSpaces) {
			c.fail(key.Line, humantext.OddSpace)
		}
		c.keyLine = key.Line
		value := c.convert(n.Content[i+1], depth+1)
		value.Line = key.Line
		if key.ShortTag() == "!!merge" {
			c.refuseRepeat(key.Value, key.Line, merged)
			merged = value
		} else {
			c.refuseRepeat(key.Value, key.Line, node.Fields[key.Value])
			node.Fields[key.Value] = value
		}
	}
	if merged != nil {
		c.merge(node, merged)
	}
	return node
}

// merge applies a merge key: the mapping's own keys win, then those of earlier sources.
func (c *yamlConverter) merge(node, merged *Node) {
	sources := merged.Items
	if sources == nil {
		sources = []*Node{merged}
	}
	for _, source := range sources {
		if source.Fields == nil {
			c.fail(merged.Line, "<< takes a mapping or a list of mappings")
		}
		for key, value := range source.Fields {
			node.Fields[key] = cmp.Or(node.Fields[key], value)
		}
	}
}
