package importer

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/resource"
)

// at returns the value under a path of keys, or nil.
func at(n *resource.Node, path ...string) *resource.Node {
	for _, key := range path {
		if n == nil {
			break
		}
		n = n.Fields[key]
	}
	return n
}

// text returns the scalar under a path of keys as it was typed, or "".
func text(n *resource.Node, path ...string) string {
	if n = at(n, path...); n == nil || n.Value == nil {
		return ""
	}
	return n.Text
}

func items(n *resource.Node, path ...string) []*resource.Node {
	if n = at(n, path...); n == nil {
		return nil
	}
	return n.Items
}

// keys returns a mapping's keys in the order of their lines.
func keys(n *resource.Node) []string {
	if n == nil {
		return nil
	}
	sorted := slices.Sorted(maps.Keys(n.Fields))
	slices.SortStableFunc(sorted, func(a, b string) int { return n.Fields[a].Line - n.Fields[b].Line })
	return sorted
}

func isNull(n *resource.Node) bool {
	return n == nil || n.Fields == nil && n.Items == nil && n.Value == nil
}

// isEmpty reports whether a value holds nothing but what Terraform stores for an argument that was not set.
func isEmpty(n *resource.Node) bool {
	for _, member := range slices.AppendSeq(slices.Clone(n.Items), maps.Values(n.Fields)) {
		if !isEmpty(member) {
			return false
		}
	}
	return n.Value == nil || n.Value == false || n.Value == 0.0 || n.Value == ""
}

func scalarNode(line int, value string) *resource.Node {
	return &resource.Node{Line: line, Value: value, Text: value}
}

// fold removes what the tools disagree on in a field's name.
func fold(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

var word = regexp.MustCompile(`^[\w./@%+-]{0,80}`)

// firstWord returns as much of a key or name as is safe to quote: a slip such as "password:abc" puts a secret in one.
func firstWord(name string) string {
	if first := word.FindString(name); first != name {
		return first + "…"
	}
	return name
}

// isPlaceholder reports whether a value awaits substitution, as ${PROJECT_ID?} does in a sample.
func isPlaceholder(value string) bool {
	return strings.Contains(value, "${") || strings.Contains(value, "{{")
}
