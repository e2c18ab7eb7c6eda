package cloudsql

import (
	"cmp"
	"maps"
	"strings"

	"github.com/holdfast/holdfast/internal/core/diff"
)

var databaseRules = diff.Rules{
	Normalisations: []diff.Normalisation{
		{Name: "a character set ignores case", Paths: diff.Paths{"charset"}, Normalise: diff.OnText(diff.LowerCase)},
		{Name: "MySQL's utf8 is utf8mb3", Paths: diff.Paths{"charset", "collation"}, Normalise: diff.OnText(withoutUTF8Alias)},
	},
	Effects: []diff.EffectRule{
		diff.Blocked("Only MySQL can change this in place. Declare the live value, or dump and restore into a new database.", parentIsNotMySQL, "charset", "collation"),
		{Paths: diff.Paths{"charset", "collation", "sqlserverDatabaseDetails"}, Effect: diff.InPlace},
	},
	Harms:    databaseHarms,
	Rebuild:  withoutInstance,
	Steps:    []diff.Step{{Method: "databases.patch", Request: func(_ diff.Input, changed map[string]any) map[string]any { return changed }}},
	Together: []diff.Paths{{"charset", "collation"}},
	Creation: diff.Step{Method: "databases.insert", Request: databaseInsert},
}

// withoutInstance lets a child be created in another instance than the one that it was read from.
func withoutInstance(spec map[string]any) { delete(spec, "instance") }

func parentEngine(in diff.Input) string { return engineOf(in.Parent["databaseVersion"]) }

func parentIsNotMySQL(f diff.Field) bool { return parentEngine(*f.In) != mysql }

func withoutUTF8Alias(in diff.Input, name string) string {
	if parentEngine(in) == mysql && strings.HasPrefix(name+"_", "utf8_") {
		return "utf8mb3" + strings.TrimPrefix(name, "utf8")
	}
	return name
}

func databaseInsert(in diff.Input, body map[string]any) map[string]any {
	body["name"], body["instance"], body["project"] = in.Name, in.ParentName, in.Project
	return body
}

var userRules = diff.Rules{
	Normalisations: []diff.Normalisation{{
		Name: "no host means any host", Paths: diff.Paths{"host"},
		Normalise: diff.OnText(func(_ diff.Input, host string) string { return cmp.Or(host, "%") }),
	}},
	Acceptances: []diff.Acceptance{
		{Name: "only MySQL users have a host", Paths: diff.Paths{"host"}, When: hasNoHost},
		{Name: "a read may not list a user's roles", Paths: diff.Paths{"databaseRoles", "serverRoles"}, When: func(f diff.Field) bool { return f.Live == nil }},
	},
	Effects: []diff.EffectRule{
		diff.Blocked("This is fixed when a user is created. Declare the live value, or replace the user by hand.", nil, "host", "type"),
		diff.Blocked("Holdfast grants roles only when it creates a user. Change them by hand, or declare the live roles.", nil, "databaseRoles", "serverRoles"),
		{Paths: diff.Paths{"passwordPolicy", "sqlserverUserDetails"}, Effect: diff.InPlace},
	},
	PasswordUpdate: passwordUpdate,
	Harms:          userHarms,
	Rebuild:        withoutInstance,
	Steps:          []diff.Step{{Method: "users.update", Request: userUpdate}},
	Together:       []diff.Paths{{"passwordPolicy.allowedFailedAttempts", "passwordPolicy.enableFailedAttemptsCheck"}},
	Creation:       diff.Step{Method: "users.insert", Request: userInsert},
}

func passwordUpdate(in diff.Input) diff.Call {
	body := userUpdate(in, map[string]any{})
	// This says whether the old password stays valid, so it is sent only with a new password.
	if dual := in.Spec["dualPasswordType"]; dual != nil {
		body["dualPasswordType"] = dual
	}
	return diff.Call{Method: "users.update", Body: body, Paths: []string{}}
}

// hasNoHost holds for a user of any engine but MySQL. It looks at the live user when the parent is unknown.
func hasNoHost(f diff.Field) bool {
	if f.In.Parent == nil {
		return diff.LiveIsAbsent(f)
	}
	return parentIsNotMySQL(f)
}

// userUpdate starts from the live user, because the call is a PUT and may reset what it leaves out.
func userUpdate(in diff.Input, changed map[string]any) map[string]any {
	live := diff.RootField(in).Settable(in.Live)
	body := diff.Object(diff.Overlay(live, changed))
	// An update ignores roles in its body.
	diff.Drop(body, "databaseRoles", "serverRoles", "project", "instance")
	maps.DeleteFunc(body, func(_ string, value any) bool { return diff.IsZero(value) })
	body["name"] = cmp.Or(diff.Text(body["name"]), in.Name)
	return body
}

func userInsert(in diff.Input, body map[string]any) map[string]any {
	body["name"], body["instance"], body["project"] = in.Name, in.ParentName, in.Project
	diff.Drop(body, "host", "dualPasswordType")
	isIAM := strings.HasPrefix(diff.Text(body["type"]), "CLOUD_IAM_")
	switch engine := parentEngine(in); {
	case engine == postgres && isIAM:
		body["name"] = strings.TrimSuffix(in.Name, ".gserviceaccount.com")
	case engine == mysql && (!isIAM || in.Host != ""):
		body["host"] = cmp.Or(in.Host, "%")
	}
	return body
}
