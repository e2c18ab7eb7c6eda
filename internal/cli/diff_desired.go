package cli

import (
	"cmp"
	"fmt"
	"os"
	"slices"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/documents/importer"
)

// desiredFor reads what path declares for a live resource: its one document, or the resource that matches among another tool's.
func (a *app) desiredFor(path string, live map[string]any, project string) (*resource.Desired, error) {
	options := resource.ReadOptions{IgnorePasswords: true}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		documents, err := a.load([]string{path}, options)
		if err != nil {
			return nil, err
		}
		return onlyDesired(path, documents)
	}
	file, err := a.readWhole(path)
	if err != nil {
		return nil, err
	}
	if importer.Recognizes(file) {
		return a.importedFor(file, live, project)
	}
	documents, err := resource.Read(file.Name, file.Data, options)
	for _, doc := range documents {
		a.warnEach(doc.Warnings)
	}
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

func (a *app) importedFor(file importer.File, live map[string]any, project string) (*resource.Desired, error) {
	defaults := importer.Described(live)
	defaults.Project = cmp.Or(project, defaults.Project)
	result, err := importer.Import([]importer.File{file}, defaults)
	if err != nil {
		return nil, err
	}
	a.warnEach(result.Skipped)
	doc, err := result.Pick(live)
	if err != nil {
		return nil, fmt.Errorf("%s %w", file.Name, err)
	}
	a.warnEach(doc.Warnings)
	return doc.Desired, nil
}
