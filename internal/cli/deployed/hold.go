package deployed

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cli/command"
	"github.com/holdfast/holdfast/internal/cli/connect"
	"github.com/holdfast/holdfast/internal/core/decide/declared"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

type holdRow struct {
	resource.Ref
	Resource string    `json:"resource"`
	Until    time.Time `json:"until"`
	Reason   string    `json:"reason"`
	Deletion bool      `json:"deletion"`
	By       []string  `json:"by"`
	// Used is set if a deletion has used up the announcement.
	Used bool `json:"used,omitempty"`
}

func newHoldRow(doc resource.Document) holdRow {
	hold := doc.Hold
	return holdRow{Ref: hold.Resource, Resource: hold.Resource.String(), Until: hold.Until, Reason: hold.Reason, Deletion: hold.Deletion, By: command.OrEmpty(hold.By)}
}

// holdsOn returns the holds in force on ref or its parent.
func holdsOn(f connect.Family, ref resource.Ref, now time.Time) []holdRow {
	rows := []holdRow{}
	for _, doc := range f.Documents {
		covers := doc.Hold != nil && doc.Hold.Until.After(now) && (doc.Target == ref.Root() || f.Names(ref, doc.Target))
		if used, ended := declared.Used(doc, f.Status(doc.Target)); covers && !ended {
			row := newHoldRow(doc)
			row.Used = used
			rows = append(rows, row)
		}
	}
	return rows
}

func (row holdRow) sentence() string {
	text := fmt.Sprintf("%s is held until %s", row.Resource, terminal.Time(row.Until))
	switch callers := strings.Join(row.By, " or "); {
	case row.Used:
		text += ", and a deletion has used the announcement up"
	case row.Deletion && callers != "":
		text += ", and one deletion is expected from " + callers
	case row.Deletion:
		text += ", and one deletion is expected"
	case callers != "":
		text += ", and risky changes by " + callers + " raise no alert before then"
	}
	if row.Reason != "" {
		text += " (" + row.Reason + ")"
	}
	return text + "."
}

// holdFlags describe a hold on any resource.
type holdFlags struct {
	resource.Hold
	lasts command.Length
}

// document is decoded as the functions will decode it, since an invalid hold would stop writes for good.
func (h holdFlags) document(ref resource.Ref, now time.Time) resource.Document {
	h.Resource, h.Until = ref, now.Add(time.Duration(h.lasts)).Truncate(time.Second)
	return resource.Decode("", time.Time{}, h.Fields())
}

func (a *app) holdCommand() *cobra.Command {
	hold := &holdFlags{}
	cmd := a.withHold(hold, &cobra.Command{
		Use:   "hold REF --for LENGTH",
		Short: "Stop writes and drift alerts on a resource for a while",
		Long: `Stop writes and drift alerts on REF and its children, in place of any earlier hold on it.
A risky change still alerts, unless --by names its caller: what they leave undone is then a warning when the hold ends.
A deletion still alerts: announce one with expect-deletion.`,
		Example: `  holdfast hold sql/acme-prod/orders --for 4h --reason "bigger tier for the sale"
  holdfast hold sql/acme-prod/orders --for 2h --by dba@example.com --reason "backups off for the import"`,
	})
	cmd.Flags().StringSliceVar(&hold.By, "by", nil, "raise no alert on risky changes by this `EMAIL` while it lasts (repeatable)")
	return cmd
}

// withHold adds the flags and the RunE of a command that stores hold on its REF.
func (a *app) withHold(hold *holdFlags, cmd *cobra.Command) *cobra.Command {
	cmd.Flags().Var(&hold.lasts, "for", "how long it lasts, such as 90m, 4h or 2d (required)")
	cmd.Flags().StringVar(&hold.Reason, "reason", "", "why, for whoever finds it")
	cmd.Args = command.Takes(1, 1)
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if hold.lasts == 0 {
			return errors.New("say how long it lasts with --for, such as --for 4h")
		}
		if cmd.Flags().Changed("by") && len(hold.By) == 0 {
			// An unset variable in a pipeline must not widen an announcement to every caller.
			return errors.New("--by is empty: give it a caller's address, or leave it out")
		}
		if strings.HasPrefix(hold.Reason, "--") {
			return fmt.Errorf("--reason has no value, and would take %q for one", hold.Reason)
		}
		if strings.ContainsAny(strings.Join(hold.By, ""), "*?") {
			return errors.New("--by takes one caller's address, and no pattern: repeat it for each caller")
		}
		return nil
	}
	cmd.RunE = a.ConnectWithRef(func(ctx context.Context, d connect.Deployment, ref resource.Ref) error {
		return a.storeHold(ctx, d, ref, hold.document(ref, d.Now))
	})
	return a.WithHome(cmd)
}

func (a *app) storeHold(ctx context.Context, d connect.Deployment, ref resource.Ref, doc resource.Document) error {
	if doc.Err != nil {
		return doc.Err
	}
	stored, err := d.Family(ctx, ref)
	if err != nil {
		return err
	}
	if _, err := d.Apply(ctx, []resource.Document{doc}); err != nil {
		return err
	}
	if !stored.Knows(ref) {
		a.Warnf("Holdfast knows no %s; the hold is stored, but check the name against holdfast status", ref)
	}
	if m := stored.Status(ref); doc.Hold.Deletion && m != nil && m.Deletion() != nil {
		a.Warnf("%s has been deleted already, so this closes no alert, and covers only the next one of that name. "+
			"Take it back with holdfast release %[1]s, and close the alert with holdfast alerts resolve", ref)
	}
	row := newHoldRow(doc)
	return a.Emit(row, func() { a.Out.Linef("%s", row.sentence()) })
}

func (a *app) holdsCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:     "holds",
		Short:   "List the holds, announced deletions and exemptions",
		Long:    "List whatever suppresses an alert or a repair, with who stored it, the soonest to end first.",
		Example: "  holdfast holds",
		Args:    command.Takes(0, 0),
		RunE: a.ConnectWithRef(func(ctx context.Context, d connect.Deployment, _ resource.Ref) error {
			rows, err := d.Allowances(ctx, d.Now, all)
			return command.EmitRows(a.App, rows, err, "No hold or exemption is in force.", a.printAllowances)
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "also list those that have ended")
	return a.WithHome(cmd)
}

func (a *app) printAllowances(rows []state.Allowance) {
	a.Out.Table([]string{"RESOURCE", "WHAT", "UNTIL", "STORED BY", "REASON"}, command.Each(rows, func(row state.Allowance) []terminal.Cell {
		until := terminal.Time(row.Until)
		if row.Ended {
			until += " (ended)"
		}
		return terminal.Row(row.Resource, terminal.Allows(row), until, row.StoredBy, row.Reason)
	}))
}
