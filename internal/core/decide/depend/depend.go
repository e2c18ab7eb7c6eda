// Package depend decides what has become of the things that resources depend on, such as keys and billing. Reads of a dependency and of
// its users say whether it is lost. Audit entries only ask for those reads, and name who did it.
package depend

import (
	"cmp"
	"slices"
	"time"

	"github.com/huandu/go-clone"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/facts"
	"github.com/holdfast/holdfast/internal/core/importance"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Reading is one read of a whole dependency.
type Reading = facts.Fetched[[]cloud.Condition]

// Facts is what a check of one project's dependencies has read.
type Facts struct {
	Reads map[cloud.Need]Reading
	// Suspect has the dependencies whose users are in Inventories, which goes by project.
	Suspect     map[cloud.Need]bool
	Inventories map[string]Inventory
	// Weigh returns a user's importance. It may be costly, so it is asked only until a critical user is found.
	Weigh func(User) importance.Importance
}

// Result is the outcome of a check.
type Result struct {
	Watches []state.Watch
	Alerts  []alert.Change
	// Suspended has, by the key of a loss's alert, the suspended resources whose own alerts belong in its incident.
	Suspended map[string][]resource.Ref
	// Changed are the users of each loss that began, changed or ended.
	Changed []User
}

// check carries one check of a project's dependencies.
type check struct {
	Facts
	Result
	now time.Time
}

// Evaluate returns the new watches and the changes to alerts. A dependency that was not read, or could not be, stays as it was last known.
func Evaluate(watches []state.Watch, read Facts, now time.Time) Result {
	chk := &check{Facts: read, Result: Result{Watches: clone.Clone(watches).([]state.Watch), Suspended: map[string][]resource.Ref{}}, now: now}
	// A wider cause is checked first, since it may explain what a narrower one would otherwise report.
	rank := map[resource.Kind]int{resource.Project: -1, cloud.UnknownCause: 1}
	slices.SortFunc(chk.Watches, func(a, b state.Watch) int {
		return cmp.Or(rank[a.Kind]-rank[b.Kind], cmp.Compare(a.Name, b.Name))
	})
	for i := range chk.Watches {
		remember(&chk.Watches[i], chk.Reads[chk.Watches[i].Need])
	}
	for i := range chk.Watches {
		if w := &chk.Watches[i]; chk.Suspect[w.Need] {
			chk.watch(w)
		}
	}
	chk.Watches = slices.DeleteFunc(chk.Watches, func(w state.Watch) bool {
		return len(w.Projects) == 0 && !Troubled(w) && now.Sub(w.EndedAt) > state.Day
	})
	return chk.Result
}

func remember(w *state.Watch, read Reading) {
	switch {
	case read.OK():
		w.Unread = ""
	case read.Tried && !read.Retryable():
		w.Unread = read.Err.Error()
	}
	for _, c := range read.Value {
		w.Note = cmp.Or(c.Note, w.Note)
	}
}

func (chk *check) watch(w *state.Watch) {
	read := chk.Reads[w.Need]
	users, complete := chk.usersOf(w)
	for _, c := range lostParts(read) {
		chk.confirm(w, c, users)
	}
	if read.OK() && complete {
		w.EvaluatedDigest = digest(*w, read)
	}
	chk.suspect(w, users)
	var open []state.Loss
	for i := range w.Losses {
		if chk.advance(w, &w.Losses[i], users, complete) {
			open = append(open, w.Losses[i])
		}
	}
	w.Losses = open
	forgetCalls(w, read, chk.now)
}

func lostParts(read Reading) []cloud.Condition {
	return slices.DeleteFunc(slices.Clone(read.Value), func(c cloud.Condition) bool { return !c.Lost })
}

// confirm records a loss that a read has shown, if anything needs what was lost.
func (chk *check) confirm(w *state.Watch, c cloud.Condition, users []User) {
	loss := state.Find(w.Losses, func(l state.Loss) bool { return l.Need == c.Need })
	if loss == nil {
		needing := chk.needing(w, c, users, false)
		if len(needing) == 0 || chk.covered(w) {
			return
		}
		// Suspensions may have raised the alert already, without knowing which part was lost.
		loss = state.Find(w.Losses, func(l state.Loss) bool { return !l.Confirmed && slices.ContainsFunc(needing, listedIn(l)) })
	}
	if loss == nil {
		loss = chk.begin(w, c.Need)
	}
	since := loss.Since
	startsCountdown := loss.Confirmed && loss.Deadline.IsZero() && !c.Deadline.IsZero()
	if startsCountdown || !loss.RestoredAt.IsZero() {
		since, loss.Noticed = chk.now, true
	}
	if c.Final {
		c.Deadline = cmp.Or(c.Deadline, loss.Deadline)
	}
	loss.Noticed = loss.Noticed && c.Since.IsZero()
	c.Since, c.Superseded = cmp.Or(c.Since, since), time.Time{}
	loss.Condition, loss.Confirmed, loss.Unexplained, loss.Documented, loss.RestoredAt = c, true, false, false, time.Time{}
}

// suspect records a loss for the suspensions that no other loss explains. They share one alert, whichever parts they point to.
func (chk *check) suspect(w *state.Watch, users []User) {
	unexplained := chk.unexplainedUsers(w, users)
	if len(unexplained) == 0 || slices.ContainsFunc(w.Losses, func(l state.Loss) bool { return !l.Confirmed }) {
		return
	}
	need := w.Need
	for _, u := range unexplained {
		if cause := u.cause(w.Need); need == w.Need && cause.Name != "" {
			need = cause
		}
	}
	chk.begin(w, need)
}

func (chk *check) begin(w *state.Watch, need cloud.Need) *state.Loss {
	key := alert.Key(state.DependencyLost, need.Name)
	if need.Kind == resource.Project {
		key = alert.Key(state.MassDeletion, need.Name)
	}
	for slices.ContainsFunc(w.Losses, func(l state.Loss) bool { return l.Alert == key }) {
		key += "+"
	}
	w.Losses = append(w.Losses, state.Loss{Condition: cloud.Condition{Need: need, Lost: true, Since: chk.now}, Noticed: true, Alert: key})
	return &w.Losses[len(w.Losses)-1]
}

// covered reports whether the dependency went with another, whose alert covers both.
func (chk *check) covered(w *state.Watch) bool {
	return slices.ContainsFunc(chk.Watches, func(other state.Watch) bool { return other.Kind == w.Rules().Follows && len(other.Losses) > 0 })
}

// lostFollower returns the watch on the dependency that goes with this one, if a read has just shown that lost.
func (chk *check) lostFollower(w *state.Watch) *state.Watch {
	return state.Find(chk.Watches, func(other state.Watch) bool {
		return other.Rules().Follows == w.Kind && len(lostParts(chk.Reads[other.Need])) > 0
	})
}

// follower returns the dependency that goes with this one, if there is one. One that is watched is Lost unless a read has shown that it is back.
func (chk *check) follower(w *state.Watch) *cloud.Condition {
	need := state.Find(cloud.ImpliedNeeds(resource.ProjectRef(w.Holder())), func(n cloud.Need) bool { return n.Rules().Follows == w.Kind })
	if need == nil {
		return nil
	}
	next := Find(chk.Watches, *need)
	if next == nil {
		return &cloud.Condition{Need: *need}
	}
	read := chk.Reads[next.Need]
	return &cloud.Condition{Need: next.Need, Note: next.Note, Lost: !read.OK() || len(lostParts(read)) > 0}
}
