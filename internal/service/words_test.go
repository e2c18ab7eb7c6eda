package service_test

import (
	"cmp"
	"testing"

	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
)

func TestEveryKindHasANounAndEverySafeguardHasWords(t *testing.T) {
	if unnamed := resource.KindWhere(func(d *resource.Definition) bool { return d.Noun == "" }); unnamed != "" {
		t.Errorf("%s has no noun", unnamed)
	}
	for _, kind := range resource.Declarable() {
		rules := cmp.Or(kind.Definition().Rules, &diff.Rules{})
		for _, safeguard := range rules.Safeguards {
			if words := rules.Losses[safeguard.Name]; words.Change == "" || words.Risk == "" {
				t.Errorf("%s has no words for %s", kind, safeguard.Name)
			}
		}
	}
}

func TestEveryKindHasANameAndAWordOfItsOwn(t *testing.T) {
	taken := map[string]bool{}
	resource.KindWhere(func(d *resource.Definition) bool {
		for _, name := range []string{"the name " + string(d.Kind), "the word " + string(d.Parent) + "/" + d.Word} {
			if d.Kind == "" || d.Word == "" || taken[name] {
				t.Errorf("%s: %s is empty, or is another kind's", d.Kind, name)
			}
			taken[name] = true
		}
		return false
	})
}
