package resource

import (
	"slices"

	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/schema"
)

// Kind is the type of a resource or of a document.
type Kind string

// These kinds belong to no service, and appear only in audit entries and alerts.
const (
	Project Kind = "Project"
	LogSink Kind = "LogSink"
)

// definitions are in the order in which they were registered.
var definitions []*Definition

// Register adds a service's kinds, each parent before its children. Call it only at the start of a program, since the list has no lock.
func Register(kinds ...*Definition) {
	for _, d := range kinds {
		d.root, d.levels = d.Kind, slices.Concat([]string{"project"}, d.Scope, []string{"name"})
		if parent := d.Parent.Definition(); d.Parent != "" {
			d.root, d.levels = parent.root, append(parent.childLevels(), "name")
		}
		definitions = append(definitions, d)
	}
}

// Definition is all that is known of a kind of resource. It is shared, so callers must not change it.
type Definition struct {
	Kind Kind
	// Parent is empty for the root of a family.
	Parent Kind
	// Noun is what alerts call one resource of the kind. It is also the field in which a child's document names its parent.
	Noun string
	// Word starts a root's REF, as in sql/P/I, and follows the parent in a child's, as in sql/P/I/users/U.
	Word string
	// Scope has the levels between a root's project and its name, such as location.
	Scope []string
	// FreeName is set if a name may be any printable text.
	FreeName bool
	// Account marks a login, which has a host and a password.
	Account bool
	// Redundant marks a child whose work moves to the others of its kind, so that only the loss of the last one pages.
	Redundant bool
	// Shortens, if set, reports whether the API may list this name in the shortened form that is given as listed.
	Shortens func(name, listed string) bool

	// Schema is nil for a kind that has no document and no status.
	Schema   func() *schema.Field
	External External
	Rules    *diff.Rules
	Chosen   Choices
	// OptIn is the variable that lists the projects in which the kind may be written. Without a variable, the kind is watch-only.
	OptIn    string
	Password PasswordUse
	// Labels and Protection are the paths of those fields, if the kind has them.
	Labels, Protection string
	// Required is the field without which a resource cannot be created, if there is such a field.
	Required string
	// NeedsAPI kinds cannot exist in a project whose API is off.
	NeedsAPI bool
	// Placeholder names the child that comes with a new parent, and that Terraform removes straight away.
	Placeholder string
	// BuiltIn, if set, reports whether the service reserves this name, given the parent's live configuration.
	BuiltIn func(name string, parent map[string]any) bool
	// NotRebuilt says what stays lost when a resource is rebuilt from its configuration.
	NotRebuilt string

	root   Kind
	levels []string
}

// childLevels are the kind's levels as a child names them: with the Noun in place of name.
func (d *Definition) childLevels() []string {
	return append(slices.Clone(d.levels[:len(d.levels)-1]), d.Noun)
}

// Levels are the document fields that name a resource of the kind, from project down to name. Callers must not change them.
func (k Kind) Levels() []string { return k.Definition().levels }

// Root is the kind at the top of k's family. It is empty for a kind that is in none.
func (k Kind) Root() Kind { return k.Definition().root }

// Roots returns the kinds that are at the top of a family.
func Roots() []Kind {
	return slices.DeleteFunc(Declarable(), func(k Kind) bool { return k.Root() != k })
}

// PasswordUse says when a document's passwordSecret applies. It is empty for a kind that has no password.
type PasswordUse string

// A password is set either only at creation, or whenever its secret has a new version.
const (
	PasswordAtCreation PasswordUse = "at creation"
	PasswordKept       PasswordUse = "kept"
)

// Choices says which of a kind's fields adopt puts in a document. It is an allow-list, so that a field which
// Google adds, and may change by itself, stays out until it is listed.
type Choices struct {
	// Kept fields are declared with all that is beneath them.
	Kept []string
	// Defaults are what the server fills in, as JSON with lists sorted.
	Defaults map[string]string
	// OnByDefault are switches that somebody turned off if a read lacks them.
	OnByDefault []string
	// Unless leaves a field out while it has no effect, or while the server changes it by itself.
	Unless Conditions
	// SystemLabels are the prefixes of the labels that the service adds.
	SystemLabels []string
}

// Conditions maps the path of a field to a test of the live resource.
type Conditions = map[string]func(live map[string]any) bool

// IsOn is the condition that a switch is on.
func IsOn(path string) func(map[string]any) bool {
	return func(live map[string]any) bool { return schema.Get(live, path) == true }
}

var undefined Definition

// Definition returns the kind's definition, which is blank for a kind that no service has registered.
func (k Kind) Definition() *Definition {
	return find(func(d *Definition) bool { return d.Kind == k })
}

func find(fits func(*Definition) bool) *Definition {
	if i := slices.IndexFunc(definitions, fits); i >= 0 {
		return definitions[i]
	}
	return &undefined
}

// KindWhere returns the first kind whose definition fits, or "".
func KindWhere(fits func(*Definition) bool) Kind { return find(fits).Kind }

// Declarable returns the kinds that a document can declare.
func Declarable() (kinds []Kind) {
	for _, d := range definitions {
		if d.Kind.HasStatus() {
			kinds = append(kinds, d.Kind)
		}
	}
	return kinds
}

// Nouns returns the nouns of the kinds whose definitions fit.
func Nouns(fits func(*Definition) bool) (nouns []string) {
	for _, d := range definitions {
		if fits(d) && !slices.Contains(nouns, d.Noun) {
			nouns = append(nouns, d.Noun)
		}
	}
	return nouns
}

// RootNoun is what alerts call the root of k's family.
func (k Kind) RootNoun() string { return k.Root().Definition().Noun }

// IsWatchOnly reports whether Holdfast can neither repair nor recover a resource of the kind.
func (k Kind) IsWatchOnly() bool { return k.HasStatus() && k.Definition().OptIn == "" }

// HasStatus reports whether resources of the kind are read, have a stored status and can be declared.
func (k Kind) HasStatus() bool { return k.Definition().Schema != nil }

// Schema describes the kind's spec. It is nil for a kind that no document can declare.
func (k Kind) Schema() *schema.Field {
	if !k.HasStatus() {
		return nil
	}
	return k.Definition().Schema()
}

// ParentField is the field in which a child names its parent. It is empty for a root.
func (k Kind) ParentField() string { return k.Definition().Parent.Definition().Noun }

// ListsAs reports whether the API may list a resource that has this name under the name listed.
func (k Kind) ListsAs(name, listed string) bool {
	shortens := k.Definition().Shortens
	return name == listed || shortens != nil && shortens(name, listed)
}

// DiffTarget is the resource as the differ needs to know it.
func (r Ref) DiffTarget() diff.Target {
	target := diff.Target{Schema: r.Kind.Schema(), Rules: r.Kind.Definition().Rules, Project: r.Project, Name: r.Name, Host: r.Host}
	if r.Kind.Definition().Parent != "" {
		target.ParentName = r.Parent().Name
	}
	return target
}

// Writable has the projects in which each kind may be written; "*" stands for all.
type Writable map[Kind][]string

// OptedIn builds a Writable by calling projects with the OptIn variable of each kind that has one.
func OptedIn(projects func(variable string) []string) Writable {
	writable := Writable{}
	for _, d := range definitions {
		if d.OptIn != "" {
			writable[d.Kind] = projects(d.OptIn)
		}
	}
	return writable
}

// Everywhere is the Writable of a deployment that has opted into everything.
func Everywhere() Writable { return OptedIn(func(string) []string { return []string{"*"} }) }

// Allows reports whether resources of this kind may be written in this project.
func (w Writable) Allows(kind Kind, project string) bool {
	return slices.Contains(w[kind], project) || slices.Contains(w[kind], "*")
}

// AllowsFamily reports whether a root of this kind, or any of its children, may be written anywhere.
func (w Writable) AllowsFamily(root Kind) bool {
	return KindWhere(func(d *Definition) bool { return d.root == root && len(w[d.Kind]) > 0 }) != ""
}

// KeepsPassword reports whether the document's secret goes on applying after creation.
func (d *Desired) KeepsPassword() bool {
	return d.PasswordSecret != "" && d.Kind.Definition().Password == PasswordKept
}
