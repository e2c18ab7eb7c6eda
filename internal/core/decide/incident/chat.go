package incident

import (
	"cmp"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/core/timeline"
)

const (
	// sentAlone is how many of a teardown's critical children get a chat message each. As in a mass deletion, the rest are summed up.
	sentAlone = massSize - 1
	// parentFinishes is how long a child with no chat message yet waits for its parent's deletion, which may yet fail.
	parentFinishes = 15 * time.Minute
)

// ChatPlan says what to do with a message for chat. The zero value is to send it as it is.
type ChatPlan struct {
	// Skip is set if another message has covered this one. Covered is as in state.Delivery.
	Skip, Covered bool
	// HoldUntil is when to plan again.
	HoldUntil time.Time
	// Summary is set if the message sums up a teardown. It then lists With, and counts More.
	Summary bool
	With    []state.Alert
	More    int
}

func isChildDeletion(a state.Alert) bool { return a.Deletion != nil && !a.IsRoot() }

// leadsToDeletion reports whether a warning is one that the deletion of its instance or cluster would make needless.
func leadsToDeletion(a state.Alert) bool {
	return a.Superseded || !a.Resolved && (a.Type == state.ProtectionRemoved || isChildDeletion(a))
}

func isFirstMessage(a state.Alert, receiver string) bool {
	delivery := a.Deliveries[receiver]
	return delivery.Revision < max(a.Opened, a.Renewed, 1) || delivery.Summed
}

// MayBeInTeardown reports whether PlanChat needs the open alerts of the message's instance or cluster. An incident's first page never does.
func MayBeInTeardown(message state.Alert, receiver string) bool {
	switch {
	case message.Root() == (resource.Ref{}):
		return false
	case message.Severity != state.Critical:
		return leadsToDeletion(message)
	}
	opensIncident := message.Incident == "" && isFirstMessage(message, receiver)
	return isChildDeletion(message) && !message.Resolved && !opensIncident
}

// PlanChat keeps a teardown to a few chat messages. family has the alerts that the receiver gets, among the open ones
// on the message's instance or cluster and, for a warning, its mass deletion.
func PlanChat(message state.Alert, receiver string, family []state.Alert, now time.Time) ChatPlan {
	if message.Severity != state.Critical {
		covered := message.Deliveries[receiver].More == 0 && isBatchCovered(append([]state.Alert{message}, message.With...), family)
		return ChatPlan{Skip: covered, Covered: covered}
	}
	if !MayBeInTeardown(message, receiver) {
		return ChatPlan{}
	}
	siblings := slices.DeleteFunc(slices.Clone(family), func(other state.Alert) bool {
		return other.Key == message.Key || other.Severity != state.Critical || !isChildDeletion(other) || !inOneTeardown(message, other)
	})
	first, parent := isFirstMessage(message, receiver), deletedParent(message, family)
	switch {
	case parent != nil && first && parent.Deletion.Outcome != audit.Succeeded && now.Sub(parent.Time) < parentFinishes:
		return ChatPlan{HoldUntil: now.Add(time.Minute).Truncate(time.Second)}
	case parent != nil:
		// An alert that had a message of its own is still owed one on its resolution.
		return ChatPlan{Skip: true, Covered: first || message.Deliveries[receiver].Covered}
	case len(siblings) == 0, first && countEarlier(message, siblings) < sentAlone:
		return ChatPlan{}
	}
	return planSummary(message, receiver, siblings, now)
}

// planSummary lets the child that has waited longest carry one message for all of them.
func planSummary(message state.Alert, receiver string, siblings []state.Alert, now time.Time) ChatPlan {
	listed := func(a state.Alert) bool {
		return slices.ContainsFunc(siblings, func(other state.Alert) bool { return other.Deliveries[receiver].SentAt.After(a.Updated) })
	}
	goesFirst := func(other state.Alert) bool {
		delivery, claimed := other.Deliveries[receiver]
		waiting := claimed && delivery.Revision < other.Revision-other.Silent && !listed(other)
		return waiting && cmp.Or(other.Updated.Compare(message.Updated), cmp.Compare(other.Key, message.Key)) < 0
	}
	switch due := message.Updated.Add(state.ChatWait).Truncate(time.Second); {
	case listed(message):
		return ChatPlan{Skip: true, Covered: isFirstMessage(message, receiver)}
	case now.Before(due):
		return ChatPlan{HoldUntil: due}
	case slices.ContainsFunc(siblings, goesFirst):
		return ChatPlan{HoldUntil: now.Add(time.Minute).Truncate(time.Second)}
	}
	shown := min(len(siblings), maxListed)
	return ChatPlan{Summary: true, With: siblings[:shown], More: len(siblings) - shown}
}

// isBatchCovered reports whether a batch has only the steps that led up to deletions which get a chat message anyway.
func isBatchCovered(batch, related []state.Alert) bool {
	inMass := slices.ContainsFunc(related, func(a state.Alert) bool { return a.Mass != nil && a.Severity == state.Critical && !a.Resolved })
	return !slices.ContainsFunc(batch, func(a state.Alert) bool {
		byMass := inMass && isProtectionRemoval(a)
		byParent := leadsToDeletion(a) && deletedParent(a, related) != nil
		return !byMass && !byParent
	})
}

// deletedParent returns the critical alert on the deletion of a's instance or cluster, if that covers a. It covers no backup.
func deletedParent(a state.Alert, family []state.Alert) *state.Alert {
	return state.Find(family, func(other state.Alert) bool {
		isParent := other.Deletion != nil && other.Ref == a.Root() && other.Severity == state.Critical
		return isParent && a.Kind.HasStatus() && inOneTeardown(a, other)
	})
}

func inOneTeardown(a, deletion state.Alert) bool {
	sameCaller := a.Principal == deletion.Principal || a.Principal == "" || deletion.Principal == ""
	return sameCaller && happenedAt(a).Sub(deletion.Deletion.Time).Abs() < timeline.ParentWait
}

func countEarlier(a state.Alert, others []state.Alert) (count int) {
	for _, other := range others {
		if cmp.Or(other.Time.Compare(a.Time), cmp.Compare(other.Key, a.Key)) < 0 {
			count++
		}
	}
	return count
}
