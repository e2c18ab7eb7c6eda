package connect

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/holdfast/holdfast/internal/cli/command"
	"github.com/holdfast/holdfast/internal/service/clients"
	"github.com/holdfast/holdfast/internal/tools/ui"
)

// PageServer serves the pages until it is closed.
type PageServer struct {
	*http.Server
	URL    string
	Failed chan error
}

// ServePages serves the deployment's pages on the loopback address. Port 0 picks any free port.
func (a *Session) ServePages(name string, port uint16) (PageServer, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(int(port)))
	if err != nil {
		return PageServer{}, fmt.Errorf("cannot serve the pages: %w", err)
	}
	handler := ui.Server{Name: name, Connect: func(ctx context.Context, read func(context.Context, ui.Store, time.Time) error) error {
		return a.Connect(ctx, func(ctx context.Context, d Deployment) error { return read(ctx, d.Store, d.Now) })
	}}
	handler.Cloud = func(ctx context.Context) (ui.Cloud, error) {
		live, err := a.Google(ctx)
		return ui.Cloud{Services: live.Services, Dependencies: live.Dependencies, Saved: clients.Saved}, err
	}
	s := PageServer{&http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}, "http://" + listener.Addr().String() + "/", make(chan error, 1)}
	go func() { s.Failed <- s.Serve(listener) }()
	return s, nil
}

// ServeSandboxPages serves a sandbox's pages, as holdfast ui would with the variables in env exported.
func ServeSandboxPages(env map[string]string) (PageServer, error) {
	inside := &Session{App: &command.App{Process: command.Process{Getenv: func(name string) string { return env[name] }}}, Timeout: 20 * time.Second}
	return inside.ServePages("Sandbox", 0)
}
