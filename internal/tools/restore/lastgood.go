package restore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/deletion"
	"github.com/holdfast/holdfast/internal/core/decide/forecast"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/recovery"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Reverted is a change that a recovery leaves out.
type Reverted struct {
	// Resource is set if the change is left out of a pool, a replica or a database's copy.
	Resource string `json:"resource,omitempty"`
	recovery.Reverted
}

// IsUser reports whether the change is the adding of a user.
func (r Reverted) IsUser() bool { return strings.Contains(r.Path, "users/") }

// lastGood is what a recovery brings back, once the changes that may be sabotage have been taken out.
type lastGood struct {
	// Past is the resource's own past or, for a database, its instance's.
	Past recovery.Past
	// Configs has the last good configuration of each resource that is recovered. It is nil for a resource that was never read.
	Configs map[resource.Ref]map[string]any
	// Suspects are the users that the deleting caller added. InCopy has the suspects that the copy holds, or may hold once it is created.
	Suspects, InCopy []resource.Ref
	// contested is set if the resource's enforcing document asks for a change that is left out.
	contested bool
	// OnlyUnder, if set, is a path prefix. Only the settings under it are put back.
	OnlyUnder string
	// Kept has the paths in Request.Keep that match a change.
	Kept []string
}

// FindLastGood works out the last good configuration of the resource and its children.
func (j *Job) FindLastGood(ctx context.Context) (err error) {
	status, deleted := j.Loss.Status, j.Loss.Deleted
	if j.IsDatabase() {
		// The copy is of the whole instance, which may still have the public exposure that the caller added.
		status = j.Family.Member(j.Ref.Root())
		if status == nil {
			return nil
		}
		deleted = nil
		if status.Deletion() != nil {
			deleted = status.Current()
		}
	}
	j.Past = pastOf(status, deleted, j.Planned)
	if j.IsDatabase() {
		j.Past.Deleter = j.Loss.Deleted.Deletion.Attributed().Principal
	}
	j.Past.Operations, err = j.operationsBefore(ctx, j.Past)
	if err != nil {
		return err
	}
	j.addLastGood(j.Past)
	j.addChildrenOfIncident()
	for _, child := range j.Loss.Children {
		past := pastOf(child.Status, child.Deleted, j.Planned)
		past.Deleter, past.Operations = j.Past.Deleter, j.Past.Operations
		j.addLastGood(past)
		if child.Kind.Definition().Account {
			j.checkUser(child)
		}
	}
	if !j.IsDatabase() {
		j.warnOfDocuments()
		j.warnOfOtherChanges()
	}
	j.warnOfMissingData()
	return nil
}

// pastOf returns the past of a deleted generation or, if deleted is nil, of the resource as it was last read.
func pastOf(m *state.Status, deleted *state.Generation, now time.Time) recovery.Past {
	past := recovery.Past{Ref: m.Ref, At: now, Risks: m.Risks}
	switch {
	case deleted != nil:
		r := deleted.Deletion
		past.Config, past.At, past.Deleter, past.Unprotected = m.LastConfig(deleted), r.Operation.Time, r.Attributed().Principal, deletion.ProtectionRemoval(r.PrecedingEvents)
		if r.Config != nil || deleted != m.Current() {
			past.Risks = r.Risks
		}
	case m.Live != nil:
		past.Config = m.Live.Config
		if off := deletion.ProtectionRemoval(m.Events); off != nil && !m.Live.Protected && now.Sub(off.At) <= recovery.WeakeningsFor {
			past.Unprotected = off
		}
	}
	return past
}

// operationsBefore joins the history of the day before a loss with Google's list, which also has user changes that had no audit entry.
func (j *Job) operationsBefore(ctx context.Context, past recovery.Past) (operations []state.Operation, err error) {
	if past.Deleter == "" {
		return nil, nil
	}
	operations, err = j.History(ctx, past.Ref.Root(), past.At.Add(-recovery.AdditionsFor))
	if err != nil {
		return nil, err
	}
	listed, err := cloud.Operations(ctx, j.Services[past.Ref.Root().Kind], past.Ref.Root())
	if err != nil {
		j.Warnf("The operations on %s could not be listed, so check its users yourself: %v.", past.Ref.Root(), err)
	}
	for _, op := range listed {
		if !slices.ContainsFunc(operations, func(row state.Operation) bool { return row.ID == op.ID }) {
			operations = append(operations, state.Operation{Operation: op})
		}
	}
	return operations, ctx.Err()
}

// addLastGood works out one resource's last good configuration, and lists the changes that it leaves out.
func (j *Job) addLastGood(past recovery.Past) {
	_, all := past.LastGood(nil)
	for _, path := range j.Keep {
		if slices.ContainsFunc(all, func(r recovery.Reverted) bool { return past.Ref.DiffTarget().SameSetting(path, r.Path) }) {
			j.Kept = append(j.Kept, path)
		}
	}
	good, reverted := past.LastGood(j.Keep)
	j.Configs[past.Ref] = good
	if len(past.Ref.DiffTarget().Exposures(good)) > 0 {
		j.Warnf("%s comes back open to the internet: that was accepted, is kept, or is older than seven days.", past.Ref)
	}
	for _, risk := range past.Risks {
		if risk.Held && !j.IsDatabase() {
			j.Warnf("%s comes back with the change to %s that %s made under a hold. Undo that if it was meant to be temporary.", past.Ref, risk.Safeguard, risk.Principal)
		}
	}
	for _, change := range reverted {
		listed := Reverted{Reverted: change}
		if j.IsDatabase() {
			listed.Resource = j.Target
		} else if past.Ref != j.Ref {
			listed.Resource = past.Ref.String()
		}
		if strings.HasPrefix(change.Path, j.OnlyUnder) {
			j.Reverted = append(j.Reverted, listed)
		}
	}
}

// IncludeReplica adds a replica to the recovery, with the replica's own last good configuration.
func (j *Job) IncludeReplica(ctx context.Context, r *Replica) (err error) {
	past := pastOf(r.Status, r.Deleted, j.Planned)
	past.Operations, err = j.History(ctx, r.Ref, past.At.Add(-recovery.AdditionsFor))
	if err != nil {
		return err
	}
	j.addLastGood(past)
	j.Replicas, j.checkpoints[r.Ref] = append(j.Replicas, r), r.Recovering
	return nil
}

// childPath is a REF without its root, which is how --keep names a user.
func childPath(user resource.Ref) string {
	return strings.TrimPrefix(user.String(), user.Root().String()+"/")
}

func (j *Job) checkUser(user forecast.Child) {
	if !j.Past.AddedByDeleter(user.Ref, user.Deleted.NotBefore, user.Deleted.ExistedBy) {
		return
	}
	if slices.Contains(j.Keep, childPath(user.Ref)) {
		j.Kept = append(j.Kept, childPath(user.Ref))
		return
	}
	j.Suspect(user.Ref)
	if j.Loss.RestoresTo.IsZero() || cmp.Or(user.Deleted.Created, user.Deleted.NotBefore).Before(j.Loss.RestoresTo) {
		j.InCopy = append(j.InCopy, user.Ref)
	}
}

// CheckLoneUser stops an incident from creating again a user that the deleting caller may have just added, unless it is kept.
// To name the user by its REF is to keep it.
func (j *Job) CheckLoneUser() error {
	if j.Incident == nil || j.Started {
		j.Kept = append(j.Kept, slices.DeleteFunc(slices.Clone(j.Keep), func(path string) bool { return path != childPath(j.Ref) })...)
		return nil
	}
	j.checkUser(forecast.Child{Status: j.Loss.Status, Deleted: j.Loss.Deleted})
	if len(j.Suspects) == 0 {
		return nil
	}
	j.Target = ""
	return fmt.Errorf("the caller that deleted it may have just added it, so --incident needs --keep %s to create it again%s", childPath(j.Ref), j.leaveToPerson(j.Alert))
}

// Suspect leaves out a user that the deleting caller added.
func (j *Job) Suspect(user resource.Ref) {
	j.Suspects = append(j.Suspects, user)
	j.Reverted = append(j.Reverted, Reverted{Reverted: recovery.Reverted{Move: diff.Move{Path: childPath(user), After: user.Name}, Principal: j.Past.Deleter}})
}

// checkKept refuses a --keep that would do nothing, since it may be a misspelling of a path that matters.
func checkKept(keep []string, plans ...*Plan) error {
	var kept, leftOut []string
	for _, plan := range plans {
		if plan.Error != "" || plan.Recovered {
			// This loss's changes were not worked out, so the path may be one of them.
			kept = append(kept, slices.DeleteFunc(slices.Clone(keep), func(path string) bool { return !plan.job.mayLeaveOut(path) })...)
		}
		kept = append(kept, plan.job.Kept...)
		for _, change := range plan.Reverted {
			leftOut = append(leftOut, change.Path)
		}
	}
	slices.Sort(leftOut)
	for _, path := range keep {
		if !slices.Contains(kept, path) && slices.ContainsFunc(plans, func(plan *Plan) bool { return len(plan.Steps)+len(plan.Reverted) > 0 }) {
			return fmt.Errorf("--keep %s names no change that would be left out. Those are: %s", path, cmp.Or(strings.Join(slices.Compact(leftOut), ", "), "none"))
		}
	}
	return nil
}

// mayLeaveOut reports whether a path names a safeguard, or a known user, of the loss's family.
func (j *Job) mayLeaveOut(path string) bool {
	isIt := func(m *state.Status) bool {
		definition := m.Kind.Definition()
		isUser := definition.Account && childPath(m.Ref) == path
		return isUser || m.IsRoot() && path == definition.Protection || m.DiffTarget().IsSafeguard(path)
	}
	return j.Family != nil && slices.ContainsFunc(j.Family.Members, isIt)
}
