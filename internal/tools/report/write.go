package report

import (
	_ "embed" // for the page
	"html/template"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

// WriteCSV writes a line for each of the report's Flat rows. No cell can run as a formula.
func (r Report) WriteCSV(w io.Writer) error {
	lines := [][]string{{
		"resource", "importance", "protected", "exposed", "route", "restoresTo", "newestBackup",
		"lastDrill", "lastDrillStarted", "lastDrillSeconds", "lastDrillChecked", "lastDrillError",
		"policies", "violations", "exemptions", "unread", "reportedAt", "exposedReplicas", "suspended",
	}}
	for _, row := range r.Flat() {
		cells := []string{
			row.Resource, string(row.Importance), flag(row.Protected), flag(row.Exposed), string(row.Route), moment(row.RestoresTo), moment(row.NewestBackup),
		}
		cells = append(cells, drillCells(row)...)
		lines = append(lines, append(cells,
			strings.Join(row.Policies, " "), violationsCell(row), sentences(row.Exemptions, ExemptionSentence), strings.Join(row.Unread, separator), moment(&row.ReportedAt),
			strings.Join(row.ExposedReplicas, " "), row.Suspended))
	}
	return terminal.CSV(w, lines)
}

const separator = " | "

func drillCells(row Row) []string {
	switch d := row.LastDrill; {
	case d != nil:
		return []string{string(d.Outcome), moment(&d.Started), strconv.Itoa(d.Seconds), strconv.FormatBool(d.Checked), d.Error}
	case row.IsRoot():
		return []string{row.Drill().Text, "", "", "", ""}
	}
	return []string{"unknown", "", "", "", ""}
}

// violationsCell is never empty, since an empty cell would not tell a resource that complies from one that was not checked.
func violationsCell(row Row) string {
	switch {
	case len(row.Violations) > 0:
		return sentences(row.Violations, Violation.Sentence)
	case row.IsRoot():
		return row.Compliance().Text
	}
	return "unknown"
}

func sentences[T any](items []T, word func(T) string) string {
	return strings.Join(state.Map(items, word), separator)
}

func flag(value *bool) string {
	if value == nil {
		return "unknown"
	}
	return strconv.FormatBool(*value)
}

func moment(at *time.Time) string {
	if at == nil {
		return ""
	}
	return terminal.Time(*at)
}

//go:embed report.html
var pageText string

var page = template.Must(template.New("report").Funcs(template.FuncMap{
	"text": humantext.Visible, "when": When, "join": strings.Join, "rules": exemptionRules, "dates": exemptionDates,
}).Parse(pageText))

// WriteHTML writes the report as one page, which has no script and loads nothing.
func (r Report) WriteHTML(w io.Writer) error { return page.Execute(w, r) }

// Violations returns the violations of every row.
func (r Report) Violations() (all []Violation) {
	for _, row := range r.Rows {
		all = append(all, row.Violations...)
	}
	return all
}

// Drills returns the last drills that failed, or that have notes.
func (r Report) Drills() (all []state.DrillResult) {
	for _, row := range r.Rows {
		if d := row.LastDrill; d != nil && (d.Error != "" || len(d.Notes) > 0) {
			all = append(all, *d)
		}
	}
	return all
}
