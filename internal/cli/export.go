package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/documents/docfile"
)

func (a *app) exportCommand() *cobra.Command {
	var folder string
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Write the stored documents as YAML",
		Long: `Print every stored document, or write them to a folder. Applying the result changes nothing.
A document that is invalid, or shares its resource with another, is reported and stays where it is; the command then exits 1.`,
		Example: `  holdfast export > desired.yaml
  holdfast export --dir desired`,
		Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.connect(cmd.Context(), func(ctx context.Context, d deployment) error {
				stored, err := d.Documents(ctx, "")
				if err != nil {
					return err
				}
				sound, faults := soundDocuments(stored)
				return errors.Join(append(faults, a.writeDocuments(sound, folder))...)
			})
		},
	}
	withFolder(cmd, &folder)
	return a.withHome(cmd)
}

// soundDocuments returns, in order of subject, the stored documents that apply would take back, and what is wrong with the others.
func soundDocuments(stored []resource.Document) (sound []resource.Document, faults []error) {
	bySubject := map[string][]resource.Document{}
	for _, doc := range stored {
		bySubject[doc.Subject()] = append(bySubject[doc.Subject()], doc)
		// Its content is never shown: what makes it invalid may be a password.
		for _, problem := range errorLines(doc.Err) {
			faults = append(faults, fmt.Errorf("desired/%s is invalid, and is left in Firestore: %s", doc.ID, problem))
		}
	}
	for _, subject := range slices.Sorted(maps.Keys(bySubject)) {
		twins := bySubject[subject]
		switch {
		case !slices.ContainsFunc(twins, func(doc resource.Document) bool { return doc.Err == nil }):
		case len(twins) == 1:
			sound = append(sound, twins[0])
		default:
			ids := each(twins, func(doc resource.Document) string { return "desired/" + doc.ID })
			faults = append(faults, fmt.Errorf("%s are about the same thing, and are left in Firestore: keep one", strings.Join(ids, " and ")))
		}
	}
	return sound, faults
}

func withFolder(cmd *cobra.Command, folder *string) {
	cmd.Flags().StringVar(folder, "dir", "", "write a YAML file for each instance or cluster into this new or empty `FOLDER`, and list the files")
}

// writeDocuments prints documents or, given a folder, saves them there and prints the files' names.
func (a *app) writeDocuments(documents []resource.Document, folder string) error {
	return a.writeDocumentsBy(docfile.WriteFolder, documents, folder)
}

func (a *app) writeDocumentsBy(save func(string, []resource.Document) ([]string, error), documents []resource.Document, folder string) error {
	if len(documents) == 0 {
		a.warnf("there is no document to write")
	}
	if folder != "" {
		paths, err := save(folder, documents)
		return emitRows(a, paths, err, "No file was written.", func(paths []string) {
			for _, path := range paths {
				a.out.Linef("%s", path)
			}
		})
	}
	if a.format == formatJSON {
		return a.emit(each(documents, func(doc resource.Document) map[string]any { return doc.Fields }), nil)
	}
	text, err := docfile.YAML(documents)
	if err == nil {
		_, err = a.Stdout.Write(text)
	}
	return err
}
