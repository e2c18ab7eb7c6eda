package deletion

import (
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/decide/facts"
	"github.com/holdfast/holdfast/internal/core/recovery"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// ChooseRecovery chooses how to recover a deleted generation of m. The answer is not valid while the draft has a Need.
func ChooseRecovery(d *draft.Draft, m *state.Status, deleted *state.Generation) cloud.Recovery {
	r := deleted.Deletion
	switch {
	case !cloud.HoldsData(m.Kind) && (m.Kind.Definition().Account || m.LastConfig(deleted) != nil):
		return cloud.Recovery{Route: cloud.Rebuild}
	case !cloud.HoldsData(m.Kind):
		return cloud.Recovery{Route: cloud.NoRoute}
	case r.Replica:
		return cloud.Recovery{Route: cloud.NoRoute, Caveats: []cloud.Caveat{cloud.Replica}}
	case cloud.IsExternal(m.Kind, m.LastConfig(deleted)):
		return cloud.Recovery{Route: cloud.NoRoute, Caveats: []cloud.Caveat{cloud.External}}
	}
	var caveats []cloud.Caveat
	if awaitsOperations(d, m, r) {
		d.WantOperations()
		caveats = append(caveats, cloud.OperationsUnread)
	}
	if !m.IsRoot() && r.Operation.ID == "" {
		caveats = append(caveats, cloud.Untimed)
	}
	loss := lossOf(d, m, deleted)
	chosen := choose(d, loss)
	if r.WithParent && !loss.LastGoodAt.IsZero() {
		chosen, caveats = orIfNotDropped(d, loss, chosen), append(caveats, cloud.PerhapsDropped)
	}
	chosen = orAsBefore(d, m, deleted, loss.At, chosen)
	if chosen.Restores() && targetExists(d, recovery.Target(m.Ref, r.Operation.Time)) {
		caveats = append(caveats, cloud.TargetExists)
	}
	chosen.Caveats = append(chosen.Caveats, caveats...)
	if chosen.Restores() && chosen.Has(cloud.OperationsUnread) && d.Facts.Operations.Retryable() {
		chosen.Unread = d.Facts.Operations.Err.Error()
	}
	return chosen
}

// orIfNotDropped allows for an unnamed drop having been of another database, in which case the instance's last backup has this one.
func orIfNotDropped(d *draft.Draft, loss recovery.Loss, beforeDrop cloud.Recovery) cloud.Recovery {
	loss.LastGoodAt = time.Time{}
	withRoot := choose(d, loss)
	if !beforeDrop.Restores() {
		return withRoot
	}
	if withRoot.Backup != beforeDrop.Backup {
		beforeDrop.Lacking = withRoot.Backup
	}
	return beforeDrop
}

// orAsBefore falls back, for a database that has no backup since it was brought back, on what is left from its earlier losses.
func orAsBefore(d *draft.Draft, m *state.Status, generation *state.Generation, lostAt time.Time, chosen cloud.Recovery) cloud.Recovery {
	if m.IsRoot() || chosen.Route != cloud.NoRoute {
		return chosen
	}
	for _, earlier := range LineageOf(d, m, generation).own {
		if earlier.Generation == generation {
			continue
		}
		loss := lossOf(d, m, earlier.Generation)
		loss.At, loss.UserDropped = lostAt, time.Time{}
		if before := choose(d, loss); before.Route != cloud.NoRoute {
			return before
		}
	}
	return chosen
}

// PredictRecovery says how m, which exists, could be recovered if it were deleted now.
func PredictRecovery(d *draft.Draft, m *state.Status) cloud.Recovery {
	root := d.Facts.Root.Value
	switch {
	case !cloud.HoldsData(m.Kind):
		return cloud.Recovery{Route: cloud.Rebuild}
	case root.Role != "":
		return cloud.Recovery{Route: cloud.NoRoute, Caveats: []cloud.Caveat{cloud.Replica}}
	case cloud.IsExternal(m.Kind, root.Raw):
		return cloud.Recovery{Route: cloud.NoRoute, Caveats: []cloud.Caveat{cloud.External}}
	case !m.IsRoot():
		source := recovery.Source{Created: root.CreateTime, Retention: root.Retention}
		loss := recovery.Loss{Ref: m.Ref, At: d.Now, LastGoodAt: d.Now, NotBefore: m.Current().NotBefore, SeenAt: m.Current().ExistedBy, Source: source}
		return orAsBefore(d, m, m.Current(), d.Now, choose(d, loss))
	case !recovery.NeedsBackups(root.Retention):
		return recovery.IfDeleted(root, cloud.RetainedBackups{}, d.Now)
	}
	return recovery.IfDeleted(root, RetainedBackups(d), d.Now)
}

// RetainedBackups returns the backups under the root's name. A list that failed counts as partial.
func RetainedBackups(d *draft.Draft) cloud.RetainedBackups {
	found := d.Facts.RetainedBackups
	if !found.Tried {
		d.Need |= facts.NeedRetainedBackups
	} else if found.Err != nil {
		return cloud.RetainedBackups{Partial: found.Err.Error()}
	}
	return found.Value
}

func choose(d *draft.Draft, loss recovery.Loss) cloud.Recovery {
	remains := recovery.Remains{RetainedBackups: RetainedBackups(d)}
	if deleted, may := loss.Source.MayHaveLogs(remains.Backups); may && d.Need == 0 {
		logs := d.Facts.Logs[deleted]
		switch fault := cloud.FaultOf(logs.Err); {
		case !logs.Tried:
			d.Need, d.WantedLogs = facts.NeedLogs, deleted
		case fault == "":
			remains.Logs = logs.Value
		case fault != cloud.NotFound && fault != cloud.Refused:
			remains.LogsError = logs.Err.Error()
		}
	}
	return recovery.Choose(loss, remains, d.Now)
}

// targetExists assumes that a name which cannot be read is free, since the name was made up for this deletion.
func targetExists(d *draft.Draft, target resource.Ref) bool {
	found := d.Facts.Targets[target]
	if !found.Tried && d.Need == 0 {
		d.Need, d.WantedTarget = facts.NeedTarget, target
	}
	return found.OK()
}
