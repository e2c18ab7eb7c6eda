package diff

import "strings"

// SQLDatabase has the rules for a database.
var SQLDatabase = Rules{
	spellings: []respelling{
		{name: "a character set ignores case", paths: paths{"charset"}, respell: onText(lowerCase)},
		{name: "MySQL's utf8 is utf8mb3", paths: paths{"charset", "collation"}, respell: onText(withoutUTF8Alias)},
	},
	effects: []effect{
		blocked("Only MySQL can change this in place. Declare the live value, or dump and restore into a new database.", parentIsNotMySQL, "charset", "collation"),
		{paths: paths{"charset", "collation", "sqlserverDatabaseDetails"}, effect: InPlace},
	},
	harms:    databaseHarms,
	steps:    []step{{method: "databases.patch", request: func(_ Input, changed map[string]any) map[string]any { return changed }}},
	together: []paths{{"charset", "collation"}},
	creation: creation{"databases.insert", databaseInsert},
}

func parentEngine(in Input) string { return engineOf(in.Parent["databaseVersion"]) }

func parentIsNotMySQL(f field) bool { return parentEngine(*f.in) != mysql }

func lowerCase(_ Input, name string) string { return strings.ToLower(name) }

func withoutUTF8Alias(in Input, name string) string {
	if parentEngine(in) == mysql && strings.HasPrefix(name+"_", "utf8_") {
		return "utf8mb3" + strings.TrimPrefix(name, "utf8")
	}
	return name
}

func databaseInsert(in Input, body map[string]any) map[string]any {
	body["name"], body["instance"], body["project"] = in.Name, in.Instance, in.Project
	return body
}
