package cli

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

type holdRow struct {
	resource.Ref
	Resource string    `json:"resource"`
	Until    time.Time `json:"until"`
	Reason   string    `json:"reason"`
	Deletion bool      `json:"deletion"`
	By       []string  `json:"by"`
}

func newHoldRow(hold resource.Hold) holdRow {
	return holdRow{hold.Resource, hold.Resource.String(), hold.Until, hold.Reason, hold.Deletion, orEmpty(hold.By)}
}

func (row holdRow) sentence() string {
	text := fmt.Sprintf("%s is held until %s", row.Resource, terminal.Time(row.Until))
	if row.Deletion {
		text += ", and one deletion is expected"
	}
	if row.Deletion && len(row.By) > 0 {
		text += " from " + strings.Join(row.By, " or ")
	}
	if !row.Deletion && len(row.By) > 0 {
		text += ", and risky changes by " + strings.Join(row.By, " or ") + " raise no alert before then"
	}
	if row.Reason != "" {
		text += " (" + row.Reason + ")"
	}
	return text + "."
}

func (a *app) holdCommand() *cobra.Command {
	hold := &resource.Hold{}
	cmd := a.storesHold(hold, &cobra.Command{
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

// storesHold completes a command that stores hold on its REF.
func (a *app) storesHold(hold *resource.Hold, cmd *cobra.Command) *cobra.Command {
	var lasts length
	cmd.Flags().Var(&lasts, "for", "how long it lasts, such as 90m, 4h or 2d (required)")
	cmd.Flags().StringVar(&hold.Reason, "reason", "", "why, for whoever finds it")
	cmd.Args = takes(1, 1)
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if lasts == 0 {
			return errors.New("say how long it lasts with --for, such as --for 4h")
		}
		if strings.ContainsAny(strings.Join(hold.By, ""), "*?") {
			return errors.New("--by takes one caller's address, and no pattern: repeat it for each caller")
		}
		return nil
	}
	cmd.RunE = a.connectAbout(func(ctx context.Context, d deployment, ref resource.Ref) error {
		hold.Resource, hold.Until = ref, d.now.Add(time.Duration(lasts)).Truncate(time.Second)
		return a.storeHold(ctx, d, *hold)
	})
	return a.withHome(cmd)
}

func (a *app) storeHold(ctx context.Context, d deployment, hold resource.Hold) error {
	// The functions will read it this way, and an invalid hold would stop writes for good.
	doc := resource.Decode("", time.Time{}, hold.Fields())
	if doc.Err != nil {
		return doc.Err
	}
	stored, err := d.family(ctx, hold.Resource)
	if err != nil {
		return err
	}
	if _, err := d.Apply(ctx, []resource.Document{doc}); err != nil {
		return err
	}
	if !stored.knows(hold.Resource) {
		a.warnf("Holdfast knows no %s; the hold is stored, but check the name against holdfast status", hold.Resource)
	}
	row := newHoldRow(*doc.Hold)
	return a.emit(row, func() { a.out.Linef("%s", row.sentence()) })
}

// length is a flag's duration, which may begin with days.
type length time.Duration

var leadingDays = regexp.MustCompile(`^(\d{1,4}(?:\.\d+)?)d`)

func (l *length) Set(text string) error {
	if match := leadingDays.FindStringSubmatch(text); match != nil {
		days, err := strconv.ParseFloat(match[1], 64)
		if err != nil {
			return err
		}
		text = strconv.FormatFloat(days*24, 'f', -1, 64) + "h" + text[len(match[0]):]
	}
	duration, err := time.ParseDuration(text)
	if err != nil || duration < time.Second {
		return errors.New("must be a length of time, such as 90m, 4h or 2d")
	}
	*l = length(duration)
	return nil
}

func (l *length) String() string {
	if *l == 0 {
		return ""
	}
	return time.Duration(*l).String()
}

func (*length) Type() string { return "LENGTH" }
