package offline

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cli/command"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/documents/docfile"
	"github.com/holdfast/holdfast/internal/documents/importer"
	"github.com/holdfast/holdfast/internal/documents/live"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

func (a *app) diffCommand() *cobra.Command {
	var parent, project string
	var explain bool
	cmd := &cobra.Command{
		Use:   "diff DESIRED LIVE",
		Short: "Compare one document with a saved description of its resource",
		Long: `Compare one document with what the API's GET, or gcloud's describe, returned for its resource.
DESIRED may also be Config Connector or Crossplane manifests, or Terraform state: the resource that LIVE describes is picked.
Only the fields that the spec names are compared, by meaning; mode and allow play no part.
One of the files may be - for standard input. Exits 0 if nothing differs, 2 if something does, 1 on an error.`,
		Example: `  gcloud sql instances describe orders | holdfast diff orders.yaml -
  holdfast diff user.yaml user.json --parent instance.json -o json`,
		Args: command.Takes(2, 2),
		RunE: func(_ *cobra.Command, args []string) error {
			ref, input, err := a.diffInput(args[0], args[1], parent, project)
			if err != nil {
				return err
			}
			return a.printDiff(ref, diff.Compare(input), explain)
		},
	}
	cmd.Flags().StringVar(&parent, "parent", "", "a `FILE` that describes the instance of a database or user, or the cluster of a pool")
	cmd.Flags().StringVar(&project, "project", "", "the `PROJECT` of a manifest that names none, if not LIVE's")
	command.WithExplain(cmd, &explain)
	return a.WithOutput(cmd)
}

func (a *app) diffInput(desiredPath, livePath, parentPath, project string) (ref resource.Ref, input diff.Input, err error) {
	saved, err := live.Read(livePath, a.Stdin)
	if err != nil {
		return ref, input, err
	}
	desired, err := a.desiredFor(desiredPath, saved, project)
	if err != nil {
		return ref, input, err
	}
	ref, input = desired.Ref, diff.Input{Target: desired.DiffTarget(), Spec: desired.Spec, Live: saved.Fields}
	if err := saved.Check(ref); err != nil || parentPath == "" {
		return ref, input, err
	}
	if desired.IsRoot() {
		return ref, input, fmt.Errorf("%s has no parent: leave out --parent", desired.Ref)
	}
	parent, err := live.Read(parentPath, a.Stdin)
	input.Parent = parent.Fields
	return ref, input, cmp.Or(err, parent.Check(ref.Root()))
}

func (a *app) printDiff(ref resource.Ref, result diff.Result, explain bool) error {
	equivalent := command.Explained(result.Equivalent, explain)
	err := a.Emit(struct {
		diff.Result
		Explanation []diff.Equivalence `json:"equivalent,omitzero"`
	}{result, equivalent}, func() {
		if result.Action == diff.ActionNone {
			a.Out.Styledf(terminal.Green, "%s matches its document.", ref)
		} else {
			a.Out.Linef("%s differs in %s (%s).", ref, humantext.Count(len(result.Changes), "field", "fields"), result.Action)
			a.Out.Gap()
			a.Out.Changes(result.Changes)
		}
		a.PrintExplanation(equivalent)
	})
	if err == nil && result.Action != diff.ActionNone {
		return command.ErrFindings
	}
	return err
}

// desiredFor reads what path declares for a live resource: a single document, or the matching resource in another tool's file.
func (a *app) desiredFor(path string, saved live.File, project string) (*resource.Desired, error) {
	options := resource.ReadOptions{IgnorePasswords: true}
	if docfile.IsFolder(path) {
		documents, err := a.Load([]string{path}, options)
		if err != nil {
			return nil, err
		}
		return onlyDesired(path, documents)
	}
	file, err := docfile.Read(path, a.Stdin)
	if err != nil {
		return nil, err
	}
	nodes, err := resource.Parse(file.Name, file.Data)
	if err != nil {
		return nil, err
	}
	if importer.Recognizes(nodes) {
		return a.importedFor(file, saved, project)
	}
	documents, err := resource.ReadNodes(file.Name, nodes, options)
	a.WarnAbout(documents...)
	if err != nil {
		return nil, err
	}
	return onlyDesired(file.Name, documents)
}

func onlyDesired(name string, documents []resource.Document) (*resource.Desired, error) {
	documents = slices.DeleteFunc(documents, func(doc resource.Document) bool { return doc.Desired == nil })
	if len(documents) != 1 {
		return nil, fmt.Errorf("%s declares %d resources: diff takes a file that declares one", name, len(documents))
	}
	return documents[0].Desired, nil
}

func (a *app) importedFor(file docfile.File, saved live.File, project string) (*resource.Desired, error) {
	defaults := saved.Ref()
	defaults.Project = cmp.Or(project, defaults.Project)
	result, err := importer.Import([]docfile.File{file}, defaults)
	if err != nil {
		return nil, err
	}
	a.WarnEach(result.Skipped)
	doc, err := saved.Pick(result.Documents)
	if err != nil {
		return nil, fmt.Errorf("%s %w", file.Name, err)
	}
	a.WarnAbout(doc)
	return doc.Desired, nil
}
