package state

import (
	"maps"
	"slices"
	"time"

	"github.com/huandu/go-clone"

	"github.com/holdfast/holdfast/internal/core/resource"
)

// FleetRecord is where the Fleet is stored.
var FleetRecord = RecordID{Collection: "fleet", ID: "fleet"}

// Fleet is the one record that spans all projects.
type Fleet struct {
	// Projects are swept hourly. The list is renewed each hour, at ListedAt.
	Projects []string  `json:"projects,omitempty"`
	ListedAt time.Time `json:"listedAt,omitzero"`
	// TickedAt is the time of the tick that renewed the list, and Deployment has that tick's settings. Only holdfast doctor needs them.
	TickedAt   time.Time   `json:"tickedAt,omitzero"`
	Deployment *Deployment `json:"deployment,omitempty"`
	// Unwatched are the Projects that are swept only because something in them cannot be read.
	Unwatched []string `json:"strays,omitempty"`
	// Holders are the projects that have a lost dependency, or hold another project's. Each is checked hourly, and at its time if it has one.
	Holders map[string]time.Time `json:"holders,omitempty"`
	// SummaryAt is when the first sweeps will have ended. Summarised is set once their summary has been raised.
	SummaryAt  time.Time `json:"digestAt,omitzero"`
	Summarised bool      `json:"digested,omitempty"`
	// Written has the time of the last write to each resource written within the hour.
	Written map[string]time.Time `json:"written,omitempty"`
	// CappedUntil is when the writes that the cap holds back may go ahead, and CappedAt is the limit that last held one back.
	CappedUntil time.Time `json:"cappedUntil,omitzero"`
	CappedAt    int       `json:"cappedAt,omitempty"`
	// Rollouts has each policy's rollout, by the policy's name.
	Rollouts map[string]Rollout `json:"rollouts,omitempty"`
	// RecheckAt is when every worker that read the Config before its last edit will have ended.
	RecheckAt time.Time `json:"recheckAt,omitzero"`
	// UncountedUntil is when Written will be complete again after this record was lost. No resource is written before then.
	UncountedUntil time.Time `json:"uncountedUntil,omitzero"`
	Migration      Migration `json:"migration,omitzero"`
	Extension      Extension `json:"extension,omitzero"`
	// Newer is set if the stored record is of a newer format. This value is then a fresh one, and is never stored.
	Newer bool `json:"-"`
}

// Watched returns the projects that the deployment watches, sorted. The statuses add any project that is newer than the hourly list.
func (f *Fleet) Watched(statuses []*Status) []string {
	projects := slices.Clone(f.Projects)
	if f.Deployment != nil {
		projects = append(projects, f.Deployment.Projects...)
	}
	for _, status := range statuses {
		if status.IsRoot() && status.Alive() {
			projects = append(projects, status.Project)
		}
	}
	projects = slices.DeleteFunc(projects, func(project string) bool { return slices.Contains(f.Unwatched, project) })
	return slices.Compact(slices.Sorted(slices.Values(projects)))
}

// SetHolder lists a project among the Holders, with the time of its next early check or zero.
func (f *Fleet) SetHolder(project string, due time.Time) { Put(&f.Holders, project, due) }

// Rollout counts the repairs by one edit of a policy, among the resources that already broke the policy when it was stored.
type Rollout struct {
	Edit    string `json:"edit"`
	Written int    `json:"written,omitempty"`
	// Stopped is set once the rollout has held back a write. A Released rollout never stops again.
	Stopped  bool `json:"stopped,omitempty"`
	Released bool `json:"released,omitempty"`
}

// RolloutOf returns the rollout of this edit of a policy. An earlier edit's count does not carry over.
func (f *Fleet) RolloutOf(p *resource.Policy) Rollout {
	if rollout := f.Rollouts[p.Name]; rollout.Edit == p.Edit() {
		return rollout
	}
	return Rollout{Edit: p.Edit()}
}

// SetRollout stores the rollout of the policy with this name.
func (f *Fleet) SetRollout(policy string, rollout Rollout) { Put(&f.Rollouts, policy, rollout) }

// StoppedPolicies returns the sorted names of the policies whose rollouts have stopped.
func (f *Fleet) StoppedPolicies() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f.Rollouts)), func(name string) bool { return !f.Rollouts[name].Stopped })
}

// Migration is how far the records of earlier releases have been brought up to date. Its zero value is the start.
type Migration struct {
	// Collection and After name the last record that has been dealt with.
	Collection string `json:"collection,omitempty"`
	After      string `json:"after,omitempty"`
	Done       bool   `json:"done,omitempty"`
}

// Clone returns a copy in which writes can be counted. The copy of nil is nil.
func (f *Fleet) Clone() *Fleet { return clone.Clone(f).(*Fleet) }

// ConfigHistory is what is remembered of earlier Configs: the critical patterns, which an invalid Config must not remove, and when each rule applied.
type ConfigHistory struct {
	Critical []string `json:"critical,omitempty"`
	// Rules are the rules of the Config's recent versions, and the critical policies that have recently been edited or removed.
	Rules []Rule `json:"rules,omitempty"`
}

// Project is what the sweep remembers of a project.
type Project struct {
	// Found counts what the first complete sweep found, leaving out resources already known from audit entries.
	Found *Census `json:"found,omitempty"`
	// FailingSince is when lists began to fail.
	FailingSince time.Time `json:"failingSince,omitzero"`
	Alerted      bool      `json:"alerted,omitempty"`
	// DeletionsAfter has, by kind of root, the time up to which the sweep has passed on the deletions in the list of operations.
	DeletionsAfter map[resource.Kind]time.Time `json:"deletionsAfter,omitempty"`
	Probes         Probes                      `json:"probes,omitzero"`
	// Dependencies are those that the project holds, for its own resources or another project's.
	Dependencies []Watch `json:"dependencies,omitempty"`
}

// Probes is what is known of whether a project's audit entries arrive.
type Probes struct {
	// SentAt is when the sweep sent its latest probe. Since is when it sent the first of the current run of unanswered probes.
	SentAt time.Time `json:"sentAt,omitzero"`
	Since  time.Time `json:"since,omitzero"`
	// Received names the latest probes that were received, newest first.
	Received   []string  `json:"heard,omitempty"`
	ReceivedAt time.Time `json:"heardAt,omitzero"`
	Alerted    bool      `json:"alerted,omitempty"`
}

// Unanswered reports whether no probe has been received since the latest one was sent.
func (p Probes) Unanswered() bool { return p.ReceivedAt.Before(p.SentAt) }

// Census counts instances and clusters.
type Census struct {
	Resources   int `json:"resources"`
	Unprotected int `json:"unprotected"`
	Unhealthy   int `json:"unhealthy"`
	// Unrecoverable instances would leave no backup.
	Unrecoverable int `json:"unrecoverable,omitempty"`
	// Exposed resources are open to the internet.
	Exposed int `json:"exposed,omitempty"`
	// Violating resources break a policy.
	Violating int `json:"violating,omitempty"`
}

// Tally holds what one principal has done lately that may add up to an incident.
type Tally struct {
	Batch     Batch             `json:"batch,omitzero"`
	Deletions []TalliedDeletion `json:"deletions,omitempty"`
	// Dropped is nil in an empty tally, and in a tally that an earlier release wrote.
	Dropped *DroppedDeletions `json:"dropped,omitempty"`
}

// Batch groups a caller's warnings for ten minutes from the first warning.
type Batch struct {
	First    time.Time `json:"first"`
	Incident string    `json:"incident"`
	// Messages has, for each chat receiver, the key of the alert whose message reports the batch.
	Messages map[string]string `json:"messages,omitempty"`
}

// DroppedDeletions sums up the deletions that a tally no longer lists.
type DroppedDeletions struct {
	// Through is the time of the latest dropped deletion. A deletion at or before that time may have been counted already.
	Through time.Time `json:"through,omitzero"`
	// Incidents has the dropped members of each mass deletion that still has a member in the tally, by its alert's key.
	Incidents map[string]MassMembers `json:"incidents,omitempty"`
}

// MassMembers counts the deletions of a mass deletion, and names the first few.
type MassMembers struct {
	// Count counts the instances and clusters that were deleted or lost a database. Tidied counts those whose deletions were all tidying up.
	Count        int       `json:"count"`
	Tidied       int       `json:"tidied,omitempty"`
	Since        time.Time `json:"since"`
	Resources    []string  `json:"resources"`
	DataChildren int       `json:"databases,omitempty"`
	// Whole counts the deletions of instances and clusters themselves.
	Whole int `json:"whole,omitempty"`
	// Last is the time of the latest member.
	Last time.Time `json:"last,omitzero"`
	// Others counts the critical deletions of anything else, such as backups.
	Others int `json:"others,omitempty"`
	// Unprotected counts the critical resources that lost deletion protection.
	Unprotected int `json:"unprotected,omitempty"`
	// Critical is set if any member's own alert is critical.
	Critical bool `json:"critical,omitempty"`
}

// TalliedDeletion is one deletion in a tally or, if Unprotected is set, one removal of deletion protection.
type TalliedDeletion struct {
	Key      string    `json:"key"`
	Resource string    `json:"resource"`
	At       time.Time `json:"at"`
	// Operation distinguishes a second alert on the same deletion from a new deletion.
	Operation string `json:"operation,omitempty"`
	// Incident is the key of the mass-deletion alert that covers this deletion, if any.
	Incident string `json:"incident,omitempty"`
	// Own is the incident that the deletion's alert was first raised in.
	Own string `json:"own,omitempty"`
	// Warning is set unless the deletion's alert has ever been critical.
	Warning     bool `json:"warning,omitempty"`
	TidyingUp   bool `json:"tidyingUp,omitempty"`
	Unprotected bool `json:"unprotected,omitempty"`
	// Ended is set once the alert on a removal of protection has been resolved.
	Ended bool `json:"ended,omitempty"`
	// Other marks a deletion that is a member of a mass deletion but cannot start one, such as a backup's.
	Other bool `json:"other,omitempty"`
	// Labels are kept until the mass deletion's alert has them.
	Labels       map[string]string   `json:"labels,omitzero"`
	FormerLabels map[string][]string `json:"formerLabels,omitempty"`
}
