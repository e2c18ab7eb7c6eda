package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	"golang.org/x/time/rate"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/google/gcp"
	"github.com/holdfast/holdfast/internal/google/secrets"
	"github.com/holdfast/holdfast/internal/google/services"
)

// sandboxPerson is who the command line is to a sandbox. Under Holdfast's own identity, its calls would count as the functions'.
const sandboxPerson = "dev@example.com"

const (
	sqlEndpoint       = "HOLDFAST_SQLADMIN_ENDPOINT"
	containerEndpoint = "HOLDFAST_CONTAINER_ENDPOINT"
	secretsEndpoint   = "HOLDFAST_SECRETMANAGER_ENDPOINT"
)

// google reads live resources with the user's own credentials. Its transport lets no write through, except for recover --run.
type google struct {
	services cloud.Services
	secrets  cloud.Secrets
}

func (a *app) google(ctx context.Context) (google, error) { return a.googleWith(ctx, nil) }

// googleWith also lets through the writes to these kinds, and more calls to Cloud SQL.
func (a *app) googleWith(ctx context.Context, writable resource.Writable, more ...gcp.Route) (google, error) {
	endpoints, err := a.endpoints()
	if err != nil {
		return google{}, err
	}
	adapters, adaptersErr := services.New(ctx, endpoints[sqlEndpoint], endpoints[containerEndpoint], writable, more...)
	secretManager, secretsErr := secrets.New(ctx, endpoints[secretsEndpoint])
	if err = cmp.Or(adaptersErr, secretsErr); err != nil && endpoints[sqlEndpoint].URL == "" {
		err = fmt.Errorf("%w; to sign in, run gcloud auth application-default login", err)
	}
	return google{adapters, secretManager}, err
}

// endpoints says where each API is, by its variable.
func (a *app) endpoints() (map[string]gcp.Endpoint, error) {
	inSandbox := cmp.Or(a.Getenv("HOLDFAST_SANDBOX"), a.Getenv(sqlEndpoint), a.Getenv(containerEndpoint), a.Getenv(secretsEndpoint)) != ""
	endpoints := map[string]gcp.Endpoint{}
	for _, variable := range []string{sqlEndpoint, containerEndpoint, secretsEndpoint} {
		switch url := a.Getenv(variable); {
		case url != "":
			endpoints[variable] = gcp.Endpoint{URL: url, Identity: sandboxPerson}
		case inSandbox:
			// Half in a sandbox and half in Google Cloud is never what was meant.
			return nil, fmt.Errorf("%s is not set: export all the variables that holdfast dev prints, or none", variable)
		default:
			endpoints[variable] = gcp.Endpoint{Transport: paced{rate.NewLimiter(callsPerSecond, callsAtOnce), http.DefaultTransport}}
		}
	}
	return endpoints, nil
}

func (a *app) resourceManager() (gcp.Endpoint, error) {
	endpoint := gcp.Endpoint{URL: a.Getenv("HOLDFAST_RESOURCEMANAGER_ENDPOINT")}
	if endpoint.URL == "" && cmp.Or(a.Getenv("HOLDFAST_SANDBOX"), a.Getenv(sqlEndpoint)) != "" {
		return endpoint, errors.New("HOLDFAST_RESOURCEMANAGER_ENDPOINT is not set: export all the variables that holdfast dev prints, or none")
	}
	return endpoint, nil
}

// These come to 460 calls in the worst minute, under Cloud SQL's quota of 500 reads for each user.
const (
	callsPerSecond = 6
	callsAtOnce    = 100
)

// paced holds calls back to stay within a quota.
type paced struct {
	limiter *rate.Limiter
	next    http.RoundTripper
}

func (p paced) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := p.limiter.Wait(request.Context()); err != nil {
		return nil, err
	}
	return p.next.RoundTrip(request)
}
