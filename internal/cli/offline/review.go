package offline

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cli/command"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/documents/tfplan"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

func (a *app) reviewCommand() *cobra.Command {
	var downtime bool
	cmd := a.deployment.WithHome(&cobra.Command{
		Use:   "review PLAN",
		Short: "Say what a Terraform plan would destroy or weaken",
		Long: `Read what terraform show -json prints of a plan, from a file or - for standard input. Say what it would delete, replace or
overwrite, what forces that and what goes with it, and which safeguards it takes away or leaves unknown until the apply. It needs no
credentials, and prints no secret. If a deployment is named, it adds what is critical and what could be restored. Exits 2 if it
finds any of that, else 0. It also notes each change made outside Terraform that the plan would undo.`,
		Example: `  terraform plan -out=plan && terraform show -json plan | holdfast review -
  holdfast review plan.json --downtime -o markdown --home-project acme-ops`,
		Args: command.Takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.review(cmd.Context(), args[0], downtime)
		},
	})
	cmd.Flags().BoolVar(&downtime, "downtime", false, "also report restarts, upgrades, stops, promotions, and nodes that are recreated or scaled to zero")
	a.WithExtraFormat(cmd, command.FormatMarkdown, "markdown for a pull request")
	return cmd
}

func (a *app) review(ctx context.Context, path string, downtime bool) error {
	review, err := tfplan.Read(path, a.Stdin)
	a.WarnEach(review.Warnings)
	if err != nil {
		return err
	}
	if downtime {
		review.Rows = review.WithDowntime()
	}
	rows := command.Each(review.Rows, func(row tfplan.Row) command.ReviewRow { return command.ReviewRow{Row: row} })
	if err := a.deployment.AssessIfNamed(ctx, rows); err != nil {
		return err
	}
	if a.Format == command.FormatJSON {
		// The JSON is a list of rows, in which a note has no place.
		a.WarnEach(command.Each(review.Reverts, plainText.revert))
	}
	if err := a.Emit(rows, func() { a.printReview(rows, review) }); err != nil || len(rows) == 0 {
		return err
	}
	return command.ErrFindings
}

var recoveryOutlooks = map[cloud.Route]string{
	cloud.FinalBackup: "a final backup would keep everything", cloud.PointInTime: "a clone could bring it back as it was just before",
	cloud.FromBackup: "a backup would bring it back, less what was written since", cloud.Vault: "its backups in a vault would be left",
	cloud.Rebuild: "it could be built again from its configuration", cloud.NoRoute: "NOTHING would be left to bring it back from",
}

// reviewStyle quotes all text that comes from the plan, so that in Markdown it cannot become markup or a mention.
type reviewStyle struct {
	quote           func(string) string
	heading, indent string
}

var (
	plainText = reviewStyle{quote: func(text string) string { return text }, indent: "  "}
	markdown  = reviewStyle{quote: terminal.CodeSpan, heading: "### ", indent: "- "}
)

func (a *app) printReview(rows []command.ReviewRow, review tfplan.Review) {
	style := plainText
	if a.Format == command.FormatMarkdown {
		style = markdown
	}
	section := func(title string, lines []string) {
		terminal.Section(a.Out, style.heading+title, lines, func(line string) { a.Out.Linef("%s%s", style.indent, line) })
	}
	for _, row := range rows {
		outcome := " would be " + row.Participle()
		if row.Action == tfplan.Unknown {
			outcome = " cannot be checked before the apply"
		}
		section(style.quote(row.Resource)+outcome, style.sentences(row))
	}
	section("Note: this plan would undo changes that were made outside Terraform", command.Each(review.Reverts, style.revert))
	if a.Format == command.FormatMarkdown {
		// The readers of a pull request never see standard error.
		section("Warnings", command.Each(review.Warnings, style.quote))
	}
	a.Out.Gap()
	a.Out.Linef("%s", reviewSummary(rows))
}

func reviewSummary(rows []command.ReviewRow) string {
	destroyed, counts := map[string]bool{}, map[string]int{}
	for _, row := range rows {
		counts[row.Action]++
		if row.Destroys() {
			for _, name := range slices.Concat(row.Takes, []string{row.Resource}) {
				destroyed[name] = true
			}
		}
	}
	var summary humantext.Sentences
	summary.Add(true, "Of Cloud SQL, GKE and what they depend on, this plan destroys %s and weakens %d.",
		humantext.Count(len(destroyed), "resource", "resources"), counts[tfplan.Weaken])
	summary.Add(counts[tfplan.Disrupt] > 0, "It disrupts %d.", counts[tfplan.Disrupt])
	summary.Add(counts[tfplan.Unknown] > 0, "%s not checked.", humantext.Count(counts[tfplan.Unknown], "resource is", "resources are"))
	return strings.Join(summary, " ")
}

func (s reviewStyle) sentences(row command.ReviewRow) (lines humantext.Sentences) {
	losses := command.Each(row.Safeguards, func(name string) string { return row.Ref.DiffTarget().Loss(name).Change })
	takes := strings.Join(command.Each(row.Takes, s.quote), ", ")
	lines.Add(true, "It is %s.", s.quote(row.Address))
	lines.Add(row.Critical != nil && *row.Critical, "It is critical.")
	lines.Add(row.Action == tfplan.Weaken && len(losses) > 0, "If this were applied, the alert would be that someone %s.", strings.Join(losses, " and "))
	lines.Add(row.Action == tfplan.Unknown && len(losses) > 0, "Not checked: if this were applied, the alert might be that someone %s.", strings.Join(losses, " or "))
	for _, change := range row.Changes {
		switch {
		case slices.Contains(row.ForcedBy, change.Path):
			lines.Add(true, "%s, which forces it.", s.change(change))
		case change.Consequence == "":
			lines.Add(true, "%s.", s.change(change))
		case row.Action == tfplan.Unknown:
			lines.Add(true, "%s, so it is not known whether the plan %s.", s.change(change), change.Consequence)
		default:
			lines.Add(true, "%s, which %s.", s.change(change), change.Consequence)
		}
	}
	lines.Add(len(row.ForcedBy) == 0 && row.Reason != "", "Terraform's reason is %s.", s.quote(row.Reason))
	lines.Add(row.Consequence != "", "%s", row.Consequence)
	lines.Add(takes != "" && row.IsDependency(), "These depend on it: %s.", takes)
	lines.Add(takes != "" && !row.IsDependency(), "These go with it, although the plan does not say so: %s.", takes)
	again := "again, empty,"
	if row.IsDependency() {
		again = "again"
	}
	lines.Add(row.MovedTo != "", "The plan creates it %s as %s. For a rename, add a moved block with the lines %s and %s.",
		again, s.quote(row.MovedTo), s.quote("from = "+row.Address), s.quote("to = "+row.MovedTo))
	lines.Add(row.Protected, "Its deletion protection would fail the apply, but only after whatever the plan deletes first is gone.")
	lines.Add(row.Route != "", "By its settings, %s.", recoveryOutlooks[row.Route])
	return lines
}

func (s reviewStyle) value(value any) string { return s.quote(terminal.Value(value)) }

// change shows a list by the entries that differ, and any other value as it is before and after.
func (s reviewStyle) change(change tfplan.Change) string {
	var edits humantext.Sentences
	edits.Add(len(change.Removed) > 0, "loses %s", strings.Join(command.Each(change.Removed, s.value), ", "))
	edits.Add(len(change.Added) > 0, "gains %s", strings.Join(command.Each(change.Added, s.value), ", "))
	_, wasList := change.Before.([]any)
	_, isList := change.After.([]any)
	switch path := s.quote(change.Path); {
	case edits != nil:
		return path + " " + strings.Join(edits, " and ")
	case change.Before == tfplan.Sensitive && change.After == tfplan.Sensitive:
		return path + " changes " + tfplan.Sensitive
	case wasList && isList:
		return path + " changes in its order, or in a value that is known only after the apply"
	case wasList && change.After == tfplan.NotYetKnown:
		return path + " is known only after the apply"
	default:
		return fmt.Sprintf("%s goes from %s to %s", path, s.value(change.Before), s.value(change.After))
	}
}

func (s reviewStyle) revert(revert tfplan.Revert) string {
	if revert.Deleted {
		return s.quote(revert.Resource) + " was deleted outside Terraform, and the plan creates it again, empty."
	}
	return fmt.Sprintf("%s was changed outside Terraform, and the plan undoes that: %s.", s.quote(revert.Resource), s.change(revert.Change))
}
