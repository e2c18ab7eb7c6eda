package draft

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/state"
)

// DrillRecord returns a drill's record of a copy under the root's name, or nil. The instance that has the name now may be another.
func (d *Draft) DrillRecord() *state.DrillCopy {
	if !d.Known() {
		return nil
	}
	return d.Root().Drill
}

// MayBeDrillCopy reports whether this read found the very instance that a drill made, or one that a failed list leaves in doubt.
func (d *Draft) MayBeDrillCopy() bool {
	record := d.DrillRecord()
	if record == nil || !d.Facts.Root.OK() || !record.MayBe(d.Facts.Root.Value.CreateTime) {
		return false
	}
	return !record.Created.IsZero() || d.drillProof().Restore != nil || !d.Facts.Operations.OK()
}

func (d *Draft) drillProof() state.Proof {
	d.WantOperations()
	return d.DrillRecord().Prove(d.Facts.Root.Value, d.Operations())
}

// ByDrill reports whether what this read found new in m is the doing of the drill that made the copy, and cannot be anybody else's.
func (d *Draft) ByDrill(m *state.Status) bool {
	firstRead := d.Reading(m).Before == nil
	// A drill changes no child, so only the children that came with the copy are its doing.
	addedLater := !m.IsRoot() && (!firstRead || m.Current() == nil || !m.Current().NotBefore.IsZero())
	if addedLater || !d.MayBeDrillCopy() {
		return false
	}
	proof := d.drillProof()
	if proof.Restore == nil && !d.Facts.Operations.OK() {
		// The list failed, so the record vouches for the restore, and the audit entries must account for the rest.
		entries := d.Operations()
		if len(entries) == 0 && !firstRead {
			return false
		}
		proof = d.DrillRecord().Prove(d.Facts.Root.Value, append(entries, d.DrillRecord().RecordedRestore()))
	}
	since := d.LastRead
	if firstRead {
		since = time.Time{}
	}
	// The last read may have been stale. That is not allowed for after a check, which the drill's own patch may follow at once.
	return proof.Restore != nil && !anyAfter(proof.ByOthers, since.Add(-state.ClockSkew)) && !anyAfter(proof.ByCheck, since)
}

func anyAfter(operations []audit.Operation, at time.Time) bool {
	return slices.ContainsFunc(operations, func(op audit.Operation) bool { return !op.Done() || op.End.After(at) })
}
