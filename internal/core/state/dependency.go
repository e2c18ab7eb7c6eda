package state

import (
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/importance"
)

// Dependency describes a lost dependency in an alert, for programs to read.
type Dependency struct {
	cloud.Need
	State string `json:"state"`
	// Deadline is when the loss becomes final. Documented is set if that comes from Google's documentation, and not from a read.
	Deadline   time.Time `json:"deadline,omitzero"`
	Documented bool      `json:"documented,omitempty"`
	// Affects names the first MaxChildren instances and clusters, and MoreAffected counts the rest.
	Affects      []string `json:"affects"`
	MoreAffected int      `json:"moreAffected,omitempty"`
}

// Watch is what is remembered of one dependency, in the record of the project that holds it. It has no time of the last read,
// so that a check which finds all well writes nothing.
type Watch struct {
	cloud.Need
	// Projects are those with a resource or backup that needs the dependency.
	Projects []string `json:"projects,omitempty"`
	// NeededUntil is how long backups are known to need the dependency.
	NeededUntil time.Time `json:"neededUntil,omitzero"`
	// Note is as in cloud.Condition, from the last read that had one.
	Note string `json:"note,omitempty"`
	// Unread says why Google refused the last read.
	Unread string `json:"unread,omitempty"`
	// EvaluatedDigest is a digest of the lost parts whose users have been looked for, so that an old, unused key version costs nothing further.
	EvaluatedDigest string           `json:"judged,omitempty"`
	Calls           []DependencyCall `json:"calls,omitempty"`
	Losses          []Loss           `json:"losses,omitempty"`
	// EndedAt is when the latest loss was seen to be over, and EndedAlert is the key of its alert.
	EndedAt    time.Time `json:"endedAt,omitzero"`
	EndedAlert string    `json:"endedAlert,omitempty"`
}

// DependencyCall is a recent audit entry that took a dependency away or, unless Loses is set, gave it back.
type DependencyCall struct {
	Name  string    `json:"name"`
	State string    `json:"state,omitempty"`
	Loses bool      `json:"loses,omitempty"`
	At    time.Time `json:"at"`
	audit.Actor
}

// Loss is a dependency that watched resources have lost.
type Loss struct {
	cloud.Condition
	// Confirmed is set once a read of the dependency has shown the loss. Until then it rests on suspensions, or on a deletion's entry.
	Confirmed bool `json:"confirmed,omitempty"`
	// Unexplained is set if resources are suspended, although the dependency reads as usable.
	Unexplained bool `json:"unexplained,omitempty"`
	// Operation is the id of the deletion that an entry reported. Excused is set if that deletion was expected.
	Operation string `json:"operation,omitempty"`
	Excused   bool   `json:"excused,omitempty"`
	// Noticed is set if Since is only when Holdfast found the loss. Documented is as in Dependency.
	Noticed    bool        `json:"noticed,omitempty"`
	Documented bool        `json:"documented,omitempty"`
	By         audit.Actor `json:"by,omitzero"`
	Impact     Impact      `json:"impact,omitzero"`
	// RestoredAt is when a read first showed the dependency back, while its resources were not.
	RestoredAt time.Time `json:"restoredAt,omitzero"`
	// ReadAt changes with every check, so that a slower check with an older read cannot resolve the alert.
	ReadAt time.Time `json:"readAt,omitzero"`
	// Alert is the alert's key. Sent is a digest of what it last said, and Urgency is the part of that which is worth a new notification.
	Alert   string  `json:"alert,omitempty"`
	Sent    string  `json:"sent,omitempty"`
	Urgency Urgency `json:"urgency,omitzero"`
}

// Urgency is how pressing a loss is. Counting is set if it has a deadline.
type Urgency struct {
	Critical  bool `json:"critical,omitempty"`
	Counting  bool `json:"counting,omitempty"`
	Reminders int  `json:"reminders,omitempty"`
	Passed    bool `json:"passed,omitempty"`
	Restored  bool `json:"restored,omitempty"`
}

// Impact is what a loss takes.
type Impact struct {
	// Affects and More are as in Dependency. Backups counts those of which only backups need the dependency.
	Affects []string `json:"affects,omitempty"`
	More    int      `json:"more,omitempty"`
	Backups int      `json:"backups,omitempty"`
	// Unread counts those that the loss keeps Holdfast from reading.
	Unread int     `json:"unread,omitempty"`
	Scopes []Scope `json:"scopes,omitempty"`
	// Importance is that of the most important resource, which is in Project.
	Importance importance.Importance `json:"importance,omitzero"`
	Project    string                `json:"project,omitempty"`
	// Reason is Google's reason for a suspension.
	Reason string `json:"reason,omitempty"`
}

// Count is how many instances and clusters are affected.
func (i Impact) Count() int { return len(i.Affects) + i.More }
