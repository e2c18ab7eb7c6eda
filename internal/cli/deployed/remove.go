package deployed

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cli/command"
	"github.com/holdfast/holdfast/internal/cli/connect"
	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/documents/docfile"
	"github.com/holdfast/holdfast/internal/google/store"
)

func (a *app) removeCommand() *cobra.Command {
	return a.WithHome(&cobra.Command{
		Use:   "remove PATH|REF...",
		Short: "Take documents away, and leave their resources in place",
		Long: `Take away the stored documents that name the same resources as these files or REFs. policy/NAME is a Policy, and
exemption/POLICY/REF is an Exemption, with /RULE+RULE added if it names rules.
No resource is deleted, but a policy may take over the fields, and it warns of those repairs. Holdfast raises desired-removed, and a later deletion still pages.`,
		Example: `  holdfast remove orders.yaml
  holdfast remove sql/acme-prod/orders/users/app`,
		Args: command.Takes(1, command.Unlimited),
		RunE: func(cmd *cobra.Command, args []string) error {
			documents, err := a.removals(args)
			if err != nil {
				return errors.Join(err, errors.New("nothing was removed"))
			}
			return a.Connect(cmd.Context(), func(ctx context.Context, d connect.Deployment) error {
				if err := a.WarnOfNewWrites(ctx, d, nil, documents); err != nil {
					return err
				}
				effects, err := d.Remove(ctx, documents)
				if err != nil {
					return err
				}
				for i, doc := range documents {
					if effects[i] == store.Absent {
						a.Warnf("no document is stored for %s; check the name against holdfast export", doc.Subject())
					}
				}
				return errors.Join(a.printEffects(documents, effects, nil), a.warnOfExemptionsLeft(ctx, d, documents))
			})
		},
	})
}

// warnOfExemptionsLeft names the exemptions of each removed policy, since a later policy of the same name would inherit them.
func (a *app) warnOfExemptionsLeft(ctx context.Context, d connect.Deployment, removed []resource.Document) error {
	policies := slices.DeleteFunc(slices.Clone(removed), func(doc resource.Document) bool { return doc.Kind != resource.KindPolicy })
	if len(policies) == 0 {
		return nil
	}
	exemptions, err := d.OfKinds(ctx, resource.KindExemption)
	if err != nil {
		return fmt.Errorf("the documents are removed, but the exemptions that they leave behind cannot be listed: %w", err)
	}
	for _, p := range policies {
		left := slices.DeleteFunc(slices.Clone(exemptions), func(doc resource.Document) bool { return doc.PolicyName != p.PolicyName })
		names := command.Each(left, resource.Document.Subject)
		slices.Sort(names)
		if len(names) > 0 {
			a.Warnf("the policy %s has %s left, which a new policy of that name would inherit. To clean up: holdfast remove %s",
				p.PolicyName, humantext.Count(len(names), "exemption", "exemptions"), shellescape.QuoteCommand(names))
		}
	}
	return nil
}

func (a *app) removals(args []string) (documents []resource.Document, err error) {
	if paths := slices.DeleteFunc(slices.Clone(args), isRef); len(paths) > 0 {
		documents, err = docfile.Load(paths, a.Stdin, resource.ReadOptions{IgnorePasswords: true})
		if err != nil {
			return nil, err
		}
	}
	for _, word := range args {
		if !isRef(word) {
			continue
		}
		named := resource.Document{Kind: resource.KindPolicy}
		if name, isPolicy := strings.CutPrefix(word, "policy/"); isPolicy {
			named.PolicyName = name
		} else if rest, isExemption := strings.CutPrefix(word, "exemption/"); isExemption {
			// The store finds a document by its subject, which is the word itself.
			named.Kind, named.PolicyName = resource.KindExemption, rest
		} else if ref, err := resource.ParseRef(word); err == nil {
			named.Kind, named.Target = ref.Kind, ref
		} else {
			return nil, err
		}
		if !slices.ContainsFunc(documents, func(doc resource.Document) bool { return doc.Subject() == named.Subject() }) {
			documents = append(documents, named)
		}
	}
	return documents, nil
}

// isRef reports whether an argument is a REF rather than a path. The name of an existing file or folder is always a path.
func isRef(word string) bool {
	_, err := os.Stat(word)
	startsWithKind := slices.ContainsFunc(resource.Roots(), func(kind resource.Kind) bool { return strings.HasPrefix(word, kind.Definition().Word+"/") })
	looksLikeRef := startsWithKind || strings.HasPrefix(word, "policy/") || strings.HasPrefix(word, "exemption/")
	return errors.Is(err, fs.ErrNotExist) && !docfile.HasExtension(word) && looksLikeRef
}
