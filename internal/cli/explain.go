package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// storyOperations is how many of the latest operations a story has.
const storyOperations = 20

// story is all that is known of one resource.
type story struct {
	statusRow
	Documents     []storedDocument `json:"documents"`
	LastEdit      *state.Edit      `json:"lastEdit,omitempty"`
	Holds         []holdRow        `json:"holds"`
	Incarnations  []lifeRow        `json:"lives"`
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

// lifeRow is one use of the resource's name.
type lifeRow struct {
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
	Recovery      *cloud.Recovery `json:"recovery,omitempty"`
	Configuration map[string]any  `json:"configuration,omitempty"`
}

func (a *app) explainCommand() *cobra.Command {
	return a.withHome(&cobra.Command{
		Use:   "explain REF",
		Short: "Tell the whole story of a resource, deleted or not",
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
	s := newStory(stored, ref, d.now)
	alerts, alertsErr := d.Alerts(ctx, s.Ref)
	operations, _, historyErr := d.latestOperations(ctx, s.Ref, storyOperations)
	s.Alerts, s.Operations = each(alerts, newAlertRow), operations
	err = errors.Join(alertsErr, historyErr)
	if err == nil && !stored.knows(ref) && len(s.Holds)+len(s.Alerts)+len(s.Operations) == 0 {
		return fmt.Errorf("nothing is known of %s: holdfast status lists what is", ref)
	}
	return errors.Join(err, a.emit(s, func() { a.printStory(s) }))
}

func newStory(stored family, ref resource.Ref, now time.Time) story {
	status := stored.status(ref)
	if status == nil {
		status = &state.Status{Ref: ref, Reason: "it has not been seen", Declared: len(stored.declarations(ref)) > 0}
	}
	children := slices.DeleteFunc(slices.Clone(stored.Members), func(m *state.Status) bool {
		return !ref.IsRoot() || m.IsRoot() || !m.Tracked()
	})
	s := story{
		statusRow: newStatusRow(status), LastEdit: status.Edit,
		Documents: each(stored.declarations(ref), func(doc resource.Document) storedDocument {
			return storedDocument{doc.ID, doc.StoredAt.UTC(), doc.Fields, errorLines(doc.Err)}
		}),
		Holds: each(stored.holds(ref, now), newHoldRow), Incarnations: each(status.Incarnations, newLifeRow), Children: each(children, newStatusRow),
	}
	if status.Live != nil {
		s.Configuration = status.Live.Config
	} else if ending := status.Tombstone(); ending != nil {
		s.Configuration = ending.Config
	}
	return s
}

func newLifeRow(life state.Incarnation) lifeRow {
	row := lifeRow{Created: life.CreateTime}
	if !life.Inferred {
		row.FirstSeen = life.FirstSeen
	}
	if end := life.Tombstone; end != nil {
		row.Deletion = &deletionRow{
			Time: end.Operation.Time, Operation: end.Operation.ID, Actor: end.Operation.Actor,
			Complete: end.Gone, Expected: end.Expected, WithParent: end.WithParent,
			LeadUp: orEmpty(end.LeadUp), Children: orEmpty(end.Children), Recovery: end.Recovery, Configuration: end.Config,
		}
	}
	return row
}
