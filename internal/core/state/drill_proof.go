package state

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/schema"
)

// These methods compare a drill's record with Google's operations. The drill deletes by them, and the functions stay silent by them.

// MayBe reports whether an instance of the copy's name that was created at this time can be the copy.
func (c *DrillCopy) MayBe(created time.Time) bool {
	switch {
	case !c.Created.IsZero():
		return c.Created.Equal(created)
	case len(c.Calls) == 0:
		return false
	}
	// Google may create the instance some time after it has accepted the restore.
	from, until := c.Period(c.Calls[0])
	return created.After(from) && created.Before(until.Add(DrillLease))
}

// IsRestore reports whether op is the drill's restore, onto an instance with these labels. If Google's answer was never stored, op must
// restore the recorded backup at the recorded time, by the recorded caller. If the caller was not known yet, the instance must have the mark.
func (c *DrillCopy) IsRestore(op audit.Operation, labels map[string]string) bool {
	if len(c.Calls) == 0 {
		return false
	}
	call := c.Calls[0]
	if call.Operation != "" {
		return op.ID == call.Operation
	}
	sameBackup := op.Backup == "" || op.Backup == c.Backup || path.Base(op.Backup) == c.BackupID
	marked := call.By == "" && c.Mark != "" && labels[DrillLabel] == c.Mark
	byDrill := marked || call.sameCaller(op)
	return op.Hint == audit.HintRestore && sameBackup && c.began(call, op) && byDrill
}

func (c *DrillCopy) began(call DrillCall, op audit.Operation) bool {
	from, until := c.Period(call)
	return op.Time.After(from) && op.Time.Before(until)
}

func (call DrillCall) sameCaller(op audit.Operation) bool {
	return call.By != "" && strings.EqualFold(call.By, op.Principal)
}

// Proof is what an instance's operations show of who made it, and who has changed it.
type Proof struct {
	// Restore is the drill's own restore, if that is what created this very instance. Otherwise it is nil, and the rest is empty.
	Restore *audit.Operation
	// ByCheck are the operations by the drill's caller while the user's check ran. ByOthers are those by anyone else but Google.
	ByCheck, ByOthers []audit.Operation
}

// Prove sorts an instance's operations, given newest first. A list that no longer reaches back to the restore proves nothing.
func (c *DrillCopy) Prove(live cloud.Resource, operations []audit.Operation) (proof Proof) {
	labels := schema.Labels(live.Raw, live.Ref.Kind.Definition().Labels)
	oldestFirst := slices.Clone(operations)
	slices.Reverse(oldestFirst)
	restore := Find(oldestFirst, func(op audit.Operation) bool { return c.IsRestore(op, labels) })
	sameCreation := c.Created.IsZero() || c.Created.Equal(live.CreateTime)
	if restore == nil || !sameCreation || !createdDuring(live, *restore) {
		return Proof{}
	}
	proof.Restore = restore
	known := *c
	known.Calls = slices.Clone(c.Calls)
	known.Calls[0].answer(*restore)
	for _, op := range oldestFirst {
		switch {
		case isGooglesOwn(op), isPartOf(*restore, op), known.claim(op):
		case known.duringCheck(op) && !takesOver(op, live):
			proof.ByCheck = append(proof.ByCheck, op)
		default:
			proof.ByOthers = append(proof.ByOthers, op)
		}
	}
	return proof
}

// createdDuring rules out an instance that the restore overwrote, and one that took the name afterwards.
func createdDuring(live cloud.Resource, restore audit.Operation) bool {
	return live.CreateTime.After(restore.Time.Add(-drillSkew)) && (!restore.Done() || !live.CreateTime.After(restore.End.Add(ClockSkew)))
}

// isGooglesOwn covers maintenance and daily backups, and the types of operation that are newer than this code and that nobody asked for.
func isGooglesOwn(op audit.Operation) bool {
	return op.System || op.Principal == "" && op.Verb == audit.Other && op.Hint == ""
}

// isPartOf reports whether op is the creation that a restore to a new instance implies, which Google may list separately.
func isPartOf(restore, op audit.Operation) bool {
	sameCaller := op.Principal == "" || strings.EqualFold(op.Principal, restore.Principal)
	meanwhile := op.Time.After(restore.Time.Add(-ClockSkew)) && (!restore.Done() || op.Time.Before(restore.End))
	return op.Verb == audit.Create && op.IsRoot() && sameCaller && meanwhile
}

var stepVerbs = map[DrillStep]audit.Verb{DrillPatch: audit.Update, DrillDelete: audit.Delete}

// claim reports whether one of the drill's calls began op. A call whose answer was never stored accounts for one operation at most.
func (c *DrillCopy) claim(op audit.Operation) bool {
	if slices.ContainsFunc(c.Calls, func(call DrillCall) bool { return call.Operation == op.ID }) {
		return true
	}
	call := Find(c.Calls, func(call DrillCall) bool {
		fitsStep := op.IsRoot() && stepVerbs[call.Step] == op.Verb
		return call.Operation == "" && fitsStep && call.sameCaller(op) && c.began(call, op)
	})
	if call != nil {
		call.answer(op)
	}
	return call != nil
}

// takesOver reports whether op gave the copy other data, or may have protected it. No check does either, whoever the caller is.
func takesOver(op audit.Operation, live cloud.Resource) bool {
	return op.Hint == audit.HintRestore || live.Protected && op.IsRoot() && op.Verb == audit.Update
}

func (c *DrillCopy) duringCheck(op audit.Operation) bool {
	return slices.ContainsFunc(c.Calls, func(call DrillCall) bool {
		return call.Step == DrillCheck && call.sameCaller(op) && c.began(call, op)
	})
}

// Confirm records that the restore created the instance at the given time.
func (c *DrillCopy) Confirm(restore audit.Operation, created time.Time) {
	c.Created = created
	c.Calls[0].answer(restore)
}

// RecordedRestore returns the restore as far as the record knows it.
func (c *DrillCopy) RecordedRestore() audit.Operation {
	call := First(c.Calls, func(call DrillCall) bool { return call.Step == DrillRestore })
	return audit.Operation{ID: call.Operation, Time: call.At, Actor: audit.Actor{Principal: call.By}, Outcome: audit.Started}
}
