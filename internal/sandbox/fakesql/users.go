package fakesql

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi/tree"
)

const (
	anyHost              = "%"
	builtIn              = "BUILT_IN"
	serviceAccountSuffix = ".gserviceaccount.com"
)

var (
	administrators = map[engine]string{mysql: "root", postgres: "postgres", sqlServer: "sqlserver"}
	userTypes      = []string{
		builtIn, "CLOUD_IAM_USER", "CLOUD_IAM_SERVICE_ACCOUNT", "CLOUD_IAM_GROUP",
		"CLOUD_IAM_GROUP_USER", "CLOUD_IAM_GROUP_SERVICE_ACCOUNT", "ENTRAID_USER",
	}
)

type user struct {
	doc      object
	password string
}

func defaultHost(host string) string { return cmp.Or(host, anyHost) }

// userKey identifies a user. Only MySQL tells users apart by host.
func (in *instance) userKey(name, host string) string {
	if in.engine() == mysql {
		return name + "\x00" + host
	}
	return name
}

func (in *instance) userDoc(name, host string) object {
	doc := object{"kind": "sql#user", "name": name, "host": ""}
	if in.engine() == mysql {
		doc["host"], doc["passwordPolicy"] = host, object{"status": object{}}
	} else {
		doc["iamStatus"] = "IAM_STATUS_UNSPECIFIED"
	}
	return doc
}

func (in *instance) setRootPassword(password string) {
	key := in.userKey(administrators[in.engine()], anyHost)
	if u, ok := in.users[key]; ok && password != "" {
		in.users[key] = user{u.doc, password}
	}
}

func (in *instance) newUser(sent object, now time.Time) (key string, u user, err error) {
	name, host, kind := tree.Text(sent, "name"), defaultHost(tree.Text(sent, "host")), cmp.Or(tree.Text(sent, "type"), builtIn)
	switch {
	case name == "":
		return "", u, required("name")
	case !slices.Contains(userTypes, kind):
		return "", u, invalid("Invalid value (%s) at 'type'.", kind)
	case kind == builtIn && in.engine() != mysql && tree.Text(sent, "password") == "":
		return "", u, invalid("Missing user password for %s instance.", in.version)
	case kind != builtIn && in.engine() == postgres && strings.HasSuffix(name, serviceAccountSuffix):
		return "", u, invalid("Database username for Cloud IAM service account should be created without %q suffix.", serviceAccountSuffix)
	}
	u.doc = in.userDoc(name, host)
	if kind != builtIn {
		u.doc["type"] = kind
		if in.engine() == mysql && kind != "CLOUD_IAM_GROUP" {
			u.doc["iamEmail"] = name
			name, _, _ = strings.Cut(name, "@")
			u.doc["name"] = name
		}
	}
	key = in.userKey(name, host)
	if _, taken := in.users[key]; taken {
		return "", u, invalid("failed to create user %s. Detail: the user already exists.", name)
	}
	u, err = u.with(sent, now)
	return key, u, err
}

// with applies a request. Fields that the request omits are kept, though the call is a PUT.
func (u user) with(sent object, now time.Time) (user, error) {
	doc, password := tree.Clone(u.doc), tree.Text(sent, "password")
	if password != "" && doc["type"] != nil {
		return u, invalid("A Cloud IAM user cannot have a password.")
	}
	patch := tree.Pick(sent, "passwordPolicy", "sqlserverUserDetails", "databaseRoles", "serverRoles")
	tree.Set(patch, "passwordPolicy.status", nil)
	tree.Merge(doc, patch)
	const lifetime = "passwordPolicy.passwordExpirationDuration"
	if given := tree.Text(doc, lifetime); given != "" && (password != "" || tree.Differ(doc, u.doc, lifetime)) {
		d, err := time.ParseDuration(given)
		if err != nil {
			return u, invalid("Invalid value (%s) at '%s'.", given, lifetime)
		}
		tree.Set(doc, "passwordPolicy.status.passwordExpirationTime", now.Add(d).Format(time.RFC3339))
	}
	return user{doc, cmp.Or(password, u.password)}, nil
}

// findUser also takes a MySQL IAM user's full address.
func (in *instance) findUser(name, host string) (key string, ok bool) {
	key = in.userKey(name, host)
	u, ok := in.users[key]
	if !ok {
		short, _, _ := strings.Cut(name, "@")
		key = in.userKey(short, defaultHost(host))
		u = in.users[key]
		ok = u.doc["iamEmail"] == name
	}
	return key, ok
}

func (*Server) listUsers(_ *call, in *instance) (any, error) {
	var items []object
	for _, key := range tree.Keys(in.users) {
		items = append(items, in.showChild(in.users[key].doc))
	}
	return listing("sql#usersList", items, ""), nil
}

func (s *Server) getUser(c *call, in *instance) (any, error) {
	key, ok := in.findUser(c.PathValue("name"), defaultHost(c.Query("host")))
	if !ok {
		return nil, errNotFound
	}
	return in.showChild(in.users[key].doc), nil
}

func (s *Server) insertUser(c *call, in *instance) (any, error) {
	key, u, err := in.newUser(c.Sent, s.Now())
	if err != nil {
		return nil, err
	}
	s.rewrite(u.doc, c.Sent)
	return s.start(c, in, work{kind: "CREATE_USER", done: func() { in.users[key] = u }})
}

func (s *Server) updateUser(c *call, in *instance) (any, error) {
	key, ok := in.findUser(cmp.Or(c.Query("name"), tree.Text(c.Sent, "name")), defaultHost(cmp.Or(c.Query("host"), tree.Text(c.Sent, "host"))))
	if !ok {
		return nil, errNotFound
	}
	u := in.users[key]
	if kind := tree.Text(c.Sent, "type"); kind != "" && kind != cmp.Or(tree.Text(u.doc, "type"), builtIn) {
		return nil, invalid("The type of a user cannot be changed.")
	}
	u, err := u.with(c.Sent, s.Now())
	if err != nil {
		return nil, err
	}
	u.grant(c.URL.Query()["databaseRoles"], c.Query("revokeExistingRoles") == "true")
	s.rewrite(u.doc, c.Sent)
	return s.start(c, in, work{kind: "UPDATE_USER", done: func() { in.users[key] = u }})
}

func (u user) grant(roles []string, revokeOthers bool) {
	if revokeOthers {
		delete(u.doc, "databaseRoles")
	}
	for _, role := range roles {
		if held := tree.List(u.doc, "databaseRoles"); !slices.Contains(held, any(role)) {
			u.doc["databaseRoles"] = append(held, role)
		}
	}
}

func (s *Server) deleteUser(c *call, in *instance) (any, error) {
	name, host := c.Query("name"), c.Query("host")
	key, ok := in.findUser(name, host)
	// The engine's own error comes through, so a missing user is not a 404.
	switch {
	case !ok && in.engine() == mysql:
		return nil, invalid("Error 1396: Operation DROP USER failed for '%s'@'%s'.", name, host)
	case !ok:
		return nil, invalid("failed to delete user %s: role %q does not exist.", name, name)
	}
	return s.start(c, in, work{kind: "DELETE_USER", done: func() { delete(in.users, key) }})
}
