package cloudsql

import (
	"cmp"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/resource"
)

// Operation mirrors the JSON of the Cloud SQL Admin API's Operation.
type Operation struct {
	Name          string `json:"name"`
	OperationType string `json:"operationType"`
	Status        string `json:"status"`
	User          string `json:"user"`
	InsertTime    string `json:"insertTime"`
	StartTime     string `json:"startTime"`
	EndTime       string `json:"endTime"`
	TargetID      string `json:"targetId"`
	TargetProject string `json:"targetProject"`
	TargetLink    string `json:"targetLink"`
	BackupContext struct {
		BackupID string `json:"backupId"`
		Name     string `json:"name"`
	} `json:"backupContext"`
	Error struct {
		Errors []OperationError `json:"errors"`
	} `json:"error"`
}

// OperationError is one reason why an operation failed.
type OperationError struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// operationMethods gives the method under which each type of operation is audited.
var operationMethods = map[string]string{
	"CREATE":                "instances.create",
	"CREATE_REPLICA":        "instances.create",
	"CREATE_READ_POOL":      "instances.create",
	"UPDATE":                "instances.update",
	"MAJOR_VERSION_UPGRADE": "instances.update",
	"DELETE":                "instances.delete",
	"CLONE":                 "instances.clone",
	"RESTART":               "instances.restart",
	"FAILOVER":              "instances.failover",
	"RESTORE_VOLUME":        "instances.restoreBackup",
	"PROMOTE_REPLICA":       "instances.promoteReplica",
	"SWITCHOVER":            "instances.switchover",
	"DEMOTE_MASTER":         "instances.demoteMaster",
	"START_REPLICA":         "instances.startReplica",
	"STOP_REPLICA":          "instances.stopReplica",
	"REENCRYPT":             "instances.reencrypt",
	"TRUNCATE_LOG":          "instances.truncateLog",
	"IMPORT":                "instances.import",
	"EXPORT":                "instances.export",
	"CREATE_DATABASE":       "databases.create",
	"UPDATE_DATABASE":       "databases.update",
	"DELETE_DATABASE":       "databases.delete",
	"CREATE_USER":           "users.create",
	"UPDATE_USER":           "users.update",
	"DELETE_USER":           "users.delete",
	"BACKUP_VOLUME":         "backupRuns.create",
	"UPDATE_BACKUP":         "backups.update",
	"DELETE_BACKUP":         "backupRuns.delete",
}

var maintenanceTypes = map[string]bool{"MAINTENANCE": true, "CLUSTER_MAINTENANCE": true, "AUTO_RESTART": true, "LOG_CLEANUP": true}

// FromOperation converts a listed operation to the form that its audit entries have. It reports false for an export,
// and for an operation with no id or no usable project or instance name.
func FromOperation(raw Operation) (audit.Operation, bool) {
	var op audit.Operation
	watched := raw.readCall(&op)
	op.ID, op.Principal = audit.Clip(raw.Name), audit.Clip(raw.User)
	op.System = op.System || audit.IsServiceAgent(op.Principal)
	op.Ref = raw.target(op.Kind)
	if !watched || op.ID == "" || checkRef(op.Ref) != nil {
		return audit.Operation{}, false
	}
	op.Time = cmp.Or(audit.ParseTime(raw.InsertTime), audit.ParseTime(raw.StartTime), audit.ParseTime(raw.EndTime))
	if op.Hint == audit.HintRestore {
		op.Backup = cmp.Or(raw.BackupContext.Name, raw.BackupContext.BackupID)
	}
	op.Outcome = audit.Started
	if raw.Status == "DONE" {
		op.Outcome, op.End = audit.Succeeded, cmp.Or(audit.ParseTime(raw.EndTime), op.Time)
		if failures := raw.Error.Errors; len(failures) > 0 {
			op.Outcome, op.Error = audit.Failed, audit.Clip(cmp.Or(failures[0].Message, failures[0].Code))
		}
	}
	op.Bound()
	return op, true
}

// Entry reads a listed operation as audit.Parse reads a log entry, with the same errors.
func (raw Operation) Entry() (audit.Entry, error) {
	if !raw.readCall(new(audit.Operation)) {
		return audit.Entry{}, audit.ErrIgnored
	}
	op, usable := FromOperation(raw)
	switch {
	case !usable:
		return audit.Entry{}, audit.Malformed("it is an operation with no usable name, targetProject or targetId")
	case op.Time.IsZero():
		return audit.Entry{}, audit.Malformed("it has no insertTime in RFC 3339 form")
	}
	return audit.Entry{Operation: op}, nil
}

func (raw Operation) readCall(op *audit.Operation) bool {
	if raw.OperationType == "BACKUP_VOLUME" && (raw.User == "" || audit.IsServiceAgent(raw.User)) {
		return readMethod(automatedBackup, op)
	}
	if method, known := operationMethods[raw.OperationType]; known {
		return readMethod(method, op)
	}
	op.Kind, op.Verb, op.Method, op.System = Instance, audit.Other, audit.Clip(raw.OperationType), maintenanceTypes[raw.OperationType]
	return true
}

func (raw Operation) target(kind resource.Kind) resource.Ref {
	link := audit.Clip(raw.TargetLink)
	_, instance := audit.CutLast(cmp.Or(raw.TargetID, audit.Member("instances", link)), ':')
	ref := resource.Ref{Kind: kind, Project: cmp.Or(raw.TargetProject, audit.Member("projects", link)), Instance: instance}
	switch kind {
	case Instance:
		ref.Instance, ref.Name = "", instance
	case Database:
		ref.Name = audit.Member("databases", link)
	case Backup:
		ref.Name = cmp.Or(audit.Clip(raw.BackupContext.BackupID), audit.Member("backups", audit.Clip(raw.BackupContext.Name), link))
	}
	return ref
}
