package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/google/store"
)

// home is where the deployment is, as the flags say.
type home struct {
	project, database string
	timeout           time.Duration
}

// deployment is a connection to a deployment or a sandbox.
type deployment struct {
	*store.Store
	// now is the time there, since a sandbox has its own clock.
	now time.Time
}

// withHome gives a command the flags that connect reads, and --output.
func (a *app) withHome(cmd *cobra.Command) *cobra.Command {
	flags := cmd.Flags()
	flags.StringVar(&a.home.project, "home-project", "", "the `PROJECT` that Holdfast is deployed in (default $HOLDFAST_PROJECT)")
	flags.StringVar(&a.home.database, "database", "", "the `NAME` of its Firestore database (default $HOLDFAST_DATABASE, or \"(default)\")")
	flags.DurationVar(&a.home.timeout, "timeout", 20*time.Second, "how long to wait for Firestore")
	return a.withOutput(cmd)
}

func (a *app) hasHome() bool { return cmp.Or(a.home.project, a.Getenv("HOLDFAST_PROJECT")) != "" }

// connect runs work against the deployment, within the time-out, and words its failure.
func (a *app) connect(ctx context.Context, work func(context.Context, deployment) error) error {
	at := store.Location{
		Project:  cmp.Or(a.home.project, a.Getenv("HOLDFAST_PROJECT")),
		Database: cmp.Or(a.home.database, a.Getenv("HOLDFAST_DATABASE")),
		Emulator: a.Getenv("FIRESTORE_EMULATOR_HOST"),
	}
	if at.Project == "" {
		return errors.New("no deployment is named: pass --home-project or set HOLDFAST_PROJECT; " +
			"for a sandbox, run holdfast dev and export the variables that it prints")
	}
	if a.home.timeout <= 0 {
		return errors.New("--timeout must be above zero, such as 30s")
	}
	ctx, cancel := context.WithTimeout(ctx, a.home.timeout)
	defer cancel()
	now, err := a.clock(ctx)
	if err != nil {
		return err
	}
	if err := checkEmulator(ctx, at.Emulator); err != nil {
		return err
	}
	records, err := store.Open(ctx, at)
	if err != nil {
		return fmt.Errorf("%w; to sign in, run gcloud auth application-default login", err)
	}
	defer records.Close()
	return a.storeFailure(work(ctx, deployment{records, now}), at)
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

func (a *app) storeFailure(err error, at store.Location) error {
	code := status.Code(err)
	switch {
	case errors.Is(err, context.DeadlineExceeded), code == codes.DeadlineExceeded, code == codes.Unavailable:
		return fmt.Errorf("no answer from Firestore (%s) within %s: check the connection, or raise --timeout (%w)",
			cmp.Or(at.Emulator, "project "+at.Project), a.home.timeout, err)
	case code == codes.Unauthenticated:
		return fmt.Errorf("%w; to sign in, run gcloud auth application-default login", err)
	case code == codes.PermissionDenied:
		return fmt.Errorf("%w; in project %s, reading takes roles/datastore.viewer and writing roles/datastore.user", err, at.Project)
	case code == codes.NotFound:
		return fmt.Errorf("%w; check --home-project and --database", err)
	}
	return err
}

func (a *app) clock(ctx context.Context) (time.Time, error) {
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

// connectAbout is connect for a command whose argument is a REF. Without one, work gets the zero Ref.
func (a *app) connectAbout(work func(context.Context, deployment, resource.Ref) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) (err error) {
		var ref resource.Ref
		if len(args) > 0 {
			if ref, err = resource.ParseRef(args[0]); err != nil {
				return err
			}
		}
		return a.connect(cmd.Context(), func(ctx context.Context, d deployment) error { return work(ctx, d, ref) })
	}
}
