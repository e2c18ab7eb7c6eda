package depend

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/importance"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

const (
	// readsLag is how long after a call a read may still not show it.
	readsLag = 10 * time.Minute
	maxCalls = 20
)

// NeedOf returns the dependency that a call was made on.
func NeedOf(op audit.Operation) cloud.Need {
	if op.Kind == resource.Project {
		return cloud.ProjectNeed(op.Project)
	}
	return cloud.Need{Kind: op.Kind, Name: op.Name}
}

// RecordCall keeps the latest call of each sort, so that the order in which entries arrive changes nothing.
func RecordCall(w *state.Watch, op audit.Operation) {
	if op.Hint == audit.HintTouches {
		return
	}
	call := state.DependencyCall{Name: NeedOf(op).Name, State: op.Fields, Loses: op.Hint == audit.HintLoses, At: op.Time, Actor: op.Actor}
	w.Calls = slices.Clone(w.Calls)
	known := state.Find(w.Calls, func(other state.DependencyCall) bool { return other.Name == call.Name && other.State == call.State })
	switch {
	case known == nil:
		w.Calls = append(w.Calls, call)
	case call.At.Sub(known.At).Abs() < readsLag && (call.Principal == "") != (known.Principal == ""):
		// Only one of an operation's entries may name its caller.
		if call.Principal != "" {
			*known = call
		}
	case call.At.After(known.At):
		*known = call
	}
	slices.SortStableFunc(w.Calls, func(a, b state.DependencyCall) int { return a.At.Compare(b.At) })
	w.Calls = state.Latest(w.Calls, maxCalls)
}

// blame returns the call that caused the present loss, or nil. A call that has since been undone is not to blame.
// Of several, the one that asked for the present state comes first, since a later one may have been undone in part.
func blame(w *state.Watch, lost cloud.Condition) (latest *state.DependencyCall) {
	for _, call := range slices.Backward(w.Calls) {
		switch {
		case call.Name != lost.Name && lost.Need != w.Need:
		case !call.Loses || call.At.Before(w.EndedAt):
			return latest
		case call.State == lost.State:
			return &call
		case latest == nil:
			latest = &call
		}
	}
	return latest
}

// forgetCalls drops the calls that can no longer explain a loss. If the dependency cannot be read, a suspension may yet follow.
func forgetCalls(w *state.Watch, read Reading, now time.Time) {
	kept := state.Day
	if read.OK() {
		kept = readsLag
	}
	w.Calls = slices.DeleteFunc(w.Calls, func(call state.DependencyCall) bool { return len(w.Losses) == 0 && now.Sub(call.At) >= kept })
}

// LossBy returns the loss that a project's deletion causes.
func LossBy(w *state.Watch, op audit.Operation) state.Loss {
	return state.Loss{Condition: cloud.Condition{Need: w.Need, State: w.Rules().LostState, Lost: true, Since: op.Time}, Operation: op.ID, By: op.Actor}
}

// Deleted ties a project's deletion, which alerts from its entry alone, to the loss that reads find, so that the two share one alert.
// changes are the entry's changes to alerts, and come back with that alert's key.
func Deleted(watches *[]state.Watch, op audit.Operation, verdict state.Verdict, changes []alert.Change) []alert.Change {
	w := Ensure(watches, NeedOf(op))
	w.Losses, changes = slices.Clone(w.Losses), slices.Clone(changes)
	if op.Refused() {
		w.Losses = slices.DeleteFunc(w.Losses, func(l state.Loss) bool { return l.Operation == op.ID && !l.Confirmed })
		return changes
	}
	raised := state.Find(changes, func(c alert.Change) bool { return c.Alert != nil && c.Alert.Type == state.MassDeletion })
	if raised == nil && verdict != state.VerdictExpectedDeletion {
		return changes
	}
	fresh := LossBy(w, op)
	fresh.Excused = raised == nil
	key, repeats := "", true
	switch {
	case len(w.Losses) > 0 && op.Time.Sub(w.Losses[0].Since) < time.Minute:
		loss := &w.Losses[0]
		key = loss.Alert
		if loss.By.Principal == "" && !op.Time.Before(w.EndedAt) {
			loss.By = op.Actor
		}
	case len(w.Losses) > 0:
		// The project was undeleted unseen, and has been deleted again.
		key, repeats = w.Losses[0].Alert, false
		fresh.Alert, fresh.Excused = key, fresh.Excused && key == ""
		w.Losses[0] = fresh
	case op.Time.Before(w.EndedAt):
		key = w.EndedAlert
	default:
		w.Losses, repeats = []state.Loss{fresh}, false
	}
	if raised == nil {
		return changes
	}
	if key != "" {
		raised.Key, raised.Once = key, repeats
	}
	if len(w.Losses) > 0 {
		w.Losses[0].Alert, w.Losses[0].Excused = raised.Key, false
	}
	return changes
}

// Replay classifies a call from an exported log, where no read can follow. known are the instances and clusters that the log has shown.
func Replay(op audit.Operation, known []resource.Ref, weigh func(User) importance.Importance) []alert.Change {
	need := NeedOf(op)
	key := alert.Key(state.DependencyLost, need.Name)
	switch {
	case op.Refused() || op.Hint == audit.HintTouches:
		return nil
	case op.Hint == audit.HintRegains:
		return []alert.Change{alert.Resolve(key, "it was put back")}
	}
	var affected []User
	for _, ref := range known {
		if needs := cloud.ImpliedNeeds(ref); slices.Contains(needs, need) {
			affected = append(affected, User{Ref: ref, Needs: needs})
		}
	}
	slices.SortFunc(affected, byName)
	chk := &check{Facts: Facts{Weigh: weigh}, now: op.Time}
	loss := &state.Loss{Condition: cloud.Condition{Need: need, State: op.Fields, Lost: true, Since: op.Time}, By: op.Actor, Alert: key}
	loss.Impact = chk.impact(loss, affected)
	attribute(&state.Watch{}, loss, affected)
	a := alertOn(loss, alert.DependencyLost{Condition: loss.Condition, Impact: loss.Impact, Documented: loss.Documented})
	if len(affected) == 0 {
		a.NotPaged = "the log does not show what needs it, and a deployment would page if anything critical does"
	}
	return []alert.Change{alert.Raise(a)}
}
