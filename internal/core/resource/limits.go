package resource

import (
	"encoding/json"
	"slices"
)

// A status quotes a document's values and problems, and must fit Firestore's 1 MiB.
const (
	maxTextSize     = 32 << 10
	maxDocumentSize = 128 << 10
	maxProblems     = 25
	maxProblemText  = 500
)

// limit refuses what is too large, ahead of any other problem, and caps the number of problems.
func (c *checker) limit(root value, canonical map[string]any) {
	others := c.problems
	c.problems = nil
	c.limitTexts(root)
	// What does not encode, such as NaN, is refused elsewhere.
	if encoded, _ := json.Marshal(canonical); len(encoded) > maxDocumentSize && len(c.problems) == 0 {
		c.fail(root, "the document is %d bytes as JSON, over the limit of %d KiB: declare fewer fields", len(encoded), maxDocumentSize>>10)
	}
	c.problems = append(c.problems, others...)
	if more := len(c.problems) + c.unlisted - maxProblems; more > 1 {
		c.problems = c.problems[:maxProblems]
		c.fail(root, "and %d more problems", more)
	}
}

func hasLongText(n *Node) bool {
	for _, field := range n.Fields {
		if hasLongText(field) {
			return true
		}
	}
	return len(n.Text) > maxTextSize || slices.ContainsFunc(n.Items, hasLongText)
}

func (c *checker) limitTexts(v value) {
	// Sorting the keys and building their paths is slow, so it is done only on the way to a problem.
	if !hasLongText(v.Node) {
		return
	}
	if len(v.Text) > maxTextSize {
		c.fail(v, "is %d bytes, over the limit of %d KiB for one value", len(v.Text), maxTextSize>>10)
	}
	for _, key := range v.Keys() {
		c.limitTexts(v.field(key))
	}
	for i := range v.Items {
		c.limitTexts(v.item(i))
	}
}
