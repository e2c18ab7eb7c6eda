package sqlclient

import (
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/google/gcp"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
)

func writeOf(ref resource.Ref, method, body, password string) cloud.Write {
	return cloud.Write{Ref: ref, Call: diff.Call{Method: method, Body: object(body)}, Password: password}
}

func TestSendPutsExactlyTheCallOnTheWire(t *testing.T) {
	const patch = `{"settings":{"databaseFlags":[],"storageAutoResize":false,"storageAutoResizeLimit":"0","userLabels":{"team":null}}}`
	ledger := resource.Ref{Kind: cloudsql.Instance, Project: "acme", Name: "ledger"}
	admin := resource.Ref{Kind: cloudsql.User, Project: "acme", Instance: "ledger", Name: "postgres"}
	shop, app := child(cloudsql.Database, "shop", ""), child(cloudsql.User, "app", "10.0.0.1")
	w := newWorld(t)
	for _, step := range []struct {
		write cloud.Write
		want  string
	}{
		{writeOf(orders, "instances.patch", patch, "unused"), "PATCH instances/orders? " + patch},
		{writeOf(ledger, "instances.insert", `{"databaseVersion":"POSTGRES_15","settings":{"tier":"db-g1-small"}}`, "one"),
			`POST instances? {"databaseVersion":"POSTGRES_15","name":"ledger","rootPassword":"one","settings":{"tier":"db-g1-small"}}`},
		{writeOf(shop, "databases.insert", `{}`, ""), `POST instances/orders/databases? {"name":"shop"}`},
		{writeOf(shop, "databases.patch", `{"charset":"latin1"}`, ""), `PATCH instances/orders/databases/shop? {"charset":"latin1"}`},
		{writeOf(app, "users.insert", `{}`, "two"), `POST instances/orders/users? {"host":"10.0.0.1","name":"app","password":"two"}`},
		{writeOf(app, "users.update", `{}`, "three"), `PUT instances/orders/users?host=10.0.0.1&name=app {"password":"three"}`},
		{writeOf(child(cloudsql.User, "root", ""), "users.update", `{}`, "four"), `PUT instances/orders/users?host=%25&name=root {"password":"four"}`},
		{writeOf(admin, "users.update", `{}`, "five"), `PUT instances/ledger/users?name=postgres {"password":"five"}`},
	} {
		op, err := w.Send(t.Context(), step.write)
		if err != nil || w.written() != step.want || op.Ref != step.write.Ref || op.Principal != self {
			t.Fatalf("sent %s\nwant %s\ngot %#v, %v", w.written(), step.want, op, err)
		}
		if _, leaked := step.write.Call.Body["password"]; leaked {
			t.Error("the password was left in the caller's body")
		}
		w.advance(5 * time.Minute)
		if done := must(w.Operation(t.Context(), op.Root(), op.ID)); done.Outcome != audit.Succeeded || done.Key() != op.Key() {
			t.Errorf("%s ended as %#v", step.want, done)
		}
	}
}

func TestSendSaysWhatBecameOfAFailedWrite(t *testing.T) {
	w := newWorld(t)
	send := func(s *Service, write cloud.Write) error {
		_, err := s.Send(t.Context(), write)
		return err
	}
	label := writeOf(orders, "instances.patch", `{"settings":{"userLabels":{"team":"b"}}}`, "")
	password := writeOf(child(cloudsql.User, "root", ""), "users.update", `{}`, "hunter2")

	w.wantFault(send(must(New(t.Context(), gcp.Endpoint{URL: w.url}, true)), label), cloud.Denied)
	w.wantFault(send(w.Service, writeOf(orders, "instances.delete", `{}`, "")), cloud.Refused)
	w.fail("/users", fakeapi.Fault{Status: 503})
	w.wantFault(send(w.Service, password), cloud.Later)
	if sent := w.written(); sent != "" {
		t.Errorf("sent %s", sent)
	}

	w.fail("/users", fakeapi.Fault{Status: 400, Message: "hunter2 is too weak."})
	if err := send(w.Service, password); err == nil || !strings.HasPrefix(err.Error(), "[redacted] is too weak.") {
		t.Errorf("got %v", err)
	}
	w.fail("/orders", fakeapi.Fault{LoseReply: true})
	w.wantFault(send(w.Service, label), cloud.Uncertain)
	w.fake.SetFault(nil)
	w.wantFault(send(w.Service, label), cloud.Later)
	if ops := must(w.Operations(t.Context(), orders)); len(ops) != 1 || ops[0].Verb != audit.Update || ops[0].Done() {
		t.Errorf("the lost write is listed as %#v", ops)
	}
}
