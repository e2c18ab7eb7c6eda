package deployed

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cli/command"
	"github.com/holdfast/holdfast/internal/cli/connect"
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
	Documents     []storedDocument       `json:"documents"`
	LastEdit      *state.Edit            `json:"lastEdit,omitempty"`
	Holds         []holdRow              `json:"holds"`
	Generations   []generationRow        `json:"lives"`
	Children      []statusRow            `json:"children"`
	Alerts        []alertRow             `json:"alerts"`
	Operations    []command.OperationRow `json:"operations"`
	Configuration map[string]any         `json:"configuration,omitempty"`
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
	// Time is when the deletion began or, with no Operation, when the resource was found gone.
	Time      time.Time `json:"time"`
	Operation string    `json:"operation,omitempty"`
	audit.Actor
	Complete        bool            `json:"complete"`
	Expected        bool            `json:"expected"`
	WithParent      bool            `json:"withParent"`
	PrecedingEvents []state.Event   `json:"leadUp"`
	Children        []string        `json:"children"`
	RecoveredAs     string          `json:"recoveredAs,omitempty"`
	Recovery        *cloud.Recovery `json:"recovery,omitempty"`
	Configuration   map[string]any  `json:"configuration,omitempty"`
}

func (a *app) explainCommand() *cobra.Command {
	return a.WithHome(&cobra.Command{
		Use:   "explain REF",
		Short: "Tell all that is known of a resource, deleted or not",
		Long: `Print a resource's state and why, what differs and who changed it, its documents and holds, its alerts, latest
operations and last configuration. For a deletion: who did it, what led up to it, and how to recover.`,
		Example: `  holdfast explain sql/acme-prod/orders
  holdfast explain sql/acme-prod/orders -o json | jq .configuration`,
		Args: command.Takes(1, 1),
		RunE: a.ConnectWithRef(a.explain),
	})
}

func (a *app) explain(ctx context.Context, d connect.Deployment, ref resource.Ref) error {
	stored, err := d.Family(ctx, ref)
	if err != nil {
		return err
	}
	childrenErr := d.AddArchived(ctx, stored, ref)
	if errors.Is(childrenErr, state.ErrUnreadable) {
		a.Warnf("the list of children may be incomplete: %v", childrenErr)
		childrenErr = nil
	}
	p := newProfile(stored, ref, d.Now)
	alerts, alertsErr := d.Alerts(ctx, p.Ref)
	if alertsErr == nil {
		alerts, alertsErr = withLostDependencies(ctx, d, p.Ref, alerts)
	}
	operations, _, historyErr := latestOperations(ctx, d, state.Search{Ref: p.Ref, Limit: profileOperations})
	p.Alerts, p.Operations = command.Each(alerts, newAlertRow), command.Each(operations, command.NewOperationRow)
	err = errors.Join(childrenErr, alertsErr, historyErr)
	if err == nil && !stored.Knows(ref) && len(p.Holds)+len(p.Alerts)+len(p.Operations) == 0 {
		return fmt.Errorf("nothing is known of %s: holdfast status lists what is", ref)
	}
	return errors.Join(err, a.Emit(p, func() { a.printProfile(p, operations) }))
}

func newProfile(stored connect.Family, ref resource.Ref, now time.Time) profile {
	status := stored.Status(ref)
	if status == nil {
		status = &state.Status{Ref: ref, Reason: "it has not been seen", Declared: len(stored.Declarations(ref)) > 0}
	}
	children := slices.DeleteFunc(slices.Clone(stored.Members), func(m *state.Status) bool {
		return !ref.IsRoot() || m.IsRoot() || !m.Tracked()
	})
	slices.SortFunc(children, func(a, b *state.Status) int { return strings.Compare(a.String(), b.String()) })
	stored.SetImportance(now, append([]*state.Status{status}, children...))
	p := profile{
		statusRow: newStatusRow(status), LastEdit: status.Edit,
		Documents: command.Each(stored.Declarations(ref), func(doc resource.Document) storedDocument {
			return storedDocument{doc.ID, doc.StoredAt.UTC(), doc.Fields, command.ErrorLines(doc.Err)}
		}),
		Holds: holdsOn(stored, ref, now), Generations: command.Each(status.Generations, func(i state.Generation) generationRow { return newGenerationRow(status.Ref, i) }),
		Children: command.Each(children, newStatusRow),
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
			PrecedingEvents: command.OrEmpty(record.PrecedingEvents), Children: command.OrEmpty(record.Children), Configuration: record.Config,
			Recovery: notify.DescribeRecovery(notify.Lost{Ref: ref}, record.Operation.Time, record.Recovery), RecoveredAs: record.RecoveredAs,
		}
	}
	return row
}
