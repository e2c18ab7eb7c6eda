package resource

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

func parseYAML(text string) ([]*Node, *Problem) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var converter yamlConverter
	var nodes []*Node
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nodes, nil
		} else if err != nil {
			return nil, yamlProblem(text, err)
		}
		for _, root := range document.Content {
			node, problem := converter.convert(root, 0)
			if problem != nil {
				return nil, problem
			}
			if !node.IsNull() {
				nodes = append(nodes, node)
			}
		}
	}
}

var (
	yamlError     = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)
	unknownAnchor = regexp.MustCompile(`unknown anchor '(.*)' referenced`)
	tabIndent     = regexp.MustCompile(`^ *\t\s*[^\s#]`)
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
	number := 0
	for content := range strings.Lines(text) {
		// The parser may blame the line before the tab.
		if number++; number >= line && number <= line+1 && tabIndent.MatchString(content) {
			return &Problem{Line: number, Message: "is indented with a tab: YAML needs spaces"}
		}
	}
	return &Problem{Line: max(line, 1), Message: "is not valid YAML: " + parts[2]}
}

type yamlConverter struct {
	// aliasLine is that of the outermost alias being expanded, or 0.
	aliasLine   int
	aliasValues int
}

func (c *yamlConverter) convert(n *yaml.Node, depth int) (*Node, *Problem) {
	if depth > MaxDepth {
		return nil, tooDeep(n.Line)
	}
	if c.aliasLine > 0 {
		const bytesPerValue = 64
		if c.aliasValues += 1 + len(n.Value)/bytesPerValue; c.aliasValues > MaxAliasValues {
			return nil, &Problem{Line: c.aliasLine, Message: fmt.Sprintf("aliases expand past the limit of %d values", MaxAliasValues)}
		}
	}
	switch tag := n.ShortTag(); {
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
	case n.Kind == yaml.ScalarNode:
		if node := yamlScalar(n, tag); node != nil {
			return node, nil
		}
	}
	return nil, &Problem{Line: n.Line, Message: "has an unsupported YAML tag: quote a value that starts with !"}
}

func yamlScalar(n *yaml.Node, tag string) *Node {
	switch tag {
	case "!!null":
		return &Node{Line: n.Line}
	case "!!bool":
		return &Node{Line: n.Line, Value: strings.EqualFold(n.Value, "true"), Text: n.Value}
	case "!!int", "!!float":
		return numberNode(n.Line, n.Value)
	case "!!str", "!!timestamp", "!!merge":
		return TextNode(n.Line, n.Value)
	}
	return nil
}

func (c *yamlConverter) sequence(n *yaml.Node, depth int) (*Node, *Problem) {
	node := &Node{Line: n.Line, Items: make([]*Node, len(n.Content))}
	for i, item := range n.Content {
		var problem *Problem
		if node.Items[i], problem = c.convert(item, depth+1); problem != nil {
			return nil, problem
		}
	}
	return node, nil
}

func (c *yamlConverter) mapping(n *yaml.Node, depth int) (*Node, *Problem) {
	node := &Node{Line: n.Line, Fields: make(map[string]*Node, len(n.Content)/2)}
	var merged *Node
	for i := 0; i+1 < len(n.Content); i += 2 {
		key := n.Content[i]
		if key.Kind != yaml.ScalarNode {
			return nil, &Problem{Line: key.Line, Message: "a key must be plain text: is a template left unfilled?"}
		}
		value, problem := c.convert(n.Content[i+1], depth+1)
		if problem != nil {
			return nil, problem
		}
		value.Line = key.Line
		first := node.Fields[key.Value]
		if key.ShortTag() == "!!merge" {
			first, merged = merged, value
		} else {
			node.Fields[key.Value] = value
		}
		if first != nil {
			return nil, duplicateKey(key.Value, key.Line, first.Line)
		}
	}
	if merged == nil {
		return node, nil
	}
	return node, merge(node, merged)
}

// merge applies a merge key: the mapping's own keys win, then those of earlier sources.
func merge(node, merged *Node) *Problem {
	sources := merged.Items
	if sources == nil {
		sources = []*Node{merged}
	}
	for _, source := range sources {
		if source.Fields == nil {
			return &Problem{Line: merged.Line, Message: "<< takes a mapping or a list of mappings"}
		}
		for key, value := range source.Fields {
			if node.Fields[key] == nil {
				node.Fields[key] = value
			}
		}
	}
	return nil
}
