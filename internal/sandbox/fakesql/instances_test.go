package fakesql_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	sqladmin "google.golang.org/api/sqladmin/v1"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
)

func TestAnInstanceIsCreatedDeletedAndCreatedAgain(t *testing.T) {
	c := newCloud(t)
	body := &sqladmin.DatabaseInstance{Name: "orders", Settings: &sqladmin.Settings{Tier: "db-f1-micro"}}
	insert, get := c.api.Instances.Insert(project, body), c.api.Instances.Get(project, "orders")
	c.equal(refusal(get.Do()), "404 instanceDoesNotExist")
	c.equal(c.Projects(), []string(nil))

	op := must(insert.Do())
	c.equal([]string{op.Status, op.User, must(get.Do()).State}, []string{"PENDING", caller, "PENDING_CREATE"})
	c.equal(refusal(insert.Do()), "409 instanceAlreadyExists")
	c.equal(refusal(c.api.Instances.Delete(project, "orders").Do()), "409 operationInProgress")
	due, _ := c.Next()
	c.equal(due, time.Date(2027, 1, 4, 12, 3, 0, 0, time.UTC))
	c.advance(3 * time.Minute)
	first := must(get.Do())
	c.equal([]any{first.State, first.Settings.SettingsVersion, first.Settings.DataDiskSizeGb}, []any{"RUNNABLE", int64(1), int64(10)})
	c.equal(must(c.api.Operations.Get(project, op.Name).Do()).Status, "DONE")

	must(c.api.Instances.Delete(project, "orders").Do())
	c.advance(90 * time.Second)
	c.equal(refusal(get.Do()), "404 instanceDoesNotExist")
	var kinds []string
	c.check(c.api.Operations.List(project).Instance("orders").MaxResults(1).Pages(t.Context(), func(page *sqladmin.OperationsListResponse) error {
		kinds = append(kinds, page.Items[0].OperationType)
		return nil
	}))
	c.equal(kinds, []string{"DELETE", "CREATE"})

	must(insert.Do())
	if must(get.Do()).CreateTime == first.CreateTime {
		t.Error("the new instance has the old one's createTime")
	}
}

func TestPatchMergesObjectsReplacesListsAndShowsWhenDone(t *testing.T) {
	c := newCloud(t, postgres)
	c.do("PATCH", orders, settings(`"userLabels":{"a":"1","b":"2"},"databaseFlags":[{"name":"jit","value":"on"}]`))
	patch := &sqladmin.Settings{
		UserLabels: map[string]string{"c": "3"}, NullFields: []string{"UserLabels.a"},
		DatabaseFlags: []*sqladmin.DatabaseFlags{{Name: "work_mem", Value: "64"}},
	}
	must(c.api.Instances.Patch(project, "orders", &sqladmin.DatabaseInstance{Settings: patch}).Do())
	c.has(c.get(orders), fields{"settings.userLabels.a": "1"})
	c.advance(30 * time.Second)
	c.has(c.get(orders), fields{
		"settings.userLabels": map[string]any{"b": "2", "c": "3"}, "settings.tier": "db-g1-small",
		"settings.databaseFlags.0.name": "work_mem", "settings.databaseFlags.1": nil,
	})
	c.has(c.do("PATCH", orders, `{}`), fields{"operationType": "UPDATE"})
	c.has(c.get(orders), fields{"settings.settingsVersion": "4"})
}

func TestValuesReadBackAsTheServiceSpellsThem(t *testing.T) {
	for _, tc := range []struct {
		sent, path string
		want       any
	}{
		{`"ipConfiguration":{"privateNetwork":"default"}`, "ipConfiguration.privateNetwork", "projects/acme/global/networks/default"},
		{`"ipConfiguration":{"privateNetwork":"https://www.googleapis.com/compute/v1/projects/host/global/networks/n"}`, "ipConfiguration.privateNetwork", "projects/host/global/networks/n"},
		{`"ipConfiguration":{"requireSsl":true}`, "ipConfiguration.sslMode", "TRUSTED_CLIENT_CERTIFICATE_REQUIRED"},
		{`"locationPreference":{"secondaryZone":"europe-west1-d"}`, "locationPreference.secondaryZone", nil},
		{`"backupConfiguration":{"pointInTimeRecoveryEnabled":true}`, "backupConfiguration.replicationLogArchivingEnabled", true},
		{`"backupConfiguration":{"binaryLogEnabled":false}`, "backupConfiguration.binaryLogEnabled", nil},
		{`"backupConfiguration":{"location":"eu"}`, "backupConfiguration.location", nil},
		{`"backupConfiguration":{"startTime":"2:30"}`, "backupConfiguration.startTime", "02:30"},
		{`"insightsConfig":{"recordClientAddress":false}`, "insightsConfig.recordClientAddress", nil},
		{`"dataCacheConfig":{"dataCacheEnabled":false}`, "dataCacheConfig", nil},
		{`"databaseFlags":[]`, "databaseFlags", nil},
		{`"dataDiskSizeGb":20.0`, "dataDiskSizeGb", "20"},
		{`"maintenanceWindow":{"hour":"3"}`, "maintenanceWindow.hour", 3.0},
	} {
		c := newCloud(t, postgres)
		c.do("PATCH", orders, settings(tc.sent))
		c.has(c.get(orders), fields{"settings." + tc.path: tc.want})
	}
}

func TestBadUpdatesAreRefusedAndChangeNothing(t *testing.T) {
	c := newCloud(t, postgres)
	c.do("PATCH", orders, settings(`"dataDiskSizeGb":"50","ipConfiguration":{"privateNetwork":"default"}`))
	before := c.get(orders)
	for body, words := range map[string]string{
		`{"sqlNetworkArchitecture":"OLD_NETWORK_ARCHITECTURE"}`:               "old network architecture",
		`{"region":"us-east1"}`:                                               "region cannot be changed",
		`{"databaseVersion":"POSTGRES_14"}`:                                   "from POSTGRES_15 to POSTGRES_14",
		`{"databaseVersion":"POSTGRES_16","settings":{"tier":"db-f1-micro"}}`: "together with tier",
		`{"maintenanceVersion":"POSTGRES_15_2.R20200101.00_01"}`:              "not available",
		`[]`:                                                                         "not one JSON object",
		settings(`"dataDiskType":"PD_HDD"`):                                          "dataDiskType cannot be changed",
		settings(`"dataDiskSizeGb":"20"`):                                            "cannot decrease",
		settings(`"dataDiskSizeGb":"big"`):                                           "settings.dataDiskSizeGb",
		settings(`"teir":"db-f1-micro"`):                                             "teir",
		settings(`"tier":"db-huge"`):                                                 "Invalid Tier",
		settings(`"edition":"ENTERPRISE_PLUS"`):                                      "Invalid Tier",
		settings(`"availabilityType":"GLOBAL"`):                                      "ZONAL, REGIONAL",
		settings(`"userLabels":{"Team":"x"}`):                                        "label",
		settings(`"databaseFlags":[{"name":"warp","value":"on"}]`):                   "invalidFlagName",
		settings(`"databaseFlags":[{"name":"jit","value":"true"}]`):                  "invalidFlagValue",
		settings(`"ipConfiguration":{"privateNetwork":""}`):                          "cannot be removed",
		settings(`"ipConfiguration":{"requireSsl":true,"sslMode":"ENCRYPTED_ONLY"}`): "conflict",
	} {
		c.refuses("PATCH", orders, body, 400, words)
	}
	c.equal(c.get(orders), before)
	c.refuses("POST", "instances", `{"name":"new","databaseVersion":"POSTGRES_16","settings":{"tier":"db-g1-small"}}`, 400, "ENTERPRISE_PLUS")
	c.refuses("POST", "instances", `{"name":"new","databaseVersion":"MYSQL_8_0","settings":{"tier":"db-g1-small","backupConfiguration":{"binaryLogEnabled":true}}}`,
		400, "Binary log must be disabled")
	c.refuses("POST", orders+"/demote", "", 501, "does not serve")
}

func TestSettingsVersion(t *testing.T) {
	c := newCloud(t, postgres)
	c.do("PATCH", orders, settings(`"userLabels":{"a":"1"},"connectorEnforcement":"REQUIRED"`))
	stale := settings(`"tier":"db-f1-micro","settingsVersion":"1"`)
	c.refuses("PUT", orders, settings(`"tier":"db-f1-micro"`), 400, "required")
	c.refuses("PUT", orders, stale, 412, "If-Match")
	c.do("PUT", orders, settings(`"tier":"db-f1-micro","settingsVersion":"2"`))
	c.has(c.get(orders), fields{"settings.userLabels": nil, "settings.connectorEnforcement": "REQUIRED"})
	c.do("PATCH", orders, stale)
	c.SetPatchChecksVersion(true)
	c.refuses("PATCH", orders, stale, 412, "staleData")
	c.do("PATCH", orders, `{}`)
}

func TestUpgradeMovesTheInstalledVersion(t *testing.T) {
	c := newCloud(t, mysql)
	c.refuses("PATCH", orders, `{"databaseVersion":"MYSQL_8_4"}`, 400, "cannot be changed")
	c.do("PATCH", orders, `{"databaseVersion":"MYSQL_8_0"}`)
	c.has(c.get(orders), fields{"databaseInstalledVersion": "MYSQL_8_0_40", "upgradableDatabaseVersions.0.name": "MYSQL_8_4"})
}

func TestAStoppedInstanceIsRunnableAndAcceptsOnlyAStart(t *testing.T) {
	c := newCloud(t, postgres)
	c.do("PATCH", orders, settings(`"activationPolicy":"NEVER"`))
	c.has(c.takeEntries()[1], fields{"protoPayload.metadata.intents.0.intent": "STOP_INSTANCE"})
	c.has(c.get(orders), fields{"state": "RUNNABLE"})
	c.refuses("GET", orders+"/users", "", 400, "instance is not running")
	c.refuses("POST", orders+"/restart", "", 400, "instance is not running")
	c.refuses("PATCH", orders, settings(`"activationPolicy":"ALWAYS","tier":"db-f1-micro"`), 400, "stopped")
	c.do("PATCH", orders, settings(`"activationPolicy":"ALWAYS"`))
	c.has(c.do("POST", orders+"/restart", ""), fields{"operationType": "RESTART"})
	c.check(c.SetState(project, "orders", "SUSPENDED"))
	c.refuses("PATCH", orders, `{}`, 409, "invalidState")
}

func TestProtectionAndReplicasBlockDeletion(t *testing.T) {
	c := newCloud(t, postgres)
	c.do("PATCH", orders, settings(`"deletionProtectionEnabled":true`))
	c.refuses("DELETE", orders, "", 400, "protected")
	c.do("PATCH", orders, settings(`"deletionProtectionEnabled":false`))
	c.do("POST", "instances", `{"name":"copy","masterInstanceName":"orders","settings":{"tier":"db-g1-small"}}`)
	c.has(c.get("instances/copy"), fields{"masterInstanceName": "acme:orders", "databaseVersion": "POSTGRES_15"})
	c.refuses("DELETE", orders, "", 400, "replicas")
	c.refuses("POST", "instances/copy/databases", `{"name":"app"}`, 400, "replica")
	c.do("POST", "instances/copy/promoteReplica", "")
	c.has(c.get("instances/copy"), fields{"masterInstanceName": nil, "instanceType": "CLOUD_SQL_INSTANCE"})
	c.do("DELETE", orders, "")
}

func TestListPagesAndWarnsOfUnreachableRegions(t *testing.T) {
	c := newCloud(t)
	for i, region := range []string{"us-east1", "us-west1", "us-east1", "us-east1"} {
		c.check(c.SeedInstance(project, &sqladmin.DatabaseInstance{Name: fmt.Sprint("db", i), Region: region, Settings: &sqladmin.Settings{Tier: "db-f1-micro"}}))
	}
	c.SetUnreachable("us-west1")
	var names []string
	c.check(c.api.Instances.List(project).MaxResults(2).Pages(t.Context(), func(page *sqladmin.InstancesListResponse) error {
		c.equal(page.Warnings[0].Code+" "+page.Warnings[0].Region, "REGION_UNREACHABLE us-west1")
		for _, in := range page.Items {
			names = append(names, in.Name)
		}
		return nil
	}))
	c.equal(names, []string{"db0", "db2", "db3"})
	c.refuses("GET", "instances/db1", "", 503, "unreachable")
	c.equal([]int{len(c.takeEntries()), len(c.Operations(project))}, []int{0, 0})
}

func TestFlagsSayWhichNeedARestart(t *testing.T) {
	c := newCloud(t)
	restarts := map[string]any{}
	for _, flag := range must(c.api.Flags.List().DatabaseVersion("POSTGRES_15").Do()).Items {
		restarts[flag.Name] = flag.RequiresRestart
	}
	c.equal([]any{restarts["max_connections"], restarts["work_mem"], restarts["sql_mode"]}, []any{true, false, nil})
}

func BenchmarkADayOfTenThousandInstances(b *testing.B) {
	c := newCloud(b)
	for i := range 10_000 {
		body := fmt.Sprintf(`{"name":"db%d","settings":{"tier":"db-f1-micro","backupConfiguration":{"enabled":true}}}`, i)
		c.check(c.SeedInstance(project, json.RawMessage(body)))
	}
	for b.Loop() {
		c.advance(24 * time.Hour)
		c.equal(len(c.takeEntries()), 10_000)
	}
}

func TestAFailoverSwapsARegionalInstancesZones(t *testing.T) {
	c := newCloud(t, backedUp)
	c.do("PATCH", orders, settings(`"availabilityType":"REGIONAL"`))
	before := must(c.api.Instances.Get(project, "orders").Do())
	c.do("POST", orders+"/failover", fmt.Sprintf(`{"failoverContext":{"settingsVersion":"%d"}}`, before.Settings.SettingsVersion))
	c.has(c.get(orders), fields{"gceZone": before.SecondaryGceZone, "secondaryGceZone": before.GceZone})
}

func TestAnUpdateThatEndsDuringASuspensionDoesNotHideIt(t *testing.T) {
	const billing = "projects/" + project + "/billingInfo"
	c := newCloud(t, postgres)
	c.send("PATCH", orders, settings(`"userLabels":{"team":"a"}`))
	c.Dependencies.Set(billing, "DISABLED")
	c.advance(3 * time.Minute)
	c.has(c.get(orders), fields{"state": "SUSPENDED", "suspensionReason.0": "BILLING_ISSUE", "settings.userLabels.team": "a"})
	c.Dependencies.Set(billing, "ENABLED")
	c.advance(fakeapi.ResumeTakes)
	c.has(c.get(orders), fields{"state": "RUNNABLE"})
}
