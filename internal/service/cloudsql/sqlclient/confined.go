package sqlclient

import (
	"context"
	"slices"
	"strings"

	sqladmin "google.golang.org/api/sqladmin/v1"

	"github.com/holdfast/holdfast/internal/google/gcp"
)

// NewConfined returns a Service that reads anywhere, but whose transport lets through only the named writes, and only in one project.
// Their paths have that project in place of a write's own, so the caller must send no write that is meant for another.
func NewConfined(ctx context.Context, endpoint gcp.Endpoint, project string, writes ...string) (*Service, error) {
	var calls []gcp.AllowedCall
	for _, call := range slices.Concat(AllowedCalls, RecoveryCalls) {
		if call.Write {
			call.Path = strings.Replace(call.Path, "{project}", project, 1)
		}
		if !call.Write || slices.Contains(writes, call.Name) {
			calls = append(calls, call)
		}
	}
	api, client, err := gcp.Open(ctx, endpoint, gcp.API{URL: APIURL, AllowedCalls: calls}, sqladmin.NewService)
	return &Service{api: api, client: client}, err
}
