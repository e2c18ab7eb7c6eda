package decide

import (
	"fmt"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/state"
)

func describe(d state.Difference) string {
	return fmt.Sprintf("%s is %s, and should be %s", d.Path, show(d.Live), show(d.Desired))
}

// reportDrift tells of the differences that no other alert covers.
func (p *pass) reportDrift(m *state.Status, obstacles map[string]obstacle) {
	var paths, details, authors []string
	severity, newsworthy := state.Info, false
	for _, d := range m.Differences {
		stop := obstacles[d.Path]
		if d.Effect == diff.Immutable || attemptFor(m, d).Parked != "" {
			continue
		}
		paths, authors = append(paths, d.Path), append(authors, d.By...)
		line := describe(d) + "."
		if !stop.passes {
			severity = state.Warning
			line += " Holdfast is leaving it: " + stop.reason + "."
		} else if stop.reason != "" {
			line += " Holdfast will write it: " + stop.reason + "."
		}
		details = append(details, line)
		// An edit that is carried out at once is no news to whoever made it, and the cap has one alert for the fleet.
		newsworthy = newsworthy || d.Cause != state.ByDocument || stop != queued && stop != overCap
	}
	if len(paths) == 0 {
		why := "it matches its document"
		if len(m.Differences) > 0 {
			why = "another alert covers what differs"
		}
		p.close(m, state.Drift, why)
		return
	}
	alert := about(m, state.Drift, severity, "%s differs from its document in %s", m.Ref, some(paths, 3))
	if len(authors) > 0 {
		alert.Principal = authors[0]
		alert.Summary += ", changed" + by(authors[0])
	}
	alert.Details, alert.Command = latest(details, 20), command("hold", m.String(), "--for", "4h")
	// Receivers hear when what differs changes, not of each step that Holdfast takes towards repairing it.
	gist := digest([]any{alert.Summary, severity, valuesOf(m.Differences)})
	if open, isOpen := m.Open[alert.Key]; (newsworthy || isOpen) && open.Digest != gist {
		p.open(m, alert)
		m.Open[alert.Key] = state.OpenAlert{Type: state.Drift, Digest: gist}
	}
}

func valuesOf(differences []state.Difference) (values []any) {
	for _, d := range differences {
		values = append(values, d.Desired, d.Live)
	}
	return values
}

func (p *pass) reportBlocked(m *state.Status) {
	var paths, details []string
	for _, d := range m.Differences {
		if d.Effect == diff.Immutable {
			paths, details = append(paths, d.Path), append(details, describe(d)+". "+d.Advice)
		}
	}
	if len(paths) == 0 {
		p.close(m, state.BlockedField, "nothing immutable differs")
		return
	}
	alert := about(m, state.BlockedField, state.Warning,
		"%s differs in %s, which cannot be changed in place; Holdfast never replaces a resource", m.Ref, some(paths, 3))
	alert.Details = latest(details, 20)
	p.open(m, alert)
}

func (p *pass) reportParked(m *state.Status) {
	paths, details := map[state.AlertType][]string{}, map[state.AlertType][]string{}
	var rivals []string
	for _, d := range m.Differences {
		attempt := attemptFor(m, d)
		paths[attempt.Parked] = append(paths[attempt.Parked], d.Path)
		details[attempt.Parked] = append(details[attempt.Parked], strings.TrimSpace(describe(d)+". "+attempt.Detail))
		if attempt.Parked == state.Fight {
			rivals = append(rivals, attempt.Rivals...)
		}
	}
	if intent := p.control().Pending(); intent != nil && intent.Ref == m.Ref && p.reached(intent.At.Add(overdueAfter)) {
		for path := range sortedPairs(intent.Values) {
			paths[state.NotConverging] = append(paths[state.NotConverging], path)
		}
		details[state.NotConverging] = append(details[state.NotConverging],
			fmt.Sprintf("Operation %s began at %s, and has not ended.", intent.OperationID, when(intent.At)))
	}
	slices.Sort(rivals)
	rivals = slices.Compact(rivals)

	stuck := about(m, state.NotConverging, state.Warning, "Holdfast has stopped writing %s of %s, which does not take the declared value",
		some(paths[state.NotConverging], 3), m.Ref)
	stuck.Details = []string{"Edit the value, or release the resource to try once more."}
	fight := about(m, state.Fight, state.Warning, "Holdfast has stopped writing %s of %s, which keeps being set back%s",
		some(paths[state.Fight], 3), m.Ref, by(some(rivals, 3)))
	fight.Details = []string{fmt.Sprintf(
		"It was written %d times in a day. Make the two agree or list the other in managedBy, then release the resource.", maxWritesADay)}
	if len(rivals) > 0 {
		fight.Principal = rivals[0]
	}
	for _, alert := range []state.Content{stuck, fight} {
		alert.Details, alert.Command = slices.Concat(details[alert.Type], alert.Details), command("release", m.String())
		if len(paths[alert.Type]) > 0 {
			p.open(m, alert)
		} else {
			p.close(m, alert.Type, "the value matches, or was edited")
		}
	}
}
