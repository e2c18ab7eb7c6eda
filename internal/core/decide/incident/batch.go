package incident

import (
	"slices"

	"github.com/holdfast/holdfast/internal/core/importance"
	"github.com/holdfast/holdfast/internal/core/state"
)

// maxListed bounds the other warnings that one chat message lists. The rest are counted.
const maxListed = 40

// InBatch reports whether a warning falls within the batch's ten minutes.
func InBatch(batch state.Batch, a state.Alert) bool { return a.Time.Sub(batch.First).Abs() <= window }

// ShareMessage adds the warning a to the single message that a chat receiver gets for a batch. message is the alert that carries that message, or is blank.
// If no alert carries the message yet, or the carrier has turned critical and so was sent at once, a becomes the carrier.
func ShareMessage(batch *state.Batch, receiver string, message, a *state.Alert) {
	own := a.Deliveries[receiver]
	if own.Revision >= a.Opened {
		return
	}
	// Once the first message is sent, a public exposure or a critical resource is worth a second. The rest of one teardown is not.
	minor := a.Deletion != nil && (a.Deletion.TidyingUp || a.Root() == message.Root())
	worthAnother := a.PublicExposure || a.Importance == importance.Critical && !minor
	needsOwnMessage := message.Deliveries[receiver].Covered || message.Deliveries[receiver].Summed && worthAnother
	if !message.IsCallersWarning() || needsOwnMessage {
		state.Put(&batch.Messages, receiver, a.Key)
		// Once the alert has a delivery record, it is sent even if it is resolved first.
		state.Put(&a.Deliveries, receiver, own)
		return
	}
	if message.Key == a.Key {
		return
	}
	own.Summed = true
	state.Put(&a.Deliveries, receiver, own)
	shared := message.Deliveries[receiver]
	switch {
	case shared.Summed || slices.Contains(shared.With, a.Key):
	case len(shared.With) < maxListed:
		shared.With = append(shared.With, a.Key)
	default:
		shared.More++
	}
	state.Put(&message.Deliveries, receiver, shared)
}
