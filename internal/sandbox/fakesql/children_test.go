package fakesql_test

import (
	"strings"
	"testing"

	sqladmin "google.golang.org/api/sqladmin/v1"
)

func TestDatabases(t *testing.T) {
	c := newCloud(t, mysql)
	get := c.api.Databases.Get(project, "orders", "app")
	c.equal(refusal(get.Do()), "404 notFound")
	c.equal(must(c.api.Databases.Insert(project, "orders", &sqladmin.Database{Name: "app", Charset: "utf8"}).Do()).Status, "DONE")
	c.equal(must(get.Do()).Collation, "utf8_general_ci")
	must(c.api.Databases.Patch(project, "orders", "app", &sqladmin.Database{Collation: "latin1_bin"}).Do())
	c.equal(must(get.Do()).Charset, "latin1")
	c.refuses("POST", orders+"/databases", `{"name":"app"}`, 400, "already exists")
	must(c.api.Databases.Delete(project, "orders", "app").Do())
	c.equal(refusal(get.Do()), "404 notFound")

	c = newCloud(t, postgres)
	c.check(c.SeedDatabase(project, "orders", map[string]any{"name": "app"}))
	c.refuses("PATCH", orders+"/databases/app", `{"charset":"LATIN1"}`, 400, "cannot be changed")
	c.send("PATCH", orders, `{}`)
	c.refuses("DELETE", orders+"/databases/app", "", 409, "operationInProgress")
}

func TestMySQLUsersAreToldApartByHost(t *testing.T) {
	c := newCloud(t, mysql)
	before := c.get(orders)
	c.refuses("DELETE", orders+"/users?name=root", "", 400, "DROP USER failed")
	must(c.api.Users.Delete(project, "orders").Name("root").Host("%").Do())
	c.has(c.get(orders+"/users"), fields{"items": nil})

	policy := &sqladmin.UserPasswordValidationPolicy{AllowedFailedAttempts: 3}
	must(c.api.Users.Insert(project, "orders", &sqladmin.User{Name: "app", Host: "10.0.0.1", Password: "one", PasswordPolicy: policy}).Do())
	c.check(c.SeedUser(project, "orders", &sqladmin.User{Name: "app", Password: "two"}))
	must(c.api.Users.Update(project, "orders", &sqladmin.User{Password: "three"}).Name("app").Host("10.0.0.1").Do())
	c.equal([]string{c.Password(project, "orders", "app", "10.0.0.1"), c.Password(project, "orders", "app", "%")}, []string{"three", "two"})
	c.equal(must(c.api.Users.Get(project, "orders", "app").Host("10.0.0.1").Do()).PasswordPolicy.AllowedFailedAttempts, int64(3))
	c.equal(c.get(orders), before)
}

func TestIAMUsersHaveShortenedNames(t *testing.T) {
	const account = `{"name":"ci@acme.iam.gserviceaccount.com","type":"CLOUD_IAM_SERVICE_ACCOUNT"}`
	c := newCloud(t, mysql)
	c.do("POST", orders+"/users", account)
	c.has(c.get(orders+"/users"), fields{"items.0.name": "ci", "items.0.iamEmail": "ci@acme.iam.gserviceaccount.com"})
	newCloud(t, postgres).refuses("POST", orders+"/users", account, 400, "suffix")
}

func TestPasswordsAreNeverReturnedOrRecorded(t *testing.T) {
	const secret = "hunter2"
	c := newCloud(t)
	c.do("POST", "instances", `{"name":"orders","rootPassword":"hunter2","settings":{"tier":"db-f1-micro"}}`)
	c.do("POST", orders+"/users", `{"name":"app","password":"hunter2"}`)
	c.equal(c.Password(project, "orders", "root", "%"), secret)
	seen := []string{c.get(orders), c.get(orders + "/users")}
	for _, refused := range []string{`{"name":"app","password":"hunter2"}`, `{"pasword":"hunter2"}`, `{"password":["hunter2"]}`} {
		code, reply := c.send("POST", orders+"/users", refused)
		c.equal(code, 400)
		seen = append(seen, reply)
	}
	for _, w := range c.Journal() {
		seen = append(seen, string(w.Body))
	}
	for _, text := range append(seen, c.takeEntries()...) {
		if strings.Contains(text, secret) {
			t.Errorf("the password is in %s", text)
		}
	}
}
