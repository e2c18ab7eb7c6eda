package service_test

import (
	"testing"

	"github.com/holdfast/holdfast/internal/core/resource"
)

func TestEveryKindHasANounAndEverySafeguardHasWords(t *testing.T) {
	if unnamed := resource.KindWhere(func(d *resource.Definition) bool { return d.Noun == "" }); unnamed != "" {
		t.Errorf("%s has no noun", unnamed)
	}
	for _, kind := range resource.Declarable() {
		rules := kind.Definition().Rules
		for _, safeguard := range rules.Safeguards {
			if words := rules.Losses[safeguard.Name]; words.Change == "" || words.Risk == "" {
				t.Errorf("%s has no words for %s", kind, safeguard.Name)
			}
		}
	}
}
