package offline

import (
	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cli/command"
	"github.com/holdfast/holdfast/internal/documents/docschema"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

func (a *app) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of documents, for editors",
		Long: `Print a JSON Schema with which an editor can complete and check documents. For YAML's language server, start each file with
  # yaml-language-server: $schema=../holdfast.schema.json
Keep the schema outside the documents' folder, where every .json file is read as a document.`,
		Example: "  holdfast schema > holdfast.schema.json",
		Args:    command.Takes(0, 0),
		RunE:    func(*cobra.Command, []string) error { return terminal.JSON(a.Stdout, docschema.Schema()) },
	}
}
