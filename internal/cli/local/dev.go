package local

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cli/command"
	"github.com/holdfast/holdfast/internal/cli/connect"
	"github.com/holdfast/holdfast/internal/sandbox"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

// sandboxInfo has the addresses by which scripts find a sandbox.
type sandboxInfo struct {
	SQLAdmin      string            `json:"sqladmin"`
	Container     string            `json:"container"`
	SecretManager string            `json:"secretmanager"`
	Control       string            `json:"control"`
	UI            string            `json:"ui"`
	Self          string            `json:"self"`
	Env           map[string]string `json:"env"`
}

func (a *app) devCommand() *cobra.Command {
	var options sandbox.Options
	var infoFile string
	cmd := &cobra.Command{
		Use:   "dev",
		Short: "Run an empty sandbox until interrupted",
		Long: `Run Holdfast's functions against a local cloud on free loopback ports. It needs no credentials and keeps nothing.
The variables that point other commands at it go to standard output, and the functions' log to standard error.
Alerts also go to the receivers in $HOLDFAST_RECEIVERS, once their secrets are in the sandbox's Secret Manager.`,
		Example: `  holdfast dev
  holdfast dev --manual-clock --info sandbox.json
  holdfast dev --emulators`,
		Args: command.Takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error { return a.dev(cmd.Context(), options, infoFile) },
	}
	cmd.Flags().BoolVar(&options.ManualClock, "manual-clock", false, "start at 2027-01-04T12:00:00Z, and move only on the control call advance")
	cmd.Flags().BoolVar(&options.Emulators, "emulators", false, "use Google's Firestore and Pub/Sub emulators, found beside gcloud, and run invocations in parallel")
	cmd.Flags().StringVar(&infoFile, "info", "", "write the addresses to this `FILE`, as JSON, once ready")
	return a.WithOutput(cmd)
}

func (a *app) dev(ctx context.Context, options sandbox.Options, infoFile string) error {
	if options.Emulators && options.ManualClock {
		return errors.New("--emulators does not go with --manual-clock: Google's emulators keep the real time")
	}
	interrupted, stop := command.UntilInterrupted(ctx)
	defer stop()
	log := &functionLog{printer: a.Notes}
	options.Log = log
	options.Env = map[string]string{"HOLDFAST_RECEIVERS": a.Getenv("HOLDFAST_RECEIVERS"), "HOLDFAST_PAGERDUTY_URL": a.Getenv("HOLDFAST_PAGERDUTY_URL")}
	box, err := sandbox.Start(interrupted, options)
	if err != nil {
		return err
	}
	defer box.Close()
	pages, err := connect.ServeSandboxPages(box.Env())
	if err != nil {
		return err
	}
	defer pages.Close()
	info := sandboxInfo{box.SQLAdmin, box.Container, box.SecretManager, box.Control, pages.URL, sandbox.Self, box.Env()}
	if infoFile != "" {
		if err := command.WriteAtomically(infoFile, func(w io.Writer) error { return terminal.JSON(w, info) }); err != nil {
			return fmt.Errorf("cannot write --info %s: %w", infoFile, err)
		}
	}
	log.Lock()
	err = a.Emit(info, func() { a.printWelcome(info) })
	log.Unlock()
	if err != nil {
		return err
	}
	<-interrupted.Done()
	stop() // A second interrupt need not wait for the sandbox to close.
	return nil
}

func (a *app) printWelcome(info sandboxInfo) {
	a.Notes.Heading("The sandbox is ready, until Ctrl-C. In another terminal:")
	for _, name := range slices.Sorted(maps.Keys(info.Env)) {
		a.Out.Linef("export %s=%s", name, info.Env[name])
	}
	instances := info.SQLAdmin + "v1/projects/acme-prod/instances"
	curl := "curl -H 'Authorization: Bearer dev@example.com'"
	advance := "curl -X POST '" + info.Control + "advance?by=5m'"
	a.Notes.Heading("Then create an instance, delete it, and see what Holdfast makes of that:")
	for _, line := range []string{
		curl + " " + instances + ` -H 'Content-Type: application/json' \`,
		`  -d '{"name": "orders", "databaseVersion": "POSTGRES_16", "region": "europe-west1", "settings": {"tier": "db-custom-2-7680", "edition": "ENTERPRISE"}}'`,
		advance, "holdfast status",
		curl + " -X DELETE " + instances + "/orders",
		advance, "holdfast explain sql/acme-prod/orders",
	} {
		a.Notes.Linef("%s", line)
	}
	a.Notes.Heading("Watch it in a browser: " + info.UI)
	a.Notes.Gap()
}

// functionLog shows the functions' JSON log lines to a person. Each Write is one line.
type functionLog struct {
	sync.Mutex
	printer *terminal.Printer
}

var logStyles = map[any]terminal.Style{"WARNING": terminal.Yellow, "ERROR": terminal.Red, "CRITICAL": terminal.Red}

func (l *functionLog) Write(line []byte) (int, error) {
	var fields map[string]any
	if err := json.Unmarshal(line, &fields); err != nil {
		return 0, err
	}
	// A heartbeat each minute and a sweep each hour would drown out what happened.
	if fields["message"] == "heartbeat" || fields["message"] == "sweep" && fields["error"] == nil {
		return len(line), nil
	}
	stamp := fmt.Sprint(fields["time"])
	if at, err := time.Parse(time.RFC3339, stamp); err == nil {
		stamp = terminal.Time(at)
	}
	l.Lock()
	defer l.Unlock()
	l.printer.Styledf(logStyles[fields["severity"]], "%s %-8s %s%s", stamp, fields["severity"], fields["message"], attributes(fields))
	return len(line), nil
}

func attributes(fields map[string]any) string {
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		switch value := fields[key]; {
		case value == nil, value == "", key == "time", key == "severity", key == "message", key == "notify":
		case key == "alert":
			alert, _ := value.(map[string]any)
			fmt.Fprintf(&text, " alert=%v resolved=%v", alert["type"], alert["resolved"])
		default:
			fmt.Fprintf(&text, " %s=%s", key, terminal.Value(value))
		}
	}
	return text.String()
}
