package resource

import (
	"path"
	"slices"
	"strings"
)

// Trigger is an argument of a Terraform resource whose change makes the provider do more than store a setting.
type Trigger struct {
	// Argument is a path of names and indices, as in a plan's replace_paths.
	Argument string
	// To is the value that sets the trigger off. If To is nil, any new value that is not empty does.
	To any
	// If, if set, narrows the trigger by the resource's attributes.
	If func(before, after map[string]any) bool
	// AtCreation is set if creating the resource with the value To has the same outcome.
	AtCreation bool
	Outcome    Outcome
	// Consequence completes the sentence "The argument changes, which …".
	Consequence string
	// Field, if set, is the API's field whose downtime the trigger reports in place of the differ.
	Field string
}

// Outcome is what a Trigger does.
type Outcome int

// The outcomes.
const (
	Overwrites Outcome = iota + 1
	// DeletesPlaceholder deletes the child that came with the resource.
	DeletesPlaceholder
	// Disables puts a dependency out of service.
	Disables
	Disrupts
	// Weakens takes away a safeguard that no read of the resource shows.
	Weakens
	// Resets replaces something other than data, such as a password. That is often meant, so it gets a warning and no row.
	Resets
)

// TerraformDependency is a Terraform resource that has no kind of its own, and whose loss takes watched resources with it.
type TerraformDependency struct {
	Type string
	// Form is the shape of the dependency's names, with * for each variable part.
	Form string
	// Identify returns false if the attributes do not say which dependency this is.
	Identify func(attributes map[string]any) (DependencyName, bool)
	// IsLost reports whether destroying a resource with these attributes affects the dependency. It is nil if that never does.
	IsLost   func(attributes map[string]any) bool
	Triggers []Trigger
	// Verb and Participle name the loss, as in "unlink" and "unlinked". They are empty for a deletion.
	Verb, Participle string
	// Consequence is a sentence on what follows from the loss.
	Consequence string
	// Supports reports whether a watched resource needs the dependency. config is in Terraform's shape or the API's.
	Supports func(name DependencyName, ref Ref, config any) bool
	// TakesBackups is set if the backups of those resources are lost too.
	TakesBackups bool
}

// DependencyName identifies a project, a key or the like.
type DependencyName struct {
	Ref Ref
	// Full is the name that is printed. Parent, if set, is the full name of what it is part of.
	Full, Parent string
}

var terraformDependencies []TerraformDependency

// RegisterTerraformDependencies adds a service's dependencies. Call it only at the start of a program.
func RegisterTerraformDependencies(dependencies ...TerraformDependency) {
	terraformDependencies = append(terraformDependencies, dependencies...)
}

// TerraformDependencies returns the dependencies that a type of resource manages.
func TerraformDependencies(typeName string) (found []TerraformDependency) {
	for _, d := range terraformDependencies {
		if d.Type == typeName {
			found = append(found, d)
		}
	}
	return found
}

// IsTerraformDependencyPattern reports whether a glob is well formed and has the shape of some dependency's names.
func IsTerraformDependencyPattern(pattern string) bool {
	_, err := path.Match(pattern, "")
	return err == nil && slices.ContainsFunc(terraformDependencies, func(d TerraformDependency) bool {
		return slices.EqualFunc(strings.Split(d.Form, "/"), strings.Split(pattern, "/"), func(form, given string) bool { return form == "*" || form == given })
	})
}
