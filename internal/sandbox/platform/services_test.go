package platform_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"cloud.google.com/go/firestore"
	"google.golang.org/api/cloudresourcemanager/v3"
	"google.golang.org/api/container/v1"
	"google.golang.org/api/sqladmin/v1"
	"google.golang.org/protobuf/proto"

	"github.com/googleapis/google-cloudevents-go/cloud/firestoredata"

	"github.com/holdfast/holdfast/internal/sandbox/platform"
)

// describe puts a DocumentEventData into words.
func describe(body []byte) string {
	var data firestoredata.DocumentEventData
	must(0, proto.Unmarshal(body, &data))
	var words []string
	if doc := data.GetValue(); doc != nil {
		words = append(words, "new="+doc.GetFields()["v"].GetStringValue())
	}
	if doc := data.GetOldValue(); doc != nil {
		words = append(words, "old="+doc.GetFields()["v"].GetStringValue())
	}
	return strings.Join(words, " ")
}

func TestOnlyDesiredDocumentsTrigger(t *testing.T) {
	ctx, c, changes := t.Context(), start(t), &recorder{}
	c.Deploy(platform.Functions{OnDesiredChange: changes.handle})
	person := must(firestore.NewClient(ctx, platform.Project, viaGRPC(c.Firestore)))
	defer person.Close()
	function := must(firestore.NewClient(ctx, platform.Project, viaGRPC(c.FirestoreMetered)))
	defer function.Close()

	const path = "desired/odd\né"
	must(person.Doc(path).Set(ctx, map[string]any{"v": "a"}))
	must(person.Doc(path).Set(ctx, map[string]any{"v": "b"}))
	must(person.Doc("desired/a/nested/b").Set(ctx, map[string]any{}))
	must(function.Doc("status/a").Set(ctx, map[string]any{}))
	must(function.Doc(path).Delete(ctx))
	advance(t, c, 0)

	var got []string
	for _, e := range changes.take() {
		equal(t, "headers", []any{e.Type(), e.Source(), e.Subject(), e.Extensions()["document"], e.DataContentType()}, []any{
			"google.cloud.firestore.document.v1.written.withAuthContext", "//firestore.googleapis.com/projects/sandbox/databases/(default)",
			"documents/desired/odd%0A%C3%A9", "desired/odd%0A%C3%A9", "application/protobuf",
		})
		got = append(got, describe(e.Data())+" by "+e.Extensions()["authtype"].(string)+" "+e.Extensions()["authid"].(string))
	}
	equal(t, "changes", got, []string{
		"new=a by unknown user@example.com", "new=b old=a by unknown user@example.com", "old=b by service_account " + self,
	})
	equal(t, "stats", c.Stats(), platform.Stats{StoreCalls: 2, StoreWrites: 2, Invocations: 3})
}

func TestOperationsRunAndTheirProjectsAreListed(t *testing.T) {
	ctx, c, audit := t.Context(), start(t), &recorder{}
	c.Deploy(platform.Functions{OnAuditEvent: audit.handle})
	person := must(sqladmin.NewService(ctx, viaHTTP(c.SQLAdmin, "dev@example.com")...))
	for _, project := range []string{"shop-prod", "shop-dev"} {
		must(person.Instances.Insert(project, &sqladmin.DatabaseInstance{
			Name: "db", Region: "europe-west1", DatabaseVersion: "POSTGRES_15", Settings: &sqladmin.Settings{Tier: "db-f1-micro"},
		}).Do())
	}
	advance(t, c, 5*time.Minute)
	equal(t, "first and last entries", len(audit.take()), 4)

	function := must(sqladmin.NewService(ctx, viaHTTP(c.SQLAdminMetered, self)...))
	equal(t, "state", must(function.Instances.Get("shop-dev", "db").Do()).State, "RUNNABLE")
	clusters := must(container.NewService(ctx, viaHTTP(c.ContainerMetered, self)...)).Projects.Locations.Clusters
	equal(t, "clusters", len(must(clusters.List("projects/shop-dev/locations/-").Do()).Clusters), 0)
	equal(t, "stats", c.Stats(), platform.Stats{APIReads: 2, Invocations: 4})

	manager := must(cloudresourcemanager.NewService(ctx, viaHTTP(c.ResourceManager, self)...))
	var pages []string
	must(0, manager.Projects.List().Parent(platform.Organization).PageSize(1).Pages(ctx, func(page *cloudresourcemanager.ListProjectsResponse) error {
		pages = append(pages, page.Projects[0].ProjectId)
		return nil
	}))
	equal(t, "projects", pages, []string{"shop-dev", "shop-prod"})
	equal(t, "folders", len(must(manager.Folders.List().Parent(platform.Organization).Do()).Folders), 0)
	if _, err := manager.Projects.List().Parent("organizations/2").Do(); err == nil {
		t.Error("listed an organization that does not exist")
	}
}

func TestControl(t *testing.T) {
	c := start(t)
	for _, call := range []struct {
		method, path, body string
		status             int
		says               string
	}{
		{"POST", "advance?by=90m", "", 200, "2027-01-04T13:30:00"},
		{"POST", "advance?by=0s", "", 200, "2027-01-04T13:30:00"},
		{"POST", "advance", "", 400, "such as 0s"},
		{"POST", "advance?by=-1h", "", 400, "-1h"},
		{"POST", "advance?by=soon", "", 400, "soon"},
		{"GET", "advance?by=1h", "", 405, ""},
		{"GET", "clock", "", 200, `{"now":"2027-01-04T13:30:00`},
		{"GET", "stats", "", 200, `{"apiReads":0,"apiWrites":0,"storeCalls":0,"storeReads":0,"storeWrites":0,"invocations":0,"probes":0}`},
		{"PUT", "faults", `{"dropEvents":1,"rewrite":{"settings.userLabels.team":"x"}}`, 200, `"dropEvents":1`},
		{"PUT", "faults", `{}`, 200, `{}`},
		{"PUT", "faults", `{"dropEvents":2}`, 400, "dropEvents is 2"},
		{"PUT", "faults", `{"loseEvents":1}`, 400, "loseEvents"},
		{"PUT", "faults", `{"rewrite":{"a..b":1}}`, 400, "a..b"},
		{"PUT", "faults", `{} {}`, 400, "one JSON object"},
		{"PUT", "faults", `null`, 400, "one JSON object"},
		{"PUT", "faults", ``, 400, "one JSON object"},
	} {
		reply, err := http.DefaultClient.Do(must(http.NewRequestWithContext(t.Context(), call.method, c.Control+call.path, strings.NewReader(call.body))))
		if err != nil {
			t.Fatal(err)
		}
		said := string(must(io.ReadAll(reply.Body)))
		reply.Body.Close()
		if reply.StatusCode != call.status || !strings.Contains(said, call.says) {
			t.Errorf("%s %s %s: got %d %s, want %d with %s", call.method, call.path, call.body, reply.StatusCode, said, call.status, call.says)
		}
	}
}
