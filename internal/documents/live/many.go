package live

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/documents/docfile"
)

// Saved is what a file of many descriptions holds.
type Saved struct {
	Resources []Described
	// Skipped counts the Asset Inventory records of other types, and of deletions.
	Skipped int
	// Faults say why entries could not be read.
	Faults []error
	// Incomplete is set if a list reply says that something may be missing from it, such as a location that did not answer.
	Incomplete bool
	// Pages has each list reply, except an empty list's.
	Pages   []Page
	entries int
	// list is the List of the latest entry, until its reply has been noted.
	list string
}

// Page is one list reply. The pages of one list have the same List, as far as their entries show. An empty page has none.
type Page struct {
	List   string
	IsLast bool
}

// Described is one resource. Its fields are kept as JSON, since they take ten times the memory once decoded.
type Described struct {
	resource.Ref
	text []byte
}

// Fields decodes the description.
func (d Described) Fields() (fields map[string]any) {
	_ = json.Unmarshal(d.text, &fields) // It was encoded from such a map.
	return fields
}

// These limits apply to one file. They bound the time and memory that a file of very many small entries takes.
const (
	maxEntries   = 1_000_000
	maxResources = 100_000
	maxFaults    = 20
	// maxValues is for one description in JSON, or one document in YAML.
	maxValues = 125_000
)

// ReadMany reads descriptions, list replies and Asset Inventory records: JSON, JSON Lines or YAML, alone or in arrays.
// project is used for a description that names no project.
func ReadMany(path string, stdin io.Reader, project string) (saved Saved, err error) {
	err = docfile.Stream(path, stdin, func(name string, text io.Reader) error {
		return readValues(name, text, func(value any) error { return saved.add(name, project, value) })
	})
	return saved, err
}

// listed returns the entries of a list reply, or nil, and whether the reply says that some may be missing.
func (f File) listed() (entries any, missing bool) {
	entries, missing = f.Fields["items"], len(diff.List(f.Fields["warnings"])) > 0
	for _, kind := range resource.Declarable() {
		if keys := kind.Definition().External; keys.ListKey != "" {
			entries, missing = cmp.Or(entries, f.field(keys.ListKey)), missing || len(diff.List(f.field(keys.MissingKey))) > 0
		}
	}
	return cmp.Or(entries, f.Fields["assets"]), missing
}

func (s *Saved) add(name, project string, value any) error {
	s.entries++
	if s.entries > maxEntries {
		return fmt.Errorf("%s has more than the limit of %d entries: split it", name, maxEntries)
	}
	if items, isList := value.([]any); isList {
		for _, item := range items {
			if err := s.add(name, project, item); err != nil {
				return err
			}
		}
		return nil
	}
	fields, isObject := value.(map[string]any)
	file := File{fmt.Sprintf("%s: entry %d", name, len(s.Resources)+len(s.Faults)+s.Skipped+1), fields}
	switch {
	case !isObject:
		return s.addFault(fmt.Errorf("%s is no description of a resource: save it with --format=json", file.Name))
	case file.isList():
		return s.addPage(name, project, file)
	case file.isOtherAsset():
		s.Skipped, s.list = s.Skipped+1, assetList
		return nil
	case len(s.Resources) == maxResources:
		return fmt.Errorf("%s describes more than the limit of %d resources: split it", name, maxResources)
	}
	described, err := file.describe(project)
	if err != nil {
		return s.addFault(err)
	}
	s.Resources, s.list = append(s.Resources, described), assetList
	if file.assetType() == "" {
		s.list = string(described.Kind) + " " + described.Project
	}
	return nil
}

// assetList is the List of every Asset Inventory reply, since one may span kinds and projects.
const assetList = "assets"

// addFault gives up on a file that has many, since that is probably not a file of descriptions.
func (s *Saved) addFault(err error) error {
	s.Faults = append(s.Faults, err)
	if len(s.Faults) > maxFaults {
		return s.Faults[0]
	}
	return nil
}

// addPage adds a list reply. If the reply was read as a stream, its entries have just been added and it no longer has them.
func (s *Saved) addPage(name, project string, reply File) error {
	entries, missing := reply.listed()
	err := s.add(name, project, diff.List(entries))
	if isLast := diff.Text(reply.field("nextPageToken")) == ""; s.list != "" || !isLast {
		s.Pages = append(s.Pages, Page{s.list, isLast})
	}
	s.Incomplete, s.list = s.Incomplete || missing, ""
	return err
}

// isList reports whether the file is a list reply, which leaves out its list if that is empty.
func (f File) isList() bool {
	if f.Fields["name"] != nil {
		return false
	}
	entries, _ := f.listed()
	explicit := entries != nil || strings.HasSuffix(f.text("kind"), "List")
	return explicit || f.text("kind") == "" && f.otherFields() == 0
}

func (f File) assetType() string {
	name, _ := f.record().field("assetType").(string)
	return name
}

func (f File) isOtherAsset() bool {
	assetType := f.assetType()
	kind := resource.KindWhere(func(d *resource.Definition) bool { return d.External.AssetType == assetType })
	return assetType != "" && (kind == "" || f.Fields["deleted"] == true)
}

func (f File) describe(project string) (Described, error) {
	// An Asset Inventory record has the project's id in its own name.
	named := File{Fields: map[string]any{"selfLink": f.record().text("name")}}.Ref()
	f, err := f.unwrapped()
	if err != nil {
		return Described{}, err
	}
	own := f.Ref()
	kind := cmp.Or(own.Kind, named.Kind)
	if kind == "" {
		kind = slices.MaxFunc(resource.Roots(), func(a, b resource.Kind) int { return f.fieldsOf(a) - f.fieldsOf(b) })
	}
	own.Kind, named.Kind = kind, kind
	named.Project, named.Location = cmp.Or(named.Project, project), cmp.Or(named.Location, f.text("zone"))
	path := own.Path()
	for i, name := range named.Path() {
		path[i] = cmp.Or(path[i], name)
	}
	ref := resource.NewRef(kind, path...)
	ref.Host = own.Host
	if err := f.mismatch(ref); err != nil {
		return Described{}, fmt.Errorf("%s %w", f.Name, err)
	}
	for _, field := range kind.Definition().External.Always {
		if f.Fields[field] == nil {
			return Described{}, fmt.Errorf("%s has no %s, and whatever else it lacks would seem to be switched off: save it whole, with --format=json", f.Name, field)
		}
	}
	if ref.Project == "" {
		return Described{}, fmt.Errorf("%s names no project's id: give one with --project", f.Name)
	}
	if err := ref.Check(); err != nil {
		return Described{}, fmt.Errorf("%s does not say which %s it is: %w", f.Name, ref.Kind, err)
	}
	text, err := json.Marshal(f.Fields)
	return Described{ref, text}, err
}
