package state

import (
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/resource"
)

// Control coordinates the work on one instance or cluster, children included, since the services run one operation at a time on each.
// It has one embedded part for each job, and their fields are stored side by side.
type Control struct {
	Schedule
	Writes
	Activity
	Backups
	Deletions
}

// Activity is what other people have been doing to a family.
type Activity struct {
	// Unclassified are their operations that are still to be classified, because no read has followed them yet.
	Unclassified []audit.Operation `json:"unjudged,omitempty"`
	Churn        []Churn           `json:"churn,omitempty"`
}

// Churn tracks one principal's writes that changed nothing.
type Churn struct {
	Principal string       `json:"principal"`
	Ref       resource.Ref `json:"ref"`
	Hint      audit.Hint   `json:"hint,omitempty"`
	Tool      string       `json:"tool,omitempty"`
	// Recent has the times of the latest few writes, oldest first.
	Recent   []time.Time `json:"recent"`
	Reported bool        `json:"reported,omitempty"`
	Fields   string      `json:"fields,omitempty"`
	// Earlier counts the writes of a reported run that have left Recent, and First is when that run began.
	Earlier int       `json:"earlier,omitempty"`
	First   time.Time `json:"first,omitzero"`
}

// Writes tracks Holdfast's own writes to a family.
type Writes struct {
	// Intents are the recent writes, oldest first. Only the last can be unsettled.
	Intents       []Intent  `json:"intents,omitempty"`
	WriteFailures int       `json:"writeFailures,omitempty"`
	NoWriteBefore time.Time `json:"noWriteBefore,omitzero"`
	// Quarantined names the statuses that were corrupt and were replaced. Nothing is written until a release clears the list.
	Quarantined []string `json:"quarantined,omitempty"`
	// Declared is set while a document declares any member.
	Declared bool `json:"declared,omitempty"`
	// Secrets maps each secret name in use to what it last resolved to, for the sweep to check.
	Secrets map[string]string `json:"secrets,omitempty"`
}

// Pending returns Holdfast's write whose outcome has not been verified yet, or nil.
func (w *Writes) Pending() *Intent {
	if n := len(w.Intents); n > 0 && !w.Intents[n-1].Settled {
		return &w.Intents[n-1]
	}
	return nil
}

// IsWriting reports whether the pending write is to this field of this resource.
func (w *Writes) IsWriting(ref resource.Ref, path string) bool {
	intent := w.Pending()
	return intent != nil && intent.Ref == ref && intent.Values[path] != ""
}

// Intent is one of Holdfast's own writes. It is stored before the call is made.
type Intent struct {
	Ref    resource.Ref `json:"ref"`
	At     time.Time    `json:"at"`
	Verb   audit.Verb   `json:"verb"`
	Method string       `json:"method"`
	// Values has the desired value, in canonical form, of each path that the call carries.
	Values map[string]string `json:"values"`
	// Secret is the version whose content goes in as the password.
	Secret      string `json:"secret,omitempty"`
	OperationID string `json:"operationId,omitempty"`
	// Others are the ids of operations that began at about the same time, but that audit entries attribute to someone else.
	Others []string `json:"others,omitempty"`
	// Interim is set if the call only prepares for a second call, which sets the Values.
	Interim bool `json:"interim,omitempty"`
	// Before is a digest of the read that the write was decided on, and ReadAt is when that read began.
	Before string    `json:"before,omitempty"`
	ReadAt time.Time `json:"readAt,omitzero"`
	// MismatchSeenAt is when a read first showed that the write had not taken effect. A later read must confirm that.
	MismatchSeenAt time.Time `json:"doubtedAt,omitzero"`
	// Rejected is set when the API answered that it did nothing.
	Rejected bool `json:"rejected,omitempty"`
	Settled  bool `json:"settled,omitempty"`
}
