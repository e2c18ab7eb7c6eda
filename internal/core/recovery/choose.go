// Package recovery chooses how to recover from a deletion: the route that loses the least, among those that exist now, belong to
// the deleted generation and hold the lost data. Alerts, recover, scan and the web pages all use this choice.
package recovery

import (
	"cmp"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/core/timeline"
)

const (
	// Margin is how long before its expiry a route stops being offered, since someone has to read the alert and run its command.
	Margin = 10 * time.Minute
	// usualDays is how long daily backups and logs are assumed to last if the settings are not known.
	usualDays  = 7
	maxBackups = 10
	// dailyWithin is the longest gap between two daily backups, each of which starts within a window of four hours.
	dailyWithin = 28 * time.Hour
)

// Loss is a deleted instance or database. A digest of its JSON is stored, so the JSON names must not change.
type Loss struct {
	Ref resource.Ref
	// At is when the deletion began, or was noticed.
	At time.Time
	// LastGoodAt is when the first loss of the incident began. It is zero for an instance that lost nothing before its own deletion.
	LastGoodAt time.Time `json:"Intact"`
	// A database was created between NotBefore and SeenAt. Both are zero for an instance.
	NotBefore, SeenAt time.Time
	Source            Source `json:"Instance"`
	// UserDropped is when the same caller dropped a user just before the loss. An earlier clone keeps that user's password and grants.
	UserDropped time.Time `json:",omitzero"`
}

// Source is the generation of the root that held the data.
type Source struct {
	// Created is zero if it is not known.
	Created time.Time
	// The instance was deleted between Alive and Gone. Gone is zero if the instance exists.
	Alive, Gone time.Time
	// Retention is nil if the instance's settings are not known.
	Retention *cloud.Retention
}

// Remains is what was read of the backups and logs.
type Remains struct {
	cloud.RetainedBackups
	Logs cloud.Span
	// LogsError is set if the instance may have logs, but the call to find out failed.
	LogsError string
}

// Own filters the backups under an instance name down to those of this generation.
func (in Source) Own(backups []cloud.Backup) []cloud.Backup {
	own := slices.DeleteFunc(slices.Clone(backups), func(b cloud.Backup) bool {
		switch {
		case b.Began.Before(in.Created):
			return true
		case in.Gone.IsZero():
			// An orphaned backup from after this instance's creation shows that the instance was deleted after it was read.
			return in.Created.IsZero() && !b.Orphaned.IsZero()
		}
		return b.Began.After(in.Gone) || !b.Orphaned.IsZero() && b.Orphaned.Before(in.Alive)
	})
	// The name may have been used again, unseen, before the deletion was noticed.
	deleted := deletionTime(own)
	return slices.DeleteFunc(own, func(b cloud.Backup) bool {
		// A final backup may not say when its instance was deleted, but the backup's own time shows that.
		isOwnFinal := b.Type == cloud.Final && b.Orphaned.IsZero() && !in.Gone.IsZero() && !b.Began.Before(in.Alive)
		return !b.Orphaned.Equal(deleted) && !isOwnFinal
	})
}

// deletionTime is the earliest Orphaned time among the backups, or zero.
func deletionTime(backups []cloud.Backup) (first time.Time) {
	for _, b := range backups {
		first = state.Sooner(first, b.Orphaned)
	}
	return first
}

// MayHaveLogs reports whether it is worth asking for the instance's logs, and with which time of deletion.
func (in Source) MayHaveLogs(backups []cloud.Backup) (deleted time.Time, may bool) {
	deleted, kept := deletionTime(in.Own(backups)), in.Retention
	if in.Gone.IsZero() {
		return deleted, kept == nil || kept.LogDays > 0
	}
	return deleted, !deleted.IsZero() && (kept == nil || kept.LogDays > 0 && kept.Retained)
}

// End is when a backup expires, or zero for never. For a daily backup with no stated expiry, it estimates when newer backups push it out.
func (in Source) End(b cloud.Backup) time.Time {
	if !b.Expires.IsZero() || b.Type != cloud.Automated {
		return b.Expires
	}
	return b.Time.Add(time.Duration(cmp.Or(in.retention().Daily, usualDays)) * state.Day)
}

func (in Source) retention() cloud.Retention { return *cmp.Or(in.Retention, &cloud.Retention{}) }

// Choose picks the route. If something could not be read, Choose never concludes that nothing is left.
func Choose(loss Loss, remains Remains, now time.Time) cloud.Recovery {
	own := slices.DeleteFunc(loss.Source.Own(remains.Backups), func(b cloud.Backup) bool {
		return !b.Expires.IsZero() && !now.Add(Margin).Before(b.Expires)
	})
	destroyed := state.First(own, cloud.Backup.Destroyed).Blocker
	if len(own) > 0 && own[0].Destroyed() {
		// The logs are under the same key as the newest backup.
		remains.Logs = cloud.Span{}
	}
	own = slices.DeleteFunc(own, cloud.Backup.Destroyed)
	holding := slices.DeleteFunc(slices.Clone(own), func(b cloud.Backup) bool { return loss.isTooLate(b) || b.Began.Before(loss.NotBefore) })
	routes := loss.routes(own, holding, remains.Logs, now)

	chosen := cloud.Recovery{Route: cloud.NoRoute}
	switch unread := cmp.Or(remains.Partial, remains.LogsError); {
	case loss.Source.retention().Vault && (len(routes) == 0 || routes[0].Route != cloud.FinalBackup):
		chosen.Route = cloud.Vault
	case len(routes) > 0:
		chosen = loss.beforeUserDropped(routes[0], remains.Logs, now)
		chosen.Ends = lastEnd(routes, func(r cloud.Recovery) time.Time { return r.Until })
		if chosen.Route == cloud.FromBackup {
			chosen.Unread = cmp.Or(remains.LogsError, loss.whyNewerIsHidden(chosen, remains.RetainedBackups))
		}
	case unread != "":
		chosen = cloud.Recovery{Error: unread}
	}
	chosen.Target, chosen.Backups = Target(loss.Ref, loss.At).String(), holding[:min(len(holding), maxBackups)]
	chosen.Blocker = cmp.Or(blockerOf(chosen, own), destroyed)
	if loss.Ref.IsRoot() {
		chosen.FirstLoss = loss.LastGoodAt
		if deadline := loss.At.Add(cloud.BackupsOf(loss.Ref.Kind).SupportPeriod()); now.Before(deadline) && destroyed == nil {
			chosen.Deadline = deadline
		}
		if len(own) > 0 && loss.isTooLate(own[0]) {
			chosen.Lacking, chosen.LackingUntil = own[0].Name, loss.Source.End(own[0])
		}
	}
	for caveat, applies := range map[cloud.Caveat]bool{
		cloud.UserFirst:       len(routes) > 0 && chosen.Route == cloud.PointInTime && chosen.RestoresTo.Before(routes[0].RestoresTo),
		cloud.ExpiresSoon:     !chosen.Ends.IsZero() && !now.Before(chosen.Ends.Add(-state.Day)),
		cloud.MayPredate:      chosen.Restores() && chosen.RestoresTo.Before(loss.SeenAt),
		cloud.OtherGeneration: chosen.Route == cloud.NoRoute && len(remains.Backups) > 0 && len(loss.Source.Own(remains.Backups)) == 0,
		cloud.BackupsUnread:   chosen.Restores() && remains.Partial != "",
		cloud.LogsUnread:      chosen.Restores() && remains.LogsError != "",
	} {
		if applies {
			chosen.Caveats = append(chosen.Caveats, caveat)
		}
	}
	slices.Sort(chosen.Caveats)
	return chosen
}

// whyNewerIsHidden returns why a list is partial, if it lacks a final or daily backup that should be newer than the chosen one.
// Otherwise an outage in any region would hold up every recovery.
func (l Loss) whyNewerIsHidden(chosen cloud.Recovery, listed cloud.RetainedBackups) string {
	lacksFinal := l.LastGoodAt.IsZero() && (listed.FinalPending || l.Source.retention().Final)
	if lacksFinal || l.At.Sub(chosen.RestoresTo) > dailyWithin {
		return listed.Partial
	}
	return ""
}

// blockerOf returns the unusable key of the route's backup. A clone starts from the newest backup before its point in time.
func blockerOf(route cloud.Recovery, own []cloud.Backup) *cloud.Condition {
	return state.First(own, func(b cloud.Backup) bool {
		return route.Restores() && b.Name == route.Backup || route.Route == cloud.PointInTime && !b.Began.After(route.RestoresTo)
	}).Blocker
}

// beforeUserDropped moves a point in time back to before a user's drop, if the logs reach. It never picks an older backup for a user's sake.
func (l Loss) beforeUserDropped(route cloud.Recovery, logs cloud.Span, now time.Time) cloud.Recovery {
	point := state.JustBefore(l.UserDropped)
	until := route.Until.Add(point.Sub(route.RestoresTo))
	inReach := !point.Before(logs.Earliest) && !point.Before(l.NotBefore) && now.Add(Margin).Before(until)
	helps := !l.UserDropped.IsZero() && point.Before(route.RestoresTo)
	if route.Route == cloud.PointInTime && helps && inReach {
		route.RestoresTo, route.Until = point, until
	}
	return route
}

// isTooLate reports whether the backup ended too late to be sure of holding all the lost data.
func (l Loss) isTooLate(b cloud.Backup) bool {
	return !l.LastGoodAt.IsZero() && b.Time.After(l.LastGoodAt)
}

// routes returns every possible recovery, starting with the one that loses the least.
func (l Loss) routes(own, holding []cloud.Backup, logs cloud.Span, now time.Time) (routes []cloud.Recovery) {
	for _, b := range holding {
		route := cloud.Recovery{Route: cloud.FromBackup, Backup: b.Name, RestoresTo: b.Began.Truncate(time.Second), Until: l.Source.End(b)}
		if b.Type == cloud.Final {
			route.Route = cloud.FinalBackup
		}
		routes = append(routes, route)
	}
	point := logs.Latest.Truncate(time.Second)
	if before := state.JustBefore(l.LastGoodAt); !l.LastGoodAt.IsZero() && before.Before(point) {
		point = before
	}
	until := point.Add(time.Duration(cmp.Or(l.Source.retention().LogDays, usualDays)) * state.Day)
	lasts := now.Add(Margin).Before(until) || l.Source.Retention == nil
	if !l.Source.Gone.IsZero() {
		// A deleted instance's logs are reached through its backups.
		until = state.Sooner(until, lastEnd(own, l.Source.End))
		lasts = lasts && len(own) > 0
	}
	inRange := !logs.Latest.IsZero() && !point.Before(logs.Earliest) && !point.Before(l.NotBefore)
	if lasts && inRange {
		routes = append(routes, cloud.Recovery{Route: cloud.PointInTime, RestoresTo: point, SourceDeleted: deletionTime(own), Until: until})
	}
	slices.SortStableFunc(routes, func(a, b cloud.Recovery) int {
		// A final backup ranks first: nothing is written after it, however late the logs run.
		return cmp.Or(rank(b)-rank(a), b.RestoresTo.Compare(a.RestoresTo))
	})
	return routes
}

func rank(r cloud.Recovery) int {
	if r.Route == cloud.FinalBackup {
		return 1
	}
	return 0
}

// lastEnd returns the latest of the items' ends, or zero if any item never ends.
func lastEnd[T any](items []T, end func(T) time.Time) (last time.Time) {
	for _, item := range items {
		if end(item).IsZero() {
			return time.Time{}
		}
		last = timeline.Later(last, end(item))
	}
	return last
}
