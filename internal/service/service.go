// Package service lists the services that Holdfast watches. Importing it registers them with the core, which names no service itself.
// Each service has a folder here, with its client in a folder beneath. The tests here run the core's engines on every service's rules.
package service

import (
	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
	"github.com/holdfast/holdfast/internal/service/gke"
	"github.com/holdfast/holdfast/internal/service/kms"
	"github.com/holdfast/holdfast/internal/service/project"
)

//go:generate go run ../../scripts/schemagen

// Service is the pure part of one of Google's services.
type Service struct {
	// Kinds has the root first.
	Kinds []*resource.Definition
	Audit audit.Source
	// Backups is nil for a service that has no backups.
	Backups cloud.BackupRules
	// Dependencies are the service's Terraform resources that other services' resources cannot survive without.
	Dependencies []resource.TerraformDependency
	// Needed has the rules of those dependencies in a running cloud.
	Needed []cloud.DependencyRules
}

func init() {
	Register(Service{Kinds: cloudsql.Kinds, Audit: cloudsql.Audit, Backups: cloudsql.Backups{}})
	Register(Service{Kinds: gke.Kinds, Audit: gke.Audit})
	Register(Service{Audit: project.Audit, Dependencies: project.Dependencies, Needed: project.Rules})
	Register(Service{Audit: project.BillingAudit})
	Register(Service{Audit: project.APIAudit})
	Register(Service{Audit: kms.Audit, Dependencies: kms.Dependencies, Needed: []cloud.DependencyRules{kms.Rules}})
}

// KeySinkFilter is the filter of the sink in a project that is watched only for its keys.
func KeySinkFilter() string { return audit.FilterFor(project.Audit, kms.Audit) }

// Register adds a service. Call it only at the start of a program.
func Register(s Service) {
	resource.Register(s.Kinds...)
	resource.RegisterTerraformDependencies(s.Dependencies...)
	cloud.RegisterDependencies(s.Needed...)
	audit.Register(s.Audit)
	if s.Backups != nil {
		cloud.RegisterBackups(s.Backups)
	}
}
