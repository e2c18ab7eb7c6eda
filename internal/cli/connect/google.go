package connect

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/google/gcp"
	"github.com/holdfast/holdfast/internal/google/secrets"
	"github.com/holdfast/holdfast/internal/service/clients"
)

// SandboxPerson is the command line's identity in a sandbox. Under Holdfast's own identity, its calls would count as the functions'.
const SandboxPerson = "dev@example.com"

// SecretsEndpoint is the variable that points Secret Manager's client at a sandbox.
const SecretsEndpoint = "HOLDFAST_SECRETMANAGER_ENDPOINT"

// Google reads live resources with the user's own credentials. Its transport lets no write through, except for recover --run.
type Google struct {
	Services     cloud.Services
	Secrets      cloud.Secrets
	Dependencies cloud.Dependencies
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
	adapters, dependencies, adaptersErr := clients.New(ctx, endpoints, access)
	secretManager, secretsErr := secrets.New(ctx, endpoints[SecretsEndpoint])
	err = cmp.Or(adaptersErr, secretsErr)
	if err != nil && !a.inSandbox() {
		err = adviseSignIn(err)
	}
	return Google{adapters, secretManager, dependencies}, err
}

// pacedAPIs are the watched services and Secret Manager.
func pacedAPIs() []gcp.Service {
	return append(slices.Clone(clients.All), gcp.Service{Variable: SecretsEndpoint})
}

func (a *Session) inSandbox() bool {
	return a.Getenv("HOLDFAST_SANDBOX") != "" || slices.ContainsFunc(pacedAPIs(), func(api gcp.Service) bool { return a.Getenv(api.Variable) != "" })
}

// Endpoints returns each API's endpoint, keyed by its environment variable.
func (a *Session) Endpoints() (map[string]gcp.Endpoint, error) {
	endpoints := map[string]gcp.Endpoint{}
	for _, api := range pacedAPIs() {
		if err := a.checkSandboxed(api.Variable); err != nil {
			return nil, err
		}
		endpoints[api.Variable] = a.endpoint(api)
	}
	clients.AddDependencyEndpoints(endpoints, func(variable string) gcp.Endpoint { return a.endpoint(gcp.Service{Variable: variable}) })
	return endpoints, nil
}

func (a *Session) endpoint(api gcp.Service) gcp.Endpoint {
	if url := a.Getenv(api.Variable); url != "" {
		return gcp.Endpoint{URL: url, Identity: SandboxPerson, Transport: retrying{http.DefaultTransport, time.Millisecond}}
	}
	return gcp.Endpoint{Transport: retrying{paced{limiterFor(api)}, 500 * time.Millisecond}}
}

// ResourceManager returns the endpoint of the Resource Manager API.
func (a *Session) ResourceManager() (gcp.Endpoint, error) {
	const variable = "HOLDFAST_RESOURCEMANAGER_ENDPOINT"
	return a.endpoint(gcp.Service{Variable: variable}), a.checkSandboxed(variable)
}

// checkSandboxed fails if other APIs are in a sandbox and this variable's is not, which is never intended.
func (a *Session) checkSandboxed(variable string) error {
	if a.Getenv(variable) == "" && a.inSandbox() {
		return fmt.Errorf("%s is not set: export all the variables that holdfast dev prints, or none", variable)
	}
	return nil
}
