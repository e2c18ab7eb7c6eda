package deletion

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/importance"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/core/timeline"
)

// regradedFor is how long after a deletion new evidence may still make it page. Later edits of documents do not affect its severity.
const regradedFor = time.Hour

var pages = state.Grade{Severity: state.Critical}

func warns(why string) state.Grade { return state.Grade{Severity: state.Warning, NotPaged: why} }

// grade says whether the deletion of this generation of m pages. config is that generation's own, or nil.
func grade(d *draft.Draft, m *state.Status, deleted state.Generation, config map[string]any) state.Grade {
	d = withPatternsOf(d, lastGoodAt(deleted.Deletion), deleted.Deletion.Latest)
	if tidyingUp(d, m, deleted) {
		return state.Grade{Severity: state.Warning, NotPaged: "its caller made it less than a day before", TidyingUp: true}
	}
	return gradeLoss(d, m, deleted.Deletion.Deletion, config, nil)
}

// withPatternsOf returns a draft, for reading only, that grades something which happened between the two times.
// Its Config has the ephemeral and normal patterns that stood throughout, and the critical patterns and policies that have stood at any time since.
func withPatternsOf(d *draft.Draft, earliest, latest time.Time) *draft.Draft {
	then := *d
	then.Config.Ephemeral, then.Config.Normal, then.Config.Critical = nil, nil, slices.Clone(d.Config.Critical)
	for _, rule := range d.Rules {
		switch {
		case rule.Select != nil && rule.Until.After(earliest):
			then = *withFormerPolicy(&then, rule)
		case rule.Level == importance.Critical && rule.Until.After(earliest):
			then.Config.Critical = append(then.Config.Critical, rule.Pattern)
		case !rule.StandsAt(earliest) || !rule.StandsAt(latest):
		case rule.Level == importance.Normal:
			then.Config.Normal = append(then.Config.Normal, rule.Pattern)
		case rule.Level == "" && rule.By == nil:
			then.Config.Ephemeral = append(then.Config.Ephemeral, rule.Pattern)
		}
	}
	return &then
}

// withFormerPolicy returns a draft, for reading only, in which the critical policy that the rule records still stands.
func withFormerPolicy(d *draft.Draft, rule state.Rule) *draft.Draft {
	then := *d
	then.Policies.Policies = append(slices.Clip(d.Policies.Policies), &resource.Policy{Name: rule.Pattern, Select: *rule.Select, Critical: true})
	return &then
}

// gradeUntracked is grade for an operation that is in no timeline.
func gradeUntracked(d *draft.Draft, m *state.Status, op audit.Operation) state.Grade {
	return grade(d, m, state.Generation{Deletion: &state.DeletionRecord{Deletion: timeline.Deletion{Operation: op, Earliest: op.Time, Latest: op.Time}}}, nil)
}

// WouldPage reports whether m's deletion would page, if m and the others were all deleted now.
func WouldPage(d *draft.Draft, m *state.Status, replica bool, others []resource.Ref) bool {
	return gradeLoss(d, m, timeline.Deletion{Latest: d.Now, Replica: replica}, m.LastKnownConfig(), others) == pages
}

// gradeLoss grades by what is lost, whoever deleted it. An unnamed deletion is graded as the most important child that it may be.
func gradeLoss(d *draft.Draft, m *state.Status, deletion timeline.Deletion, config map[string]any, others []resource.Ref) state.Grade {
	if m.Name == "" && m.Kind.HasStatus() {
		for _, suspect := range possibleChildren(d, m.Ref) {
			if gradeLoss(d, suspect, deletion, nil, others) == pages {
				return pages
			}
		}
	}
	switch weight, kind := d.Importance(m), m.Kind.Definition(); {
	case weight.Level != importance.Critical:
		return warns(weight.Reason)
	case cloud.IsBackup(m.Kind) && isOldOnDemand(d, m.Name):
		return warns("it was an on-demand backup, and there is a newer backup")
	case cloud.IsBackup(m.Kind), m.WasDeclared, m.Matches(d.Config.Critical):
		return pages
	case m.IsRoot() && deletion.Replica:
		return warns("it was a replica, which has no data of its own")
	case cloud.IsExternal(m.Kind, config):
		return warns("it stood for an external server, and had no data of its own")
	case m.IsRoot(), cloud.HoldsData(m.Kind):
		return pages
	case kind.Account:
		return warns("a " + kind.Noun + " can be created again, and this one is not declared")
	case kind.Redundant && hasSibling(d, m, deletion.Latest, others):
		return warns("its " + m.Kind.ParentField() + " has another " + kind.Noun)
	}
	return pages
}

// hasSibling reports whether m's parent had another child of that kind at the given time, apart from those that are going too.
func hasSibling(d *draft.Draft, m *state.Status, at time.Time, going []resource.Ref) bool {
	return slices.ContainsFunc(d.Family.Members, func(other *state.Status) bool {
		if other == m || other.Kind != m.Kind || slices.Contains(going, other.Ref) {
			return false
		}
		return slices.ContainsFunc(other.Generations, func(g state.Generation) bool {
			return !g.NotBefore.After(at) && (g.Deletion == nil || g.Deletion.Latest.After(at))
		})
	})
}

// gradesAnother reports whether a recent deletion of a sibling may be graded again, which needs to know that m existed then.
func gradesAnother(d *draft.Draft, m *state.Status) bool {
	return m.Kind.Definition().Redundant && slices.ContainsFunc(d.Children(), func(other *state.Status) bool {
		r := other.Deletion()
		mayBeRegraded := r != nil && r.OwesAlert() && r.NotPaged != "" && d.Now.Sub(r.Latest) <= regradedFor
		return other != m && other.Kind == m.Kind && mayBeRegraded
	})
}

// regrade lets later evidence make a recent deletion page. It lowers the severity only if no alert has been raised yet.
func regrade(d *draft.Draft, m *state.Status, deleted *state.Generation) {
	r := deleted.Deletion
	described := m.Name == "" || deleted == m.Current()
	// A warning with no reason was graded by an earlier release, and an upgrade must page nobody.
	mayChange := r.NotPaged != "" || r.Alert == ""
	if !described || !mayChange || d.Now.Sub(r.Latest) > regradedFor {
		return
	}
	if now := grade(d, m, *deleted, m.LastConfig(deleted)); now == pages || now.TidyingUp && r.Alert == "" {
		r.Grade = now
	}
}
