package cli

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/cli/connect"
	"github.com/holdfast/holdfast/internal/service/clients"
	"github.com/holdfast/holdfast/internal/service/cloudsql/sqlclient"
)

// switchedOff serves an API whose lists are empty, but for the projects with a reason and a consumer.
func switchedOff(t *testing.T, projects map[string]string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reason, consumer, off := strings.Cut(projects[strings.Split(r.URL.Path, "/")[3]], " ")
		if !off {
			fmt.Fprint(w, "{}")
			return
		}
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprintf(w, `{"error": {"code": 403, "message": "It is off in project %[2]s.", "details": [
			{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": %[1]q, "metadata": {"consumer": "projects/%[2]s"}}]}}`, reason, consumer)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestAnAPIThatIsOffForTheCallerIsNoEmptyProject(t *testing.T) {
	type off = map[string]string
	const callers, skipped = "SERVICE_DISABLED 999", "is skipped"
	for name, test := range map[string]struct {
		projects string
		sql, gke off
		code     int
		says     string
	}{
		"Cloud SQL's, for one project": {"acme-a", off{"acme-a": callers}, nil, 1, "off in project 999"},
		"Cloud SQL's, for two":         {"acme-a,acme-b", off{"acme-a": callers, "acme-b": callers}, nil, 1, "your calls count against"},
		"GKE's, for two":               {"acme-a,acme-b", nil, off{"acme-a": callers, "acme-b": callers}, 1, "your calls count against"},
		"GKE's, in the only project":   {"acme-a", nil, off{"acme-a": "SERVICE_DISABLED 1"}, 0, skipped},
		"GKE's, in each project":       {"acme-a,acme-b", nil, off{"acme-a": "SERVICE_DISABLED 1", "acme-b": "SERVICE_DISABLED 2"}, 0, skipped},
		"in one project of two":        {"acme-a,acme-b", off{"acme-a": "SERVICE_DISABLED 1"}, nil, 0, skipped},
		"billing, in one project":      {"acme-a,acme-b", nil, off{"acme-a": "BILLING_DISABLED 1"}, 0, skipped},
		"nothing could be listed":      {"acme-a", off{"acme-a": "BILLING_DISABLED 1"}, off{"acme-a": "BILLING_DISABLED 1"}, 1, "cannot read"},
	} {
		t.Run(name, func(t *testing.T) {
			sh := shell{T: t, env: off{sqlclient.Variable: switchedOff(t, test.sql), connect.SecretsEndpoint: switchedOff(t, nil)}}
			for _, other := range clients.All {
				sh.env[other.Variable] = cmp.Or(sh.env[other.Variable], switchedOff(t, test.gke))
			}
			sh.run(test.code, "scan --project "+test.projects).warns(test.says)
			if test.sql["acme-a"] == callers {
				sh.run(1, "adopt --project "+test.projects).warns("off in project 999")
			}
		})
	}
}

func TestAnIncompleteListFailsAScanButDoesNotStopIt(t *testing.T) {
	sh := shell{T: t}
	page := func(name, more string) string {
		return savedText(t, `{"items": [{"kind": "sql#instance", "project": "acme", "name": "`+name+`", "settings": {}}]`+more+`}`)
	}
	first, last := page("orders", `, "nextPageToken": "x"`), page("billing", "")
	sh.run(1, "scan --from", first).prints("sql/acme/orders").warns("no file has its last page")
	sh.run(0, "scan --from", first, last).prints("sql/acme/orders", "sql/acme/billing").warns("check that every page")
	sh.run(1, "scan --from", page("orders", `, "warnings": [{"code": "REGION_UNREACHABLE"}]`), last).prints("sql/acme/orders").warns("may be incomplete")
	sh.run(1, "scan --from", savedText(t, `{"warnings": [{"code": "REGION_UNREACHABLE"}]}`), last).prints("sql/acme/billing").warns("may be incomplete")
	sh.run(1, "scan --from", page("orders", `, "next_page_token": "x"`)).warns("no file has its last page")
	for _, other := range []string{
		`{}`, `{"readTime": "2027-01-04T12:00:00Z"}`, `{"assets": [{"assetType": "other"}]}`,
		`{"items": [{"kind": "sql#instance", "project": "other", "name": "orders", "settings": {}}]}`,
		`{"clusters": [{"name": "apps", "selfLink": "/projects/acme/locations/l/clusters/apps"}], "missingZones": []}`,
	} {
		sh.run(0, "scan --from", savedText(t, other))
		sh.run(1, "scan --from", first, savedText(t, other)).warns("no file has its last page")
	}
	sh.run(0, "scan --from", first, savedText(t, `{"nextPageToken": "y"}`), last)
	sh.run(1, "scan --from", savedText(t, `{"nextPageToken": "y"}`)).warns("no file has its last page")
}

func TestABadEntryFailsAScanButTheRestOfItsFileIsExamined(t *testing.T) {
	const instance = `{"kind": "sql#instance", "project": "acme", "name": "%s", "settings": {}}`
	file := savedText(t, fmt.Sprintf(instance+`{"error": {"message": "denied"}}`+instance, "orders", "billing"))
	shell{T: t}.run(1, "scan --from", file).prints("sql/acme/orders", "sql/acme/billing").warns("entry 2 holds an error")
	file = savedText(t, fmt.Sprintf("[null, "+instance+"]", "orders"))
	shell{T: t}.run(1, "scan --from", file).prints("sql/acme/orders").warns("entry 1 is no description")
}

func TestAnUnreadableFileFailsAScanButDoesNotStopIt(t *testing.T) {
	folder, sh := t.TempDir(), shell{T: t}
	for name, text := range map[string]string{
		"a.json": `{"kind": "sql#instance", "name": `, "b.json": `{"kind": "sql#instance", "project": "acme", "name": "orders", "settings": {}}`, "c.json": "",
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	sh.run(1, "scan --fail --from", folder).prints("sql/acme/orders", "2 reads failed").warns("a.json", "c.json is empty")
	sh.run(1, "scan -o json --from", folder).prints(`"resources": 1`, "c.json is empty")
	sh.run(1, "scan --from", filepath.Join(folder, "c.json")).warns("is empty").omits("findings")
}

func TestAFileInSnakeCaseIsReadAlikeOrRefusedForItsSpelling(t *testing.T) {
	const cluster = `"name": "apps", "selfLink": "/projects/acme/locations/l/clusters/apps"`
	sh := shell{T: t}
	sh.run(0, "scan --from", savedText(t, `{"missing_zones": []}`))
	for text, cause := range map[string]string{
		`{"clusters": [{` + cluster + `}], "missing_zones": ["z"]}`:                                                   "may be incomplete",
		`{` + cluster + `, "maintenancePolicy": {"window": {"maintenanceExclusions": {"a_b": {"start_time": "x"}}}}}`: "has start_time, which",
		`{"missing_zones": ["z"]}`:                                                                                        "may be incomplete",
		`{"node_pools": [{"name": "p", "self_link": "x"}]}`:                                                               "has self_link, which is not how the API spells",
		`{` + cluster + `, "nodePools": [{"name": "p", "management": {"auto_repair": true}}]}`:                            "has auto_repair, which",
		`{"name": "a", "project": "acme", "settings": {"userLabels": {"a_b": "c"}, "deletion_protection_enabled": true}}`: "has deletion_protection_enabled, which",
	} {
		sh.run(1, "scan --from", savedText(t, text)).warns(cause)
	}
}

func TestAnInstanceWithOnlySomeFieldsIsRefused(t *testing.T) {
	shell{T: t}.run(1, "scan --from", savedText(t, `[{"name": "orders", "project": "acme", "settings": {"tier": "db-g1-small"}}]`)).warns("has no kind").omits("unrecoverable")
}
