package cloudsql

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/resource"
)

const (
	automatedBackup = "instances.automatedBackup"
	blueGreen       = "blueGreenDeployments"
)

// Audit reads Cloud SQL's entries. The sink leaves out automated backups, which the sweep lists instead.
var Audit = audit.Source{
	Root: Instance, Service: "cloudsql.googleapis.com", MethodPrefix: "cloudsql.", AgentDomain: "gcp-sa-cloud-sql.iam.gserviceaccount.com",
	Methods: regexp.MustCompile(`^cloudsql[.](instances|databases|users|backupRuns|backups|blueGreenDeployments)[.]`),
	Except:  regexp.MustCompile(`[.](get.*|list.*|connect|login|query|executeSql|export|automatedBackup)$`),
	Read:    readEntry, CannotChange: cannotChange, Probe: markProbe, HasRefName: hasRunID,
	ReadListed: audit.ListedAs[Operation]("operationType"),
	FieldNames: `activationPolicy availabilityType backupContext backupdrBackup backupId backupRunId backupStartTime cloneContext database_id
		databaseRoles deletionProtectionEnabled destinationInstanceName destinationProject instanceId instanceName pointInTime
		restoreBackupContext revokeExistingRoles settingsVersion targetId userLabels windowStatus`,
}

// hasRunID reports whether ref names a backup by its number. Some entries have only its UID.
func hasRunID(ref resource.Ref) bool {
	return ref.Kind == Backup && ref.Name != "" && strings.Trim(ref.Name, "0123456789") == ""
}

var (
	auditedKinds = map[string]resource.Kind{
		"instances": Instance, "databases": Database, "users": User, "backupRuns": Backup, "backups": Backup, blueGreen: Instance,
	}
	verbs = map[string]audit.Verb{"create": audit.Create, "insert": audit.Create, "update": audit.Update, "patch": audit.Update, "delete": audit.Delete}
	hints = map[string]audit.Hint{
		"users.update": audit.HintPassword, "instances.restoreBackup": audit.HintRestore,
		"instances.promoteReplica": audit.HintPromote, "instances.switchover": audit.HintPromote,
	}
	// dataUses are the calls that use an instance's data and leave its configuration alone.
	dataUses = map[string]bool{"connect": true, "login": true, "query": true, "executeSql": true, "export": true}
)

// readMethod fills in what a method such as instances.update does. It reports false for a method that is not watched.
func readMethod(method string, op *audit.Operation) bool {
	collection, action, _ := strings.Cut(method, ".")
	kind := auditedKinds[collection]
	if kind == "" || dataUses[action] || audit.HasAnyPrefix(action, "get", "list") {
		return false
	}
	op.Kind, op.Method, op.Verb, op.Hint = kind, method, cmp.Or(verbs[action], audit.Other), hints[method]
	if method == automatedBackup {
		op.Kind, op.Verb, op.System = Backup, audit.Create, true
	}
	if collection == blueGreen {
		// Deleting a deployment may delete either of its instances or neither, and the request names none.
		op.Verb, op.Hint = audit.Other, audit.HintIndirect
	}
	return true
}

func readEntry(e *audit.LogEntry, op *audit.Operation) error {
	watched := readMethod(strings.TrimPrefix(e.Method, "cloudsql."), op)
	// The console logs its check of whether an instance could be created as a create.
	if !watched || e.Request.Contains("@type", "VerifyEligibility") || e.Response.Contains("@type", "VerifyEligibility") {
		return audit.ErrIgnored
	}
	// An automated backup's entry has its start, and its failure, in the metadata.
	op.Time = e.Metadata.Time("backupStartTime")
	switch window := e.Metadata.Text("windowStatus"); window {
	case "STATUS_FAILED", "STATUS_ATTEMPT_FAILED", "STATUS_SKIPPED":
		op.Outcome, op.Error = audit.Failed, cmp.Or(e.Metadata.Text("message"), window)
	}
	// The project of a domain-scoped "example.com:P:I" has a colon of its own.
	project, instance := audit.CutLast(qualifiedInstance(e, op), ':')
	op.Project = cmp.Or(e.Project(), project)
	op.Instance = instance
	if op.Hint == audit.HintIndirect && audit.CheckName("instance", instance) != nil {
		op.Ref = resource.ProjectRef(op.Project)
		return audit.CheckProject(op.Project)
	}
	switch op.Kind {
	case Instance:
		op.Instance, op.Name = "", instance
		op.Copy = copyOf(e, op)
		if op.Verb == audit.Update {
			op.Hint, op.Fields = instanceUpdateHint(e), instanceFields(e)
		}
		if op.Hint == audit.HintRestore {
			op.Backup = restoredBackup(e, op.Ref)
		}
	case Database:
		op.Name = childName(e, "databases", e.Request.Text("database"), e.Request.Text("body", "name"))
	case User:
		op.Name = childName(e, "users", e.Request.Text("name"), e.Request.Text("body", "name"))
		op.Host = resource.UserHost(cmp.Or(e.Request.Text("host"), e.Request.Text("body", "host")))
		if op.Verb == audit.Update && grantsRoles(e) {
			op.Hint = audit.HintRoles
		}
	case Backup:
		op.Name = childName(e, "backups", childName(e, "backupRuns", e.Request.Text("id"), e.Response.Text("backupContext", "backupId")),
			audit.Member("backups", e.Request.Text("name"), e.Request.Text("backup", "name"), e.Response.Text("backupContext", "name")))
	}
	return checkRef(op.Ref)
}

// restoredBackup names the backup in a request to restore target. If the request names no source instance, the backup is the target's.
func restoredBackup(e *audit.LogEntry, target resource.Ref) string {
	body := e.Request.At("body")
	context := body.At("restoreBackupContext")
	if id := context.Text("backupRunId"); id != "" {
		project, instance := cmp.Or(context.Text("project"), target.Project), cmp.Or(context.Text("instanceId"), target.Name)
		return resource.Ref{Kind: Backup, Project: project, Instance: instance, Name: id}.String()
	}
	return cmp.Or(body.Text("backup"), body.Text("backupdrBackup"))
}

// qualifiedInstance returns "I" or "P:I". Which field holds it has changed over the years, and differs between first and last entries.
func qualifiedInstance(e *audit.LogEntry, op *audit.Operation) string {
	if id := e.Labels.Text("database_id"); id != "" && !strings.HasSuffix(id, ":") {
		return id
	}
	name := cmp.Or(
		audit.Member("instances", e.Payload.Text("resourceName")),
		audit.Member("instances", e.Authorized()...),
		e.Request.Text("instance"),
		e.Request.Text("backup", "instance"),
		e.Response.Text("targetId"),
		e.Request.Text("resource", "instanceName", "instanceId"),
	)
	if name == "" && op.Kind == Instance && op.Verb == audit.Create {
		return e.Request.Text("body", "name")
	}
	return name
}

// childName returns the first of the given names that is set, or else a name from the entry's paths.
func childName(e *audit.LogEntry, collection string, given ...string) string {
	if name := cmp.Or(given...); name != "" {
		return name
	}
	return cmp.Or(audit.Member(collection, e.Response.Text("targetLink"), e.Payload.Text("resourceName")), audit.Member(collection, e.Authorized()...))
}

func checkRef(ref resource.Ref) error {
	if err := audit.CheckProject(ref.Project); err != nil {
		return err
	}
	switch {
	case ref.Kind == Instance:
		return audit.CheckName("instance", ref.Name)
	case ref.Kind == Backup && ref.Instance == "":
		return nil // A backup can outlive its instance, and then belongs to the project.
	}
	return audit.CheckName("instance", ref.Instance)
}

// copyOf describes a clone or a restore, if the entry has its request. Google does not say which instance a clone's entry is filed under.
func copyOf(e *audit.LogEntry, op *audit.Operation) *audit.Copy {
	instance := func(project, name string) resource.Ref {
		ref := resource.Ref{Kind: op.Kind, Project: cmp.Or(project, op.Project), Name: name}
		if checkRef(ref) != nil {
			return resource.Ref{}
		}
		return ref
	}
	body := e.Request.At("body")
	if clone := body.At("cloneContext"); clone.Exists() {
		return &audit.Copy{
			From: instance(e.Request.Text("project"), cmp.Or(e.Request.Text("instance"), op.Name)),
			To:   instance(clone.Text("destinationProject"), clone.Text("destinationInstanceName")),
			AsOf: audit.ParseTime(clone.Text("pointInTime")),
		}
	}
	if restore := body.At("restoreBackupContext"); op.Hint == audit.HintRestore && body.Exists() {
		return &audit.Copy{From: instance(restore.Text("project"), restore.Text("instanceId")), To: op.Ref, Backup: body.Text("backup")}
	}
	return nil
}
