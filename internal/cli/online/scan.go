package online

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cli/command"
	"github.com/holdfast/holdfast/internal/core/policy"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/documents/packs"
	"github.com/holdfast/holdfast/internal/google/gcp"
	"github.com/holdfast/holdfast/internal/tools/scan"
)

// progressEvery is how many resources pass between two lines of progress. A smaller fleet gets none.
const progressEvery = 50

type scanOptions struct {
	projects, policies, packs, files []string
	parent                           string
	fail                             bool
}

func (a *app) scanCommand() *cobra.Command {
	var options scanOptions
	cmd := &cobra.Command{
		Use:   "scan --project PROJECT...",
		Short: "Find what is exposed, unprotected, unrecoverable, unhealthy, being churned or against a policy",
		Long: `Look over every instance and cluster in the projects, or in saved files. It only reads, with your own credentials, and needs
no deployment. Exits 0 whatever it finds unless --fail is given, and 1 if something could not be read; the rest is still reported.`,
		Example: `  holdfast scan --project acme-prod acme-staging
  holdfast scan --parent folders/123456 --pack recoverable --policy desired/ --fail
  gcloud sql instances list --format=json | holdfast scan --from - --pack cis`,
		Args: command.Takes(0, command.Unlimited),
		RunE: func(cmd *cobra.Command, more []string) error {
			// Arguments continue the flag before them, since a shell expands a pattern into several words.
			if len(options.files) > 0 {
				options.files = append(options.files, more...)
			} else {
				options.projects = append(options.projects, more...)
			}
			return a.scan(cmd.Context(), options)
		},
	}
	command.WithProjects(cmd, &options.projects)
	flags := cmd.Flags()
	flags.StringVar(&options.parent, "parent", "", "also read every project under this `NAME`: folders/NUMBER or organizations/NUMBER")
	flags.StringArrayVar(&options.files, "from", nil, "read the descriptions, list replies or Asset Inventory records in this `FILE`, and call no API (repeatable)")
	flags.StringArrayVar(&options.policies, "policy", nil, "check the policies and exemptions at this `PATH` (repeatable)")
	flags.StringSliceVar(&options.packs, "pack", nil, "check this built-in `PACK`, which holdfast policy lists (repeatable)")
	flags.BoolVar(&options.fail, "fail", false, "exit 2 if anything is found that is not exempt")
	return a.WithOutput(cmd)
}

func (a *app) scan(ctx context.Context, options scanOptions) error {
	written, documents, err := a.scanPolicies(options)
	if err != nil {
		return err
	}
	now, err := a.Clock(ctx)
	if err != nil {
		return err
	}
	scanner, read := scan.Scanner{Policies: policy.Among(documents), Now: now, Progress: func(int, int) {}}, a.scanLive
	if len(options.files) > 0 {
		read = a.scanSaved
	}
	found, err := read(ctx, scanner, options)
	if err != nil {
		return err
	}
	a.WarnEach(scanner.Policies.IdleExemptions(written, true, now))
	a.WarnUnmatched(written, func(name string) bool { return found.Selecting[name] })
	err = errors.Join(append(a.reportGaps(found), a.Emit(found, func() { a.printScan(found) }))...)
	notExempt := func(f scan.Finding) bool { return f.Violation == nil || !f.Exempt }
	if err == nil && options.fail && slices.ContainsFunc(found.Findings, notExempt) {
		return command.ErrFindings
	}
	return err
}

// scanPolicies returns the documents at --policy, first alone and then with the packs' added. A user's policy replaces a pack's of the same name.
func (a *app) scanPolicies(options scanOptions) (written, all []resource.Document, err error) {
	if len(options.policies) > 0 {
		written, err = a.Load(options.policies, resource.ReadOptions{})
		if err != nil {
			return nil, nil, err
		}
		if !slices.ContainsFunc(written, resource.Document.IsFleetWide) {
			return nil, nil, fmt.Errorf("there is no Policy or Exemption in %s", strings.Join(options.policies, ", "))
		}
	}
	all = slices.Clone(written)
	for _, name := range options.packs {
		pack, err := packs.Read(name)
		if err != nil {
			return nil, nil, err
		}
		set := policy.Among(all)
		all = append(all, slices.DeleteFunc(pack.Documents, func(doc resource.Document) bool { return set.Named(doc.PolicyName) != nil })...)
	}
	return written, all, nil
}

func (a *app) scanLive(ctx context.Context, scanner scan.Scanner, options scanOptions) (found scan.Report, err error) {
	projects := options.projects
	if options.parent != "" {
		endpoint, err := a.ResourceManager()
		if err != nil {
			return found, err
		}
		under, err := gcp.Projects(ctx, endpoint, options.parent)
		if err != nil {
			return found, fmt.Errorf("cannot list the projects under --parent: %w", err)
		}
		projects = append(projects, under...)
		if len(projects) == 0 {
			return found, fmt.Errorf("%s has no project that you may see", options.parent)
		}
	}
	projects, err = command.ProjectIDs(projects)
	if err != nil {
		return found, err
	}
	live, err := a.Google(ctx)
	if err != nil {
		return found, err
	}
	scanner.Services, scanner.Progress = live.Services, a.scanProgress
	return scanner.Scan(ctx, projects, live.Dependencies), nil
}

func (a *app) scanSaved(ctx context.Context, scanner scan.Scanner, options scanOptions) (found scan.Report, err error) {
	if options.parent != "" || len(options.projects) > 1 {
		return found, errors.New("--from reads no API, so it takes no --parent, and one --project at most, for what names none")
	}
	if err := command.CheckProjects(options.projects); err != nil {
		return found, err
	}
	resources, unread := a.readSaved(options.files, cmp.Or(options.projects...))
	switch {
	case len(resources) == 0 && len(unread) > 0:
		return found, errors.Join(command.Each(unread, scan.Gap.Err)...)
	case len(resources) == 0:
		a.Warnf("the files describe no instance or cluster")
	}
	for _, ref := range scan.Conflicts(resources) {
		a.Warnf("%s has descriptions that differ, and only the last is examined: give the newest last", ref)
	}
	found = scanner.ScanSaved(ctx, resources)
	found.Unread = unread
	return found, nil
}

func (a *app) warnOfDisabled(gaps []scan.Gap) {
	for _, gap := range gaps {
		a.Warnf("%s: %s is skipped, because its API or billing is switched off there", gap.Project, gap.What)
	}
}

// reportGaps warns of the APIs that are switched off, and returns the reads that failed.
func (a *app) reportGaps(found scan.Report) []error {
	a.warnOfDisabled(found.Disabled)
	for _, gap := range found.Unchecked {
		a.Warnf("%s is not checked: %s", gap.What, gap.Error)
	}
	return command.Each(found.Unread, scan.Gap.Err)
}

func (a *app) scanProgress(done, total int) {
	if done%progressEvery == 0 {
		a.Notes.Linef("Examined %d of %d.", done, total)
	}
}
