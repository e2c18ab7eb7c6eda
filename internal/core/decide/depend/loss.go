package depend

import (
	"cmp"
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
	// resumeTime is the longest that Google documents for resources to come back. Lists that fail after it have another cause.
	resumeTime = 36 * time.Hour
	// entryTrusted is how long a deletion's entry outweighs reads that do not show the deletion.
	entryTrusted = time.Hour
	// maxWeighed limits the users whose importance is worked out afresh. The others' is taken from their statuses.
	maxWeighed = 50
)

// advance brings a loss and its alert up to date, and reports whether the loss goes on.
func (chk *check) advance(w *state.Watch, loss *state.Loss, users []User, complete bool) bool {
	read := chk.Reads[w.Need]
	usable := state.Find(read.Value, func(c cloud.Condition) bool { return c.Need == loss.Need && !c.Lost })
	affected := chk.needing(w, loss.Condition, users, true)
	bySuspension := !loss.Confirmed && loss.Operation == ""
	if bySuspension {
		unexplained := chk.unexplainedUsers(w, users)
		affected = slices.DeleteFunc(slices.Clone(users), func(u User) bool {
			return !slices.ContainsFunc(unexplained, func(other User) bool { return other.Ref == u.Ref }) && (!u.Unread || !listedIn(*loss)(u))
		})
		loss.Unexplained = read.OK() || loss.Unexplained && w.Unread == ""
	} else if chk.isBack(loss, usable != nil, affected) {
		loss.RestoredAt = cmp.Or(loss.RestoredAt, chk.now)
		loss.State = cmp.Or(usable, &loss.Condition).State
	}
	loss.ReadAt = chk.now
	unused := len(affected) == 0 && complete
	switch restored := !loss.RestoredAt.IsZero(); {
	case restored && chk.now.Sub(loss.RestoredAt) >= resumeTime && chk.lostFollower(w) != nil:
		// What went with it has a deadline of its own, which this alert does not count down.
		next := chk.lostFollower(w)
		next.EvaluatedDigest, chk.Suspect[next.Need] = "", true
		return chk.end(w, loss, affected, alert.Supersede(loss.Alert, "it is back, and what is still lost now has an alert of its own"))
	case restored && (loss.Excused || !chk.awaited(w, loss, affected)):
		return chk.end(w, loss, affected, alert.Resolve(loss.Alert, "it is back, and nothing that needs it is suspended"))
	case unused && chk.passed(loss) && loss.Sent != "":
		// Nothing is left to watch, and nothing came back, so the alert is left for a person to resolve.
		chk.report(w, loss, affected)
		return false
	case bySuspension && len(affected) == 0 && allListed(loss, users):
		return chk.end(w, loss, affected, alert.Resolve(loss.Alert, "nothing is suspended because of it any more"))
	case bySuspension && unused:
		// Some of what was suspended has been deleted, and has not resumed.
		return chk.end(w, loss, affected, alert.Supersede(loss.Alert, "nothing is suspended because of it any more"))
	case unused && loss.Operation == "":
		return chk.end(w, loss, affected, alert.Supersede(loss.Alert, "nothing that is watched needs it any more"))
	}
	if complete && !chk.passed(loss) || len(affected) >= loss.Impact.Count() {
		loss.Impact = chk.impact(loss, affected)
	}
	attribute(w, loss, affected)
	chk.report(w, loss, affected)
	return true
}

// isBack reports whether reads show that the dependency can be used again.
func (chk *check) isBack(loss *state.Loss, usable bool, affected []User) bool {
	if loss.Confirmed {
		return usable
	}
	listed := len(affected) > 0 && !slices.ContainsFunc(affected, func(u User) bool { return u.Unread })
	return chk.now.Sub(loss.Since) > entryTrusted && (usable || listed)
}

// awaited reports whether a dependency that is back has yet to bring its resources back.
func (chk *check) awaited(w *state.Watch, loss *state.Loss, affected []User) bool {
	if chk.lostFollower(w) != nil && len(affected) > 0 {
		return true
	}
	return slices.ContainsFunc(affected, func(u User) bool {
		if u.Unread {
			return chk.now.Sub(loss.RestoredAt) < resumeTime
		}
		return slices.ContainsFunc(u.Causes(), func(n cloud.Need) bool { return n == loss.Need || n == w.Need || n.Rules().Follows == w.Kind })
	})
}

// allListed reports whether every resource that the alert names was listed just now.
func allListed(loss *state.Loss, users []User) bool {
	listed := slices.DeleteFunc(slices.Clone(users), func(u User) bool { return u.Unread || !listedIn(*loss)(u) })
	return len(listed) == loss.Impact.Count()
}

func (chk *check) passed(loss *state.Loss) bool {
	return loss.RestoredAt.IsZero() && (loss.Final || !loss.Deadline.IsZero() && !chk.now.Before(loss.Deadline))
}

func (chk *check) end(w *state.Watch, loss *state.Loss, affected []User, ending alert.Change) (goesOn bool) {
	w.EndedAt, w.EndedAlert, w.EvaluatedDigest = chk.now, loss.Alert, ""
	if !loss.Excused {
		chk.Alerts, chk.Changed = append(chk.Alerts, ending), append(chk.Changed, affected...)
	}
	return false
}

// attribute records who caused the loss and when. If no read gave a deadline, it uses the one that Google documents.
func attribute(w *state.Watch, loss *state.Loss, affected []User) {
	known := cloud.Condition{Need: loss.Need}
	if loss.Confirmed {
		known = loss.Condition
	}
	call := blame(w, known)
	otherState := call != nil && loss.Confirmed && call.State != loss.State
	notTheCause := loss.Unexplained || otherState && loss.Final
	switch {
	case call == nil || notTheCause:
	case otherState && !loss.Deadline.IsZero() && !loss.Documented:
		// A countdown is started by a call of its own, whose entry has not come.
		loss.By = audit.Actor{}
	default:
		loss.By = call.Actor
		if !loss.Confirmed {
			loss.State = call.State
		}
		if loss.Noticed && call.State == loss.State {
			loss.Since, loss.Noticed = call.At, false
		}
	}
	window := loss.Rules().Window
	if window == nil || !loss.Deadline.IsZero() && !loss.Documented {
		return
	}
	refs := state.Map(affected, func(u User) resource.Ref { return u.Ref })
	if length := window(refs); length > 0 {
		loss.Deadline, loss.Documented = loss.Since.Add(length).Truncate(time.Second), true
	}
}

func (chk *check) impact(loss *state.Loss, affected []User) state.Impact {
	// A page cannot be unsent, so a loss that was critical stays so.
	impact := state.Impact{Importance: loss.Impact.Importance, Project: loss.Impact.Project}
	for i, u := range affected {
		if i < state.MaxChildren {
			impact.Affects = append(impact.Affects, u.String())
		} else {
			impact.More++
		}
		if !u.usesPart(loss.Need) && len(u.Backups) > 0 && loss.Kind != resource.Project {
			impact.Backups++
		}
		// Only a dependency that resources have by their project alone makes their lists fail.
		if u.Unread && loss.Rules().Implied != nil {
			impact.Unread++
		}
		if u.Suspension != nil && !loss.Confirmed {
			impact.Reason = cmp.Or(impact.Reason, u.Suspension.Reason)
		}
		impact.Scopes = state.WithScopes(impact.Scopes, []state.Scope{chk.scopeOf(u)})
		if impact.Importance.Level == importance.Critical {
			continue
		}
		weight := cmp.Or(u.Status, &state.Status{}).Importance
		if i < maxWeighed || weight.Level == "" {
			weight = chk.Weigh(u)
		}
		if i == 0 || weight.Level == importance.Critical {
			impact.Importance, impact.Project = weight, u.Project
		}
	}
	return impact
}

func (u User) usesPart(part cloud.Need) bool {
	return slices.Contains(u.Needs, part) || slices.Contains(u.Needs, part.Whole())
}

func (chk *check) scopeOf(u User) state.Scope {
	if u.Status == nil {
		return state.Scope{Project: u.Project, Labels: u.Labels}
	}
	return state.Scope{Project: u.Project, Labels: u.Status.Labels(), FormerLabels: u.Status.FormerLabels(chk.now)}
}

// report raises the loss's alert if what it says has changed. Only a new or worse loss reopens an alert that a person has resolved.
func (chk *check) report(w *state.Watch, loss *state.Loss, affected []User) {
	if loss.Excused {
		return
	}
	for _, u := range affected {
		if u.Suspension != nil {
			chk.Suspended[loss.Alert] = append(chk.Suspended[loss.Alert], u.Ref)
		}
	}
	finding := alert.DependencyLost{
		Condition: loss.Condition, Impact: loss.Impact, Then: chk.follower(w), Passed: chk.passed(loss), Restored: !loss.RestoredAt.IsZero(),
		Confirmed: loss.Confirmed, Unexplained: loss.Unexplained, Noticed: loss.Noticed, Documented: loss.Documented,
	}
	finding.Note = w.Note
	if !loss.Confirmed {
		finding.Unread = w.Unread
	}
	if finding.Then != nil && !finding.Restored {
		finding.Then.Lost = true
	}
	reached := 0
	for _, at := range reminders(*loss) {
		if !chk.now.Before(at) && !finding.Passed && !finding.Restored {
			finding.Left = loss.Deadline.Sub(at)
			reached++
		}
	}
	a := alertOn(loss, finding)
	sent := state.DigestOf(a)
	if sent == loss.Sent {
		return
	}
	change, was := alert.Raise(a), loss.Urgency
	loss.Urgency = state.Urgency{
		Critical: a.Severity == state.Critical, Counting: !loss.Deadline.IsZero(), Restored: finding.Restored, Passed: finding.Passed, Reminders: reached,
	}
	worse := loss.Sent != "" && isWorse(was, loss.Urgency)
	later := loss.Urgency.Reminders > was.Reminders || loss.Urgency.Passed && !was.Passed
	change.FollowUp = (loss.Sent != "" || loss.Operation != "") && !worse
	change.News = true
	change.Renew = worse || later && loss.Sent != ""
	loss.Sent, chk.Alerts, chk.Changed = sent, append(chk.Alerts, change), append(chk.Changed, affected...)
}

func alertOn(loss *state.Loss, finding alert.DependencyLost) alert.Alert {
	weight := loss.Impact.Importance
	a := alert.Alert{
		Key: loss.Alert, Type: state.DependencyLost, Severity: state.Critical, Importance: weight.Level,
		Ref: resource.ProjectRef(cmp.Or(loss.Impact.Project, loss.Holder())), Actor: loss.By, Finding: finding,
	}
	switch {
	case loss.Kind == resource.Project:
		a.Type, a.Ref = state.MassDeletion, resource.ProjectRef(loss.Holder())
	case weight.Level != importance.Critical:
		a.Severity, a.NotPaged = state.Warning, "nothing that it affects is critical"
	}
	return a
}
