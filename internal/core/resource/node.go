package resource

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Node is a value read from YAML or JSON, with its line and its text as typed.
type Node struct {
	// Line is the line of the value's key, if it has a key. It is 0 if the value came from no file.
	Line int
	// Fields is non-nil for a mapping, and Items for a list.
	Fields map[string]*Node
	Items  []*Node
	// Value is set for a scalar: nil, a bool, a float64 or a string. Text is the scalar as typed, so 1.10 is still "1.10".
	Value any
	Text  string
	// bare marks a YAML key with nothing after it, as opposed to a null that is spelled out.
	bare bool
}

// Plain returns the value in the types that encoding/json decodes to.
func (n *Node) Plain() any {
	switch {
	case n.Fields != nil:
		object := make(map[string]any, len(n.Fields))
		for key, field := range n.Fields {
			object[key] = field.Plain()
		}
		return object
	case n.Items != nil:
		list := make([]any, len(n.Items))
		for i, item := range n.Items {
			list[i] = item.Plain()
		}
		return list
	}
	return n.Value
}

// TextNode returns a scalar that is text.
func TextNode(line int, text string) *Node { return &Node{Line: line, Value: text, Text: text} }

// IsNull reports whether a value is null or, being nil, was not given.
func (n *Node) IsNull() bool {
	return n == nil || n.Fields == nil && n.Items == nil && n.Value == nil
}

// At returns the value under a path of keys, or nil. Like the methods below, it may be called on nil.
func (n *Node) At(path ...string) *Node {
	for ; n != nil && len(path) > 0; path = path[1:] {
		n = n.Fields[path[0]]
	}
	return n
}

// TextAt returns the scalar under a path of keys as it was typed, or "".
func (n *Node) TextAt(path ...string) string { return cmp.Or(n.At(path...), &Node{}).Text }

// ItemsAt returns the list under a path of keys, or nil.
func (n *Node) ItemsAt(path ...string) []*Node { return cmp.Or(n.At(path...), &Node{}).Items }

// Keys returns a mapping's keys in the order of their lines, so that problems are reported in that order.
func (n *Node) Keys() []string {
	if n == nil {
		return nil
	}
	type placed struct {
		line int
		key  string
	}
	order := make([]placed, 0, len(n.Fields))
	for key, field := range n.Fields {
		order = append(order, placed{field.Line, key})
	}
	slices.SortFunc(order, func(a, b placed) int { return cmp.Or(a.line-b.line, strings.Compare(a.key, b.key)) })
	keys := make([]string, len(order))
	for i, field := range order {
		keys[i] = field.key
	}
	return keys
}

// NodeOf converts decoded JSON.
func NodeOf(value any) *Node { return new(checker).node(value, "") }

// node converts a Firestore value.
func (c *checker) node(stored any, path string) *Node {
	switch v := stored.(type) {
	case nil:
		return &Node{}
	case string:
		return TextNode(0, v)
	case bool:
		return &Node{Value: v, Text: strconv.FormatBool(v)}
	case int:
		return c.node(int64(v), path)
	case int64:
		return &Node{Value: float64(v), Text: strconv.FormatInt(v, 10)}
	case float64:
		return &Node{Value: v, Text: strconv.FormatFloat(v, 'f', -1, 64)}
	case time.Time:
		return c.node(formatTime(v), path)
	case []any:
		node := &Node{Items: make([]*Node, len(v))}
		for i, item := range v {
			node.Items[i] = c.node(item, fmt.Sprintf("%s[%d]", path, i))
		}
		return node
	case map[string]any:
		parent := value{&Node{Fields: make(map[string]*Node, len(v))}, path}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			parent.Fields[key] = c.node(v[key], parent.field(key).path)
		}
		return parent.Node
	}
	c.fail(value{&Node{}, path}, "has the type %T: use only text, numbers, booleans, timestamps, arrays and maps", stored)
	return &Node{}
}

func formatTime(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }
