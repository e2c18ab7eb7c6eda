package command

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/documents/docfile"
)

// Load reads documents and prints their warnings.
func (a *App) Load(paths []string, options resource.ReadOptions) ([]resource.Document, error) {
	documents, err := docfile.Load(paths, a.Stdin, options)
	a.WarnAbout(documents...)
	return documents, err
}

// WarnAbout prints the warnings of documents that have been read.
func (a *App) WarnAbout(documents ...resource.Document) {
	for _, doc := range documents {
		a.WarnEach(doc.Warnings)
	}
}

// DocumentRow names a document in JSON. A Hold has its own kind, and the names of the resource it holds.
type DocumentRow struct {
	Kind     resource.Kind `json:"kind,omitempty"`
	Project  string        `json:"project,omitempty"`
	Instance string        `json:"instance,omitempty"`
	Location string        `json:"location,omitempty"`
	Cluster  string        `json:"cluster,omitempty"`
	Parents  string        `json:"parents,omitempty"`
	Name     string        `json:"name,omitempty"`
	Host     string        `json:"host,omitempty"`
	Resource string        `json:"resource,omitempty"`
	Policy   string        `json:"policy,omitempty"`
	Source   string        `json:"source,omitempty"`
}

// NewDocumentRow names a document as JSON does.
func NewDocumentRow(doc resource.Document) DocumentRow {
	ref := doc.Target
	row := DocumentRow{
		Kind: doc.Kind, Project: ref.Project, Instance: ref.Instance, Location: ref.Location, Cluster: ref.Cluster,
		Parents: ref.Parents, Name: ref.Name, Host: ref.Host, Source: doc.Source,
	}
	if ref != (resource.Ref{}) {
		row.Resource = ref.String()
	}
	switch {
	case doc.Exemption != nil:
		row.Policy, row.Resource = doc.PolicyName, doc.Exemption.Resource
	case doc.IsFleetWide():
		// An exemption that was named on the command line has only that name.
		row.Name = doc.PolicyName
	}
	return row
}

// ValidDocuments returns the stored documents that apply would accept, in order of subject, and the problems of the others.
func ValidDocuments(stored []resource.Document) (valid []resource.Document, problems []error) {
	bySubject := map[string][]resource.Document{}
	for _, doc := range stored {
		bySubject[doc.Subject()] = append(bySubject[doc.Subject()], doc)
		// An invalid document's content is never shown, since it may hold a password.
		for _, problem := range ErrorLines(doc.Err) {
			problems = append(problems, fmt.Errorf("desired/%s is invalid, and is left in Firestore: %s", doc.ID, problem))
		}
	}
	for _, subject := range slices.Sorted(maps.Keys(bySubject)) {
		duplicates := bySubject[subject]
		switch {
		case !slices.ContainsFunc(duplicates, func(doc resource.Document) bool { return doc.Err == nil }):
		case len(duplicates) == 1:
			valid = append(valid, duplicates[0])
		default:
			ids := Each(duplicates, func(doc resource.Document) string { return "desired/" + doc.ID })
			problems = append(problems, fmt.Errorf("%s are about the same thing, and are left in Firestore: keep one", strings.Join(ids, " and ")))
		}
	}
	return valid, problems
}

// WriteDocuments prints documents or, given a folder, has save write them there and prints the files' names.
func (a *App) WriteDocuments(documents []resource.Document, folder string, save func(string, []resource.Document) ([]string, error)) error {
	if len(documents) == 0 {
		a.Warnf("there is no document to write")
	}
	if folder != "" {
		paths, err := save(folder, documents)
		return EmitRows(a, paths, err, "No file was written.", func(paths []string) {
			for _, path := range paths {
				a.Out.Linef("%s", path)
			}
		})
	}
	if a.Format == FormatJSON {
		return a.Emit(Each(documents, func(doc resource.Document) map[string]any { return doc.Fields }), nil)
	}
	text, err := docfile.YAML(documents)
	if err == nil {
		_, err = a.Stdout.Write(text)
	}
	return err
}

// Prunable returns the stored documents that --prune removes.
// It keeps to the projects in which the input declares something, so that one team's folder never prunes another's.
// Holds and the Config are never pruned: they are set in emergencies, and removing them would let writes resume.
// Policies belong to no project, so they and their exemptions are pruned only by an input that has a policy.
func Prunable(stored, input []resource.Document) []resource.Document {
	projects, subjects, hasPolicy := map[string]bool{}, map[string]bool{}, false
	for _, doc := range input {
		subjects[doc.Subject()] = true
		hasPolicy = hasPolicy || doc.Policy != nil
		if doc.Desired != nil {
			projects[doc.Target.Project] = true
		}
	}
	return slices.DeleteFunc(stored, func(doc resource.Document) bool {
		inScope := doc.Desired != nil && projects[doc.Target.Project] || doc.IsFleetWide() && hasPolicy
		return !inScope || subjects[doc.Subject()]
	})
}
