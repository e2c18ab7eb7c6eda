//go:build bench

package bench

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"
)

const churningInstances = 20

// auditEntry is laid out as Cloud SQL's entries are, and is about as long: just under 1 kB.
const auditEntry = `{"protoPayload":{"@type":"type.googleapis.com/google.cloud.audit.AuditLog","status":{},` +
	`"authenticationInfo":{"principalEmail":"controller@acme-ops.iam.gserviceaccount.com"},` +
	`"requestMetadata":{"callerIp":"192.0.2.%[7]d","requestAttributes":{"time":%[5]q,"auth":{}}},` +
	`"serviceName":"cloudsql.googleapis.com","methodName":"cloudsql.%[1]s",` +
	`"authorizationInfo":[{"permission":"cloudsql.%[1]s","granted":true}],"resourceName":"projects/acme/instances/%[2]s",` +
	`"request":{"project":"acme","instance":%[2]q,"name":"app","body":{"name":"app"}}},"insertId":"%[8]x",` +
	`"resource":{"type":"cloudsql_database","labels":{"project_id":"acme","region":"europe-west1","database_id":"acme:%[2]s"}},` +
	`"timestamp":%[6]q,"severity":"NOTICE","logName":"projects/acme/logs/cloudaudit.googleapis.com%%2Factivity",` +
	`"operation":{"id":%[3]q,"producer":"cloudsql.googleapis.com",%[4]q:true},"receiveTimestamp":%[6]q}` + "\n"

// writeAuditLog writes JSON Lines, newest first: a password reset on each instance every ten minutes, and one deletion half-way.
// Every operation has a first and a last entry. Each of those entries is followed by so many of another service, which are ignored.
func writeAuditLog(b *testing.B, path string, entries, ignoredEach int) {
	file, err := os.Create(path)
	must(b, err)
	defer file.Close()
	out, random := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 1))
	start := time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)
	for n := entries/2 - 1; n >= 0; n-- {
		method, instance := "users.update", fmt.Sprint("orders-", n%churningInstances)
		if n == entries/4 {
			method, instance = "instances.delete", "ledger"
		}
		id := fmt.Sprintf("%016x-%019x", random.Uint64(), n)
		began := start.Add(time.Duration(n)*10*time.Minute/churningInstances + time.Duration(random.Int64N(20e9)))
		for i, part := range []string{"last", "first"} {
			logged := began.Add(time.Duration(1-i) * 3 * time.Second)
			entry := fmt.Sprintf(auditEntry, method, instance, id, part,
				began.Format(time.RFC3339Nano), logged.Format(time.RFC3339Nano), 1+n%3, random.Uint64N(1<<48))
			fmt.Fprint(out, entry, strings.Repeat(strings.ReplaceAll(entry, "cloudsql", "bigtable"), ignoredEach))
		}
	}
	must(b, out.Flush())
}
