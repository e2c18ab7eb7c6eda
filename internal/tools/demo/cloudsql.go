package demo

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/decide/forecast"
	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/google/gcp"
	"github.com/holdfast/holdfast/internal/google/store"
	"github.com/holdfast/holdfast/internal/sandbox"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi/tree"
	"github.com/holdfast/holdfast/internal/sandbox/platform"
	"github.com/holdfast/holdfast/internal/sandbox/scene"
	"github.com/holdfast/holdfast/internal/service/clients"
	"github.com/holdfast/holdfast/internal/service/restorers"
	"github.com/holdfast/holdfast/internal/tools/restore"
)

const (
	project        = "acme-prod"
	orders         = "sql/acme-prod/orders"
	ordersDocument = "kind: SQLInstance, project: acme-prod, name: orders, mode: enforce"
)

var (
	developer  = scene.Caller{Principal: "dev@example.com"}
	script     = scene.Caller{Principal: "cleanup@acme-ci.iam.gserviceaccount.com"}
	controller = scene.Caller{
		Principal: "controller@acme-ci.iam.gserviceaccount.com", Address: "192.0.2.7",
		Delegation: "serviceAccount:acme-ci.svc.id.goog[crossplane-system/provider-gcp]",
	}
)

func (s *stage) sql(caller scene.Caller, method, path, body string) {
	s.call(caller, method, s.SQLAdmin+"v1/projects/"+project+"/instances"+path, body)
}

func (s *stage) createOrders(settings string) {
	s.sql(developer, http.MethodPost, "", "{name: orders, region: europe-west1, databaseVersion: POSTGRES_15, settings: {tier: db-custom-2-7680, "+settings+"}}")
	s.wait(5 * time.Minute)
}

// operations counts the matching operations in Cloud SQL's own list, except those that failed.
func (s *stage) operations(matches func(user, kind string) bool) (n int) {
	for _, op := range s.SQL.Operations(project) {
		if matches(op.User, op.OperationType) && op.Error == nil {
			n++
		}
	}
	return n
}

func (s *stage) writes() string {
	return humantext.Count(s.operations(func(user, _ string) bool { return user == sandbox.Self }), "write", "writes")
}

func (s *stage) liveSetting(path string) string {
	return state.Canonical(tree.Get(s.status(orders).Live.Config, "settings."+path))
}

func shortNetworkName(s *stage) {
	const network = "ipConfiguration: {privateNetwork: default}"
	declare := func(team string) {
		s.apply("{" + ordersDocument + ", allow: [restart], spec: {settings: {" + network + ", userLabels: {team: " + team + "}}}}")
	}
	s.createOrders(network + ", userLabels: {team: shop}")
	declare("shop")
	s.say("A document declares privateNetwork: default. Cloud SQL reads it back as %s.", s.liveSetting("ipConfiguration.privateNetwork"))
	s.wait(2 * time.Hour)
	s.say("They mean the same: %s is %s, after %s.", orders, s.status(orders).State, s.writes())

	s.sql(script, http.MethodPatch, "/orders", "{settings: {userLabels: {team: unknown}}}")
	s.wait(30 * time.Second)
	s.say("A script changes a label, which is a real difference.")
	s.show(s.alert(state.Drift))
	s.wait(time.Hour)
	var last state.Operation
	s.do(func() error {
		rows, err := s.Records.History(s.ctx, resource.Ref{}, 1)
		if len(rows) > 0 {
			last = *rows[0]
		}
		return err
	})
	s.say("The label is %s again, after %s in all: the repair's own audit entries were classified as %q, and caused nothing more.",
		s.liveSetting("userLabels.team"), s.writes(), last.Verdict)

	s.do(func() error {
		return s.SetFaults(platform.Faults{Rewrite: map[string]any{"settings.userLabels.team": "checkout-eu"}})
	})
	before := s.writes()
	declare("checkout")
	s.say("The document gets a value that the server rewrites, in a way that no rule knows of.")
	s.wait(3 * time.Hour)
	s.say("Holdfast went from %s to %s, then stopped and said why.", before, s.writes())
	s.show(s.alert(state.NotConverging))
}

func emptyUpdates(s *stage) {
	const backups = "backupConfiguration: {enabled: true, startTime: '14:00'}"
	s.createOrders(backups)
	s.apply("{" + ordersDocument + ", spec: {settings: {" + backups + ", storageAutoResize: true, databaseFlags: [], insightsConfig: {queryInsightsEnabled: false}}}}")
	s.say("A document names fields that Cloud SQL fills in, or leaves out of its answer.")
	s.wait(3 * time.Hour)
	s.say("Holdfast has made %s, and %s ran on time.", s.writes(),
		humantext.Count(s.operations(func(_, kind string) bool { return kind == "BACKUP_VOLUME" }), "backup", "backups"))
	for range 6 {
		s.sql(controller, http.MethodPatch, "/orders", "{}")
		s.wait(10 * time.Minute)
	}
	s.say("Another controller has been sending an empty update on every pass. Holdfast names it.")
	s.show(s.alert(state.ChurnFound))
}

func passwordResets(s *stage) {
	s.createOrders("")
	s.sql(developer, http.MethodPost, "/orders/users", "{name: app, password: first-password}")
	s.Secrets.Add(project, "app", "first-password")
	s.apply("{kind: SQLUser, project: acme-prod, instance: orders, name: app, mode: enforce, passwordSecret: projects/acme-prod/secrets/app/versions/latest}")
	s.say("A user's password is declared by a secret. No API can read a password back.")
	s.wait(3 * time.Hour)
	s.say("Holdfast remembers the secret's version instead, and has made %s.", s.writes())
	s.Secrets.Add(project, "app", "second-password")
	s.say("The secret gets a new version.")
	s.wait(4 * time.Hour)
	s.say("Holdfast has made %s and raised %s; the user is %s.", s.writes(), humantext.Count(len(s.alerts()), "alert", "alerts"), s.status(orders+"/users/app").State)
}

func vanishedInstance(s *stage) {
	const document = "{" + ordersDocument + ", allow: [create]}"
	s.createOrders("deletionProtectionEnabled: true, retainBackupsOnDelete: true, backupConfiguration: {enabled: true, startTime: '13:00'}")
	s.sql(developer, http.MethodPost, "/orders/databases", "{name: shop}")
	s.apply(document)
	s.wait(2 * time.Hour)
	s.do(func() error { return s.Remove(s.ctx, document) })
	s.wait(time.Minute)
	s.say("The instance's document is removed. Holdfast leaves the instance alone: %s.", s.writes())
	s.sql(controller, http.MethodPatch, "/orders", "{settings: {deletionProtectionEnabled: false}}")
	s.wait(time.Minute)
	s.sql(controller, http.MethodDelete, "/orders", "")
	s.say("A controller switches protection off and deletes it. The first audit entry is enough:")
	first := s.alert(state.UnexpectedDeletion)
	s.show(first)
	s.wait(2 * time.Minute)
	s.say("The deletion has ended. A follow-up on the same alert gives the recovery:")
	s.show(s.alert(state.UnexpectedDeletion), first.Details...)
	s.apply(document)
	s.wait(time.Hour)
	s.say("Even with allow: [create], no empty instance takes its place: it is %s, after %s.", s.status(orders).State, s.writes())
	s.say("Someone runs: holdfast recover %s --run", orders)
	restorer := s.restorer()
	s.do(func() error {
		restorer.Progress = func(_, message string) {
			if strings.HasPrefix(message, "[") {
				s.say("%s", message)
			}
		}
		plan, err := restorer.Plan(s.ctx, restore.Request{Question: forecast.Question{Ref: s.ref(orders)}})
		if err != nil {
			return err
		}
		return restorer.Run(s.ctx, plan)
	})
	s.wait(2 * time.Minute)
	s.say("%s is back, and its instance is %s. The alert is resolved: %s.",
		s.status(orders+"/databases/shop").Ref, s.status(orders).State, s.alert(state.UnexpectedDeletion).Resolution)
}

// restorer does what holdfast recover does, on the simulated clock.
func (s *stage) restorer() restore.Restorer {
	endpoints := clients.Endpoints(func(variable string) gcp.Endpoint {
		return gcp.Endpoint{URL: s.Env()[variable], Identity: developer.Principal}
	})
	adapters, _, err := clients.New(s.ctx, endpoints, clients.Access{Writable: resource.Everywhere(), Recovers: true})
	s.err = cmp.Or(s.err, err)
	return restore.Restorer{
		Methods:  restorers.All,
		Services: adapters,
		Connect: func(ctx context.Context, work func(context.Context, *store.Store, time.Time) error) error {
			return work(ctx, s.Records, s.Now())
		},
		Now:  func(context.Context) (time.Time, error) { return s.Now(), nil },
		Wait: func(ctx context.Context) error { return s.Advance(ctx, time.Minute) },
	}
}

func openedToTheWorld(s *stage) {
	const office = "{name: office, value: 192.0.2.0/24}"
	s.createOrders("ipConfiguration: {authorizedNetworks: [" + office + "]}")
	s.sql(developer, http.MethodPatch, "/orders", "{settings: {ipConfiguration: {authorizedNetworks: ["+office+", {value: 0.0.0.0/1}, {value: 128.0.0.0/1}]}}}")
	s.wait(30 * time.Second)
	s.say("Nobody has written a document. Someone lets in both halves of the internet, and Holdfast says so as the change ends.")
	s.show(s.alert(state.RiskyChange))
	s.apply("{kind: Policy, name: closed, mode: enforce, select: {kind: SQLInstance}, " +
		"rules: [{name: not-open, path: settings.ipConfiguration.authorizedNetworks, lacks: {value: 0.0.0.0/0}}]}")
	s.wait(time.Minute)
	s.say("One policy forbids that for every instance. After %s the networks are %s, and the alert is resolved: %s.",
		s.writes(), s.liveSetting("ipConfiguration.authorizedNetworks"), s.alert(state.RiskyChange).Resolution)
}
