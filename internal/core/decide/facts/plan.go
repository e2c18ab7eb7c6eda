package facts

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/policy"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Reads are what a reconcile must read besides the root.
type Reads struct {
	Operations []string
	Ended      []string
	Children   bool
	Backups    bool
	Secrets    []string
}

const (
	// PollAfter is how long an operation's last entry is waited for before asking about it.
	PollAfter = time.Minute
	maxPolls  = 4
)

// Plan says what the next reconcile of a family must read.
func Plan(family *state.Family, now time.Time) Reads {
	control := &state.Control{}
	if len(family.Members) > 0 {
		control = family.Control()
	}
	backupLate := !control.BackupDeadline.IsZero() && !now.Before(control.BackupDeadline)
	reads := Reads{Children: control.ListChildren || policy.Among(family.Documents).ReachChildren(family.Root.Kind), Backups: control.ListBackups || backupLate}
	if intent := control.Pending(); intent != nil {
		reads.Children = reads.Children || !intent.Ref.IsRoot()
		if intent.OperationID != "" {
			reads.Operations = append(reads.Operations, intent.OperationID)
		}
	}
	for _, m := range family.Members {
		for _, incarnation := range m.Incarnations {
			if tombstone := incarnation.Tombstone; tombstone != nil && !tombstone.Gone {
				reads.Operations = append(reads.Operations, tombstone.Operation.ID)
				reads.Children = reads.Children || !m.IsRoot()
			}
		}
		reads.Children = reads.Children || !m.IsRoot() && m.State == state.Unknown
	}
	for _, op := range control.Unjudged {
		reads.Children = reads.Children || !op.IsRoot()
		if op.Done() {
			reads.Ended = append(reads.Ended, op.ID)
		} else if now.Sub(op.Time) >= PollAfter-state.ClockSkew && len(reads.Operations) < maxPolls {
			reads.Operations = append(reads.Operations, op.ID)
		}
	}
	for _, doc := range family.Documents {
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
