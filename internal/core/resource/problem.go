package resource

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Problem is one fault in a file or a document. It never quotes a password.
type Problem struct {
	File    string
	Line    int
	Field   string
	Message string
}

func (p *Problem) Error() string {
	text := p.Message
	if p.Field != "" {
		text = p.Field + ": " + text
	}
	switch {
	case p.Line > 0:
		return fmt.Sprintf("%s:%d: %s", p.File, p.Line, text)
	case p.File != "":
		return p.File + ": " + text
	}
	return text
}

const nameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./@%+-"

// firstWord returns the letters, digits and punctuation of a name that text starts with, up to 80 of them.
func firstWord(text string) string {
	head := text[:min(len(text), 80)]
	return strings.TrimSuffix(head, strings.TrimLeft(head, nameCharacters))
}

// Shown returns as much of a user's text as is safe to quote. It stops after the first word,
// because a typo such as "password:abc" puts a secret in a key, or at the end of the value above it.
func Shown(text string) string {
	word := firstWord(text)
	if word != text {
		word += "…"
	}
	return word
}

// suggest names the choice that text was probably meant to be, or else lists the choices if they are few.
func suggest(text string, choices []string) string {
	const fewChoices = 12
	switch best, near := nearest(text, choices); {
	case near:
		return "did you mean " + best + "?"
	case len(choices) > fewChoices:
		return "the nearest is " + best
	case len(choices) == 0:
		return "remove it"
	}
	return "use one of " + strings.Join(choices, ", ")
}

var separators = strings.NewReplacer("_", "", "-", "")

// nearest returns the choice most like text, and whether it is near enough for text to be a typo.
func nearest(text string, choices []string) (best string, near bool) {
	fold := func(s string) string { return strings.ToLower(separators.Replace(s)) }
	text = fold(firstWord(text))
	least := 0
	for _, choice := range choices {
		folded := fold(choice)
		cost := levenshtein.ComputeDistance(text, folded)
		if len(text) > 3 && strings.HasPrefix(folded, text) {
			cost = min(cost, 1)
		} else if len(text) > 3 && strings.Contains(folded, text) {
			cost = min(cost, 2)
		}
		if best == "" || cost < least {
			best, least = choice, cost
		}
	}
	return best, best != "" && least <= max(2, len(text)/3)
}
