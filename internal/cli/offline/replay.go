package offline

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cli/command"
	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/notify"
	"github.com/holdfast/holdfast/internal/tools/logfile"
	"github.com/holdfast/holdfast/internal/tools/replay"
	"github.com/holdfast/holdfast/internal/tools/ui"
)

type replayOptions struct {
	desired []string
	self    string
	summary bool
	html    string
}

type replayResult struct {
	replay.Counts
	MalformedEntries []replay.MalformedEntry `json:"damage,omitempty"`
	Operations       []command.OperationRow  `json:"operations,omitzero"`
	Alerts           []notify.Payload        `json:"alerts"`
}

func (a *app) replayCommand() *cobra.Command {
	var options replayOptions
	cmd := &cobra.Command{
		Use:   "replay FILE...",
		Short: "Classify exported audit logs, and show the alerts they would have raised",
		Long: `Classify exported audit logs as a deployment would have. A FILE is JSON, JSON Lines, YAML or CSV, gzipped
or not, or a folder of such files; - is standard input. They may overlap and be in any order.
A malformed entry is counted and located, and the rest are still read. If it hides where the next one begins, as a syntax
error in a JSON array does, the entries before it are read and the exit code is 1.`,
		Example: `  gcloud logging read 'logName:"cloudaudit.googleapis.com"' --freshness=30d --format=json | holdfast replay -
  holdfast replay audit.jsonl --desired desired/ --summary
  gcloud sql operations list --instance=orders --limit=unlimited --format=json | holdfast replay -`,
		Args: command.Takes(1, command.Unlimited),
		RunE: func(_ *cobra.Command, files []string) error { return a.replay(files, options) },
	}
	cmd.Flags().StringArrayVar(&options.desired, "desired", nil, "apply the documents at this `PATH` (repeatable)")
	cmd.Flags().StringVar(&options.self, "self", "", "take this `EMAIL` for Holdfast's own identity")
	cmd.Flags().BoolVar(&options.summary, "summary", false, "leave out the list of operations")
	cmd.Flags().StringVar(&options.html, "html", "", "also write the findings and timelines to this `FILE`, as one page")
	return a.WithOutput(cmd)
}

func (a *app) replay(files []string, options replayOptions) (err error) {
	var documents []resource.Document
	if len(options.desired) > 0 {
		documents, err = a.Load(options.desired, resource.ReadOptions{})
		if err != nil {
			return err
		}
	}
	// A replay keeps most of what it allocates, so frequent collections would free little.
	defer debug.SetGCPercent(debug.SetGCPercent(300))
	log := replay.New(replay.Options{Self: options.self, Documents: documents})
	readErr := a.readExports(log, files)
	if readErr != nil && !errors.Is(readErr, logfile.ErrIncomplete) {
		return readErr
	}
	// Holding every operation takes memory, so that is done only for output that lists them all.
	classify := log.Summarise
	if a.Format == command.FormatJSON && !options.summary || options.html != "" {
		classify = log.Classify
	}
	findings := classify()
	if err := a.writeReplayPage(options.html, files, findings); err != nil {
		return err
	}
	return cmp.Or(a.printReplay(findings, options.summary), readErr)
}

func (a *app) printReplay(findings replay.Findings, summary bool) error {
	if findings.Entries == 0 {
		a.Warnf("the input holds no entries: check that the export succeeded")
	}
	if findings.Entries > 0 && findings.Entries == findings.Ignored {
		a.Warnf("no entry is a change to Cloud SQL or GKE; export their audit log with: %s", logfile.Command)
	}
	for _, entry := range findings.MalformedEntries {
		a.Warnf("%s: %s", entry.Location, entry.Error)
	}
	if more := findings.Malformed - len(findings.MalformedEntries); more > 0 {
		a.Warnf("%s malformed", humantext.Count(more, "more entry is", "more entries are"))
	}
	result := replayResult{Counts: findings.Counts, MalformedEntries: findings.MalformedEntries}
	result.Alerts = command.Each(findings.Alerts, func(alert *state.Alert) notify.Payload { return notify.NewPayload(*alert) })
	if !summary {
		result.Operations = command.Each(findings.Operations, command.NewOperationRow)
	}
	return a.Emit(result, func() { a.printFindings(findings, summary) })
}

// writeReplayPage does nothing without a path.
func (a *app) writeReplayPage(path string, exports []string, findings replay.Findings) error {
	if path == "" {
		return nil
	}
	err := checkPagePath(path)
	if err == nil {
		err = command.WriteAtomically(path, func(w io.Writer) error { return ui.WriteReplay(w, exports, findings) })
	}
	if err != nil {
		return fmt.Errorf("cannot write --html %s: %w", path, err)
	}
	a.Notes.Linef("Wrote %s.", path)
	return nil
}

func checkPagePath(path string) error {
	if strings.HasPrefix(path, "-") {
		return errors.New("it takes the name of a file, such as replay.html")
	}
	// An existing file must be an earlier report. If the user omits the flag's value, the first log's name takes its place.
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
