package diff

import (
	"cmp"
	"strings"
)

// SQLUser has the rules for a user.
var SQLUser = Rules{
	spellings: []respelling{{
		name: "no host means any host", paths: paths{"host"},
		respell: onText(func(_ Input, host string) string { return cmp.Or(host, "%") }),
	}},
	acceptances: []acceptance{
		{"only MySQL users have a host", paths{"host"}, hasNoHost},
		{"a read may not list a user's roles", paths{"databaseRoles", "serverRoles"}, func(f field) bool { return f.live == nil }},
	},
	effects: []effect{
		blocked("This is fixed when a user is created. Declare the live value, or replace the user by hand.", nil, "host", "type"),
		blocked("Holdfast grants roles only when it creates a user. Change them by hand, or declare the live roles.", nil, "databaseRoles", "serverRoles"),
		{paths: paths{"passwordPolicy", "sqlserverUserDetails"}, effect: InPlace},
	},
	harms:    userHarms,
	steps:    []step{{method: "users.update", request: userUpdate}},
	together: []paths{{"passwordPolicy.allowedFailedAttempts", "passwordPolicy.enableFailedAttemptsCheck"}},
	creation: creation{"users.insert", userInsert},
}

// PasswordUpdate returns a users.update that changes nothing, for the caller to add a password to.
func PasswordUpdate(in Input) Call {
	body := userUpdate(in, map[string]any{})
	// This says whether the old password stays valid, so it goes only with a new one.
	if dual := in.Spec["dualPasswordType"]; dual != nil {
		body["dualPasswordType"] = dual
	}
	return Call{Method: "users.update", Body: body, Paths: []string{}}
}

// hasNoHost goes by the live user when the parent is unknown.
func hasNoHost(f field) bool {
	if f.in.Parent == nil {
		return liveIsAbsent(f)
	}
	return parentIsNotMySQL(f)
}

// userUpdate starts from the live user, because the call is a PUT and may reset what it leaves out.
func userUpdate(in Input, changed map[string]any) map[string]any {
	live := field{schema: in.Schema}.settable(in.Live)
	body := object(overlay(live, changed))
	// An update ignores roles in its body.
	for _, key := range []string{"databaseRoles", "serverRoles", "project", "instance"} {
		delete(body, key)
	}
	for key, value := range body {
		if isZero(value) {
			delete(body, key)
		}
	}
	body["name"] = cmp.Or(text(body["name"]), in.Name)
	return body
}

func userInsert(in Input, body map[string]any) map[string]any {
	body["name"], body["instance"], body["project"] = in.Name, in.Instance, in.Project
	delete(body, "host")
	delete(body, "dualPasswordType")
	isIAM := strings.HasPrefix(text(body["type"]), "CLOUD_IAM_")
	switch engine := parentEngine(in); {
	case engine == postgres && isIAM:
		body["name"] = strings.TrimSuffix(in.Name, ".gserviceaccount.com")
	case engine == mysql && (!isIAM || in.Host != ""):
		body["host"] = cmp.Or(in.Host, "%")
	}
	return body
}
