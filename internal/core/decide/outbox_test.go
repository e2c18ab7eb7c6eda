package decide_test

import (
	"errors"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/decide/outbox"
	"github.com/holdfast/holdfast/internal/core/state"
)

func TestWhenAnAlertIsNextDue(t *testing.T) {
	noon, pager := time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC), []outbox.Receiver{{Name: "pager"}}
	down := errors.New("down")
	for name, c := range map[string]struct {
		reason   string
		received int
		receipt  outbox.Receipt
		due      time.Time
	}{
		"Taken":      {"Every receiver has it.", 1, outbox.Receipt{}, time.Time{}},
		"NotCarried": {"Subscribers of the topic may not have it yet, although the receivers do.", 0, outbox.Receipt{}, noon.Add(time.Minute)},
		"Refused":    {"The same alert would be refused again.", 1, outbox.Receipt{Err: &outbox.Refusal{Message: down.Error(), Permanent: true}}, time.Time{}},
		"RetryAfter": {"The receiver's own wait is a minimum.", 1, outbox.Receipt{Err: &outbox.Refusal{Message: down.Error(), RetryAfter: time.Hour}}, noon.Add(time.Hour + time.Second)},
	} {
		raised := state.Alert{Revision: 1, Received: c.received}
		claimed, receivers := outbox.Claim(raised, pager, noon)
		if _, again := outbox.Claim(claimed, pager, noon); len(receivers) != 1 || len(again) != 0 {
			t.Fatalf("two workers claimed %v and %v", receivers, again)
		}
		c.receipt.Receiver = "pager"
		before := state.Canonical(claimed)
		if got := outbox.Delivered(claimed, claimed, []outbox.Receipt{c.receipt}, pager, noon); !got.Due.Equal(c.due) || state.Canonical(claimed) != before {
			t.Errorf("%s: %s It is due at %s, want %s and the input unchanged", name, c.reason, got.Due, c.due)
		}
	}
}
