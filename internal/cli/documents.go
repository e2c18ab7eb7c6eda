package cli

import (
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/documents/docfile"
)

// load reads documents and prints their warnings.
func (a *app) load(paths []string, options resource.ReadOptions) ([]resource.Document, error) {
	documents, err := docfile.Load(paths, a.Stdin, options)
	a.warnAbout(documents...)
	return documents, err
}

func (a *app) warnAbout(documents ...resource.Document) {
	for _, doc := range documents {
		a.warnEach(doc.Warnings)
	}
}

// documentRow names a document in JSON. A Hold has its own kind, and the names of the resource it holds.
type documentRow struct {
	Kind     resource.Kind `json:"kind,omitempty"`
	Project  string        `json:"project,omitempty"`
	Instance string        `json:"instance,omitempty"`
	Location string        `json:"location,omitempty"`
	Cluster  string        `json:"cluster,omitempty"`
	Name     string        `json:"name,omitempty"`
	Resource string        `json:"resource,omitempty"`
	Policy   string        `json:"policy,omitempty"`
	Source   string        `json:"source,omitempty"`
}

func newDocumentRow(doc resource.Document) documentRow {
	ref := doc.Target
	row := documentRow{
		Kind: doc.Kind, Project: ref.Project, Instance: ref.Instance, Location: ref.Location, Cluster: ref.Cluster, Name: ref.Name,
		Source: doc.Source,
	}
	if ref != (resource.Ref{}) {
		row.Resource = ref.String()
	}
	if doc.Kind == resource.KindPolicy {
		row.Name = doc.PolicyName
	} else if doc.Exemption != nil {
		row.Policy, row.Resource = doc.PolicyName, doc.Exemption.Resource
	}
	return row
}
