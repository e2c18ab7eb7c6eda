package service_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/internal/core/audit"
)

func mustParse(t *testing.T, raw []byte) audit.Operation {
	t.Helper()
	op, err := audit.Parse(raw)
	if err != nil {
		t.Fatalf("%v: %s", err, raw)
	}
	return op
}

func TestParseTellsWhatWasDoneToWhich(t *testing.T) {
	const instance, cluster = "sql/acme/orders", "gke/acme/europe-west1-b/web"
	tests := map[string]struct {
		entry []byte
		want  string
	}{
		"database_id comes first": {sqlEntry("instances.delete", fields{"p.resourceName": "instances/other"}), "delete " + instance},
		"domain-scoped project": {
			sqlEntry("instances.patch", noLabels, fields{"logName": nil, databaseID: "example.com:acme:orders"}), "update sql/example.com:acme/orders"},
		"qualified resourceName": {sqlEntry("instances.create", noLabels, fields{"p.resourceName": "instances/acme:orders"}), "create " + instance},
		"named like a collection": {
			sqlEntry("instances.delete", noLabels, fields{"p.resourceName": "projects/instances/instances/orders"}), "delete " + instance},
		"the method's own permission": {sqlEntry("instances.create", noLabels, last, fields{"p.authorizationInfo": []any{
			fields{"permission": "cloudsql.instances.get", "resource": "projects/acme/instances/primary"},
			fields{"permission": "cloudsql.instances.create", "resourceAttributes": fields{"name": "projects/acme/instances/orders"}},
		}}), "create " + instance},
		"request.instance":  {sqlEntry("instances.restart", noLabels, fields{"p.request.instance": "orders"}), "other " + instance},
		"response.targetId": {sqlEntry("instances.failover", noLabels, fields{"p.response.targetId": "orders"}), "other " + instance},
		"a create's body":   {sqlEntry("instances.create", noLabels, fields{"p.request.body.name": "orders"}), "create " + instance},
		"odd types elsewhere": {sqlEntry("instances.delete", fields{
			"p.status": "fine", "p.request": []any{1}, "p.authorizationInfo": 3, "p.requestMetadata.callerIp": fields{}, "p.serviceName": true,
		}), "delete " + instance},
		"database":         {sqlEntry("databases.delete", fields{"p.request.database": "shop"}), "delete " + instance + "/databases/shop"},
		"unnamed database": {sqlEntry("databases.delete", last), "delete " + instance + "/databases/"},
		"database by link": {sqlEntry("databases.create", fields{
			"p.response.targetLink": "https://sqladmin.example.com/sql/v1beta4/projects/acme/instances/orders/databases/my%20shop",
		}), "create " + instance + "/databases/my shop"},
		"user, default host": {sqlEntry("users.delete", fields{"p.request.name": "app", "p.request.host": "%"}), "delete " + instance + "/users/app"},
		"user with a host": {
			sqlEntry("users.create", fields{"p.request.body": fields{"name": "app", "host": "10.0.0.1"}}), "create " + instance + "/users/app/hosts/10.0.0.1"},
		"backup run":            {sqlEntry("backupRuns.delete", fields{"p.request.id": 1700000000001}), "delete " + instance + "/backups/1700000000001"},
		"backup of no instance": {sqlEntry("backups.delete", noLabels, fields{"p.resourceName": "projects/acme/backups/b-1"}), "delete sql/acme//backups/b-1"},
		"automated backup":      {sqlEntry("instances.automatedBackup"), "create " + instance + "/backups/"},

		"cluster": {gkeEntry("DeleteCluster", fields{poolName: "stray"}), "delete " + cluster},
		"zones":   {gkeEntry("SetLabels", noLabels, fields{"p.resourceName": "projects/acme/zones/europe-west1-b/clusters/web"}), "update " + cluster},
		"locations": {gkeEntry("DeleteNodePool", noLabels, fields{
			"p.methodName":   "google.container.v1beta1.ClusterManager.DeleteNodePool",
			"p.resourceName": "projects/acme/locations/europe-west1/clusters/web/nodePools/blue",
		}), "delete gke/acme/europe-west1/web/pools/blue"},
		"pool in a create":        {gkeEntry("CreateNodePool", fields{"p.request.nodePool.name": "blue"}), "create " + cluster + "/pools/blue"},
		"pool in a cluster's PUT": {gkeEntry("UpdateCluster", fields{"p.request.update.desiredNodePoolId": "blue"}), "update " + cluster + "/pools/blue"},
		"rotation":                {gkeEntry("StartIPRotation"), "other " + cluster},

		"project":      {call(projectService, "DeleteProject"), "delete project/acme"},
		"project sink": {call(loggingService, "google.logging.v2.ConfigServiceV2.UpdateSink", fields{"resource.labels.name": "audit"}), "update sink/acme/audit"},
		"folder sink": {call(loggingService, "google.logging.v2.ConfigServiceV2.DeleteSink", noLabels, fields{"p.resourceName": "folders/12/sinks/audit"}),
			"delete sink/folders%2F12/audit"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			op := mustParse(t, test.entry)
			if got := string(op.Verb) + " " + op.String(); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestParseTellsOutcomeAndID(t *testing.T) {
	pending := fields{"p.response": fields{"name": "op-2", "operationType": "BACKUP_VOLUME", "status": "PENDING"}}
	tests := map[string]struct {
		entry []byte
		want  string
	}{
		"first":              {sqlEntry("instances.delete"), "op-1 started "},
		"last":               {sqlEntry("instances.delete", last, fields{"p.status.message": "OK"}), "op-1 succeeded "},
		"both":               {sqlEntry("instances.delete", fields{"operation.last": true}), "op-1 succeeded "},
		"done at once":       {sqlEntry("users.delete", fields{"p.response.status": "DONE"}), "op-1 succeeded "},
		"a code beyond gRPC": {sqlEntry("instances.delete", last, fields{"p.status.code": 292}), "op-1 failed code 292"},
		"denied":             {gkeEntry("DeleteCluster", noOperation, fields{"p.status": fields{"code": "7", "message": "No."}}), "insert-1 denied No."},
		"pending, unmarked":  {sqlEntry("backupRuns.create", noOperation, pending), "op-2 started "},
		"the console's id":   {sqlEntry("instances.create", last, fields{"p.response.operationId": "op-3"}), "op-3 succeeded "},
		"backup succeeded":   {sqlEntry("instances.automatedBackup", noOperation, fields{"p.metadata.windowStatus": "STATUS_SUCCEEDED"}), "insert-1 succeeded "},
		"backup skipped":     {sqlEntry("instances.automatedBackup", noOperation, fields{"p.metadata.windowStatus": "STATUS_SKIPPED"}), "insert-1 failed STATUS_SKIPPED"},
	}
	for name, test := range tests {
		op := mustParse(t, test.entry)
		if got := op.ID + " " + string(op.Outcome) + " " + op.Error; got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestALastEntryKeepsTheTimeOfItsRequest(t *testing.T) {
	op := mustParse(t, sqlEntry("instances.delete", last, fields{"p.requestMetadata.requestAttributes.time": "2027-01-04T12:55:00+01:00"}))
	if op.Time != noon.Add(-5*time.Minute) || op.End != noon {
		t.Errorf("ran from %v to %v", op.Time, op.End)
	}
	if op := mustParse(t, sqlEntry("instances.delete")); op.Time != noon || !op.End.IsZero() {
		t.Errorf("a first entry ran from %v to %v", op.Time, op.End)
	}
}

func TestParseTellsTheActor(t *testing.T) {
	const agent = "Terraform/1.5.5 terraform-provider-google/6 upbound-provider-gcp/v1"
	got := mustParse(t, gkeEntry("DeleteCluster", fields{
		principal: nil, "p.authenticationInfo.principalSubject": "serviceAccount:ci@example.com",
		"p.authenticationInfo.serviceAccountDelegationInfo": []any{
			fields{"principalSubject": "serviceAccount:acme.svc.id.goog[infra/provider]"},
			fields{"firstPartyPrincipal": fields{"principalEmail": "broker@example.com"}},
		},
		"p.requestMetadata": fields{"callerIp": "192.0.2.1", "callerSuppliedUserAgent": agent + ",gzip(gfe)"},
	})).Actor
	want := audit.Actor{
		Principal: "ci@example.com", Delegation: []string{"acme.svc.id.goog[infra/provider]", "broker@example.com"},
		Address: "192.0.2.1", Tool: "Crossplane", UserAgent: agent,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	for agent, want := range map[string]string{
		"google-api-go-client/0.5 Terraform/1.7.5": "Terraform", "Mozilla/5.0 (X11)": "Console", "google-cloud-sdk gcloud/415.0.0": "gcloud",
		"Terraform/0.1 kcc/1.1 kcc/controller-manager/1.1": "Config Connector", "google-api-go-client/0.5": "",
	} {
		if got := audit.ToolOf(agent); got != want {
			t.Errorf("%q is %q, want %q", agent, got, want)
		}
	}
}

func TestParseKnowsGooglesOwnOperations(t *testing.T) {
	const internal = "google.container.internal.ClusterManagerInternal.UpdateClusterInternal"
	for want, entries := range map[bool][][]byte{
		true: {
			sqlEntry("instances.autoFailover", fields{"logName": "projects/acme/logs/cloudaudit.googleapis.com%2Fsystem_event"}),
			sqlEntry("instances.update", fields{principal: "service-1@gcp-sa-cloud-sql.iam.gserviceaccount.com"}),
			gkeEntry("", fields{"p.methodName": internal}),
			gkeEntry("UpdateCluster", fields{principal: "service-1@container-engine-robot.iam.gserviceaccount.com"}),
		},
		false: {gkeEntry("UpdateCluster", fields{principal: "container-engine-robot@acme.iam.gserviceaccount.com"})},
	} {
		for _, raw := range entries {
			if mustParse(t, raw).System != want {
				t.Errorf("want System %v: %s", want, raw)
			}
		}
	}
}

func TestParseHints(t *testing.T) {
	update := func(settings fields) []byte {
		return sqlEntry("instances.update", fields{"p.request.body": fields{"name": "orders", "settings": settings}})
	}
	whole := func(label string) []byte {
		return update(fields{"tier": "t", "activationPolicy": "ALWAYS", "deletionProtectionEnabled": false, "userLabels": fields{label: "1"}})
	}
	for want, entries := range map[audit.Hint][][]byte{
		audit.HintLeaseLabels:   {whole("cnrm-lease-expiration"), gkeEntry("SetLabels", fields{"p.request.resourceLabels.lease_holder": "a"})},
		audit.HintPassword:      {sqlEntry("users.update", last)},
		audit.HintEmpty:         {update(fields{"settingsVersion": "4"}), gkeEntry("UpdateCluster", fields{"p.request.update": fields{}})},
		audit.HintProtectionOff: {update(fields{"deletionProtectionEnabled": false})},
		audit.HintRestore:       {sqlEntry("instances.restoreBackup")},
		audit.HintManagedChild:  {gkeEntry("DeleteNodePool", fields{poolName: "nap-e2-1"}), gkeEntry("DeleteNodePool", fields{poolName: "gk3-web-1"})},
		"": {
			whole("release-holder"), update(fields{"databaseFlags": []any{}}), update(fields{"deletionProtectionEnabled": true}),
			sqlEntry("instances.update", last), sqlEntry("instances.update", fields{"p.request.body": fields{}, "split.totalSplits": 2}),
			gkeEntry("UpdateCluster", fields{"p.request.update.desiredShieldedNodes": fields{}}),
		},
	} {
		for _, raw := range entries {
			if got := mustParse(t, raw).Hint; got != want {
				t.Errorf("got %q, want %q: %s", got, want, raw)
			}
		}
	}
}

func TestParseIgnores(t *testing.T) {
	for name, raw := range map[string][]byte{
		"another service":      call("k8s.io", "io.k8s.core.v1.pods.delete", fields{clusterName: "web"}),
		"an ordinary log line": entry(fields{"logName": "projects/acme/logs/stdout", "textPayload": "hello"}),
		"an eligibility check": sqlEntry("instances.create", fields{"p.request.@type": "example/SqlVerifyEligibilityRequest"}),
		"a later part":         sqlEntry("instances.delete", fields{"split.index": 1}),
		"a perimeter's trial":  sqlEntry("instances.delete", fields{"p.status.code": 7, "p.metadata.dryRun": true}),
		"a refusal of nothing": sqlEntry("instances.delete", noLabels, fields{"p.status.code": 7}),
		"a cancellation":       gkeEntry("CancelOperation", noLabels),
		"an undeletion":        call(projectService, "UndeleteProject"),
	} {
		if _, err := audit.Parse(raw); !errors.Is(err, audit.ErrIgnored) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestParseNamesWhatIsMalformedWithoutQuotingIt(t *testing.T) {
	for cause, entries := range map[string][][]byte{
		"not valid JSON":     {nil, []byte(`{"password": hunter2}`), []byte(strings.Repeat("[", 1e5))},
		"not a log entry":    {[]byte(`"hunter2"`), []byte(`{}`)},
		"not an object":      {[]byte(`{"protoPayload":"hunter2"}`)},
		"larger than":        {sqlEntry("instances.delete", fields{"p.request.x": strings.Repeat("hunter2", audit.MaxEntrySize/7)})},
		"no methodName":      {call(sqlService, "")},
		"no timestamp":       {sqlEntry("instances.delete", fields{"timestamp": "hunter2"})},
		"names no instance":  {sqlEntry("users.create", noLabels, fields{"p.request.body.name": "hunter2"})},
		"names no node pool": {gkeEntry("DeleteNodePool")},
		"instance name":      {sqlEntry("instances.delete", fields{databaseID: "acme:hunter2/users"}), sqlEntry("instances.delete", fields{databaseID: "acme:.."})},
		"cluster name":       {gkeEntry("DeleteCluster", fields{clusterName: "hunter2:verb"}), gkeEntry("DeleteCluster", fields{clusterName: strings.Repeat("a", 200)})},
		"project name":       {gkeEntry("DeleteCluster", fields{"resource.labels.project_id": "hunter2?a"})},
	} {
		for _, raw := range entries {
			_, err := audit.Parse(raw)
			if !errors.Is(err, audit.ErrMalformed) || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("want %q, got %v", cause, err)
			}
		}
	}
}

func TestParseKeepsNoBodyAndNoLongText(t *testing.T) {
	op := mustParse(t, sqlEntry("users.update", fields{
		"p.request.body.password": "hunter2", "p.response.key": "hunter2", "p.requestMetadata.callerSuppliedUserAgent": strings.Repeat("€", 9000),
	}))
	if encoded, _ := json.Marshal(op); strings.Contains(string(encoded), "hunter2") || len(op.UserAgent) > audit.MaxText || !utf8.ValidString(op.UserAgent) {
		t.Errorf("kept %s", encoded)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sqlEntry("instances.update", last, fields{"p.request.body.settings.userLabels.cnrm-lease-holder-id": "a", "p.status.code": 3}))
	f.Add(gkeEntry("DeleteNodePool", noLabels, fields{"p.resourceName": "projects/acme/zones/z/clusters/web/nodePools/blue"}))
	f.Fuzz(func(t *testing.T, raw []byte) {
		op, err := audit.Parse(raw)
		if err != nil {
			if errors.Is(err, audit.ErrIgnored) == errors.Is(err, audit.ErrMalformed) {
				t.Fatalf("unclassified: %v", err)
			}
			return
		}
		if _, err := json.Marshal(op); err != nil || op.ID == "" || op.Time.IsZero() || op.Project == "" {
			t.Fatalf("incomplete: %+v, %v", op, err)
		}
		if root := op.Root(); strings.ContainsAny(root.Project+root.Location+root.Name, "/?#%\\ \n") {
			t.Fatalf("unsafe in a URL: %+v", root)
		}
	})
}
