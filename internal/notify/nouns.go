package notify

import (
	"strings"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// withNouns fills in what the kind's service calls its {root}, and the {child} that holds data. It must not be given users' text.
func withNouns(kind resource.Kind, wording string) string {
	if !strings.Contains(wording, "{") {
		return wording
	}
	children := resource.Nouns(func(d *resource.Definition) bool { return d.Kind.Root() == kind.Root() && isDataChild(d) })
	return strings.NewReplacer("{root}", kind.RootNoun(), "{child}", humantext.Join(children, "or")).Replace(wording)
}

func isRoot(d *resource.Definition) bool { return d.Parent == "" }

func isDataChild(d *resource.Definition) bool { return !isRoot(d) && cloud.HoldsData(d.Kind) }

// countAny counts resources that may have any of the nouns, as in "2 instances or clusters".
func countAny(n int, adjective string, nouns []string) string {
	return humantext.Count(n, adjective+humantext.Join(nouns, "or"), adjective+plurals(nouns, "or"))
}

func plurals(nouns []string, conjunction string) string {
	return humantext.Join(state.Map(nouns, func(noun string) string { return noun + "s" }), conjunction)
}
