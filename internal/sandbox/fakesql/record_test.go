package fakesql_test

import (
	"strings"
	"testing"
	"time"

	sqladmin "google.golang.org/api/sqladmin/v1"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
)

func TestACreatesLastEntryNamesTheInstanceOnlyInItsAuthorization(t *testing.T) {
	c := newCloud(t)
	c.do("POST", "instances", postgres)
	entries, id := c.takeEntries(), c.Operations(project)[0].Name
	c.has(entries[0], fields{
		"operation.id": id, "operation.first": true, "operation.last": nil, "severity": "NOTICE",
		"resource.labels.database_id": "acme:orders", "protoPayload.response.name": id,
		"protoPayload.authenticationInfo.principalEmail": fakeapi.DefaultPrincipal,
	})
	c.has(entries[1], fields{
		"operation.id": id, "operation.last": true,
		"protoPayload.authorizationInfo.0.resourceAttributes.name": "projects/acme/instances/orders",
	})
	c.equal(strings.Count(entries[1], "orders"), 1)
}

func TestEntriesTellWhoCalledAndNotWithWhat(t *testing.T) {
	const workload = "serviceAccount:acme.svc.id.goog[infra/controller]"
	c := newCloud(t, postgres)
	call := c.api.Instances.Delete(project, "orders")
	call.Header().Set(fakeapi.DelegationHeader, workload+", ci@example.com")
	call.Header().Set("X-Forwarded-For", "203.0.113.7, 10.0.0.1")
	must(call.Do())
	const who = "protoPayload.authenticationInfo."
	c.has(c.takeEntries()[0], fields{
		who + "principalEmail":                                                    caller,
		who + "serviceAccountDelegationInfo.0.principalSubject":                   workload,
		who + "serviceAccountDelegationInfo.1.firstPartyPrincipal.principalEmail": "ci@example.com",
		"protoPayload.requestMetadata.callerIp":                                   "203.0.113.7",
		"protoPayload.requestMetadata.callerSuppliedUserAgent":                    nil,
	})
}

func TestOnlyTheFirstEntryNamesAChild(t *testing.T) {
	c := newCloud(t, postgres)
	c.do("POST", orders+"/databases", `{"name":"ledger"}`)
	entries := c.takeEntries()
	c.has(entries[0], fields{"protoPayload.request.body.name": "ledger", "logName": "projects/acme/logs/cloudaudit.googleapis.com%2Fdata_access"})
	c.equal(strings.Count(entries[1], "ledger"), 0)
}

func TestARefusalIsCountedJournalledAndLoggedWithNoOperation(t *testing.T) {
	c := newCloud(t, postgres)
	c.inject(&fakeapi.Fault{Status: 403})
	c.equal(refusal(c.api.Instances.Get(project, "orders").Do()), "403 notAuthorized")
	c.equal(refusal(c.api.Instances.Delete(project, "orders").Do()), "403 notAuthorized")
	reads, writes := c.Calls(caller)
	entries, journal := c.takeEntries(), c.Journal()
	c.equal([]int{reads, writes, len(entries), len(journal)}, []int{1, 1, 1, 1})
	c.has(entries[0], fields{"operation": nil, "severity": "ERROR", "protoPayload.status.code": 7.0, "protoPayload.authorizationInfo.0.granted": nil})
	w := journal[0]
	c.equal([]any{w.Principal, w.Instance, w.Status, w.Operation}, []any{caller, "orders", 403, ""})
}

func TestAWriteWhoseReplyIsLostStillHappens(t *testing.T) {
	c := newCloud(t, postgres)
	c.inject(&fakeapi.Fault{LoseReply: true})
	patch := &sqladmin.DatabaseInstance{Settings: &sqladmin.Settings{Tier: "db-f1-micro"}}
	if _, err := c.api.Instances.Patch(project, "orders", patch).Do(); err == nil {
		t.Error("the reply arrived")
	}
	c.refuses("GET", orders, "", 504, "backendError")
	c.advance(time.Minute)
	c.inject(&fakeapi.Fault{Stale: true})
	c.has(c.get(orders), fields{"settings.tier": "db-g1-small"})
	c.inject(nil)
	c.has(c.get(orders), fields{"settings.tier": "db-f1-micro"})
}

func TestFailedOperations(t *testing.T) {
	c := newCloud(t, postgres)
	before := c.get(orders)
	c.inject(&fakeapi.Fault{FailOperation: true})
	c.do("DELETE", orders, "")
	c.has(c.takeEntries()[1], fields{"protoPayload.status": map[string]any{"code": 292.0}})
	c.has(c.get("operations"), fields{"items.0.status": "DONE", "items.0.error.errors.0.code": "INTERNAL_ERROR"})
	c.do("PATCH", orders, settings(`"tier":"db-f1-micro"`))
	c.equal(c.get(orders), before)
	c.do("POST", "instances", `{"name":"new","settings":{"tier":"db-f1-micro"}}`)
	c.has(c.get("instances/new"), fields{"state": "FAILED"})
}

func TestRewritesApplyOnlyToWhatIsWritten(t *testing.T) {
	c := newCloud(t, postgres)
	c.SetRewrites(map[string]any{"settings.userLabels.team": "Not A Label"})
	c.do("PATCH", orders, `{}`)
	c.has(c.get(orders), fields{"settings.userLabels": nil})
	c.do("PATCH", orders, settings(`"userLabels":{"team":"shop"}`))
	c.do("PATCH", orders, settings(`"tier":"db-f1-micro"`))
	c.has(c.get(orders), fields{"settings.userLabels.team": "Not A Label", "settings.tier": "db-f1-micro"})
}

func TestTheSameCallsGiveTheSameBytes(t *testing.T) {
	run := func() []string {
		c := newCloud(t, backedUp)
		c.do("POST", "instances", `{"name":"copy","masterInstanceName":"orders","settings":{"tier":"db-g1-small"}}`)
		c.advance(3 * day)
		return append(c.takeEntries(), c.get("instances"), c.get("operations"), c.get("backups"))
	}
	newCloud(t).equal(run(), run())
}
