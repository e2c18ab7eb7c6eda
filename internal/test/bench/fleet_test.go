//go:build bench

package bench

import (
	"errors"
	"fmt"
	"strings"

	"github.com/holdfast/holdfast/internal/sandbox/fakesql"
)

type object = map[string]any

// instance is a PostgreSQL instance with daily backups, a database and a user.
type instance struct{ project, name, backupStart string }

const (
	perProject = 100
	region     = "europe-west1"
	version    = "POSTGRES_15"
	tier       = "db-custom-2-7680"
	team       = "payments"
)

// newFleet spreads the backups over the day.
func newFleet(size, inProject int) []instance {
	fleet := make([]instance, size)
	for i := range fleet {
		fleet[i] = instance{fmt.Sprintf("acme-%03d", i/inProject), fmt.Sprintf("db-%05d", i), fmt.Sprintf("%02d:00", i%24)}
	}
	return fleet
}

func (in instance) seed(sql *fakesql.Server) error {
	return errors.Join(
		sql.SeedInstance(in.project, object{"name": in.name, "region": region, "databaseVersion": version, "settings": object{
			"tier": tier, "userLabels": object{"team": team}, "backupConfiguration": object{"enabled": true, "startTime": in.backupStart},
		}}),
		sql.SeedDatabase(in.project, in.name, object{"name": "shop"}),
		sql.SeedUser(in.project, in.name, object{"name": "app", "password": "the first password"}),
	)
}

func (in instance) document() string {
	return fmt.Sprintf(`{kind: SQLInstance, project: %s, name: %s, mode: enforce, spec: {region: %s, databaseVersion: %s,
		settings: {tier: %s, userLabels: {team: %s}, backupConfiguration: {enabled: true, startTime: %q}}}}`,
		in.project, in.name, region, version, tier, team, in.backupStart)
}

// childDocuments gives the user a secret of its own, named after the instance.
func (in instance) childDocuments() string {
	return fmt.Sprintf(`{kind: SQLDatabase, project: %[1]s, instance: %[2]s, name: shop, mode: enforce, spec: {charset: UTF8}}
---
{kind: SQLUser, project: %[1]s, instance: %[2]s, name: app, mode: enforce, passwordSecret: projects/%[1]s/secrets/%[2]s/versions/latest}`,
		in.project, in.name)
}

// declare stores documents for every instance, and lets Holdfast react.
func (w *world) declare(documents func(instance) string) {
	texts := make([]string, len(w.fleet))
	for i, in := range w.fleet {
		texts[i] = documents(in)
	}
	must(w.b, w.Apply(w.ctx, strings.Join(texts, "\n---\n")))
	w.advance(0)
}
