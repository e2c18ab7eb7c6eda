package audit

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func listed(operationType string) SQLOperation {
	return SQLOperation{
		Name: "op-1", OperationType: operationType, Status: "PENDING", User: "dev@example.com",
		InsertTime: "2027-01-04T12:00:00Z", TargetID: "orders", TargetProject: "acme",
	}
}

func TestAListedOperationReadsLikeItsAuditEntry(t *testing.T) {
	for operationType, method := range map[string]string{
		"CREATE_REPLICA": "instances.create", "UPDATE": "instances.update", "DELETE": "instances.delete", "RESTORE_VOLUME": "instances.restoreBackup",
		"UPDATE_USER": "users.update", "DELETE_DATABASE": "databases.delete", "BACKUP_VOLUME": "backupRuns.create", "DELETE_BACKUP": "backupRuns.delete",
	} {
		got, _ := FromSQLOperation(listed(operationType))
		if diff := cmp.Diff(mustParse(t, sqlEntry(method)), got); diff != "" {
			t.Errorf("%s: %s", operationType, diff)
		}
	}
}

func TestAFailedAutomatedBackup(t *testing.T) {
	var raw SQLOperation
	if err := json.Unmarshal([]byte(`{"name":"op-1","operationType":"BACKUP_VOLUME","status":"DONE","backupContext":{"backupId":"17"},
		"insertTime":"2027-01-04T12:00:00Z","endTime":"2027-01-04T12:01:00Z","error":{"errors":[{"code":"INTERNAL_ERROR"}]},
		"targetLink":"https://sqladmin.example.com/v1/projects/acme/instances/orders"}`), &raw); err != nil {
		t.Fatal(err)
	}
	op, _ := FromSQLOperation(raw)
	if op.String() != "sql/acme/orders/backups/17" || !op.System || op.Outcome != Failed || op.Error != "INTERNAL_ERROR" || op.End != noon.Add(time.Minute) {
		t.Errorf("got %#v", op)
	}
}

func TestOtherOperationTypes(t *testing.T) {
	for operationType, system := range map[string]bool{"MAINTENANCE": true, "DELETE_SOMETHING_NEW": false} {
		if op, ok := FromSQLOperation(listed(operationType)); !ok || op.Verb != Other || op.System != system {
			t.Errorf("%s: got %#v", operationType, op)
		}
	}
	unsafe := listed("DELETE")
	unsafe.TargetID = "../other"
	for _, raw := range []SQLOperation{listed("EXPORT"), unsafe, {}} {
		if _, ok := FromSQLOperation(raw); ok {
			t.Errorf("accepted %+v", raw)
		}
	}
}
