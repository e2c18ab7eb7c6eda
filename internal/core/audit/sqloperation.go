package audit

import (
	"cmp"

	"github.com/holdfast/holdfast/internal/core/resource"
)

// SQLOperation mirrors the JSON of the Cloud SQL Admin API's Operation.
type SQLOperation struct {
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
		Errors []SQLOperationError `json:"errors"`
	} `json:"error"`
}

// SQLOperationError is one reason why an operation failed.
type SQLOperationError struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// sqlOperationMethods gives the method under which each type of operation is audited.
var sqlOperationMethods = map[string]string{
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

var sqlUpkeep = map[string]bool{"MAINTENANCE": true, "CLUSTER_MAINTENANCE": true, "AUTO_RESTART": true, "LOG_CLEANUP": true}

// FromSQLOperation tells an operation as its audit entries would. It reports false for an export,
// and for an operation with no id or no usable project or instance name.
func FromSQLOperation(raw SQLOperation) (Operation, bool) {
	op, watched := raw.call()
	op.ID, op.Principal = clip(raw.Name), clip(raw.User)
	op.System = op.System || isServiceAgent(op.Principal)
	op.Ref = raw.target(op.Kind)
	if !watched || op.ID == "" || checkSQLRef(op.Ref) != nil {
		return Operation{}, false
	}
	op.Time = cmp.Or(parseTime(raw.InsertTime), parseTime(raw.StartTime), parseTime(raw.EndTime))
	if op.Hint == HintRestore {
		op.Backup = cmp.Or(raw.BackupContext.Name, raw.BackupContext.BackupID)
	}
	op.Outcome = Started
	if raw.Status == "DONE" {
		op.Outcome, op.End = Succeeded, cmp.Or(parseTime(raw.EndTime), op.Time)
		if failures := raw.Error.Errors; len(failures) > 0 {
			op.Outcome, op.Error = Failed, clip(cmp.Or(failures[0].Message, failures[0].Code))
		}
	}
	return op.Bounded(), true
}

// Entry reads a listed operation as ParseEntry reads a log entry, with the same errors.
func (raw SQLOperation) Entry() (Entry, error) {
	if _, watched := raw.call(); !watched {
		return Entry{}, ErrIgnored
	}
	op, usable := FromSQLOperation(raw)
	switch {
	case !usable:
		return Entry{}, malformed("it is an operation with no usable name, targetProject or targetId")
	case op.Time.IsZero():
		return Entry{}, malformed("it has no insertTime in RFC 3339 form")
	}
	return Entry{Operation: op}, nil
}

func (raw SQLOperation) call() (Operation, bool) {
	if raw.OperationType == "BACKUP_VOLUME" && (raw.User == "" || isServiceAgent(raw.User)) {
		return sqlMethod(automatedBackup)
	}
	if method, known := sqlOperationMethods[raw.OperationType]; known {
		return sqlMethod(method)
	}
	ref := resource.Ref{Kind: resource.SQLInstance}
	return Operation{Ref: ref, Verb: Other, Method: clip(raw.OperationType), System: sqlUpkeep[raw.OperationType]}, true
}

func (raw SQLOperation) target(kind resource.Kind) resource.Ref {
	link := clip(raw.TargetLink)
	_, instance := cutLast(cmp.Or(raw.TargetID, member("instances", link)), ':')
	ref := resource.Ref{Kind: kind, Project: cmp.Or(raw.TargetProject, member("projects", link)), Instance: instance}
	switch kind {
	case resource.SQLInstance:
		ref.Instance, ref.Name = "", instance
	case resource.SQLDatabase:
		ref.Name = member("databases", link)
	case resource.SQLBackup:
		ref.Name = cmp.Or(clip(raw.BackupContext.BackupID), member("backups", clip(raw.BackupContext.Name), link))
	}
	return ref
}
