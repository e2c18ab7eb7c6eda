package ui

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/tools/replay"
)

// WriteReplay writes the findings from the named exports as one page that needs no other file.
func WriteReplay(w io.Writer, exports []string, findings replay.Findings) error {
	r := records{alerts: findings.Alerts}
	for i := range findings.Operations {
		r.operations = append(r.operations, &findings.Operations[i])
	}
	f := newFleet(r)
	p := page{Title: "Replay", Source: "Replay of " + fewNames(exports), Home: "#", Facts: replayFacts(findings), Overview: new(f.overview(filter{}, extent{}))}
	if len(r.operations) == 0 {
		p.Overview.Headline, p.Overview.Tone = "Nothing was checked", warn
	}
	p.Incidents = f.incidents(f.alerts)
	p.Reserve = state.Map(f.members, f.detail)
	if findings.Malformed > 0 {
		warning := fmt.Sprintf("Of %s entries, %s could not be read.", thousands(findings.Entries), thousands(findings.Malformed))
		if len(findings.MalformedEntries) > 0 {
			warning += fmt.Sprintf(" The first is at %s: %s", findings.MalformedEntries[0].Location, findings.MalformedEntries[0].Error)
		}
		p.Warnings = []string{warning}
	}
	return p.write(w, true)
}

// IsReport reports whether a file begins as the pages that WriteReplay writes do.
func IsReport(file io.Reader) bool {
	start, _ := io.ReadAll(io.LimitReader(file, 4<<10))
	return bytes.HasPrefix(start, []byte("<!doctype html>")) && bytes.Contains(start, []byte(" · Holdfast</title>"))
}

func fewNames(names []string) string {
	const most = 2
	if len(names) > most {
		return names[0] + " and " + count(len(names)-1, "other file")
	}
	return strings.Join(names, " and ")
}

func replayFacts(findings replay.Findings) string {
	operations := findings.Operations
	if len(operations) == 0 {
		return "No operation could be read."
	}
	facts := count(len(operations), "operation") + " from " + moment(operations[0].Time) + " to " + moment(operations[len(operations)-1].Time)
	return facts + ". This would have paged " + count(findings.Pages(), "time") + ". " + replay.Unseen
}
