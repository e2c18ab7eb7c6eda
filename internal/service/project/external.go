// Package project has what Holdfast knows of a project, its billing and its APIs: how each is lost, what is lost with it, and how it is recovered.
package project

import (
	"cmp"
	"path"
	"slices"

	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
)

// Dependencies are the Terraform resources that can delete a project, unlink its billing or disable an API.
var Dependencies = []resource.TerraformDependency{
	{
		Type: "google_project", Form: "project/*", Identify: projectName, Supports: holds, TakesBackups: true,
		// Providers before 6.0 have skip_delete in place of deletion_policy.
		IsLost:      func(attributes map[string]any) bool { return attributes["skip_delete"] != true },
		Consequence: "Its instances and clusters go with it, and so do their standard backups. Deletion protection does not stop that.",
	},
	billing("google_project", nil, false),
	billing("google_billing_project_info", func(attributes map[string]any) bool { return attributes["billing_account"] != "" }, true),
	{
		Type: "google_project_service", Form: "projects/*/services/*", Identify: apiName, IsLost: disablesNeededAPI,
		Verb: "disable", Participle: "disabled",
		Consequence: "With the GKE API off, the project's clusters are suspended, and deleted after 30 days.",
		Supports: func(name resource.DependencyName, ref resource.Ref, config any) bool {
			return holds(name, ref, config) && needsAPI(ref.Kind.Definition(), name.Ref.Name, true)
		},
	},
}

func billing(typeName string, isLost func(map[string]any) bool, atCreation bool) resource.TerraformDependency {
	return resource.TerraformDependency{
		Type: typeName, Form: "projects/*/billingInfo", Identify: billingName, IsLost: isLost, Supports: holds,
		Triggers: []resource.Trigger{{Argument: "billing_account", To: "", AtCreation: atCreation, Outcome: resource.Disables, Consequence: "unlinks it"}},
		Verb:     "unlink", Participle: "unlinked",
		Consequence: "Without billing, the project's instances and clusters stop, and are later deleted. Deletion protection does not stop that.",
	}
}

// idOf reads a project's id, which the provider also takes as projects/ID.
func idOf(attributes map[string]any) (string, bool) {
	id := cmp.Or(diff.Text(attributes["project_id"]), diff.Text(attributes["project"]))
	return path.Base(id), id != ""
}

func projectName(attributes map[string]any) (resource.DependencyName, bool) {
	id, named := idOf(attributes)
	ref := resource.ProjectRef(id)
	return resource.DependencyName{Ref: ref, Full: ref.String()}, named
}

func billingName(attributes map[string]any) (resource.DependencyName, bool) {
	id, named := idOf(attributes)
	return resource.DependencyName{
		Ref: resource.Ref{Kind: Billing, Project: id, Name: id}, Full: BillingNeed(id).Name, Parent: resource.ProjectRef(id).String(),
	}, named
}

func apiName(attributes map[string]any) (resource.DependencyName, bool) {
	id, named := idOf(attributes)
	api := diff.Text(attributes["service"])
	return resource.DependencyName{
		Ref: resource.Ref{Kind: API, Project: id, Name: api}, Full: apiNeed(id, api).Name, Parent: resource.ProjectRef(id).String(),
	}, named
}

func holds(name resource.DependencyName, ref resource.Ref, _ any) bool {
	return ref.IsRoot() && ref.Project == name.Ref.Project
}

// disablesNeededAPI counts an API that a needed one depends on only with disable_dependent_services, since Google refuses the call without it.
func disablesNeededAPI(attributes map[string]any) bool {
	api, withDependents := diff.Text(attributes["service"]), attributes["disable_dependent_services"] == true
	needing := resource.KindWhere(func(d *resource.Definition) bool { return needsAPI(d, api, withDependents) })
	return attributes["disable_on_destroy"] == true && needing != ""
}

func needsAPI(d *resource.Definition, api string, indirectly bool) bool {
	own := d.External.Terraform
	return api != "" && own.API == api || indirectly && slices.Contains(own.APINeeds, api)
}
