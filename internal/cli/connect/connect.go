// Package connect reaches a deployment's records and Google's APIs, with the credentials of the person who runs the command.
package connect

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/holdfast/holdfast/internal/cli/command"
	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/reconcile"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/google/store"
	"github.com/holdfast/holdfast/internal/notify"
)

// Session is a run of a command that may connect.
type Session struct {
	*command.App
	// These say how to reach the deployment, and are set by WithHome's flags.
	project, database string
	Timeout           time.Duration
}

// Deployment is a connection to a deployment or a sandbox.
type Deployment struct {
	*store.Store
	// Now is the deployment's time, since a sandbox has its own clock.
	Now time.Time
}

// WithHome gives a command the flags that Connect reads, and --output.
func (a *Session) WithHome(cmd *cobra.Command) *cobra.Command {
	flags := cmd.Flags()
	flags.StringVar(&a.project, "home-project", "", "the `PROJECT` that Holdfast is deployed in (default $HOLDFAST_PROJECT)")
	flags.StringVar(&a.database, "database", "", "the `NAME` of its Firestore database (default $HOLDFAST_DATABASE, or \"(default)\")")
	flags.DurationVar(&a.Timeout, "timeout", 20*time.Second, "how long to wait for Firestore")
	return a.WithOutput(cmd)
}

// HomeProject is the project that a flag or a variable names as the deployment's, or "".
func (a *Session) HomeProject() string { return cmp.Or(a.project, a.Getenv("HOLDFAST_PROJECT")) }

// HasHome reports whether a deployment is named.
func (a *Session) HasHome() bool { return a.HomeProject() != "" }

// Connect runs work against the deployment within the time-out, and adds advice to a Firestore error.
func (a *Session) Connect(ctx context.Context, work func(context.Context, Deployment) error) error {
	at := store.Location{
		Project:  a.HomeProject(),
		Database: cmp.Or(a.database, a.Getenv("HOLDFAST_DATABASE")),
		Emulator: a.Getenv("FIRESTORE_EMULATOR_HOST"),

		HistoryDays: store.AsDeployed,
	}
	if at.Project == "" {
		return errors.New("no deployment is named: pass --home-project or set HOLDFAST_PROJECT; " +
			"for a sandbox, run holdfast dev and export the variables that it prints")
	}
	if a.Timeout <= 0 {
		return errors.New("--timeout must be above zero, such as 30s")
	}
	ctx, cancel := context.WithTimeout(ctx, a.Timeout)
	defer cancel()
	now, err := a.Clock(ctx)
	if err != nil {
		return err
	}
	if err := checkEmulator(ctx, at.Emulator); err != nil {
		return err
	}
	records, err := store.Open(ctx, at)
	if err != nil {
		return adviseSignIn(err)
	}
	defer records.Close()
	return a.storeFailure(work(ctx, Deployment{records, now}), at)
}

// checkEmulator fails at once where Firestore's client would retry until the time-out.
func checkEmulator(ctx context.Context, address string) error {
	if address == "" {
		return nil
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return fmt.Errorf("cannot reach Firestore at FIRESTORE_EMULATOR_HOST (%w): start it, or unset the variable", err)
	}
	return conn.Close()
}

func (a *Session) storeFailure(err error, at store.Location) error {
	code := status.Code(err)
	switch {
	case errors.Is(err, context.DeadlineExceeded), code == codes.DeadlineExceeded, code == codes.Unavailable:
		return fmt.Errorf("no answer from Firestore (%s) within %s: check the connection, or raise --timeout (%w)",
			cmp.Or(at.Emulator, "project "+at.Project), a.Timeout, err)
	case code == codes.Unauthenticated:
		return adviseSignIn(err)
	case code == codes.PermissionDenied:
		return fmt.Errorf("%w; in project %s, reading takes roles/datastore.viewer and writing roles/datastore.user", err, at.Project)
	case code == codes.NotFound:
		return fmt.Errorf("%w; check --home-project and --database", err)
	}
	return err
}

func adviseSignIn(err error) error {
	return fmt.Errorf("%w; to sign in, run gcloud auth application-default login", err)
}

// Clock returns the time, which in a sandbox is the sandbox's own.
func (a *Session) Clock(ctx context.Context) (time.Time, error) {
	control := a.Getenv("HOLDFAST_SANDBOX")
	if control == "" {
		return time.Now().UTC(), nil
	}
	now, err := sandboxClock(ctx, control)
	if err != nil {
		return now, fmt.Errorf("cannot reach the sandbox at HOLDFAST_SANDBOX (%w): "+
			"run holdfast dev and export the variables that it prints, or unset them", err)
	}
	return now, nil
}

func sandboxClock(ctx context.Context, control string) (time.Time, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(control, "/")+"/clock", nil)
	if err != nil {
		return time.Time{}, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return time.Time{}, err
	}
	defer response.Body.Close()
	var clock struct{ Now time.Time }
	if err := json.NewDecoder(io.LimitReader(response.Body, 1<<10)).Decode(&clock); err != nil || clock.Now.IsZero() {
		return time.Time{}, fmt.Errorf("%s answered %s, and not with the time", request.URL, response.Status)
	}
	return clock.Now.UTC(), nil
}

// ConnectWithRef wraps Connect as a command's RunE. work gets the command's REF argument or, if there is none, the zero Ref.
func (a *Session) ConnectWithRef(work func(context.Context, Deployment, resource.Ref) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) (err error) {
		var ref resource.Ref
		if len(args) > 0 {
			ref, err = resource.ParseRef(args[0])
			if err != nil {
				return err
			}
		}
		return a.Connect(cmd.Context(), func(ctx context.Context, d Deployment) error { return work(ctx, d, ref) })
	}
}

// Engine returns a reconcile engine, which changes the records as the functions would.
func (d Deployment) Engine() *reconcile.Engine {
	return reconcile.ForCommands(d.Store, notify.Describe, d.Now)
}

// Dismissable returns the open alerts that a person may resolve.
func (d Deployment) Dismissable(ctx context.Context) ([]*state.Alert, error) {
	alerts, err := d.OpenAlerts(ctx, resource.Ref{})
	return slices.DeleteFunc(alerts, func(open *state.Alert) bool { return !alert.Dismissable(open.Content) }), err
}
