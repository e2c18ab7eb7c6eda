package connect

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

// SandboxPerson is who the command line is to a sandbox. Under Holdfast's own identity, its calls would count as the functions'.
const SandboxPerson = "dev@example.com"

// These variables point the clients at a sandbox.
const (
	SQLEndpoint       = "HOLDFAST_SQLADMIN_ENDPOINT"
	ContainerEndpoint = "HOLDFAST_CONTAINER_ENDPOINT"
	SecretsEndpoint   = "HOLDFAST_SECRETMANAGER_ENDPOINT"
)

// Google reads live resources with the user's own credentials. Its transport lets no write through, except for recover --run.
type Google struct {
	Services cloud.Services
	Secrets  cloud.Secrets
}

// Google returns clients that can only read.
func (a *Session) Google(ctx context.Context) (Google, error) { return a.GoogleWith(ctx, nil) }

// GoogleWith also lets through the writes to these kinds, and more calls to Cloud SQL.
func (a *Session) GoogleWith(ctx context.Context, writable resource.Writable, more ...gcp.Route) (Google, error) {
	endpoints, err := a.Endpoints()
	if err != nil {
		return Google{}, err
	}
	adapters, adaptersErr := services.New(ctx, endpoints[SQLEndpoint], endpoints[ContainerEndpoint], writable, more...)
	secretManager, secretsErr := secrets.New(ctx, endpoints[SecretsEndpoint])
	if err = cmp.Or(adaptersErr, secretsErr); err != nil && endpoints[SQLEndpoint].URL == "" {
		err = fmt.Errorf("%w; to sign in, run gcloud auth application-default login", err)
	}
	return Google{adapters, secretManager}, err
}

// Endpoints says where each API is, by its variable.
func (a *Session) Endpoints() (map[string]gcp.Endpoint, error) {
	inSandbox := cmp.Or(a.Getenv("HOLDFAST_SANDBOX"), a.Getenv(SQLEndpoint), a.Getenv(ContainerEndpoint), a.Getenv(SecretsEndpoint)) != ""
	endpoints := map[string]gcp.Endpoint{}
	for _, variable := range []string{SQLEndpoint, ContainerEndpoint, SecretsEndpoint} {
		switch url := a.Getenv(variable); {
		case url != "":
			endpoints[variable] = gcp.Endpoint{URL: url, Identity: SandboxPerson}
		case inSandbox:
			// Half in a sandbox and half in Google Cloud is never what was meant.
			return nil, fmt.Errorf("%s is not set: export all the variables that holdfast dev prints, or none", variable)
		default:
			endpoints[variable] = gcp.Endpoint{Transport: paced{rate.NewLimiter(callsPerSecond, callsAtOnce), http.DefaultTransport}}
		}
	}
	return endpoints, nil
}

// ResourceManager says where that API is.
func (a *Session) ResourceManager() (gcp.Endpoint, error) {
	endpoint := gcp.Endpoint{URL: a.Getenv("HOLDFAST_RESOURCEMANAGER_ENDPOINT")}
	if endpoint.URL == "" && cmp.Or(a.Getenv("HOLDFAST_SANDBOX"), a.Getenv(SQLEndpoint)) != "" {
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
