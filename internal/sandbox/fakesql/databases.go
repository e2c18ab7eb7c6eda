package fakesql

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi/tree"
)

// contents is an instance's databases and users. The values are replaced and never
// modified, so a backup can share them.
type contents struct {
	databases map[string]object
	users     map[string]user // by userKey
}

func (c *contents) snapshot() *contents {
	return &contents{maps.Clone(c.databases), maps.Clone(c.users)}
}

var systemDatabases = map[engine][]string{
	mysql:     {"information_schema", "mysql", "performance_schema", "sys"},
	postgres:  {"postgres"},
	sqlServer: {"master", "model", "msdb", "tempdb"},
}

// install gives a new instance its engine's own databases and administrator.
func (in *instance) install(rootPassword string) {
	in.contents = &contents{databases: map[string]object{}, users: map[string]user{}}
	for _, name := range systemDatabases[in.engine()] {
		in.databases[name] = in.database(name, "", "")
	}
	name := administrators[in.engine()]
	in.users[in.userKey(name, anyHost)] = user{doc: in.userDoc(name, anyHost), password: rootPassword}
}

// database fills in the character set and collation that were not given.
func (in *instance) database(name, charset, collation string) object {
	switch in.engine() {
	case mysql:
		modern := releaseIndex(in.version) >= releaseIndex("MYSQL_8_0")
		implied, _, _ := strings.Cut(collation, "_")
		byDefault := "utf8"
		if modern {
			byDefault = "utf8mb4"
		}
		charset = strings.ToLower(cmp.Or(charset, implied, byDefault))
		if charset == "utf8mb4" && modern {
			collation = cmp.Or(collation, "utf8mb4_0900_ai_ci")
		}
		collation = cmp.Or(collation, charset+"_general_ci")
	case postgres:
		charset, collation = strings.ToUpper(cmp.Or(charset, "UTF8")), cmp.Or(collation, "en_US.UTF8")
	case sqlServer:
		collation = cmp.Or(collation, "SQL_Latin1_General_CP1_CI_AS")
	}
	database := object{"kind": "sql#database", "name": name, "charset": charset, "collation": collation}
	dropBlanks(database)
	return database
}

// showChild adds the fields that say where a database or user is. They are not
// stored, since replicas and restored instances hold the same children.
func (in *instance) showChild(stored object) object {
	shown := maps.Clone(stored)
	shown["project"], shown["instance"] = in.project.id, in.name
	if shown["kind"] == "sql#database" {
		shown["selfLink"] = link("v1beta4", in.path()+"/databases/"+tree.Text(stored, "name"))
	}
	return withEtag(shown)
}

func (in *instance) newDatabase(sent object) (object, error) {
	name := tree.Text(sent, "name")
	if name == "" {
		return nil, required("name")
	}
	if in.databases[name] != nil {
		return nil, invalid("failed to create database %s. Detail: database %q already exists.", name, name)
	}
	return in.database(name, tree.Text(sent, "charset"), tree.Text(sent, "collation")), nil
}

func (*Server) listDatabases(_ *call, in *instance) (any, error) {
	var items []object
	for _, name := range tree.Keys(in.databases) {
		items = append(items, in.showChild(in.databases[name]))
	}
	return listing("sql#databasesList", items, ""), nil
}

func (*Server) getDatabase(c *call, in *instance) (any, error) {
	database := in.databases[c.PathValue("database")]
	if database == nil {
		return nil, errNotFound
	}
	return in.showChild(database), nil
}

func (s *Server) insertDatabase(c *call, in *instance) (any, error) {
	database, err := in.newDatabase(c.Sent)
	if err != nil {
		return nil, err
	}
	return s.writeDatabase(c, in, "CREATE_DATABASE", database)
}

func (s *Server) updateDatabase(c *call, in *instance) (any, error) {
	current := in.databases[c.PathValue("database")]
	if current == nil {
		return nil, errNotFound
	}
	name, charset, collation := tree.Text(current, "name"), tree.Text(c.Sent, "charset"), tree.Text(c.Sent, "collation")
	if cmp.Or(tree.Text(c.Sent, "name"), name) != name {
		return nil, invalid("A database cannot be renamed.")
	}
	// On MySQL, the charset implies the collation, and the collation implies the charset.
	if independent := in.engine() != mysql && c.Method == http.MethodPatch; independent || charset+collation == "" {
		charset, collation = cmp.Or(charset, tree.Text(current, "charset")), cmp.Or(collation, tree.Text(current, "collation"))
	}
	next := in.database(name, charset, collation)
	if in.engine() != mysql && (tree.Differ(current, next, "charset") || tree.Differ(current, next, "collation")) {
		return nil, invalid("The charset and collation of a %s database cannot be changed.", in.version)
	}
	return s.writeDatabase(c, in, "UPDATE_DATABASE", next)
}

func (s *Server) writeDatabase(c *call, in *instance, kind string, database object) (any, error) {
	name := tree.Text(database, "name")
	s.rewrite(database, c.Sent)
	return s.start(c, in, work{kind: kind, database: name, done: func() { in.databases[name] = database }})
}

func (s *Server) deleteDatabase(c *call, in *instance) (any, error) {
	name := c.PathValue("database")
	if in.databases[name] == nil {
		return nil, errNotFound
	}
	if in.engine() != postgres && slices.Contains(systemDatabases[in.engine()], name) {
		return nil, invalid("The system database %s cannot be deleted.", name)
	}
	return s.start(c, in, work{kind: "DELETE_DATABASE", done: func() { delete(in.databases, name) }})
}
