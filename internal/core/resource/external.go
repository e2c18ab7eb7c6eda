package resource

import (
	"regexp"
	"strings"
)

// External says how a kind appears in files that other tools write: saved descriptions, manifests, and Terraform's state and plans.
type External struct {
	// APIKind is the kind field of the API's JSON. A description that has none is recognised by its selfLink.
	APIKind string
	// Always are fields that every whole description has. No setting can show that, since the API leaves out those that are off.
	Always []string
	// Link matches the end of a resource's URL, with a group for each of the kind's Levels.
	Link *regexp.Regexp
	// NamesParent is set if a description has the kind's ParentField.
	NamesParent bool
	// AssetType is the kind's name in Cloud Asset Inventory.
	AssetType string
	// ListKey holds the entries of a list reply, if "items" does not. MissingKey holds the locations that did not answer.
	ListKey, MissingKey string
	// Manifests are the Config Connector and Crossplane types, each as the first word of an API group, a slash and a kind.
	Manifests  []string
	Terraform  Terraform
	Conversion Conversion
}

// Terraform describes a kind's resource in Terraform's Google provider.
type Terraform struct {
	Type string
	// ImportID has a {placeholder} for each of the kind's Levels, and {host} for an account.
	ImportID string
	// Block is the block that declares the kind inside its parent's resource, if there is one.
	Block string
	// Primary is the argument in which a replica names its primary.
	Primary string
	// Computed are the attributes that the provider or the server fills in, beyond the API's output-only fields.
	Computed []string
	// Unread are the arguments that an import does not read back, so that Terraform would replace or overwrite the resource.
	Unread []string
	// IgnoreChanges are the arguments that may differ after any rebuild, and would force a replacement or a deletion.
	IgnoreChanges []string
	// ImportsParentName is set if an import records only the parent's name, which the provider takes to differ from the parent's id.
	ImportsParentName bool

	// Triggers are the arguments whose update does what the differ cannot see in the API's fields.
	Triggers []Trigger
	// Weakest has the least safe value of each argument that a safeguard depends on. Its paths have no indices.
	Weakest map[string]any
	// Restart says what the differ's effect of that name does to the kind, if that is not "restarts it".
	Restart string
	// ParentArguments maps the parent's arguments that configure the kind's Placeholder to the kind's own names for them.
	ParentArguments map[string]string
	// API is the service without which the kind is suspended, and APINeeds are the services that it depends on.
	API      string
	APINeeds []string
}

// Conversion turns other tools' fields into the API's. Config Connector and upjet inherit Terraform's names.
// The tools' names are written in camel case here, and are matched through FoldName.
type Conversion struct {
	// Renames maps a path in the API to the tools' names for it. A row applies within any object that has the path and lacks the name.
	// A path that ends in a dot leads to an object in which the field keeps its name.
	Renames map[string][]string
	// Reshapes convert the values that differ from the API's in more than name.
	Reshapes map[string]func(*Node) *Node
	// References maps the API's name for a field to the type of object that a manifest may refer to in its place.
	References map[string]Referent
	// EnabledByPresence are the blocks that switch a feature on by being there, where the API wants enabled: true.
	EnabledByPresence []string
	// Instructions tell a tool what to do, and describe nothing that could be read back.
	Instructions []string
	// Secrets are dropped wherever they appear, as password is for every kind.
	Secrets []string
	// ExplicitZeros are the API's fields, as parent.name, in which false or 0 in Terraform's state is a choice and not an unset argument.
	ExplicitZeros []string
	// Before edits the fields of the tool's object. After does to the converted spec what the tool does before it calls the API.
	Before func(fields map[string]*Node, from Origin)
	After  func(spec map[string]any, from Origin)
}

// Origin describes the object that is being converted.
type Origin struct {
	Ref Ref
	// IsState is set for Terraform's state. ViaProvider is set for every tool that calls the API through Terraform's provider.
	IsState, ViaProvider bool
	Annotations          *Node
}

// Referent is a type of Kubernetes object that a manifest may refer to.
type Referent struct {
	// Kinds are the type's names in Config Connector and Crossplane.
	Kinds []string
	// Format is the API's name for such an object.
	Format string
}

// Several services refer to these types.
var (
	VPCNetwork = Referent{[]string{"ComputeNetwork", "Network"}, "projects/{project}/global/networks/{name}"}
	CryptoKey  = Referent{[]string{"KMSCryptoKey", "CryptoKey"}, "{keyRing}/cryptoKeys/{name}"}
)

// FoldName removes the case and underscores by which the tools' names for one field differ.
func FoldName(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

// ParseLink returns the resource of this kind that a URL or a path names, and whether it names one.
func (k Kind) ParseLink(link string) (Ref, bool) {
	if pattern := k.Definition().External.Link; pattern != nil && pattern.MatchString(link) {
		return NewRef(k, pattern.FindStringSubmatch(link)[1:]...), true
	}
	return Ref{}, false
}
