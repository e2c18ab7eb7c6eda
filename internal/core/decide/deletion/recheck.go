package deletion

import (
	"maps"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/decide/facts"
	"github.com/holdfast/holdfast/internal/core/recovery"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/core/timeline"
)

const (
	// recoveryWait is how long a follow-up alert waits for failed reads that may well succeed soon.
	recoveryWait = 15 * time.Minute
	// watchedFor is how long an alert's recovery is kept up to date. maxWatched limits that to so many of an instance's databases.
	watchedFor = 366 * state.Day
	maxWatched = 20
	// staleBasis is a RecoveryBasis that matches no loss, so that the recovery is chosen again.
	staleBasis = "doubted"
)

// refreshRecovery chooses a deletion's recovery. It chooses again when the facts of the loss change, or the recheck is due.
func refreshRecovery(d *draft.Draft, m *state.Status, deleted *state.Generation) {
	r := deleted.Deletion
	if m.Name == "" && !cloud.HoldsData(m.Kind) {
		return
	}
	basis := state.DigestOf([]any{lossOf(d, m, deleted), r.Operation.ID, awaitsOperations(d, m, r)})
	sameLoss := r.Recovery != nil && r.RecoveryBasis == basis
	if sameLoss && (r.Recheck.IsZero() || !d.Reached(r.Recheck)) {
		return
	}
	chosen := ChooseRecovery(d, m, deleted)
	if d.Need != 0 {
		return
	}
	unsure := chosen.Route == "" || chosen.Has(cloud.BackupsUnread) || chosen.Has(cloud.LogsUnread) || chosen.Has(cloud.OperationsUnread)
	isRecent := d.Now.Sub(r.Operation.Time) < recoveryWait
	if r.Recovery == nil && unsure && isRecent && worthRetrying(d, chosen) {
		d.ReconcileAt(d.Now.Add(time.Minute))
		return
	}
	if sameLoss && unsure && stillValid(d, *r.Recovery, chosen) {
		chosen = *r.Recovery
	}
	r.Recovery, r.RecoveryBasis, r.Recheck = &chosen, basis, nextCheck(d, r.Operation, chosen, unsure)
}

// worthRetrying reports whether the reads may succeed soon, so that a short wait is better than reporting an uncertain recovery.
func worthRetrying(d *draft.Draft, chosen cloud.Recovery) bool {
	operationsMayLoad := chosen.Has(cloud.OperationsUnread) && d.Facts.Operations.Retryable()
	routeMayAppear := chosen.Route == "" && (d.Facts.RetainedBackups.Value.Partial != "" || slices.ContainsFunc(slices.Collect(maps.Values(d.Facts.Logs)), facts.Fetched[cloud.Span].Retryable))
	return d.Facts.RetainedBackups.Retryable() || operationsMayLoad || routeMayAppear
}

// stillValid reports whether the old recovery should be kept, because the reads that could rule it out have failed.
func stillValid(d *draft.Draft, old, chosen cloud.Recovery) bool {
	found := RetainedBackups(d)
	unseen := found.Partial != "" || old.Route == cloud.PointInTime && (chosen.Route == "" || chosen.Has(cloud.LogsUnread))
	expired := !old.Until.IsZero() && d.Reached(old.Until.Add(-recovery.Margin))
	return old.Restores() && unseen && !expired && !chosen.RestoresTo.After(old.RestoresTo)
}

// gist is a finding without the parts that change merely as days pass, so that only real changes are sent. was is the record as last sent.
func gist(d *draft.Draft, m *state.Status, deleted *state.Generation, was *state.DeletionRecord, finding alert.Deleted) string {
	finding.Several = false
	if finding.Recovery == nil {
		return state.Canonical(finding)
	}
	chosen, source := *finding.Recovery, lossOf(d, m, deleted).Source
	chosen.Backups = slices.DeleteFunc(slices.Clone(chosen.Backups), func(b cloud.Backup) bool {
		end := source.End(b)
		return !end.IsZero() && end.Before(d.Now.Add(6*time.Hour))
	})
	chosen.Error, chosen.Deadline = "", time.Time{}
	if was.Recovery != nil && was.RecoveryBasis == "" {
		// The record was converted from an older format, so only the choice of backup can be compared.
		chosen = cloud.Recovery{Backup: chosen.Backup}
	}
	finding.Recovery = &chosen
	return state.Canonical(finding)
}

// nextCheck returns when to check the recovery again. It is zero once time alone cannot change what the alert offers.
func nextCheck(d *draft.Draft, loss audit.Operation, chosen cloud.Recovery, unsure bool) time.Time {
	age := d.Now.Sub(loss.Time)
	// The logs of an instance that still runs are a few minutes behind, and a final backup may be listed only after the deletion.
	logsBehind := age < recoveryWait && len(d.Facts.Logs) > 0 && d.Reading(d.Root()).Live != nil && loss.Time.Sub(chosen.RestoresTo) > 2*time.Second && !chosen.Has(cloud.UserFirst)
	finalAwaited := age < state.Day && loss.IsRoot() && chosen.Route != cloud.FinalBackup && chosen.Lacking == "" && !chosen.Deadline.IsZero()
	offers := chosen.Restores() || chosen.Lacking != "" || len(chosen.Backups) > 0 || !chosen.Deadline.IsZero()
	mayChange := offers || unsure || logsBehind
	if age > watchedFor || !mayChange {
		return time.Time{}
	}
	wait := state.Day
	if unsure || logsBehind {
		wait = min(wait, max(age/5, 5*time.Minute))
	} else if finalAwaited {
		wait = min(wait, max(age, 5*time.Minute))
	}
	for _, moment := range []time.Time{chosen.Until.Add(-recovery.Margin), chosen.Ends.Add(-state.Day), chosen.LackingUntil.Add(-recovery.Margin), chosen.Deadline} {
		if moment.After(d.Now) {
			wait = min(wait, moment.Sub(d.Now)+time.Second)
		}
	}
	for _, end := range []time.Time{chosen.Until, chosen.LackingUntil} {
		if overdue := d.Now.Sub(end.Add(-recovery.Margin)); !end.IsZero() && overdue >= 0 {
			// The expiry was only an estimate, and has passed.
			wait = min(wait, max(overdue, recovery.Margin))
		}
	}
	return d.Now.Add(wait).Truncate(time.Second)
}

// Recheck arranges for the offered recoveries to be chosen again, after an event that may have changed them.
func Recheck(d *draft.Draft) {
	if d.Known() && d.Control().Restore != nil && !d.Control().Restore.Recheck.IsZero() && d.Root().IsOpen(state.Restored) {
		restore := *d.Control().Restore
		restore.Recheck, d.Control().Restore, d.Reconcile = d.Now, &restore, true
		d.Control().MarkDirty(d.Now)
	}
	for _, generation := range Deleted(d.Family) {
		if r := generation.Deletion; !r.Recheck.IsZero() {
			r.RecoveryBasis, d.Reconcile = staleBasis, true
			d.Control().MarkDirty(d.Now)
		}
	}
}

// scheduleRechecks schedules a reconcile for each offered recovery's recheck. Of many databases, only the latest are rechecked.
func scheduleRechecks(d *draft.Draft) {
	var children []*state.DeletionRecord
	for m, generation := range Deleted(d.Family) {
		r := generation.Deletion
		if !r.OwesAlert() {
			r.Recheck, r.RecoveryBasis = time.Time{}, ""
		}
		if r.Recheck.IsZero() {
			continue
		}
		d.ReconcileAt(r.Recheck)
		if !m.IsRoot() {
			children = append(children, r)
		}
	}
	slices.SortStableFunc(children, func(a, b *state.DeletionRecord) int { return b.Latest.Compare(a.Latest) })
	for _, r := range children[min(len(children), maxWatched):] {
		r.Recheck = time.Time{}
	}
}

// Replacement says what has taken the place of one deleted generation.
type Replacement struct {
	Lost     resource.Ref
	Deletion timeline.Deletion
	As       resource.Ref
	ByHand   []state.ManualStep
	// HasDropped is set if the copy dates from before the first loss of data, and has every child that is known to have held data.
	HasDropped bool
	// Extra is set for a further copy, which ends its run but leaves the first copy in the lost one's place.
	Extra bool
}

// Recovered notes that somebody has undone a deletion of m, which resolves its alert for good. Report must follow.
func Recovered(d *draft.Draft, m *state.Status, back Replacement) {
	for i, generation := range m.Generations {
		r, lost := generation.Deletion, back.Deletion
		otherCall := r != nil && r.Operation.ID != "" && lost.Operation.ID != "" && r.Operation.ID != lost.Operation.ID
		if r == nil || otherCall || !r.Overlaps(lost) {
			continue
		}
		r.RecoveredAs, r.RecoveredAt, r.ByHand = back.As.String(), d.Now, back.ByHand
		for _, unnamed := range d.Control().Unnamed {
			// Such a copy has the dropped data, whichever child it was in. Every known child without data has been added to it.
			inCopy := back.HasDropped && !r.FirstLoss.IsZero() && !unnamed.Latest.Before(r.FirstLoss)
			covered := inCopy || !cloud.HoldsData(unnamed.Operation.Kind)
			if m.IsRoot() && covered && WentWith(&state.Status{}, &state.Generation{Deletion: unnamed}, &m.Generations[i]) {
				unnamed.RecoveredAs = r.RecoveredAs
			}
		}
	}
}
