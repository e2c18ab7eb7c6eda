package recovery

import (
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

const (
	// WeakeningsFor is how long before a loss a weakening that nobody accepted is left out of the recovery.
	WeakeningsFor = 7 * state.Day
	// AdditionsFor is the same period for the networks and users that the deleting caller added.
	AdditionsFor = state.Day
)

// Past is what preceded a loss.
type Past struct {
	Ref    resource.Ref
	Config map[string]any
	// At is when the loss began, and Deleter who caused it, if that is known.
	At      time.Time
	Deleter string
	Risks   []state.Risk
	// Unprotected is the removal of deletion protection, or nil.
	Unprotected *state.Event
	// Operations are the operations on the family in the day before the loss, from the history and from Google's list.
	Operations []state.Operation
}

// Reverted is a change that a recovery leaves out. Before is the value that comes back.
type Reverted struct {
	diff.Move
	Principal string `json:"principal"`
}

// suspectChange is a change to undo, with its time.
type suspectChange struct {
	Reverted
	at time.Time
}

// LastGood returns the last configuration without the changes that may be sabotage, and lists those changes. The paths in keep are not reverted.
func (p Past) LastGood(keep []string) (good map[string]any, reverted []Reverted) {
	target, good := p.Ref.DiffTarget(), p.Config
	if good == nil {
		return nil, nil
	}
	if p.Unprotected != nil {
		// No read may have come between the removal and the deletion.
		p.Config = target.Undo(p.Config, diff.Move{Path: p.Ref.Kind.Definition().Protection, Before: false})
		good = p.Config
	}
	for _, change := range p.suspectChanges() {
		same := func(path string) bool { return target.SameSetting(path, change.Path) }
		if slices.ContainsFunc(keep, same) {
			continue
		}
		good = target.Undo(good, change.Move)
		if !slices.ContainsFunc(reverted, func(r Reverted) bool { return same(r.Path) }) {
			reverted = append(reverted, change.Reverted)
		}
	}
	was, is := diff.Input{Target: target, Live: good}.View(), diff.Input{Target: target, Live: p.Config}.View()
	for i, r := range reverted {
		reverted[i].Before, reverted[i].After = was.Value(diff.Keys(r.Path)), is.Value(diff.Keys(r.Path))
	}
	return good, slices.DeleteFunc(reverted, func(r Reverted) bool { return diff.Same(r.Before, r.After) })
}

// suspectChanges returns the changes that may be sabotage, latest first, which is the order in which to undo them.
func (p Past) suspectChanges() (found []suspectChange) {
	target := p.Ref.DiffTarget()
	for _, risk := range p.Risks {
		for _, step := range slices.Backward(risk.Steps()) {
			if step.Held || p.At.Sub(step.At) > WeakeningsFor {
				continue
			}
			for _, move := range target.Undone(p.Config, step.Weakening, step.AtCreation) {
				found = append(found, suspectChange{Reverted{move, step.Principal}, step.At})
			}
		}
	}
	if off := p.Unprotected; off != nil {
		found = append(found, suspectChange{Reverted{diff.Move{Path: p.Ref.Kind.Definition().Protection, Before: true, After: false}, off.By}, off.At})
	}
	for _, op := range p.Operations {
		for _, change := range op.Changes {
			isOwnField := op.Ref == p.Ref && change.Resource == ""
			if p.isByDeleter(op.Operation) && isOwnField && target.ListsNetworks(change.Path) {
				added := diff.Move{Path: change.Path, After: target.NetworksOnlyIn(change.Path, change.After, change.Before)}
				found = append(found, suspectChange{Reverted{added, op.Principal}, op.Time})
			}
		}
	}
	slices.SortStableFunc(found, func(a, b suspectChange) int { return b.at.Compare(a.at) })
	return found
}

// ByDeleter returns what the deleting caller did in the day before.
func (p Past) ByDeleter() []state.Operation {
	return slices.DeleteFunc(slices.Clone(p.Operations), func(op state.Operation) bool { return !p.isByDeleter(op.Operation) })
}

func (p Past) isByDeleter(op audit.Operation) bool {
	justBefore := !op.Time.After(p.At) && p.At.Sub(op.Time) <= AdditionsFor
	return p.Deleter != "" && strings.EqualFold(op.Principal, p.Deleter) && !op.Refused() && justBefore
}

// AddedByDeleter reports whether the deleting caller created, or may have created, a user that came to exist between the two times.
// Without Data Access logs, an operation does not say which user it created.
func (p Past) AddedByDeleter(user resource.Ref, notBefore, existedBy time.Time) bool {
	isUsers := func(op state.Operation) bool { return op.Verb == audit.Create && op.Kind == user.Kind && !op.Refused() }
	named := slices.ContainsFunc(p.Operations, func(op state.Operation) bool { return isUsers(op) && user.Kind.ListsAs(op.Name, user.Name) })
	return slices.ContainsFunc(p.ByDeleter(), func(op state.Operation) bool {
		unnamedInTime := !named && op.Name == "" && !op.Time.Before(notBefore) && !op.Time.After(existedBy)
		return isUsers(op) && (user.Kind.ListsAs(op.Name, user.Name) || unnamedInTime)
	})
}
