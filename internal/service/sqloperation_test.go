package service_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
)

func listed(operationType string) cloudsql.Operation {
	return cloudsql.Operation{
		Name: "op-1", OperationType: operationType, Status: "PENDING", User: "dev@example.com",
		InsertTime: "2027-01-04T12:00:00Z", TargetID: "orders", TargetProject: "acme",
	}
}

func TestAListedOperationReadsLikeItsAuditEntry(t *testing.T) {
	for operationType, method := range map[string]string{
		"CREATE_REPLICA": "instances.create", "UPDATE": "instances.update", "DELETE": "instances.delete", "RESTORE_VOLUME": "instances.restoreBackup",
		"UPDATE_USER": "users.update", "DELETE_DATABASE": "databases.delete", "BACKUP_VOLUME": "backupRuns.create", "DELETE_BACKUP": "backupRuns.delete",
	} {
		got, _ := cloudsql.FromOperation(listed(operationType))
		if diff := cmp.Diff(mustParse(t, sqlEntry(method)), got); diff != "" {
			t.Errorf("%s: %s", operationType, diff)
		}
	}
}

func TestAFailedAutomatedBackup(t *testing.T) {
	var raw cloudsql.Operation
	if err := json.Unmarshal([]byte(`{"name":"op-1","operationType":"BACKUP_VOLUME","status":"DONE","backupContext":{"backupId":"17"},
		"insertTime":"2027-01-04T12:00:00Z","endTime":"2027-01-04T12:01:00Z","error":{"errors":[{"code":"INTERNAL_ERROR"}]},
		"targetLink":"https://sqladmin.example.com/v1/projects/acme/instances/orders"}`), &raw); err != nil {
		t.Fatal(err)
	}
	op, _ := cloudsql.FromOperation(raw)
	if op.String() != "sql/acme/orders/backups/17" || !op.System || op.Outcome != audit.Failed || op.Error != "INTERNAL_ERROR" || op.End != noon.Add(time.Minute) {
		t.Errorf("got %#v", op)
	}
}

func TestOtherOperationTypes(t *testing.T) {
	for operationType, system := range map[string]bool{"MAINTENANCE": true, "DELETE_SOMETHING_NEW": false} {
		if op, ok := cloudsql.FromOperation(listed(operationType)); !ok || op.Verb != audit.Other || op.System != system {
			t.Errorf("%s: got %#v", operationType, op)
		}
	}
	unsafe := listed("DELETE")
	unsafe.TargetID = "../other"
	for _, raw := range []cloudsql.Operation{listed("EXPORT"), unsafe, {}} {
		if _, ok := cloudsql.FromOperation(raw); ok {
			t.Errorf("accepted %+v", raw)
		}
	}
}
