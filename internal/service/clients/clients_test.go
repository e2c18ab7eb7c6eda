package clients

import (
	"testing"

	"github.com/holdfast/holdfast/internal/google/gcp"
	"github.com/holdfast/holdfast/internal/service/cloudsql/sqlclient"
)

func TestASandboxWithOnlyTheOlderVariablesReadsNoDependencyFromGoogle(t *testing.T) {
	env := map[string]string{sqlclient.Variable: "http://127.0.0.1:1/"}
	endpoints := Endpoints(func(variable string) gcp.Endpoint { return gcp.Endpoint{URL: env[variable]} })
	for _, d := range Dependencies {
		if _, has := endpoints[d.Variable]; has {
			t.Errorf("%s would go to Google", d.Variable)
		}
	}
}
