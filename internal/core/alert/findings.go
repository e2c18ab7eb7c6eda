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
// Statuses store a digest of the finding's JSON, so renaming a field counts as such a change.

// Findings about deletions, and operations that need a person's attention.
type (
	// Deleted is an unexpected deletion. Complete is set once the deletion may be reported as finished.
	Deleted struct {
		TidyingUp bool `json:",omitempty"`
		// Begun is the instance to which holdfast recover has begun to restore the resource, if any. BegunWith has that run's flags.
		Begun     string   `json:",omitempty"`
		BegunWith []string `json:",omitempty"`
		// RecoveredAs is set only if the resource was recovered before its alert was raised.
		RecoveredAs string `json:",omitempty"`
		// Several is set if other resources have had the same name, so that a command must say which resource it means.
		Several   bool `json:",omitempty"`
		Operation audit.Operation
		Complete  bool
		// ByRestore is set if the resource went missing, with no call of its own, as a backup was restored over its instance.
		ByRestore bool `json:",omitempty"`
		// OneOf counts the operations that name no child and may be this deletion.
		OneOf int
		// Children were deleted with the resource. If the deletion has no name, they are instead the candidates for it.
		Children        []string
		MoreChildren    int
		PrecedingEvents []state.Event
		HasConfig       bool
		// Opened is set if a plain copy may be open to the internet.
		Opened   bool `json:",omitempty"`
		Recovery *cloud.Recovery
	}
	// MassDeletion is one principal's deletion of several instances or clusters.
	MassDeletion struct {
		state.MassMembers
		// Scopes and Incidents belong to the members that have just joined.
		Scopes    []state.Scope
		Incidents []string
		// Escalated is set if the incident's severity or nature has changed since it was delivered, so that the update must not wait.
		Escalated bool
		// Losses is nil until the members' recoveries have been counted. Stopped is as in state.Mass.
		Losses  *state.Losses
		Stopped bool
	}
	// ProjectDeleted is the deletion of a project, which takes every resource in it.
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
	// ProtectionRemoved is deletion protection being switched off. Announced is set if that was for an announced deletion which never happened.
	ProtectionRemoved struct {
		At        time.Time
		Announced bool `json:",omitempty"`
		// Allowed is set if Holdfast switched the protection off, as a document or policy allows.
		Allowed bool `json:",omitempty"`
	}
	// Suspended is an event that suspends writes to a resource until a release. What describes the event, in the status's words.
	Suspended struct {
		What string
		At   time.Time
		// Overwritten is set if a restore replaced the resource's data. Backup is as in audit.Operation.
		Overwritten bool   `json:",omitempty"`
		Backup      string `json:",omitempty"`
		// DataAsOf and Recovery are as in state.Restore.
		DataAsOf time.Time       `json:",omitzero"`
		Recovery *cloud.Recovery `json:",omitempty"`
		// FormerPrimary is set if the resource was a replica, and was promoted.
		FormerPrimary string `json:",omitempty"`
	}
)

// DependencyLost is the loss of something that resources cannot survive without.
type DependencyLost struct {
	cloud.Condition
	Impact state.Impact
	// These are as in state.Loss.
	Confirmed, Unexplained, Noticed, Documented bool
	// Unread says why Google refuses to let the dependency be read.
	Unread string
	// Then is what was lost along with the dependency, and must be put back after it.
	Then *cloud.Condition
	// Left is the time that remained at the latest reminder, or 0 before the first. Passed is set after the deadline.
	Left   time.Duration
	Passed bool
	// Restored is set while the dependency is back, and its resources are not.
	Restored bool
}

// Findings about documents.
type (
	// DocumentRemoved is the removal of a document, which leaves its resource undeclared.
	DocumentRemoved struct{}
	// InvalidDocuments is a problem in the documents of one resource.
	InvalidDocuments struct{ Problem string }
	// InvalidConfig is a problem in the Config, which stops every write.
	InvalidConfig struct{ Problem string }
	// UnattachedDocument is an invalid document that belongs to no family.
	UnattachedDocument resource.Document
	// MonitoringReduced is an edit that reduces monitoring or enforcement. Unknown marks a hold on a name that was never seen or declared.
	MonitoringReduced struct {
		Kind       resource.Kind
		Reductions []string
		At         time.Time
		Unknown    bool
		// Until is when a hold or an exemption ends.
		Until time.Time
		// Hold is set if the edit stored a hold.
		Hold *resource.Hold
	}
	// IdlePatterns are patterns that match nothing that Holdfast has seen.
	IdlePatterns []string
	// UnusableSecret is a password secret that cannot be read or, if there is no Error, is disabled.
	UnusableSecret struct{ Name, Error string }
)

// Findings about a resource's condition.
type (
	// Missing is a declared resource that does not exist. Reason says why it is not being created.
	Missing struct{ Reason string }
	// Unhealthy is a failed resource, with Google's own message.
	Unhealthy struct{ Message string }
	// Drift lists the differences that no other alert covers. A field's Note says why the field is not written now.
	Drift []Field
	// Blocked lists immutable differences. A field's Note is the advice.
	Blocked []Field
	// NotConverging lists the fields that do not take their value, and Holdfast's operation if that has run for too long.
	NotConverging struct {
		Fields  []Field
		Overdue *Overdue
	}
	// Fight lists the fields that reached the daily write limit, and the competing controllers that keep changing them back.
	Fight struct {
		Fields      []Field
		Competitors []string `json:"Rivals"`
		Writes      int
		// Policies is set if policies asked for different values in turn. It names those that ask now.
		Policies []string `json:",omitempty"`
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
		// Fields are the fields that the requests name, as in audit.Operation.
		Fields      string
		Count       int
		First, Last time.Time
		// Pace is the usual time from one write, or one burst of writes, to the next.
		Pace time.Duration
	}
)

// Findings about drills.
type (
	// DrillFailed is a drill that did not show that the backup restores.
	DrillFailed state.DrillResult
	// DrillLeftover is a drill's copy that is a day old, or is abandoned and Exposed. Left is as in state.DrillCopy, and Unread is set if the copy cannot be read.
	DrillLeftover struct {
		Source  resource.Ref
		Started time.Time
		Left    string
		Unread  bool
		Exposed bool
	}
)

// Findings about safeguards and policies.
type (
	// RiskyChange lists the safeguards that were removed together.
	RiskyChange []state.Risk
	// Violated has the rules of one policy that a resource has newly broken. Older counts its violations that predate their rules.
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
	// IdlePolicy is the selector of a policy that selects nothing.
	IdlePolicy resource.Selector
	// PolicySummary is the fleet's compliance with a policy at the time when the policy was stored.
	PolicySummary struct {
		policy.Tally
		Enforces bool
	}
)

// BrokenRule is a violation, with the state of its repair.
type BrokenRule struct {
	policy.Violation
	Repairing bool
	Wait      string
}

// Field is one difference.
type Field struct {
	Path, Note    string
	Desired, Live any
	// Left is set if Holdfast will not write the field unless somebody acts.
	Left bool
	// By lists everyone who may have changed the field.
	By []string
}

// Overdue is a write by Holdfast that has not ended.
type Overdue struct {
	OperationID string
	Began       time.Time
	Paths       []string
}

// Findings about Holdfast itself.
type (
	// WriteCap means that Limit resources have been written within the hour, or by each of the policies in Stopped.
	WriteCap struct {
		Limit   int
		Stopped []string
	}
	// UnreadableProject has the reads that have been failing for too long. A failure with no Ref is that of listing the project.
	UnreadableProject []Failure
	// QuietProject means that no probe sent after Since has arrived. ReceivedAt is when the last probe arrived, or zero if none ever did.
	QuietProject struct{ Since, ReceivedAt time.Time }
	// Unreadable is a stored record that cannot be read.
	Unreadable state.UnreadableRecord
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

// Alert returns the single alert that covers all of a principal's churn on a family.
func (c Churn) Alert() Alert {
	a := On(c.Ref, state.ChurnFound, c)
	a.Key, a.Actor = Key(state.ChurnFound, c.Ref.Root().String()+"/"+c.Actor.Principal), c.Actor
	return a
}

// ForWriteCap returns the fleet's single alert about writes that the write cap holds back.
func ForWriteCap(fleet *state.Fleet, limit int) Alert {
	return Alert{Key: string(state.WriteCap), Type: state.WriteCap, Severity: state.Warning, Finding: WriteCap{Limit: limit, Stopped: fleet.StoppedPolicies()}}
}

// Relabelled is a change of labels that lowers a critical resource's importance. To is the new importance, and From is when it applies.
type Relabelled struct {
	To   importance.Importance
	From time.Time
}
