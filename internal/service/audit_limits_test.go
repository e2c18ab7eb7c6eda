package service_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
)

func TestAnOperationStaysSmallWhateverItIsTold(t *testing.T) {
	for _, character := range []string{"x", "€", "<", "\"", "\x01"} {
		long := strings.Repeat(character, 5000)
		logged := mustParse(t, sqlEntry("users.delete", fields{
			"operation.id": long, "p.request.name": long, "p.request.host": long, "p.status.code": 3, "p.status.message": long,
			"p.authenticationInfo.principalEmail":               long,
			"p.authenticationInfo.serviceAccountDelegationInfo": slices.Repeat([]any{map[string]any{"principalSubject": long}}, 50),
			"p.requestMetadata.callerIp":                        long, "p.requestMetadata.callerSuppliedUserAgent": long,
		}))
		raw := cloudsql.Operation{Name: long, OperationType: long, Status: "DONE", User: long, TargetID: "orders", TargetProject: "acme"}
		raw.Error.Errors = []cloudsql.OperationError{{Message: long}}
		listed, _ := cloudsql.FromOperation(raw)
		for _, op := range []audit.Operation{logged, listed} {
			encoded, _ := json.Marshal(op)
			if len(encoded) > 4<<10 || len(op.ID) > audit.MaxName || !utf8.ValidString(op.Error) || !strings.HasPrefix(op.Principal, character) {
				t.Errorf("%q: kept %d bytes: %s", character, len(encoded), encoded)
			}
		}
		if len(logged.Delegation) == 0 {
			t.Errorf("%q: the original caller is lost", character)
		}
	}
}
