package fakesql

import (
	_ "embed"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	sqladmin "google.golang.org/api/sqladmin/v1"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi/tree"
)

//go:embed flags.txt
var flagTable string

// knownFlags returns each engine's flags by name.
var knownFlags = sync.OnceValue(func() map[engine]map[string]*sqladmin.Flag {
	flags := map[engine]map[string]*sqladmin.Flag{mysql: {}, postgres: {}, sqlServer: {}}
	var e engine
	var kind string
	for line := range strings.Lines(flagTable) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		if heading, ok := strings.CutPrefix(strings.TrimSpace(line), "= "); ok {
			name, rest, _ := strings.Cut(heading, " ")
			e, kind = engine(name), rest
			continue
		}
		for word := range strings.FieldsSeq(line) {
			name, restarts := strings.CutSuffix(strings.ReplaceAll(word, "+", " "), "!")
			flags[e][name] = &sqladmin.Flag{
				Kind: "sql#flag", Name: name, Type: kind, AppliesTo: versionsOf(e),
				RequiresRestart: restarts, ForceSendFields: []string{"RequiresRestart"},
			}
		}
	}
	return flags
})

func versionsOf(e engine) (versions []string) {
	for _, r := range releases {
		for _, edition := range []string{"", "_STANDARD", "_ENTERPRISE", "_EXPRESS", "_WEB"} {
			if version := r.major + edition; engineOf(version) == e && releaseIndex(version) >= 0 {
				versions = append(versions, version)
			}
		}
	}
	return versions
}

func (*Server) listFlags(c *call) (any, error) {
	engines := []engine{mysql, postgres, sqlServer}
	if version := c.Query("databaseVersion"); version != "" {
		if releaseIndex(version) < 0 {
			return nil, invalid("Invalid value (%s) at 'databaseVersion'.", version)
		}
		engines = []engine{engineOf(version)}
	}
	var items []*sqladmin.Flag
	for _, e := range engines {
		flags := knownFlags()[e]
		for _, name := range tree.Keys(flags) {
			items = append(items, flags[name])
		}
	}
	return listing("sql#flagsList", items, ""), nil
}

func checkFlags(doc object) error {
	var seen []string
	for _, entry := range tree.List(doc, "settings.databaseFlags") {
		sent, _ := entry.(object)
		name, value := tree.Text(sent, "name"), tree.Text(sent, "value")
		flag := knownFlags()[engineOf(tree.Text(doc, "databaseVersion"))][name]
		switch {
		case flag == nil:
			return fakeapi.Reasonf(http.StatusBadRequest, "invalidFlagName", "Invalid flag name: %s.", name)
		case slices.Contains(seen, name):
			return invalid("The flag %s is given twice.", name)
		case !validFlagValue(flag.Type, value):
			return fakeapi.Reasonf(http.StatusBadRequest, "invalidFlagValue", "Invalid value (%s) for the %s flag %s.", value, flag.Type, name)
		}
		seen = append(seen, name)
	}
	return nil
}

func validFlagValue(kind, value string) bool {
	var err error
	switch kind {
	case "BOOLEAN":
		return value == "on" || value == "off"
	case "INTEGER":
		_, err = strconv.ParseUint(strings.TrimPrefix(value, "-"), 10, 64)
	case "FLOAT":
		_, err = strconv.ParseFloat(value, 64)
	}
	return err == nil
}
