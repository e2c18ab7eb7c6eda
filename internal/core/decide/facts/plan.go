package facts

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/policy"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Reads are what a reconcile must read besides the root.
type Reads struct {
	Operations []string
	Ended      []string
	Children   bool
	Backups    bool
	// OperationList requests the whole list of operations, in addition to the Operations that are polled by id.
	OperationList bool
	Secrets       []string
}

const (
	// PollAfter is how long to wait for an operation's last audit entry before polling the operation.
	PollAfter = time.Minute
	maxPolls  = 4
	// maxDeletionPolls limits the deletions that one reconcile polls. The next reconcile polls the rest.
	maxDeletionPolls = 20
)

// Plan says what the next reconcile of a family must read.
func Plan(family *state.Family, now time.Time) Reads {
	control, firstRead := &state.Control{}, true
	if len(family.Members) > 0 {
		control, firstRead = family.Control(), family.Members[0].Live == nil
	}
	backupLate := !control.BackupDeadline.IsZero() && !now.Before(control.BackupDeadline)
	reads := Reads{Children: control.ListChildren || policy.Among(family.Documents).ReachChildren(family.Root.Kind), Backups: control.ListBackups || backupLate}
	// A root that an entry makes known would otherwise have no known children for a deletion to name.
	reads.Children, reads.OperationList = reads.Children || firstRead && len(control.Unclassified) > 0, control.ListOperations
	if intent := control.Pending(); intent != nil {
		reads.Children = reads.Children || !intent.Ref.IsRoot()
		if intent.OperationID != "" {
			reads.Operations = append(reads.Operations, intent.OperationID)
		}
	}
	for _, m := range family.Members {
		for _, call := range m.Evidence.Calls {
			if call.Verb != audit.Delete {
				continue
			}
			if call.Running() && len(reads.Operations) < maxDeletionPolls {
				reads.Operations = append(reads.Operations, call.ID)
			}
			unlisted := call.Name == "" && !control.ListedAt.After(call.End.Add(state.ClockSkew))
			reads.Children = reads.Children || !call.IsRoot() && (call.Running() || unlisted)
		}
		reads.Children = reads.Children || !m.IsRoot() && m.State == state.Unknown
	}
	for _, op := range control.Unclassified {
		reads.Children = reads.Children || !op.IsRoot()
		if op.Done() {
			reads.Ended = append(reads.Ended, op.ID)
		} else if now.Sub(op.Time) >= PollAfter-state.ClockSkew && len(reads.Operations) < maxPolls {
			reads.Operations = append(reads.Operations, op.ID)
		}
	}
	for _, doc := range family.Documents {
		if hold := doc.Hold; hold != nil && hold.Deletion && hold.Until.After(now) && doc.StoredAt.After(control.ListedAt) {
			// If a child is later deleted with no operation to give the time, this list proves that the announcement came first.
			reads.Children = true
		}
		if doc.Desired == nil {
			continue
		}
		reads.Children = reads.Children || !doc.Target.IsRoot()
		if secret := doc.Desired.PasswordSecret; secret != "" && !slices.Contains(reads.Secrets, secret) {
			if m := family.Member(doc.Target); doc.Desired.KeepsPassword() || m == nil || !m.Seen {
				reads.Secrets = append(reads.Secrets, secret)
			}
		}
	}
	return reads
}
