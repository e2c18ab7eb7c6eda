package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"golang.org/x/time/rate"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/google/gcp"
	"github.com/holdfast/holdfast/internal/google/secrets"
	"github.com/holdfast/holdfast/internal/service/clients"
)

// SandboxPerson is who the command line is to a sandbox. Under Holdfast's own identity, its calls would count as the functions'.
const SandboxPerson = "dev@example.com"

// SecretsEndpoint is the variable that points Secret Manager's client at a sandbox.
const SecretsEndpoint = "HOLDFAST_SECRETMANAGER_ENDPOINT"

// Google reads live resources with the user's own credentials. Its transport lets no write through, except for recover --run.
type Google struct {
	Services cloud.Services
	Secrets  cloud.Secrets
}

// Google returns clients that can only read.
func (a *Session) Google(ctx context.Context) (Google, error) {
	return a.GoogleWith(ctx, clients.Access{})
}

// GoogleWith returns clients that may also write.
func (a *Session) GoogleWith(ctx context.Context, access clients.Access) (Google, error) {
	endpoints, err := a.Endpoints()
	if err != nil {
		return Google{}, err
	}
	adapters, adaptersErr := clients.New(ctx, endpoints, access)
	secretManager, secretsErr := secrets.New(ctx, endpoints[SecretsEndpoint])
	if err = cmp.Or(adaptersErr, secretsErr); err != nil && !a.inSandbox() {
		err = fmt.Errorf("%w; to sign in, run gcloud auth application-default login", err)
	}
	return Google{adapters, secretManager}, err
}

func endpointVariables() (variables []string) {
	for _, s := range clients.All {
		variables = append(variables, s.Variable)
	}
	return append(variables, SecretsEndpoint)
}

func (a *Session) inSandbox() bool {
	return slices.ContainsFunc(append(endpointVariables(), "HOLDFAST_SANDBOX"), func(variable string) bool { return a.Getenv(variable) != "" })
}

// Endpoints says where each API is, by its variable.
func (a *Session) Endpoints() (map[string]gcp.Endpoint, error) {
	endpoints := map[string]gcp.Endpoint{}
	for _, variable := range endpointVariables() {
		switch url := a.Getenv(variable); {
		case url != "":
			endpoints[variable] = gcp.Endpoint{URL: url, Identity: SandboxPerson}
		case a.inSandbox():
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
	if endpoint.URL == "" && a.inSandbox() {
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
