package restore

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/policy"
	"github.com/holdfast/holdfast/internal/core/resource"
)

// warnOfDocuments finds the enforcing document and policies that would write again what the recovery leaves out.
func (j *Job) warnOfDocuments() {
	good, asked := j.Configs[j.Ref], map[string][]string{}
	if good == nil {
		return
	}
	note := func(who, path string) {
		if slices.ContainsFunc(j.Reverted, func(r Reverted) bool { return r.Resource == "" && j.Ref.DiffTarget().SameSetting(r.Path, path) }) {
			asked[who] = append(asked[who], path)
		}
	}
	for _, doc := range j.Family.Documents {
		if doc.Desired != nil && doc.Target == j.Ref && doc.Desired.Mode == resource.Enforce {
			for _, change := range diff.Compare(diff.Input{Target: j.Ref.DiffTarget(), Spec: doc.Desired.Spec, Live: good}).Changes {
				note("Its document", change.Path)
			}
		}
	}
	outcome := policy.Among(j.Family.Documents).Evaluate(policy.SubjectOf(j.Ref, good, cmp.Or(j.Loss.Root, &cloud.Resource{}).Raw), j.Planned)
	for _, repair := range outcome.Repairs(nil, func(string) any { return nil }) {
		for _, p := range repair.Policies {
			note("The policy "+p.Name, repair.Path)
		}
	}
	j.contested = len(asked) > 0
	for _, who := range slices.Sorted(maps.Keys(asked)) {
		j.Warnf("%s asks for what is left out, in %s. Correct that: Holdfast writes nothing to what comes back until holdfast release.", who, strings.Join(asked[who], ", "))
	}
}

// warnOfOtherChanges lists the deleting caller's changes that removed no safeguard. They are recovered too, but may still be sabotage.
func (j *Job) warnOfOtherChanges() {
	var changes []string
	for _, op := range j.Past.ByDeleter() {
		isRebuiltChild := !op.IsRoot() && op.Kind.HasStatus() && !cloud.HoldsData(op.Kind) && !op.Kind.Definition().Account
		if op.Verb == audit.Create && op.Name != "" && isRebuiltChild {
			changes = append(changes, "the new "+childPath(op.Ref))
		}
		for _, path := range op.Paths {
			isLeftOut := slices.ContainsFunc(j.Reverted, func(r Reverted) bool {
				return diff.Overlap(r.Path, path) || j.Ref.DiffTarget().SameSetting(r.Path, path)
			})
			if op.Verb == audit.Update && op.Within(j.Ref) && !isLeftOut {
				changes = append(changes, path)
			}
		}
	}
	changes = slices.Compact(slices.Sorted(slices.Values(changes)))
	if len(changes) > 0 {
		j.Warnf("In the day before, %s also changed %s. That comes back, so check it: holdfast history %s has the values.", j.Past.Deleter, strings.Join(changes, ", "), j.Ref)
	}
}
