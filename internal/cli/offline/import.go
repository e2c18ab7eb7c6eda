package offline

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cli/command"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/documents/docfile"
	"github.com/holdfast/holdfast/internal/documents/importer"
)

func (a *app) importCommand() *cobra.Command {
	var project string
	cmd := &cobra.Command{
		Use:   "import FILE...",
		Short: "Turn Config Connector, Crossplane or Terraform files into documents",
		Long: `Print a document, in observe mode, for each Cloud SQL or GKE resource in Config Connector or Crossplane manifests,
Terraform state, or the output of terraform show -json. References are resolved across all the files; - is standard input.
Whatever is left out is named in a warning. Passwords are dropped.`,
		Example: `  holdfast import k8s/*.yaml --project acme-prod > desired/imported.yaml
  kubectl get sqlinstances,sqldatabases,sqlusers -A -o yaml | holdfast import -
  terraform show -json | holdfast import - -o json`,
		Args: command.Takes(1, command.Unlimited),
		RunE: func(_ *cobra.Command, paths []string) error { return a.importFiles(paths, project) },
	}
	cmd.Flags().StringVar(&project, "project", "", "the `PROJECT` of resources that name none")
	return a.WithOutput(cmd)
}

func (a *app) importFiles(paths []string, project string) error {
	files := make([]docfile.File, len(paths))
	for i, path := range paths {
		var err error
		files[i], err = docfile.Read(path, a.Stdin)
		if err != nil {
			return err
		}
	}
	result, err := importer.Import(files, resource.Ref{Project: project})
	if err != nil {
		return err
	}
	a.WarnAbout(result.Documents...)
	a.WarnEach(result.Skipped)
	if len(result.OtherKinds) > 0 {
		a.Notes.Linef("Other kinds are skipped: %s.", strings.Join(result.OtherKinds, ", "))
	}
	return a.WriteDocuments(result.Documents, "", nil)
}
