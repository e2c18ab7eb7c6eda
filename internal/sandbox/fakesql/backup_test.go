package fakesql_test

import (
	"fmt"
	"testing"
	"time"

	sqladmin "google.golang.org/api/sqladmin/v1"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
)

const (
	day  = 24 * time.Hour
	runs = orders + "/backupRuns"

	// The clock starts an hour before this instance's backup.
	backedUp = `{"name":"orders","databaseVersion":"POSTGRES_15","settings":{"tier":"db-g1-small",
		"backupConfiguration":{"enabled":true,"startTime":"13:00","backupRetentionSettings":{"retainedBackups":2}}}}`
)

func TestDailyBackupsRunAreRetainedAndCanFail(t *testing.T) {
	c := newCloud(t, backedUp)
	c.advance(time.Hour)
	c.has(c.get(runs), fields{"items.0.status": "RUNNING"})
	c.refuses("PATCH", orders, `{}`, 409, "operationInProgress")
	c.takeEntries()
	c.advance(2*day + time.Minute)
	c.has(c.takeEntries()[0], fields{"protoPayload.methodName": "cloudsql.instances.automatedBackup", "protoPayload.metadata.windowStatus": "STATUS_SUCCEEDED"})
	c.SetBackupsFail(true)
	c.advance(day)
	var got []string
	for _, run := range must(c.api.BackupRuns.List(project, "orders").Do()).Items {
		got = append(got, run.StartTime[:16]+" "+run.Status)
	}
	c.equal(got, []string{"2027-01-07T13:00 FAILED", "2027-01-06T13:00 SUCCESSFUL", "2027-01-05T13:00 SUCCESSFUL"})
}

func TestAnotherOperationPutsABackupOff(t *testing.T) {
	c := newCloud(t, backedUp)
	c.advance(time.Hour - 10*time.Second)
	c.do("PATCH", orders, `{}`)
	c.has(c.get(runs), fields{"items.0.status": "SUCCESSFUL", "items.0.startTime": "2027-01-04T13:01:00.000000Z"})

	c.inject(&fakeapi.Fault{HangOperation: true})
	c.do("PATCH", orders, `{}`)
	c.advance(day + 3*time.Hour)
	c.has(c.get(runs), fields{"items.0.status": "ENQUEUED"})
	c.advance(time.Hour)
	c.has(c.get(runs), fields{"items.0.status": "SKIPPED"})
}

func TestWhichBackupsOutliveTheInstance(t *testing.T) {
	for _, tc := range []struct {
		settings, query string
		want            []string
	}{
		{"", "", nil},
		{"", "?enableFinalBackup=True", []string{"FINAL"}},
		{`"finalBackupConfig":{"enabled":true},"retainBackupsOnDelete":true`, "", []string{"FINAL", "AUTOMATED"}},
	} {
		c := newCloud(t, backedUp)
		c.do("PATCH", orders, settings(tc.settings))
		c.advance(2 * time.Hour)
		c.do("DELETE", orders+tc.query, "")
		var got []string
		for _, b := range must(c.api.Backups.ListBackups("projects/acme").Filter("instance:orders").Do()).Backups {
			got = append(got, b.Type)
		}
		c.equal(got, tc.want)
		c.has(c.get("backups?filter=instance:other"), fields{"backups": nil})
		c.advance(31 * day)
		c.has(c.get("backups"), fields{"backups": nil})
	}
}

func TestRestore(t *testing.T) {
	c := newCloud(t, postgres)
	c.do("POST", orders+"/databases", `{"name":"app"}`)
	id := must(c.api.BackupRuns.Insert(project, "orders", &sqladmin.BackupRun{}).Do()).BackupContext.BackupId
	c.advance(time.Minute)
	c.do("DELETE", orders+"/databases/app", "")
	c.do("POST", orders+"/restoreBackup", fmt.Sprintf(`{"restoreBackupContext":{"backupRunId":"%d"}}`, id))
	c.has(c.get(orders+"/databases/app"), fields{"instance": "orders"})
	c.do("DELETE", fmt.Sprint(runs, "/", id), "")
	c.has(c.get(runs), fields{"items": nil})

	c.do("DELETE", orders+"?enableFinalBackup=true", "")
	final := must(c.api.Backups.ListBackups("projects/acme").Do()).Backups[0].Name
	must(c.api.Instances.RestoreBackup(project, "rescued", &sqladmin.InstancesRestoreBackupRequest{Backup: final}).Do())
	c.advance(3 * time.Minute)
	c.has(c.get("instances/rescued/databases/app"), fields{"instance": "rescued"})
	must(c.api.Backups.DeleteBackup(final).Do())
	c.advance(time.Minute)
	c.equal(refusal(c.api.Backups.GetBackup(final).Do()), "404 backupRunDoesNotExist")
}

func TestAFinalBackupCanOutlastItsDeletion(t *testing.T) {
	c := newCloud(t, backedUp)
	c.SetFinalBackupLag(time.Hour)
	c.do("DELETE", orders+"?enableFinalBackup=true", "")
	for _, want := range []string{"RUNNING", "SUCCESSFUL"} {
		c.advance(40 * time.Minute)
		c.equal(must(c.api.Backups.ListBackups("projects/" + project).Do()).Backups[0].State, want)
	}
}
