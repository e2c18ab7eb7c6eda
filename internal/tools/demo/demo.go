// Package demo plays five well-known incidents, and an everyday mistake, against the sandbox, and prints what Holdfast did.
// Every count and alert that it prints is read back from the sandbox.
package demo

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/notify"
	"github.com/holdfast/holdfast/internal/sandbox"
	"github.com/holdfast/holdfast/internal/sandbox/scene"
)

var scenarios = []struct {
	title string
	play  func(*stage)
}{
	{"Incident D: a short network name, and updates without end", shortNetworkName},
	{"Incident C: empty updates, until the backups stopped", emptyUpdates},
	{"Incident E: \"Password changed\" every ten minutes", passwordResets},
	{"Incident B: a new cluster, \"planned for destruction\" for ever", plannedForDestruction},
	{"Incident A: a database vanishes, and nobody knows why", vanishedInstance},
	{"Any day: a database is opened to the world", openedToTheWorld},
	{"The worst day: sabotage, a mass deletion, and one command", theWorstDay},
}

// Play runs each scenario in a sandbox of its own.
func Play(ctx context.Context, out io.Writer) error {
	fmt.Fprintln(out, "Holdfast's real functions, against a local stand-in for Google Cloud on a simulated clock.")
	for _, sc := range scenarios {
		box, err := scene.Start(ctx, sandbox.Options{})
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "\n%s\n%s\n", sc.title, strings.Repeat("─", len(sc.title)))
		s := &stage{Scene: box, ctx: ctx, out: out}
		sc.play(s)
		box.Close()
		if s.err != nil {
			return fmt.Errorf("%s: %w", sc.title, s.err)
		}
	}
	fmt.Fprintln(out, "\nTo try things yourself in the same sandbox, run: holdfast dev")
	return nil
}

// stage keeps the first error and then does nothing more, so that a scenario reads straight through.
type stage struct {
	*scene.Scene
	ctx context.Context
	out io.Writer
	err error
}

func (s *stage) do(step func() error) {
	if s.err == nil {
		s.err = step()
	}
}

func (s *stage) say(format string, args ...any) {
	if s.err == nil {
		s.print(s.Now().Format("  Mon 15:04  "), fmt.Sprintf(format, args...))
	}
}

const (
	margin = "             "
	width  = 100
)

// print wraps text to the width, under a prefix as long as the margin or longer.
func (s *stage) print(prefix, text string) {
	line := prefix
	for word := range strings.FieldsSeq(text) {
		if len(line) > len(prefix) && len(line)+len(word) > width {
			fmt.Fprintln(s.out, strings.TrimRight(line, " "))
			line = margin + prefix[len(margin):]
		}
		line += word + " "
	}
	fmt.Fprintln(s.out, strings.TrimRight(line, " "))
}

func (s *stage) wait(d time.Duration) { s.do(func() error { return s.Advance(s.ctx, d) }) }

func (s *stage) call(caller scene.Caller, method, url, body string) {
	s.do(func() error { _, err := s.Call(s.ctx, caller, method, url, body); return err })
	s.wait(0)
}

func (s *stage) apply(documents string) {
	s.do(func() error { return s.Apply(s.ctx, documents) })
	s.wait(0)
}

func (s *stage) ref(name string) (ref resource.Ref) {
	s.do(func() (err error) { ref, err = resource.ParseRef(name); return err })
	return ref
}

func (s *stage) status(name string) *state.Status {
	ref, found := s.ref(name), &state.Status{Live: &state.Observed{}}
	s.do(func() error {
		statuses, err := s.Records.Statuses(s.ctx, ref)
		if err != nil || len(statuses) == 0 {
			return cmp.Or(err, fmt.Errorf("%s has no status", name))
		}
		found = statuses[0]
		return nil
	})
	return found
}

func (s *stage) alerts() (alerts []*state.Alert) {
	s.do(func() (err error) { alerts, err = s.Records.Alerts(s.ctx, resource.Ref{}); return err })
	return alerts
}

// alert returns the latest alert of a type. It is an error if there is none.
func (s *stage) alert(kind state.AlertType) *state.Alert {
	for _, alert := range slices.Backward(s.alerts()) {
		if alert.Type == kind {
			return alert
		}
	}
	s.do(func() error { return fmt.Errorf("no %s alert was raised", kind) })
	return &state.Alert{}
}

// show prints an alert, leaving out the details that an earlier revision had.
func (s *stage) show(alert *state.Alert, alreadyShown ...string) {
	if s.err != nil {
		return
	}
	const quoted = margin + "| "
	s.print(quoted, fmt.Sprintf("%s %s: %s", strings.ToUpper(string(alert.Severity)), alert.Type, alert.Summary))
	for _, line := range notify.Lead(alert.Content) {
		s.print(quoted, line.String())
	}
	if alert.Command != "" {
		fmt.Fprintln(s.out, quoted+"$ "+alert.Command)
	}
	for _, detail := range alert.Details {
		if !slices.Contains(alreadyShown, detail) {
			s.print(quoted, detail)
		}
	}
}
