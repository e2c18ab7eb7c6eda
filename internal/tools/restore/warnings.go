package restore

import (
	"context"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// warnOfDocument finds an enforcing document that would write again what the recovery leaves out.
func (j *job) warnOfDocument() {
	for _, doc := range j.family.Documents {
		if doc.Desired == nil || doc.Target != j.Ref || doc.Desired.Mode != resource.Enforce || j.configs[j.Ref] == nil {
			continue
		}
		in := diff.Input{Target: j.Ref.DiffTarget(), Spec: doc.Desired.Spec, Live: j.configs[j.Ref]}
		var paths []string
		for _, change := range diff.Compare(in).Changes {
			if slices.ContainsFunc(j.Reverted, func(r Reverted) bool { return r.Resource == "" && in.SameSetting(r.Path, change.Path) }) {
				paths = append(paths, change.Path)
			}
		}
		if j.contested = paths != nil; j.contested {
			j.warnf("Its document asks for what is left out, in %s. Correct that. Under the old name, Holdfast writes nothing to it until holdfast release; "+
				"under another, it gets no document.", strings.Join(paths, ", "))
		}
	}
}

// warnOfOtherChanges names what the deleting caller did that is no loss of a safeguard, and so comes back, but may still be sabotage.
func (j *job) warnOfOtherChanges() {
	var changes []string
	for _, op := range j.past.ByDeleter() {
		if op.Verb == audit.Create && !op.IsRoot() && op.Name != "" && !op.Kind.Definition().HoldsData && !op.Kind.Definition().Account && op.Kind.HasStatus() {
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
	if changes = slices.Compact(slices.Sorted(slices.Values(changes))); len(changes) > 0 {
		j.warnf("In the day before, %s also changed %s. That comes back, so check it: holdfast history %s has the values.", j.past.Deleter, strings.Join(changes, ", "), j.Ref)
	}
}

func (j *job) warnOfLateDatabases() {
	for _, child := range j.way.Children {
		if child.Kind.Definition().HoldsData && !j.way.RestoresTo.IsZero() && child.Deleted.NotBefore.After(j.way.RestoresTo) {
			j.warnf("%s was made after %s, so it does not come back.", child.Ref, state.When(j.way.RestoresTo))
		}
	}
}

// checkBackup finds out whether a backup that the user named is another instance's. Clients must not reconnect to such data.
func (j *job) checkBackup(ctx context.Context) error {
	if j.Backup == "" || strings.Contains(j.Backup, "/backupVaults/") {
		return nil
	}
	own, err := cloud.Ask(j.service(), func(s cloud.BackupReader) (cloud.Survivors, error) { return s.Survivors(ctx, j.Ref.Root()) })
	if err != nil || own.Partial != "" {
		j.warnf("Its backups could not all be listed, so check that the one that you named is its own.")
		return ctx.Err()
	}
	if j.foreign = !slices.ContainsFunc(own.Backups, func(b cloud.Backup) bool { return b.Name == j.Backup }); j.foreign {
		j.warnf("%s is not a backup of %s, so it takes the old name only if --as says so.", j.Backup, j.Ref.Root())
	}
	return nil
}
