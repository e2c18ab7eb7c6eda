package enforce

import (
	"cmp"
	"maps"
	"slices"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/state"
)

func field(f state.Difference, note string) alert.Field {
	return alert.Field{Path: f.Path, Desired: f.Desired, Live: f.Live, Note: note}
}

// reportDrift reports the differences that no other alert covers.
func reportDrift(d *draft.Draft, m *state.Status, blockers map[string]Blocker) {
	a := alert.Alert{Key: alert.Key(state.Drift, m.Ref), Type: state.Drift, Severity: state.Info, Ref: m.Ref}
	var fields alert.Drift
	// The alert is sent again when the differences change, but not for each step that Holdfast takes towards a repair.
	var gist []any
	_, newsworthy := m.Open[a.Key]
	for _, f := range m.Differences {
		if f.Policies != nil {
			continue
		}
		gist = append(gist, f.Desired, f.Live)
		if f.Effect == diff.Immutable || attemptFor(m, f).Parked != "" {
			continue
		}
		blocker := blockers[f.Path]
		found := field(f, blocker.Reason)
		found.Left, found.By = !blocker.Temporary, f.By
		if found.Left {
			a.Severity = state.Warning
		}
		fields, gist, a.Principal = append(fields, found), append(gist, f.Path), cmp.Or(a.Principal, cmp.Or(f.By...))
		// An edit that is applied at once needs no alert, and the write cap has a single alert for the whole fleet.
		newsworthy = newsworthy || f.Cause != state.ByDocument || blocker != queued && blocker != overCap
	}
	a.Finding = fields
	switch {
	case len(m.Differences) == 0:
		d.Close(m, "it matches its document", state.Drift)
	case len(fields) == 0:
		d.Supersede(m, "another alert covers what differs", state.Drift)
	case newsworthy:
		d.OpenCurrent(m, a, append(gist, a.Severity, a.Principal))
	}
}

func reportBlocked(d *draft.Draft, m *state.Status) {
	var fields alert.Blocked
	for _, f := range m.Differences {
		if f.Effect == diff.Immutable && f.Policies == nil {
			fields = append(fields, field(f, f.Advice))
		}
	}
	d.OpenWhile(m, len(fields) > 0, alert.On(m.Ref, state.BlockedField, fields), "nothing immutable differs")
}

func reportParked(d *draft.Draft, m *state.Status) {
	const resolved = "the value matches, or was edited"
	stuck, fight := alert.NotConverging{}, alert.Fight{Writes: maxWritesADay}
	for _, f := range m.Differences {
		switch attempt := attemptFor(m, f); attempt.Parked {
		case state.NotConverging:
			stuck.Fields = append(stuck.Fields, field(f, attempt.Detail))
		case state.Fight:
			fight.Fields, fight.Competitors = append(fight.Fields, field(f, attempt.Detail)), append(fight.Competitors, attempt.Competitors...)
			if alternates(m, f) {
				fight.Policies = append(fight.Policies, f.Policies...)
			}
		}
	}
	if intent := d.Control().Pending(); intent != nil && intent.Ref == m.Ref && d.Reached(intent.At.Add(overdueAfter)) {
		stuck.Overdue = &alert.Overdue{OperationID: intent.OperationID, Began: intent.At, Paths: slices.Sorted(maps.Keys(intent.Values))}
	}
	d.OpenWhile(m, len(stuck.Fields) > 0 || stuck.Overdue != nil, alert.On(m.Ref, state.NotConverging, stuck), resolved)
	fight.Competitors = slices.Compact(slices.Sorted(slices.Values(fight.Competitors)))
	a := alert.On(m.Ref, state.Fight, fight)
	a.Principal = cmp.Or(fight.Competitors...)
	d.OpenWhile(m, len(fight.Fields) > 0, a, resolved)
}
