package online

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/cli/command"
	"github.com/holdfast/holdfast/internal/core/decide/configaudit"
	"github.com/holdfast/holdfast/internal/core/decide/forecast"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

// These are the actions of a row that is about a document, and not about a resource.
const (
	actionStore  = "store"
	actionRemove = "remove"
)

// documentRows are the plan's rows for what no resource's row shows: a changed Config, Hold, Policy or Exemption, and what pruning removes.
func documentRows(input, stored, stale []resource.Document, writes command.Impacts, now time.Time) (rows []planRow) {
	add := func(action string, before, after resource.Document) {
		doc := after
		if action == actionRemove {
			doc = before
		}
		row := planRow{Resource: doc.Subject(), Reductions: configaudit.Reductions(before, after, now), Writes: writes.Of(after)}
		row.Ref, row.Action, row.Changes, row.Requests = doc.Target, action, []forecast.Change{}, []forecast.Request{}
		row.Kind, row.Name = doc.Kind, cmp.Or(doc.PolicyName, row.Name)
		for _, key := range slices.Sorted(maps.Keys(after.Fields)) {
			if key != "kind" && state.Canonical(before.Fields[key]) != state.Canonical(after.Fields[key]) {
				row.Changes = append(row.Changes, forecast.Change{Change: diff.Change{Path: key, Live: before.Fields[key], Desired: after.Fields[key]}})
			}
		}
		for _, key := range slices.Sorted(maps.Keys(before.Fields)) {
			if action == actionStore && after.Fields[key] == nil {
				row.Changes = append(row.Changes, forecast.Change{Change: diff.Change{Path: key, Live: before.Fields[key]}})
			}
		}
		if action == actionRemove || len(row.Changes) > 0 {
			rows = append(rows, row)
		}
	}
	for _, doc := range input {
		before := state.First(stored, func(other resource.Document) bool { return other.Subject() == doc.Subject() })
		if doc.Config != nil && before.Kind == "" {
			before = resource.Decode("", now, map[string]any{"kind": string(doc.Kind)})
		}
		if doc.Desired == nil {
			add(actionStore, before, doc)
		}
	}
	for _, doc := range stale {
		add(actionRemove, doc, resource.Document{})
	}
	return rows
}

func (a *app) printDocumentRow(row planRow) {
	a.Out.Heading(row.Resource + " " + planHeadings[row.Action])
	for _, change := range row.Changes {
		a.Out.Linef("  %s: %s, in place of %s", change.Path, terminal.Value(change.Desired), terminal.Value(change.Live))
	}
	for _, reduction := range row.Reductions {
		a.Out.Styledf(terminal.Yellow, "  This would reduce monitoring or enforcement: %s.", reduction)
	}
}
