package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/sandbox"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

// sandboxInfo is how scripts find a sandbox.
type sandboxInfo struct {
	SQLAdmin      string            `json:"sqladmin"`
	Container     string            `json:"container"`
	SecretManager string            `json:"secretmanager"`
	Control       string            `json:"control"`
	UI            string            `json:"ui"`
	Self          string            `json:"self"`
	Env           map[string]string `json:"env"`
}

type devOptions struct {
	manualClock, emulators bool
	infoFile               string
}

func (a *app) devCommand() *cobra.Command {
	var options devOptions
	cmd := &cobra.Command{
		Use:   "dev",
		Short: "Run an empty sandbox until interrupted",
		Long: `Run Holdfast's functions against a local cloud on free loopback ports. It needs no credentials and keeps nothing.
The variables that point other commands at it go to standard output, and the functions' log to standard error.
Alerts also go to the receivers in $HOLDFAST_RECEIVERS, once their secrets are in the sandbox's Secret Manager.`,
		Example: `  holdfast dev
  holdfast dev --manual-clock --info sandbox.json
  holdfast dev --emulators`,
		Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error { return a.dev(cmd.Context(), options) },
	}
	cmd.Flags().BoolVar(&options.manualClock, "manual-clock", false, "start at 2027-01-04T12:00:00Z, and move only on the control call advance")
	cmd.Flags().BoolVar(&options.emulators, "emulators", false, "use Google's Firestore and Pub/Sub emulators, found beside gcloud, and run invocations in parallel")
	cmd.Flags().StringVar(&options.infoFile, "info", "", "write the addresses to this `FILE`, as JSON, once ready")
	return a.withOutput(cmd)
}

func (a *app) dev(ctx context.Context, options devOptions) error {
	if options.emulators && options.manualClock {
		return errors.New("--emulators does not go with --manual-clock: Google's emulators keep the real time")
	}
	interrupted, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	log := &functionLog{printer: a.notes}
	receivers := map[string]string{"HOLDFAST_RECEIVERS": a.Getenv("HOLDFAST_RECEIVERS"), "HOLDFAST_PAGERDUTY_URL": a.Getenv("HOLDFAST_PAGERDUTY_URL")}
	box, err := sandbox.Start(interrupted, sandbox.Options{ManualClock: options.manualClock, Emulators: options.emulators, Log: log, Env: receivers})
	if err != nil {
		return err
	}
	defer box.Close()
	pages, err := serveSandboxPages(box.Env())
	if err != nil {
		return err
	}
	defer pages.Close()
	info := sandboxInfo{box.SQLAdmin, box.Container, box.SecretManager, box.Control, pages.url, sandbox.Self, box.Env()}
	if options.infoFile != "" {
		if err := writeWhole(options.infoFile, func(w io.Writer) error { return terminal.JSON(w, info) }); err != nil {
			return fmt.Errorf("cannot write --info %s: %w", options.infoFile, err)
		}
	}
	log.Lock()
	err = a.emit(info, func() { a.printWelcome(info) })
	log.Unlock()
	if err != nil {
		return err
	}
	<-interrupted.Done()
	stop() // A second interrupt need not wait for the sandbox to close.
	return nil
}

// writeWhole makes the file appear whole or not at all, since scripts wait for it.
func writeWhole(path string, write func(io.Writer) error) error {
	if existing, err := os.Stat(path); err == nil && !existing.Mode().IsRegular() {
		return errors.New("it is not an ordinary file")
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".holdfast-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if err := errors.Join(write(draft), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

func (a *app) printWelcome(info sandboxInfo) {
	a.notes.Heading("The sandbox is ready, until Ctrl-C. In another terminal:")
	for _, name := range slices.Sorted(maps.Keys(info.Env)) {
		a.out.Linef("export %s=%s", name, info.Env[name])
	}
	instances := info.SQLAdmin + "v1/projects/acme-prod/instances"
	curl := "curl -H 'Authorization: Bearer dev@example.com'"
	advance := "curl -X POST '" + info.Control + "advance?by=5m'"
	a.notes.Heading("Then create an instance, delete it, and see what Holdfast makes of that:")
	for _, line := range []string{
		curl + " " + instances + ` -H 'Content-Type: application/json' \`,
		`  -d '{"name": "orders", "databaseVersion": "POSTGRES_16", "region": "europe-west1", "settings": {"tier": "db-custom-2-7680", "edition": "ENTERPRISE"}}'`,
		advance, "holdfast status",
		curl + " -X DELETE " + instances + "/orders",
		advance, "holdfast explain sql/acme-prod/orders",
	} {
		a.notes.Linef("%s", line)
	}
	a.notes.Heading("Watch it in a browser: " + info.UI)
	a.notes.Gap()
}
