package simulation

import (
	"path"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
)

// This file has every allowance that the checker makes for what no evidence could show. Each is a stated limit of the product.

// limit counts, once for each run, an allowance that applied.
func (s *sim) limit(name string, applies bool) bool {
	if applies {
		s.saw["limit: "+name] = 1
	}
	return applies
}

// neverShown holds when there is no sweep, and no entry or read showed the deletion. It is the only allowance for silence about one.
func (s *sim) neverShown(d deletion) bool {
	_, told := s.entries[d.operation]
	return s.limit("never shown", s.sweepless && !told && (len(s.readsBefore(d)) == 0 || !s.seenGoneBy(d, forever)))
}

// unprovable reports whether an excused deletion may alert all the same, since Holdfast could prove none of its excuses.
func (s *sim) unprovable(v verdict, verdicts []verdict) bool {
	if v.parent != nil {
		i := slices.IndexFunc(verdicts, func(parent verdict) bool { return parent.operation == v.parent.operation })
		if s.unprovable(verdicts[i], verdicts) {
			return true
		}
	}
	return !slices.ContainsFunc(v.excuses, func(e *excuse) bool {
		doubted := s.callerUnknown(e, v.deletion) || s.nameUnknown(e, v) || s.removedFirst(e, v.deletion) ||
			s.perhapsUsed(e, v, verdicts) || s.excuseForgotten(e, v.deletion) || s.ruleAgeForgotten(e, v.deletion)
		return !doubted
	})
}

// callerUnknown holds when the excuse names callers, and only an entry, of which none came, says who called GKE.
func (s *sim) callerUnknown(e *excuse, d deletion) bool {
	return s.limit("caller unknown", len(e.by) > 0 && s.anonymous(d))
}

// nameUnknown holds when the excuse depends on which database or user went, no entry said, and the reads leave another name or call possible.
func (s *sim) nameUnknown(e *excuse, v verdict) bool {
	if v.parent == nil && !s.coversEveryName(e, v.deletion) {
		return s.limit("name unknown", s.nameInDoubt(v.deletion))
	}
	// Each name that went must alert if it may be the one that an unexcused call took.
	return s.limit("name unknown", s.knownPresent(v.deletion) && s.knownGone(v.deletion) && slices.ContainsFunc(s.succeeded(), func(other deletion) bool {
		return s.confusable(v.deletion, other) && !e.admits(other)
	}))
}

func (s *sim) coversEveryName(e *excuse, d deletion) bool {
	anyName := path.Dir(d.ref) + "/any-name"
	if e.kind == ephemeral {
		return s.makesEphemeral(e, d.root, anyName) && !s.declaredWithin(path.Dir(d.ref)) &&
			!slices.ContainsFunc(s.critical, func(pattern string) bool { return matches(path.Dir(pattern), path.Dir(d.ref)) })
	}
	return matches(e.pattern, anyName)
}

// removedFirst holds when the excuse was removed or replaced before an entry told of the deletion, so nothing was left to hold it against.
func (s *sim) removedFirst(e *excuse, d deletion) bool {
	return s.limit("excuse removed first", e.removed.Before(forever) && !s.toldBy(d, e.removed))
}

// perhapsUsed holds when an earlier deletion, whose caller, name or rule is unknown, may have used the announcement up.
func (s *sim) perhapsUsed(e *excuse, v verdict, verdicts []verdict) bool {
	return s.limit("announcement perhaps used", e.kind == announcement && slices.ContainsFunc(verdicts, func(other verdict) bool {
		if other.kind != v.kind || other.root != v.root || !other.at.Before(v.at) || !e.standsAt(other.at) {
			return false
		}
		if !e.admits(other.deletion) && !s.anonymous(other.deletion) || v.parent != nil && !v.parent.follows(other.deletion) {
			return false
		}
		if other.ref != v.ref {
			return s.nameInDoubt(other.deletion) || v.parent != nil && s.nameInDoubt(v.deletion)
		}
		return !e.admits(other.deletion) || !other.owed() && s.unprovable(other, verdicts) || s.nameInDoubt(v.deletion)
	}))
}

// perhapsUnused holds when an announcement stands that a deletion with no name has used, so that it may still hold the resource.
func (s *sim) perhapsUnused(ref string) bool {
	e := s.policy.announced[ref]
	return s.limit("announcement perhaps unused", e != nil && e.standsAt(s.clock.peek()) && slices.ContainsFunc(s.succeeded(), func(d deletion) bool {
		return e.announces(d) && s.nameInDoubt(d)
	}))
}

// excuseForgotten holds when only the damaged status knew what had covered a deletion, whether an announcement was used, or that a name was never declared.
func (s *sim) excuseForgotten(e *excuse, d deletion) bool {
	since := map[excuseKind]time.Time{routine: d.at, announcement: e.stored, ephemeral: epoch}[e.kind]
	return s.limit("excuse forgotten", s.forgotOf(d.root, d.ref, since))
}

// ruleAgeForgotten holds when only the damaged record of the Config's past knew that a rule already stood at the deletion.
func (s *sim) ruleAgeForgotten(e *excuse, d deletion) bool {
	return s.limit("rule's age forgotten", e.kind != announcement && s.damage != nil && s.damage.record == guardRecord && s.damage.erased(d.at))
}

// untimedLoss holds when no entry named a dropped database, so that no backup can be shown to be from before it went, and the alert says so.
func (s *sim) untimedLoss(way cloud.Recovery, d deletion) bool {
	return s.limit("untimed loss", way.Has(cloud.Untimed) && slices.ContainsFunc(s.succeeded(), func(drop deletion) bool {
		return drop.kind == cloudsql.Database && drop.root == d.root && drop.instance == d.instance && s.unnamed(drop)
	}))
}

// mayPredate holds when the alert says that its backup may lack the database, since a backup cannot be looked into.
func (s *sim) mayPredate(way cloud.Recovery) bool {
	return s.limit("backup may predate", way.Has(cloud.MayPredate))
}

// neverReadSafe holds when no read that is still remembered had shown the safeguard, since a change shows only against one.
func (s *sim) neverReadSafe(name string, safeSince, changed time.Time) bool {
	remembered := func(at time.Time) bool { return !s.damage.forgot(refOf(name), at) }
	return s.limit("never read safe", !slices.ContainsFunc(s.readsOf(name, refOf(name), safeSince, changed), remembered))
}

// leftBehind holds when nothing is left to update or resolve an alert, since its own record or the status that knew of it was damaged.
func (s *sim) leftBehind(alert state.Alert) bool {
	d := s.damage
	if d == nil {
		return false
	}
	own := d.alert.Key == alert.Key && d.erased(alert.Time)
	ofDeletion := isDeletionAlert(alert) && s.forgotOf(alert.Root().Name, alert.String(), alert.Time)
	return s.limit("alert left behind", own || ofDeletion || d.forgot(alert.String(), alert.Time))
}

// sentBeside holds when an alert's own record is of a newer format, which can neither be resolved nor show what was sent.
func (s *sim) sentBeside(keys ...string) bool {
	return s.limit("alert sent beside a newer one", s.damage != nil && s.damage.newer && slices.Contains(keys, s.damage.alert.Key))
}

// incidentForgotten holds when the damaged record was an alert of this incident, since only that record said so.
func (s *sim) incidentForgotten(incident string) bool {
	return s.limit("incident forgotten", s.damage != nil && s.damage.alert.IncidentKey() == incident)
}

// namedInstead holds when an alert was damaged before it was sent, so that only the critical report that names it can be.
func (s *sim) namedInstead(report state.Alert) bool {
	lost := s.damage.alert
	return s.limit("alert named instead", report.Severity == state.Critical && lost.Updated.After(s.alerts[lost.Key].Updated))
}

// intentForgotten holds when only the root's damaged status knew that a write from before the damage was Holdfast's own.
func (s *sim) intentForgotten(name string) bool {
	first, wrote := s.firstIntent[name]
	return s.limit("intent forgotten", wrote && s.damage.forgot(refOf(name), first))
}

// managerForgotten holds when only the damaged status knew that a difference from before its fresh start was the work of someone in managedBy.
func (s *sim) managerForgotten(name string) bool {
	return s.limit("manager forgotten", s.damage.isStatus(refOf(name)) && s.managedAt[name].Before(s.damage.noticed))
}

// rotationForgotten holds when a new secret was waiting at the fresh start of the user's status, which alone knew the version last written.
func (s *sim) rotationForgotten() bool {
	return s.limit("rotation forgotten", s.damage.isStatus(app) && s.rotatedAt.Before(s.damage.noticed))
}

// countForgotten holds when a write was counted only in the fleet's record, before that was damaged.
func (s *sim) countForgotten(intended time.Time) bool {
	d := s.damage
	return s.limit("count of writes forgotten", d != nil && d.record == fleetRecord && !d.newer && d.erased(intended))
}

// forgotOf reports whether what was known then of a resource's deletions went with the damage.
// A call that names no child can only be kept with the parent, so the parent's status counts too.
func (s *sim) forgotOf(root, ref string, at time.Time) bool {
	return s.damage.forgot(ref, at) || s.limit("kept in the parent's status", ref != refOf(root) && s.damage.forgot(refOf(root), at))
}
