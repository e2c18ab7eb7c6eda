package fakegke_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	container "google.golang.org/api/container/v1"
	"google.golang.org/api/option"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi/tree"
	"github.com/holdfast/holdfast/internal/sandbox/fakegke"
)

const (
	zone     = "europe-west1-b"
	clusters = "/v1/projects/shop/locations/" + zone + "/clusters"
	apps     = clusters + "/apps"
	pool     = apps + "/nodePools/default-pool"
	caller   = "dev@example.com"
)

type rig struct {
	*fakegke.Server
	t       *testing.T
	now     time.Time
	entries []tree.Object
}

// newRig has the cluster apps, with its default pool.
func newRig(t *testing.T) *rig {
	r := &rig{t: t, now: time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)}
	r.Server = fakegke.New(fakeapi.Options{
		Now:  func() time.Time { return r.now },
		Emit: func(entry []byte) { r.entries = append(r.entries, tree.Parse(entry)) },
	})
	r.must(r.SeedCluster("shop", zone, &container.Cluster{Name: "apps", InitialNodeCount: 1, ResourceLabels: map[string]string{"a": "b"}}))
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) call(method, path, body string) tree.Object {
	request, reply := httptest.NewRequest(method, path, strings.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("Authorization", "Bearer "+caller)
	request.Header.Set("User-Agent", "tool/1")
	request.Header.Set(fakeapi.DelegationHeader, "serviceAccount:shop.svc.id.goog[ns/ksa]")
	r.ServeHTTP(reply, request)
	return tree.Parse(reply.Body.Bytes())
}

func (r *rig) get(path string) tree.Object { return r.call(http.MethodGet, path, "") }

func (r *rig) wait(d time.Duration) {
	r.now = r.now.Add(d)
	r.Step()
}

// want takes pairs of a path and its value, in JSON but for a string's quotes.
func (r *rig) want(o tree.Object, pairs ...string) {
	r.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := strings.Trim(string(fakeapi.Marshal(tree.Get(o, pairs[i]))), `"`); got != pairs[i+1] {
			r.t.Errorf("%s is %s, want %s", pairs[i], got, pairs[i+1])
		}
	}
}

func TestAClusterReadsBackInTheServicesOwnWay(t *testing.T) {
	r := newRig(t)
	r.call(http.MethodPost, clusters, `{"cluster": {"name": "new", "initialNodeCount": 2, "initialClusterVersion": "1.35",
		"network": "projects/host/global/networks/vpc", "ipAllocationPolicy": {"useIpAliases": false, "clusterIpv4CidrBlock": "/20"},
		"shieldedNodes": {"enabled": false}, "databaseEncryption": {"state": "ENCRYPTED"}, "resourceLabels": {"empty": ""},
		"addonsConfig": {"gcePersistentDiskCsiDriverConfig": {"enabled": false}}, "nodeConfig": {"imageType": "ubuntu_containerd"}}}`)
	r.want(r.get(clusters+"/new"), "status", "PROVISIONING")
	r.wait(5 * time.Minute)
	r.want(r.get(clusters+"/new"), "status", "RUNNING", "network", "vpc", "networkConfig.network", "projects/host/global/networks/vpc",
		"currentNodeVersion", "1.35.1-gke.1396002", "ipAllocationPolicy.useIpAliases", "true", "clusterIpv4Cidr", "10.112.0.0/20",
		"shieldedNodes", "{}", "databaseEncryption.state", "ALL_OBJECTS_ENCRYPTION_ENABLED", "resourceLabels", `{"empty":""}`,
		"addonsConfig.gcePersistentDiskCsiDriverConfig.enabled", "true", "nodeConfig.imageType", "UBUNTU_CONTAINERD")
	r.want(r.get(clusters+"/new/nodePools/default-pool"), "initialNodeCount", "2", "config.machineType", "e2-medium", "management.autoUpgrade", "true")
}

func TestAWriteReplacesWhatItNamesWhenItsOperationEnds(t *testing.T) {
	for _, c := range []struct{ method, target, body, path, want string }{
		{"POST", apps + ":setResourceLabels", `{"labelFingerprint": "CURRENT", "resourceLabels": {"c": "d"}}`, "resourceLabels", `{"c":"d"}`},
		{"PUT", apps, `{"update": {"desiredShieldedNodes": {"enabled": false}}}`, "shieldedNodes", "{}"},
		{"PUT", apps, `{"update": {"desiredLoggingService": "none", "desiredMonitoringService": "none"}}`, "loggingConfig.componentConfig", "{}"},
		{"PUT", apps, `{"update": {"desiredMasterAuthorizedNetworksConfig": {"enabled": true}}}`, "controlPlaneEndpointsConfig.ipEndpointsConfig.authorizedNetworksConfig.enabled", "true"},
		{"PUT", apps, `{"update": {"desiredNodePoolId": "default-pool", "desiredImageType": "ubuntu_containerd"}}`, "nodeConfig.imageType", "UBUNTU_CONTAINERD"},
		{"POST", pool + ":setManagement", `{"management": {"autoRepair": true}}`, "management", `{"autoRepair":true}`},
		{"POST", pool + ":setSize", `{"nodeCount": 3}`, "initialNodeCount", "3"},
		{"PUT", pool, `{"diskSizeGb": "200"}`, "config.bootDisk.sizeGb", "200"},
	} {
		t.Run(c.path, func(t *testing.T) {
			r := newRig(t)
			resource, _, _ := strings.Cut(c.target, ":")
			before := r.get(resource)
			r.want(r.call(c.method, c.target, strings.Replace(c.body, "CURRENT", tree.Text(before, "labelFingerprint"), 1)), "error", "null")
			if during := r.get(resource); tree.Differ(before, during, c.path) || during["status"] != "RECONCILING" {
				t.Errorf("while the operation runs: %v", during)
			}
			r.wait(time.Minute)
			r.want(r.get(resource), c.path, c.want, "status", "RUNNING")
		})
	}
}

func TestRefusals(t *testing.T) {
	for name, c := range map[string]struct{ method, target, body, status string }{
		"unknown field":      {"PUT", apps, `{"update": {"shieldedNodes": {}}}`, "INVALID_ARGUMENT"},
		"two changes":        {"PUT", apps, `{"update": {"desiredShieldedNodes": {}, "desiredReleaseChannel": {}}}`, "INVALID_ARGUMENT"},
		"no change":          {"PUT", apps, `{}`, "INVALID_ARGUMENT"},
		"stale etag":         {"PUT", pool, `{"etag": "old", "machineType": "e2-small"}`, "ABORTED"},
		"stale fingerprint":  {"POST", apps + ":setResourceLabels", `{"labelFingerprint": "old"}`, "FAILED_PRECONDITION"},
		"stale policy":       {"POST", apps + ":setMaintenancePolicy", `{"maintenancePolicy": {"resourceVersion": "old"}}`, "FAILED_PRECONDITION"},
		"nodes too new":      {"PUT", pool, `{"nodeVersion": "1.35"}`, "INVALID_ARGUMENT"},
		"no such version":    {"PUT", apps, `{"update": {"desiredMasterVersion": "1.3"}}`, "INVALID_ARGUMENT"},
		"Docker image":       {"PUT", pool, `{"imageType": "COS"}`, "INVALID_ARGUMENT"},
		"disk of old series": {"PUT", pool, `{"machineType": "n4-standard-2"}`, "INVALID_ARGUMENT"},
		"gVisor's label":     {"PUT", pool, `{"labels": {"labels": {"sandbox.gke.io/runtime": "gvisor"}}}`, "INVALID_ARGUMENT"},
		"zones swapped":      {"PUT", apps, `{"update": {"desiredLocations": ["europe-west1-c"]}}`, "INVALID_ARGUMENT"},
		"name taken":         {"POST", clusters, `{"cluster": {"name": "apps"}}`, "ALREADY_EXISTS"},
		"no cluster given":   {"POST", clusters, `{}`, "INVALID_ARGUMENT"},
		"no such pool":       {"DELETE", apps + "/nodePools/other", "", "NOT_FOUND"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.want(r.call(c.method, c.target, c.body), "error.status", c.status)
			if len(r.entries) != 1 || len(r.Operations("shop")) != 0 || r.Journal()[0].Status == http.StatusOK {
				t.Fatalf("entries %v, journal %v", r.entries, r.Journal())
			}
			r.want(r.entries[0], "operation", "null", "severity", "ERROR", "protoPayload.authenticationInfo.principalEmail", caller)
		})
	}
}

func TestOneOperationAtATime(t *testing.T) {
	r := newRig(t)
	r.call(http.MethodPost, pool+":setSize", `{"nodeCount": 2}`)
	r.want(r.call(http.MethodDelete, apps, ""), "error.code", "400", "error.status", "FAILED_PRECONDITION")
	r.wait(time.Minute)
	r.want(r.call(http.MethodDelete, apps, ""), "status", "RUNNING")
	r.wait(5 * time.Minute)
	r.want(r.get(apps), "error.code", "404")
}

func TestOnlyTheFirstEntryNamesTheCaller(t *testing.T) {
	r := newRig(t)
	op := r.call(http.MethodDelete, strings.Replace(pool, "v1", "v1beta1", 1), "")
	r.want(op, "targetLink", fmt.Sprintf("https://container.googleapis.com/v1beta1/projects/%s/zones/%s/clusters/apps/nodePools/default-pool", fakeapi.ProjectNumber("shop"), zone))
	r.wait(5 * time.Minute)
	r.want(r.entries[0], "operation.first", "true", "protoPayload.status", "null", "protoPayload.response.name", tree.Text(op, "name"),
		"protoPayload.methodName", "google.container.v1beta1.ClusterManager.DeleteNodePool",
		"protoPayload.authenticationInfo.serviceAccountDelegationInfo", `[{"principalSubject":"serviceAccount:shop.svc.id.goog[ns/ksa]"}]`,
		"protoPayload.requestMetadata.callerSuppliedUserAgent", "tool/1,gzip(gfe)")
	r.want(r.entries[1], "operation.last", "true", "operation.id", tree.Text(op, "name"), "resource.labels.nodepool_name", "default-pool",
		"protoPayload.authenticationInfo", "null", "protoPayload.requestMetadata", "null", "protoPayload.request", "null")
	r.want(r.get(apps), "nodeConfig", "null", "nodePools", "null")
}

func TestAFailedCreationLeavesAPoolInError(t *testing.T) {
	r := newRig(t)
	r.SetFault(func(*http.Request) *fakeapi.Fault { return &fakeapi.Fault{FailOperation: true} })
	op := r.call(http.MethodPost, apps+"/nodePools", `{"nodePool": {"name": "web"}}`)
	r.wait(5 * time.Minute)
	r.want(r.get("/v1/projects/shop/locations/"+zone+"/operations/"+tree.Text(op, "name")), "status", "DONE", "error.code", "8")
	r.want(r.get(apps+"/nodePools/web"), "status", "ERROR")
	r.want(r.entries[1], "protoPayload.status.code", "8")
}

func TestGooglesClientSeesAPartialList(t *testing.T) {
	r := newRig(t)
	r.must(r.SeedCluster("shop", "us-east1", &container.Cluster{Name: "wide", InitialNodeCount: 1}))
	server := httptest.NewServer(r)
	defer server.Close()
	api, err := container.NewService(t.Context(), option.WithEndpoint(server.URL), option.WithHTTPClient(server.Client()))
	r.must(err)
	r.SetMissingZones("us-east1")
	list, err := api.Projects.Locations.Clusters.List("projects/shop/locations/-").Do()
	r.must(err)
	if len(list.Clusters) != 1 || len(list.Clusters[0].NodePools) != 1 || fmt.Sprint(list.MissingZones) != "[us-east1]" {
		t.Errorf("listed %s", fakeapi.Marshal(list))
	}
	r.want(r.get("/v1/projects/shop/locations/us-east1/clusters/wide"), "error.code", "503")
}

func TestAnUpdateThatEndsAfterAKeyIsLostKeepsTheCondition(t *testing.T) {
	const key = "projects/shop/locations/europe-west1/keyRings/main/cryptoKeys/secrets"
	r := newRig(t)
	r.Dependencies.Set(key, key+"/cryptoKeyVersions/1")
	r.must(r.SeedCluster("shop", zone, &container.Cluster{Name: "keyed", InitialNodeCount: 1,
		DatabaseEncryption: &container.DatabaseEncryption{State: "ENCRYPTED", KeyName: key}}))
	r.call(http.MethodPut, clusters+"/keyed", `{"update": {"desiredShieldedNodes": {"enabled": false}}}`)
	r.Dependencies.Set(key+"/cryptoKeyVersions/1", "DISABLED")
	r.wait(time.Minute)
	r.want(r.get(clusters+"/keyed"), "shieldedNodes", "{}", "status", "DEGRADED",
		"conditions", `[{"code":"CLOUD_KMS_KEY_ERROR","message":"The cluster's Cloud KMS key cannot be used."}]`)
}
