package store

import (
	"context"
	"slices"

	"cloud.google.com/go/firestore"

	"github.com/holdfast/holdfast/internal/resource"
)

// Documents returns the desired documents that declare a resource in project or, if it is empty, all of them.
func (s *Store) Documents(ctx context.Context, project string) ([]resource.Document, error) {
	query := s.desired().Query
	if project != "" {
		query = query.Where("project", "==", project)
	}
	snapshots, err := query.Documents(ctx).GetAll()
	return decodeDocuments(snapshots), err
}

// Document returns the desired document with this id, or nil.
func (s *Store) Document(ctx context.Context, id string) (*resource.Document, error) {
	snapshots, err := s.newTx(ctx, nil).get(s.desired().Doc(id))
	if len(snapshots) == 0 {
		return nil, err
	}
	return &decodeDocuments(snapshots)[0], nil
}

// documents finds what bears on a family by what the documents say, since people may store them under any id.
func (t *tx) documents(root resource.Ref) ([]resource.Document, error) {
	var declared, holds []*firestore.DocumentSnapshot
	readDeclared := func() (err error) {
		declared, err = t.query(t.store.desired().WhereEntity(declaring(root)))
		return err
	}
	readHolds := func() (err error) {
		if root != (resource.Ref{}) {
			// "0" follows "/", so this spans the root and every child.
			holds, err = t.query(t.store.desired().Where("resource", ">=", root.String()).Where("resource", "<", root.String()+"0"))
		}
		return err
	}
	if err := together(readHolds, readDeclared); err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(decodeDocuments(append(declared, holds...)), func(doc resource.Document) bool {
		repeated := seen[doc.ID]
		seen[doc.ID] = true
		return repeated || doc.Kind != resource.KindConfig && (doc.Target.Root() != root || root == resource.Ref{})
	}), nil
}

func declaring(root resource.Ref) firestore.EntityFilter {
	equals := func(field, value string) firestore.EntityFilter {
		return firestore.PropertyFilter{Path: field, Operator: "==", Value: value}
	}
	config := equals("kind", string(resource.KindConfig))
	if root == (resource.Ref{}) {
		return config
	}
	anyOf := firestore.OrFilter{Filters: []firestore.EntityFilter{config}}
	for _, field := range []string{"name", "instance", "cluster"} {
		anyOf.Filters = append(anyOf.Filters, firestore.AndFilter{
			Filters: []firestore.EntityFilter{equals("project", root.Project), equals(field, root.Name)},
		})
	}
	return anyOf
}

func (s *Store) desired() *firestore.CollectionRef { return s.client.Collection(DesiredCollection) }

func decodeDocuments(snapshots []*firestore.DocumentSnapshot) []resource.Document {
	documents := make([]resource.Document, len(snapshots))
	for i, snapshot := range snapshots {
		documents[i] = resource.Decode(snapshot.Ref.ID, snapshot.UpdateTime, snapshot.Data())
	}
	return documents
}
