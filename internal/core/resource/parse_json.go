package resource

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"github.com/holdfast/holdfast/internal/core/humantext"
)

// badJSON replaces the decoder's messages, because they quote the input, which may hold a password.
const badJSON = "is not valid JSON here: look for a missing or extra comma, quote or bracket"

var (
	trailingComma = regexp.MustCompile(`,(\s*[\]}])`)
	// Strings are matched too, so that a comma inside one is kept.
	stringOrTrailingComma = regexp.MustCompile(`("(?:[^"\\]|\\.)*")|` + trailingComma.String())
)

type jsonParser struct {
	parser
	text         string
	decoder      *json.Decoder
	offset, line int
}

func parseJSON(text string) ([]*Node, *Problem) {
	// People leave a trailing comma when they delete a last field, and its meaning is clear.
	if trailingComma.MatchString(text) {
		text = stringOrTrailingComma.ReplaceAllString(text, "$1$2")
	}
	p := jsonParser{text: strings.TrimRight(text, " \t\n"), line: 1}
	p.decoder = json.NewDecoder(strings.NewReader(p.text))
	p.decoder.UseNumber()
	var nodes []*Node
	for p.problem == nil && p.offset < len(p.text) {
		nodes = append(nodes, p.value(0))
	}
	return nodes, p.problem
}

// token returns nil once there is a problem.
func (p *jsonParser) token() json.Token {
	if p.problem != nil {
		return nil
	}
	token, err := p.decoder.Token()
	offset := int(p.decoder.InputOffset())
	p.line += strings.Count(p.text[p.offset:offset], "\n")
	p.offset = offset
	if err != nil {
		// The decoder stops at the end of the last token, or of the separator after it.
		rest := strings.TrimLeft(p.text[offset:], " \t\n,:")
		if cause := humantext.SyntaxError(rest); cause != "" {
			p.fail(1+strings.Count(strings.TrimSuffix(p.text, rest), "\n"), "%s", cause)
		} else {
			p.fail(p.line, badJSON)
		}
	}
	return token
}

func (p *jsonParser) value(depth int) *Node {
	if !p.admit(p.line, depth) {
		return &Node{}
	}
	switch t := p.token().(type) {
	case json.Delim:
		if t == '{' {
			return p.object(depth)
		}
		return p.array(depth)
	case json.Number:
		return numberNode(p.line, t.String())
	case string:
		return TextNode(p.line, t)
	case bool:
		return &Node{Line: p.line, Value: t, Text: strconv.FormatBool(t)}
	}
	return &Node{Line: p.line}
}

func (p *jsonParser) object(depth int) *Node {
	node := &Node{Line: p.line, Fields: map[string]*Node{}}
	for p.problem == nil && p.decoder.More() {
		p.limitKeys(node.Line, len(node.Fields)+1)
		key, _ := p.token().(string)
		line := p.line
		p.refuseRepeat(key, line, node.Fields[key])
		value := p.value(depth + 1)
		value.Line, node.Fields[key] = line, value
	}
	p.token() // This is the closing brace.
	return node
}

func (p *jsonParser) array(depth int) *Node {
	node := &Node{Line: p.line, Items: []*Node{}}
	for p.problem == nil && p.decoder.More() {
		node.Items = append(node.Items, p.value(depth+1))
	}
	p.token() // This is the closing bracket.
	return node
}
