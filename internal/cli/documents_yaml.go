package cli

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/holdfast/holdfast/internal/report"
	"github.com/holdfast/holdfast/internal/resource"
)

// leadingKeys open a document, in this order. The rest follow alphabetically.
var leadingKeys = []string{"kind", "project", "instance", "location", "cluster", "name", "mode"}

// emitDocuments prints documents as apply reads them: YAML, or a JSON array.
func (a *app) emitDocuments(documents []resource.Document) error {
	if a.format == formatJSON {
		return report.JSON(a.Stdout, each(documents, func(doc resource.Document) map[string]any { return doc.Fields }))
	}
	for i, doc := range documents {
		node, err := yamlNode(doc.Fields, leadingKeys)
		if err != nil {
			return err
		}
		if i > 0 {
			a.out.Linef("---")
		}
		var text strings.Builder
		encoder := yaml.NewEncoder(&text)
		encoder.SetIndent(2)
		if err := encoder.Encode(node); err != nil {
			return err
		}
		for line := range strings.Lines(text.String()) {
			a.out.Linef("%s", strings.TrimSuffix(line, "\n"))
		}
	}
	return a.out.Err()
}

func yamlNode(value any, leading []string) (*yaml.Node, error) {
	node := &yaml.Node{Kind: yaml.SequenceNode}
	var content []any
	switch v := value.(type) {
	case []any:
		content = v
	case map[string]any:
		node.Kind = yaml.MappingNode
		written := map[string]bool{}
		for _, key := range slices.Concat(leading, slices.Sorted(maps.Keys(v))) {
			if member, ok := v[key]; ok && !written[key] {
				content, written[key] = append(content, key, member), true
			}
		}
	default:
		if text, ok := v.(string); ok && (report.Clean(text) != text || text == "<<") {
			// Only between double quotes does YAML read the printer's escapes back as what they stand for.
			return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: text}, nil
		}
		return node, node.Encode(v)
	}
	for _, member := range content {
		child, err := yamlNode(member, nil)
		if err != nil {
			return nil, err
		}
		node.Content = append(node.Content, child)
	}
	return node, nil
}
