// Package attribution records each changed field in the history of the operations that may have changed it.
// The values come from the reads before and after the change. A request shows only which fields it named.
package attribution

import (
	"maps"
	"slices"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/state"
)

// maxSharers limits the operations that one change is attributed to.
const maxSharers = 20

// Record adds m's changes to the history. crowded means that some audit entries were not kept for this read, so the operations must be listed.
func Record(d *draft.Draft, m *state.Status, crowded bool) {
	found := d.Reading(m)
	if found.Live == nil {
		return
	}
	if m.Live.Moves != nil {
		m.Live.Moves = withLate(d, m, *m.Live.Moves)
	}
	if len(found.Moved) == 0 || found.Before.Config == nil {
		return
	}
	if crowded {
		d.WantOperations()
	}
	moves := &state.Moves{After: d.LastRead, Before: d.Now}
	weakened := weakenedPaths(m, found)
	for _, move := range diff.Moves(found.Before.Config, m.Live.Config) {
		attributed, authors := state.AttributedChange{Change: state.Change{Move: move}.Bounded()}, authorsOf(d, m, moves, move.Path)
		attributed.Risky = slices.ContainsFunc(weakened, func(path string) bool { return diff.Overlap(path, move.Path) })
		authors = authors[:min(len(authors), maxSharers)]
		for _, op := range authors {
			attributed.Operations = append(attributed.Operations, op.ID)
			write(d, m, op, attributed, len(authors) > 1)
		}
		if len(moves.Changes) < state.MaxChanges {
			moves.Changes = append(moves.Changes, attributed)
		}
	}
	m.Live.Moves = moves
}

// weakenedPaths returns the fields by which m has lost a safeguard or deletion protection, whether or not that raises an alert.
func weakenedPaths(m *state.Status, found *draft.Reading) (paths []string) {
	for _, w := range m.DiffTarget().Weakenings(found.Before.Config, found.Live.Raw) {
		for _, move := range w.Moves {
			paths = append(paths, move.Path)
		}
	}
	if found.Before.Protected && !found.Live.Protected {
		paths = append(paths, m.Kind.Definition().Protection)
	}
	return paths
}

// authorsOf returns the operations that may have changed the field. If none is known, it makes up a placeholder operation.
func authorsOf(d *draft.Draft, m *state.Status, moves *state.Moves, path string) []audit.Operation {
	others := suspects(d, m, moves)
	authors, own := d.MayHaveSet(others, path), ownWrite(d, m)
	overlaps := func(written string) bool { return diff.Overlap(written, path) }
	if own != nil && own[0].Ref == m.Ref && slices.ContainsFunc(slices.Collect(maps.Keys(d.Control().Pending().Values)), overlaps) {
		return append(own, slices.DeleteFunc(authors, func(op audit.Operation) bool { return !d.HasAuditEntry(op.ID) })...)
	}
	if len(authors) > 0 {
		return authors
	}
	d.WantOperations()
	// No request named the field, so it changed as a side effect of another setting, or Google changed it.
	if writers := slices.Concat(own, others); len(writers) > 0 {
		return writers
	}
	for _, op := range d.Operations() {
		isGoogleChange := op.System && op.Verb != audit.Create && !op.Refused()
		sinceLastRead := !op.Done() || op.End.After(moves.After)
		if isGoogleChange && sinceLastRead && draft.Touches(op, m) {
			return []audit.Operation{op}
		}
	}
	id := "found-" + state.DigestOf([]any{m.Ref, d.Now})
	return []audit.Operation{{ID: id, Time: d.Now, Ref: m.Ref, Verb: audit.Update, Outcome: audit.Succeeded}}
}

func suspects(d *draft.Draft, m *state.Status, moves *state.Moves) []audit.Operation {
	found := d.Suspects(m, moves.After, moves.Before)
	if len(found) == 0 && d.Facts.Root.Value.Embedded {
		// If a parent's read includes its children, an operation on the parent may have changed one of the children.
		found = d.Suspects(d.Root(), moves.After, moves.Before)
	}
	return slices.DeleteFunc(found, func(op audit.Operation) bool { return op.Time.After(moves.Before) })
}

// ownWrite returns Holdfast's pending write, if that is to m or may change m. For example, a cluster's locations are also its pools'.
func ownWrite(d *draft.Draft, m *state.Status) []audit.Operation {
	intent := d.Control().Pending()
	if intent == nil || intent.OperationID == "" {
		return nil
	}
	reaches := d.Facts.Root.Value.Embedded && (intent.Ref.IsRoot() || m.IsRoot())
	if intent.Ref != m.Ref && !reaches {
		return nil
	}
	return []audit.Operation{{
		ID: intent.OperationID, Time: intent.At, Ref: intent.Ref, Verb: intent.Verb, Outcome: audit.Started, Actor: audit.Actor{Principal: d.Env.Self},
	}}
}

// withLate also attributes the last changes to operations that ran before the read, but whose audit entries arrived after it.
func withLate(d *draft.Draft, m *state.Status, moves state.Moves) *state.Moves {
	moves.Changes = slices.Clone(moves.Changes)
	late := slices.DeleteFunc(suspects(d, m, &moves), func(op audit.Operation) bool { return !d.HasAuditEntry(op.ID) || !op.Time.Before(moves.Before) })
	for i := range moves.Changes {
		attributed := &moves.Changes[i]
		for _, op := range late {
			claims := op.Names(attributed.Path) || op.Fields == "" && op.Verb == audit.Update && !op.CannotChange(attributed.Path)
			if !claims || slices.Contains(attributed.Operations, op.ID) || len(attributed.Operations) >= maxSharers {
				continue
			}
			if len(attributed.Operations) == 1 {
				first := audit.Operation{ID: attributed.Operations[0], Time: moves.Before, Ref: m.Ref, Verb: audit.Update, Outcome: audit.Succeeded}
				write(d, m, first, *attributed, true)
			}
			attributed.Operations = append(slices.Clip(attributed.Operations), op.ID)
			write(d, m, op, *attributed, true)
		}
	}
	return &moves
}

// write adds the change to op's row of history. An existing row keeps its verdict, unless the change makes the operation risky.
func write(d *draft.Draft, m *state.Status, op audit.Operation, attributed state.AttributedChange, shared bool) {
	change := attributed.Change
	change.Shared = shared
	if op.Kind != m.Kind {
		change.Resource = m.String()
	}
	i := slices.IndexFunc(d.History, func(row state.Operation) bool { return row.ID == op.ID })
	if i < 0 {
		row := state.Operation{Operation: op, Verdict: state.VerdictChange, Found: !d.HasAuditEntry(op.ID), Echo: d.IsOurs(op.ID)}
		if row.Echo {
			row.Verdict = state.VerdictSelf
		} else if op.System {
			row.Verdict = state.VerdictSystem
		}
		i, d.History = len(d.History), append(d.History, row)
	}
	d.History[i].Changes = append(d.History[i].Changes, change)
	if attributed.Risky {
		d.History[i].Verdict = d.History[i].Verdict.Risky()
	}
}
