package audit

import (
	"cmp"
	"strings"

	"github.com/holdfast/holdfast/internal/core/resource"
)

const automatedBackup = "instances.automatedBackup"

var (
	sqlVerbs = map[string]Verb{"create": Create, "insert": Create, "update": Update, "patch": Update, "delete": Delete}
	sqlHints = map[string]Hint{
		"users.update": HintPassword, "instances.restoreBackup": HintRestore,
		"instances.promoteReplica": HintPromote, "instances.switchover": HintPromote,
	}
	// sqlUses are the calls that use an instance's data and leave its configuration alone.
	sqlUses = map[string]bool{"connect": true, "login": true, "query": true, "executeSql": true, "export": true}
)

// sqlMethod tells what a method such as instances.update does. It reports false for one that is not watched.
func sqlMethod(method string) (Operation, bool) {
	collection, action, _ := strings.Cut(method, ".")
	kind := auditedAs(collection)
	if kind == "" || sqlUses[action] || hasAnyPrefix(action, "get", "list") {
		return Operation{}, false
	}
	op := Operation{Ref: resource.Ref{Kind: kind}, Method: method, Verb: cmp.Or(sqlVerbs[action], Other), Hint: sqlHints[method]}
	if method == automatedBackup {
		op.Kind, op.Verb, op.System = resource.SQLBackup, Create, true
	}
	return op, true
}

func (e logEntry) sqlCall() (Operation, error) {
	op, watched := sqlMethod(strings.TrimPrefix(e.method, "cloudsql."))
	// The console logs its check of whether an instance could be created as a create.
	if !watched || e.request.contains("@type", "VerifyEligibility") || e.response.contains("@type", "VerifyEligibility") {
		return Operation{}, ErrIgnored
	}
	// The project of a domain-scoped "example.com:P:I" has a colon of its own.
	project, instance := cutLast(e.qualifiedInstance(op), ':')
	op.Project = cmp.Or(e.project(), project)
	op.Instance = instance
	switch op.Kind {
	case resource.SQLInstance:
		op.Instance, op.Name = "", instance
		op.Copy = e.sqlCopy(op)
		if op.Verb == Update {
			op.Hint, op.Fields = e.instanceUpdateHint(), e.instanceFields()
		}
		if op.Hint == HintRestore {
			op.Backup = e.restoredBackup(op.Ref)
		}
	case resource.SQLDatabase:
		op.Name = e.sqlChild("databases", e.request.text("database"), e.request.text("body", "name"))
	case resource.SQLUser:
		op.Name = e.sqlChild("users", e.request.text("name"), e.request.text("body", "name"))
		op.Host = resource.UserHost(cmp.Or(e.request.text("host"), e.request.text("body", "host")))
		if op.Verb == Update && e.grantsRoles() {
			op.Hint = HintRoles
		}
	case resource.SQLBackup:
		op.Name = e.sqlChild("backups", e.sqlChild("backupRuns", e.request.text("id"), e.response.text("backupContext", "backupId")),
			member("backups", e.request.text("name"), e.request.text("backup", "name"), e.response.text("backupContext", "name")))
	}
	return op, checkSQLRef(op.Ref)
}

// restoredBackup names the backup in a request to restore one to target. A backup with no other owner is the target's own.
func (e logEntry) restoredBackup(target resource.Ref) string {
	body := e.request.at("body")
	context := body.at("restoreBackupContext")
	if id := context.text("backupRunId"); id != "" {
		project, instance := cmp.Or(context.text("project"), target.Project), cmp.Or(context.text("instanceId"), target.Name)
		return resource.Ref{Kind: resource.SQLBackup, Project: project, Instance: instance, Name: id}.String()
	}
	return cmp.Or(body.text("backup"), body.text("backupdrBackup"))
}

// qualifiedInstance returns "I" or "P:I". Which field holds it has changed over the years, and differs between first and last entries.
func (e logEntry) qualifiedInstance(op Operation) string {
	if id := e.labels.text("database_id"); id != "" && !strings.HasSuffix(id, ":") {
		return id
	}
	name := cmp.Or(
		member("instances", e.payload.text("resourceName")),
		member("instances", e.authorized()...),
		e.request.text("instance"),
		e.request.text("backup", "instance"),
		e.response.text("targetId"),
		e.request.text("resource", "instanceName", "instanceId"),
	)
	if name == "" && op.Kind == resource.SQLInstance && op.Verb == Create {
		return e.request.text("body", "name")
	}
	return name
}

// sqlChild returns the first name given outright, or else one from the entry's paths.
func (e logEntry) sqlChild(collection string, given ...string) string {
	if name := cmp.Or(given...); name != "" {
		return name
	}
	return cmp.Or(member(collection, e.response.text("targetLink"), e.payload.text("resourceName")), member(collection, e.authorized()...))
}

func checkSQLRef(ref resource.Ref) error {
	if err := checkProject(ref.Project); err != nil {
		return err
	}
	// A backup can outlive its instance, and then belongs to the project.
	if ref.Kind == resource.SQLBackup && ref.Instance == "" {
		return nil
	}
	return checkName("instance", ref.Root().Name)
}
