package state

import (
	"cmp"
	"time"
)

const (
	// DefaultHistoryDays covers a yearly audit, with a month to spare.
	DefaultHistoryDays = 400
	// earlierHistoryDays is how long history is kept by the releases that record no setting.
	earlierHistoryDays = 90
)

// HistoryDays is how long the deployment keeps history, as its functions last recorded.
func (f *Fleet) HistoryDays() int {
	if f.Deployment == nil {
		return DefaultHistoryDays
	}
	return cmp.Or(f.Deployment.HistoryDays, earlierHistoryDays)
}

// HistoryCursor is the last row of history that a pass has dealt with. A pass takes the edits and then the operations, each oldest first.
// The zero value is the start.
type HistoryCursor struct {
	Operations bool      `json:"operations,omitempty"`
	Time       time.Time `json:"time,omitzero"`
	ID         string    `json:"id,omitempty"`
}

// Extension is the progress of giving the stored rows of history the retention that the deployment's setting asks for.
type Extension struct {
	Days  int           `json:"days,omitempty"`
	After HistoryCursor `json:"after,omitzero"`
	// Began is when the first pass began, and Extended is set once that pass has found a row with a shorter retention.
	Began    time.Time `json:"began,omitzero"`
	Extended bool      `json:"extended,omitempty"`
	// SecondPass is when a second pass over the recent rows begins. It is zero during the first pass.
	SecondPass time.Time `json:"secondPass,omitzero"`
	Done       bool      `json:"done,omitempty"`
}

// replacedWithin is how long functions with the earlier setting may go on writing rows while a deployment replaces them.
const replacedWithin = time.Hour

// Due reports whether there is a page to extend now.
func (x Extension) Due(days int, now time.Time) bool {
	return x.Days != days || !x.Done && !now.Before(x.SecondPass)
}

// For returns the progress towards this setting, which starts again whenever the setting changes.
func (x Extension) For(days int, now time.Time) Extension {
	if x.Days != days {
		return Extension{Days: days, Began: now}
	}
	return x
}

// Since is the time of the oldest row that the current pass must read.
func (x Extension) Since() time.Time {
	if x.SecondPass.IsZero() {
		return time.Time{}
	}
	return x.Began.Add(-EvidenceKept)
}

// Advance returns the progress after a page. next is nil if the page ended the pass.
func (x Extension) Advance(next *HistoryCursor, extended int) Extension {
	x.Extended = x.Extended || extended > 0
	x.After = *cmp.Or(next, &HistoryCursor{})
	switch {
	case next != nil:
	case x.Extended && x.SecondPass.IsZero():
		x.SecondPass = x.Began.Add(replacedWithin)
	default:
		x.Done = true
	}
	return x
}
