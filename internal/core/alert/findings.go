package alert

import (
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/importance"
	"github.com/holdfast/holdfast/internal/core/policy"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// A finding holds only what its alert says, since an open alert is raised again whenever its finding changes.

// Findings about deletions, and operations that need a person's attention.
type (
	// Deleted is an unexpected deletion. Complete is set once its outcome may be told.
	Deleted struct {
		TidyingUp bool `json:",omitempty"`
		// Begun is the instance that holdfast recover has begun to restore it to, if any.
		Begun string `json:",omitempty"`
		// Several is set if other resources have had the same name, so that a command must say which it means.
		Several   bool `json:",omitempty"`
		Operation audit.Operation
		Complete  bool
		// OneOf counts the operations that name no child and may be this deletion.
		OneOf int
		// Children are those that went with it or, if it has no name, those that it may have been.
		Children     []string
		MoreChildren int
		LeadUp       []state.Event
		HasConfig    bool
		Recovery     *cloud.Recovery
	}
	// MassDeletion is one principal's deletion of several instances or clusters.
	MassDeletion struct {
		state.MassMembers
		// Scopes and Incidents are those of the members that have just joined.
		Scopes    []state.Scope
		Incidents []string
		// Graver is set if it has become something else than people were told, so that the news must not wait.
		Graver bool
	}
	// ProjectDeleted takes every resource in the project with it.
	ProjectDeleted audit.Operation
	// DeletionAttempted is an unannounced deletion that failed or was denied.
	DeletionAttempted struct {
		Op audit.Operation
		state.Attempts
	}
	// IdentityMisused is a call by Holdfast's principal that Holdfast did not make.
	IdentityMisused audit.Operation
	// SinkChanged is an update or deletion of Holdfast's log sink.
	SinkChanged audit.Operation
	// ProtectionRemoved is deletion protection being switched off. Announced is set if that was for a deletion which has not come.
	ProtectionRemoved struct {
		At        time.Time
		Announced bool `json:",omitempty"`
		// Allowed is set if Holdfast did it, as a document or policy allows.
		Allowed bool `json:",omitempty"`
	}
	// Halted is an event after which nothing is written until a release. What is as the status has it.
	Halted struct {
		What string
		At   time.Time
		// Overwritten is set if a restore replaced its data, and Backup is as in audit.Operation.
		Overwritten bool   `json:",omitempty"`
		Backup      string `json:",omitempty"`
		// DataAsOf and Recovery are as in state.Restore.
		DataAsOf time.Time       `json:",omitzero"`
		Recovery *cloud.Recovery `json:",omitempty"`
		// FormerPrimary is set if it was promoted.
		FormerPrimary string `json:",omitempty"`
	}
)

// Findings about documents.
type (
	// DocumentRemoved leaves its resource undeclared.
	DocumentRemoved struct{}
	// InvalidDocuments are those of one resource.
	InvalidDocuments struct{ Problem string }
	// InvalidConfig stops every write.
	InvalidConfig struct{ Problem string }
	// UnattachedDocument is invalid, and belongs to no family.
	UnattachedDocument resource.Document
	// GuardLessened is an edit after which Holdfast says or does less. Unknown marks a hold on a name that it has never met.
	GuardLessened struct {
		Kind    resource.Kind
		Ways    []string
		At      time.Time
		Unknown bool
		// Until is when a hold or an exemption ends.
		Until time.Time
	}
	// IdlePatterns match nothing that Holdfast has seen.
	IdlePatterns []string
	// UnusableSecret cannot be read or, if there is no Error, is disabled.
	UnusableSecret struct{ Name, Error string }
)

// Findings about a resource's condition.
type (
	// Missing is declared, does not exist, and is not being created for this reason.
	Missing struct{ Reason string }
	// Unhealthy has Google's own account.
	Unhealthy struct{ Message string }
	// Drift lists the differences that no other alert covers. A field's Note is why it is not written now.
	Drift []Field
	// Blocked lists immutable differences. A field's Note is the advice.
	Blocked []Field
	// NotConverging lists the fields that do not take their value, and our operation if it has run for too long.
	NotConverging struct {
		Fields  []Field
		Overdue *Overdue
	}
	// Fight lists the fields that were written so many times in a day, and who keeps setting them back.
	Fight struct {
		Fields []Field
		Rivals []string
		Writes int
	}
	// BackupMissed has the operations in the last backup window to have closed, or why they could not be listed.
	BackupMissed struct {
		Since, WindowOpened time.Time
		Operations          []audit.Operation
		Error               string
	}
	// Churn is a run of writes by one principal that change nothing.
	Churn struct {
		Ref   resource.Ref
		Actor audit.Actor
		Hint  audit.Hint
		// Fields are those that the requests name, as in audit.Operation.
		Fields string
		// Passes is how many bursts the writes came in, if not one each.
		Count, Passes int
		First, Last   time.Time
	}
)

// Findings about safeguards and policies.
type (
	// RiskyChange lists the safeguards that went together.
	RiskyChange []state.Risk
	// Violated has the rules of one policy that a resource has come to break. Older counts those that it broke before they were rules.
	Violated struct {
		Policy string
		Rules  []BrokenRule
		Older  int
	}
	// Deselected is a resource whose labels have taken it out of a policy.
	Deselected struct {
		Policy string
		Labels map[string]string
	}
	// StrayExemptions says of each exemption in force which rule it names that its policy lacks.
	StrayExemptions []string
	// IdlePolicy selects nothing.
	IdlePolicy resource.Selector
	// PolicySummary is how the fleet stood with a policy as that was stored.
	PolicySummary struct {
		policy.Tally
		Enforces bool
	}
)

// BrokenRule is a violation, and how its repair stands.
type BrokenRule struct {
	policy.Violation
	Repairing bool
	Wait      string
}

// Field is one difference.
type Field struct {
	Path, Note    string
	Desired, Live any
	// Left is set if Holdfast will not write it unless somebody acts.
	Left bool
	// By lists everyone who may have changed it.
	By []string
}

// Overdue is a write of ours that has not ended.
type Overdue struct {
	OperationID string
	Began       time.Time
	Paths       []string
}

// Findings about Holdfast itself.
type (
	// WriteCap means that this many resources have been written within the hour, or by each of the policies that have Stopped.
	WriteCap struct {
		Limit   int
		Stopped []string
	}
	// UnreadableProject has the list, with no Ref, and the resources that have been failing for too long.
	UnreadableProject []Failure
	// QuietProject means that no probe sent since then has arrived. HeardAt is zero if none ever did.
	QuietProject struct{ Since, HeardAt time.Time }
	// Damaged is a stored record that cannot be read.
	Damaged state.Damage
	// FirstSweep sums up what a new deployment found.
	FirstSweep struct {
		state.Census
		Projects int
	}
	// Test is an alert that someone asked for.
	Test struct{}
)

// Failure is a read that keeps failing.
type Failure struct {
	Ref    resource.Ref
	Since  time.Time
	Reason string
}

// Alert is the one that a principal's churn on a family shares.
func (c Churn) Alert() Alert {
	a := On(c.Ref, state.ChurnFound, c)
	a.Key, a.Actor = Key(state.ChurnFound, c.Ref.Root().String()+"/"+c.Actor.Principal), c.Actor
	return a
}

// ForWriteCap is the fleet's one alert on writes that are held back for their number.
func ForWriteCap(fleet *state.Fleet, limit int) Alert {
	return Alert{Key: string(state.WriteCap), Type: state.WriteCap, Severity: state.Warning, Finding: WriteCap{Limit: limit, Stopped: fleet.StoppedPolicies()}}
}

// Relabelled is a change of labels that lowers a critical resource To another importance, From the given time.
type Relabelled struct {
	To   importance.Importance
	From time.Time
}
