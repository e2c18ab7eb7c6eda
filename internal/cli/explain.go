package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/notify"
)

// profileOperations is how many of the latest operations a profile has.
const profileOperations = 20

// profile is all that is known of one resource.
type profile struct {
	statusRow
	Documents     []storedDocument `json:"documents"`
	LastEdit      *state.Edit      `json:"lastEdit,omitempty"`
	Holds         []holdRow        `json:"holds"`
	Generations   []generationRow  `json:"lives"`
	Children      []statusRow      `json:"children"`
	Alerts        []alertRow       `json:"alerts"`
	Operations    []operationRow   `json:"operations"`
	Configuration map[string]any   `json:"configuration,omitempty"`
}

type storedDocument struct {
	ID       string         `json:"id"`
	StoredAt time.Time      `json:"storedAt"`
	Content  map[string]any `json:"content,omitempty"`
	Errors   []string       `json:"errors,omitempty"`
}

// generationRow is one use of the resource's name.
type generationRow struct {
	Created   time.Time    `json:"created,omitzero"`
	FirstSeen time.Time    `json:"firstSeen,omitzero"`
	Deletion  *deletionRow `json:"deletion,omitempty"`
}

type deletionRow struct {
	// Time is when it began or, with no Operation, when the resource was found gone.
	Time      time.Time `json:"time"`
	Operation string    `json:"operation,omitempty"`
	audit.Actor
	Complete      bool            `json:"complete"`
	Expected      bool            `json:"expected"`
	WithParent    bool            `json:"withParent"`
	LeadUp        []state.Event   `json:"leadUp"`
	Children      []string        `json:"children"`
	RecoveredAs   string          `json:"recoveredAs,omitempty"`
	Recovery      *cloud.Recovery `json:"recovery,omitempty"`
	Configuration map[string]any  `json:"configuration,omitempty"`
}

func (a *app) explainCommand() *cobra.Command {
	return a.withHome(&cobra.Command{
		Use:   "explain REF",
		Short: "Tell all that is known of a resource, deleted or not",
		Long: `Print a resource's state and why, what differs and who changed it, its documents and holds, its alerts, latest
operations and last configuration. For a deletion: who did it, what led up to it, and the way back.`,
		Example: `  holdfast explain sql/acme-prod/orders
  holdfast explain sql/acme-prod/orders -o json | jq .configuration`,
		Args: takes(1, 1),
		RunE: a.connectAbout(a.explain),
	})
}

func (a *app) explain(ctx context.Context, d deployment, ref resource.Ref) error {
	stored, err := d.family(ctx, ref)
	if err != nil {
		return err
	}
	childrenErr := d.addArchived(ctx, stored, ref)
	if errors.Is(childrenErr, state.ErrUnreadable) {
		a.warnf("the list of children may be incomplete: %v", childrenErr)
		childrenErr = nil
	}
	p := newProfile(stored, ref, d.now)
	alerts, alertsErr := d.Alerts(ctx, p.Ref)
	operations, _, historyErr := d.latestOperations(ctx, state.Search{Ref: p.Ref, Limit: profileOperations})
	p.Alerts, p.Operations = each(alerts, newAlertRow), operations
	err = errors.Join(childrenErr, alertsErr, historyErr)
	if err == nil && !stored.knows(ref) && len(p.Holds)+len(p.Alerts)+len(p.Operations) == 0 {
		return fmt.Errorf("nothing is known of %s: holdfast status lists what is", ref)
	}
	return errors.Join(err, a.emit(p, func() { a.printProfile(p) }))
}

func newProfile(stored family, ref resource.Ref, now time.Time) profile {
	status := stored.status(ref)
	if status == nil {
		status = &state.Status{Ref: ref, Reason: "it has not been seen", Declared: len(stored.declarations(ref)) > 0}
	}
	children := slices.DeleteFunc(slices.Clone(stored.Members), func(m *state.Status) bool {
		return !ref.IsRoot() || m.IsRoot() || !m.Tracked()
	})
	slices.SortFunc(children, func(a, b *state.Status) int { return strings.Compare(a.String(), b.String()) })
	stored.weigh(now, append([]*state.Status{status}, children...))
	p := profile{
		statusRow: newStatusRow(status), LastEdit: status.Edit,
		Documents: each(stored.declarations(ref), func(doc resource.Document) storedDocument {
			return storedDocument{doc.ID, doc.StoredAt.UTC(), doc.Fields, errorLines(doc.Err)}
		}),
		Holds: each(stored.holds(ref, now), newHoldRow), Generations: each(status.Generations, func(i state.Generation) generationRow { return newGenerationRow(status.Ref, i) }),
		Children: each(children, newStatusRow),
	}
	if status.Live != nil {
		p.Configuration = status.Live.Config
	} else if record := status.Deletion(); record != nil {
		p.Configuration = record.Config
	}
	return p
}

func newGenerationRow(ref resource.Ref, generation state.Generation) generationRow {
	row := generationRow{Created: generation.Created, FirstSeen: generation.FirstSeen}
	if record := generation.Deletion; record != nil {
		row.Deletion = &deletionRow{
			Time: record.Operation.Time, Operation: record.Operation.ID, Actor: record.Attributed().Actor,
			Complete: record.Gone(), Expected: record.Expected(), WithParent: record.WithParent,
			LeadUp: orEmpty(record.LeadUp), Children: orEmpty(record.Children), Configuration: record.Config,
			Recovery: notify.Worded(notify.Lost{Ref: ref}, record.Operation.Time, record.Recovery), RecoveredAs: record.RecoveredAs,
		}
	}
	return row
}
