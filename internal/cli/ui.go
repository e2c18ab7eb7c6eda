package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/tools/replay"
	"github.com/holdfast/holdfast/internal/tools/ui"
)

func (a *app) uiCommand() *cobra.Command {
	var port uint16
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Serve the fleet, its alerts and timelines to a browser",
		Long: `Serve read-only pages on 127.0.0.1 until interrupted: the fleet by state, open alerts, each resource's
differences and timeline, who changed what, and what could not be got back. There is no sign-in, so anyone on this machine can read them meanwhile.`,
		Example: `  holdfast ui --home-project acme-ops
  holdfast ui --port 8080`,
		Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error { return a.ui(cmd.Context(), port) },
	}
	cmd.Flags().Uint16Var(&port, "port", 0, "listen on this `PORT` (default any free one)")
	return a.withHome(cmd)
}

func (a *app) ui(ctx context.Context, port uint16) error {
	interrupted, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A mistake in the flags or credentials belongs in the terminal.
	if err := a.connect(interrupted, func(context.Context, deployment) error { return nil }); err != nil {
		return err
	}
	name := "Deployment in " + cmp.Or(a.home.project, a.Getenv("HOLDFAST_PROJECT"))
	if a.Getenv("HOLDFAST_SANDBOX") != "" {
		name = "Sandbox"
	}
	pages, err := a.servePages(name, port)
	if err != nil {
		return fmt.Errorf("%w; choose another --port", err)
	}
	defer pages.Close()
	a.notes.Linef("Open this in a browser. It is served until Ctrl-C.")
	if err := a.emit(map[string]string{"ui": pages.url}, func() { a.out.Linef("%s", pages.url) }); err != nil {
		return err
	}
	select {
	case <-interrupted.Done():
		return nil
	case err := <-pages.failed:
		return err
	}
}

type pageServer struct {
	*http.Server
	url    string
	failed chan error
}

func (a *app) servePages(name string, port uint16) (pageServer, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(int(port)))
	if err != nil {
		return pageServer{}, fmt.Errorf("cannot serve the pages: %w", err)
	}
	handler := ui.Server{Name: name, Connect: func(ctx context.Context, read func(context.Context, ui.Store, time.Time) error) error {
		return a.connect(ctx, func(ctx context.Context, d deployment) error { return read(ctx, d.Store, d.now) })
	}}
	s := pageServer{&http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}, "http://" + listener.Addr().String() + "/", make(chan error, 1)}
	go func() { s.failed <- s.Serve(listener) }()
	return s, nil
}

// serveSandboxPages reaches the sandbox as holdfast ui would, were env exported.
func serveSandboxPages(env map[string]string) (pageServer, error) {
	inside := &app{Process: Process{Getenv: func(name string) string { return env[name] }}, home: home{timeout: 20 * time.Second}}
	return inside.servePages("Sandbox", 0)
}

// writeReplayPage does nothing without a path.
func (a *app) writeReplayPage(path string, exports []string, findings replay.Findings) error {
	if path == "" {
		return nil
	}
	err := checkPagePath(path)
	if err == nil {
		err = writeWhole(path, func(w io.Writer) error { return ui.WriteReplay(w, exports, findings) })
	}
	if err != nil {
		return fmt.Errorf("cannot write --html %s: %w", path, err)
	}
	a.notes.Linef("Wrote %s.", path)
	return nil
}

func checkPagePath(path string) error {
	if path == "-" {
		return errors.New("it takes the name of a file, such as replay.html")
	}
	// Whoever leaves out the flag's value makes it the first log's name.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return nil // There is nothing to lose, and writing it will say what is wrong.
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if !ui.IsReport(file) {
		return errors.New("that file is not an earlier report, so it is left as it is; --html takes the page's name, such as replay.html")
	}
	return nil
}
