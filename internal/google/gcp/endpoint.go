// Package gcp holds what the clients of Google's APIs share: where calls go, which may leave the process, and what their failures mean.
package gcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"google.golang.org/api/option"
	htransport "google.golang.org/api/transport/http"
)

const (
	cloudPlatformScope = "https://www.googleapis.com/auth/cloud-platform"
	// callTimeout keeps one stalled call from using up a whole invocation.
	callTimeout = 20 * time.Second
)

// Endpoint says where an API is. The zero value is Google, with default credentials.
type Endpoint struct {
	// URL is the address of a sandbox, and must be on loopback. No credentials are looked up or sent.
	URL string
	// Identity is the caller's principal in the sandbox.
	Identity string
	// Transport replaces the network, for simulation in one process.
	Transport http.RoundTripper
}

// API is one of Google's services, as far as Holdfast may use it.
type API struct {
	// URL is the API's public address, with a final slash if the API's client expects one.
	URL          string
	AllowedCalls []AllowedCall
	// ReadOnly refuses the calls that write.
	ReadOnly bool
	// Deletes lets a listed DELETE through. Nothing that the functions are built from sets it.
	Deletes bool
}

// Client is a connection to one API, whose every request is checked against the API's allowed calls.
type Client struct {
	http *http.Client
	base *url.URL
	api  API
}

// Open connects, and starts one of Google's clients with its constructor. It makes no call.
func Open[T any](ctx context.Context, e Endpoint, api API, start func(context.Context, ...option.ClientOption) (T, error)) (generated T, _ *Client, _ error) {
	client, err := e.Connect(ctx, api)
	if err != nil {
		return generated, nil, err
	}
	address := client.base.String()
	if !strings.HasSuffix(api.URL, "/") {
		address = strings.TrimSuffix(address, "/")
	}
	// The logger discards everything, since an environment variable can make the clients log whole bodies, passwords included.
	generated, err = start(ctx, option.WithHTTPClient(client.http), option.WithEndpoint(address), option.WithLogger(slog.New(slog.DiscardHandler)))
	return generated, client, err
}

// Connect is Open for an API that is called only with Client.Send.
func (e Endpoint) Connect(ctx context.Context, api API) (*Client, error) {
	base, err := e.base(api)
	if err != nil {
		return nil, err
	}
	next := cmp.Or(e.Transport, http.DefaultTransport)
	if e.URL != "" {
		next = &oauth2.Transport{Source: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: e.Identity}), Base: next}
	} else {
		// Tokens are refreshed long after the call that built the client has returned.
		next, err = htransport.NewTransport(context.WithoutCancel(ctx), next, option.WithScopes(cloudPlatformScope))
		if err != nil {
			return nil, fmt.Errorf("finding Google's default credentials: %w", err)
		}
	}
	return &Client{base: base, api: api, http: &http.Client{
		Transport:     allowList{base: base, api: api, next: recorder{next}},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Timeout:       callTimeout,
	}}, nil
}

func (e Endpoint) base(api API) (*url.URL, error) {
	if e.URL == "" {
		return url.Parse(api.URL)
	}
	base, err := url.Parse(e.URL)
	isHTTP := err == nil && (base.Scheme == "http" || base.Scheme == "https")
	if !isHTTP || base.User != nil || base.RawQuery != "" {
		return nil, errors.New("a sandbox's URL must have the form http://127.0.0.1:PORT/")
	}
	host := base.Hostname()
	address, _ := netip.ParseAddr(host) // A name gives the zero address, which is not loopback.
	if host != "localhost" && !address.IsLoopback() {
		return nil, fmt.Errorf("a sandbox must be on loopback, and %q is not", host)
	}
	base.Path = strings.TrimSuffix(base.Path, "/") + "/"
	return base, nil
}
