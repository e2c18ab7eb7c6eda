package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/notify"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

// Answer is one finding of a row in words, for people. Every form of the report uses the same words.
type Answer struct {
	Text, Detail string
	Tone         Tone
}

// Tone says how an answer should strike its reader.
type Tone string

// The tones. Unchecked is for an answer that is missing, so that it never looks like a good one.
const (
	Plain     Tone = ""
	Bad       Tone = "bad"
	Unchecked Tone = "unchecked"
)

// Protection says whether deletion protection is on.
func (r Row) Protection() Answer {
	switch {
	case !r.Protectable:
		return Answer{Text: "not offered"}
	case *r.Protected:
		return Answer{Text: "on"}
	}
	return Answer{Text: "off", Tone: Bad}
}

// Exposure says whether the resource is open to the internet.
func (r Row) Exposure() Answer {
	replicas := strings.Join(r.ExposedReplicas, ", ")
	switch {
	case r.Exposed == nil:
		return Answer{Text: "not checked", Tone: Unchecked}
	case *r.Exposed:
		return Answer{Text: "exposed", Detail: replicas, Tone: Bad}
	case replicas != "":
		return Answer{Text: "by a replica", Detail: replicas, Tone: Bad}
	}
	return Answer{Text: "no"}
}

// Recovery says what a deletion now would leave.
func (r Row) Recovery() Answer {
	if r.Suspended != "" {
		return Answer{Text: "nothing usable: " + r.Suspended, Tone: Bad}
	}
	newest := "It has no backup now."
	switch {
	case r.NewestBackup != nil:
		newest = "Its newest backup is " + r.age(*r.NewestBackup) + " old."
	case r.backupsUnread:
		newest = "Its backups were not read."
	}
	switch r.Route {
	case cloud.FinalBackup:
		return Answer{Text: "a final backup, taken then", Detail: newest}
	case cloud.PointInTime:
		return Answer{Text: "all but the last minutes", Detail: "By point-in-time recovery. " + newest}
	case cloud.FromBackup:
		return Answer{Text: "a backup, " + r.age(*r.RestoresTo) + " old", Detail: "Of " + When(*r.RestoresTo) + "."}
	case cloud.Vault:
		return Answer{Text: "its vault, not checked", Detail: "Holdfast does not read Backup and DR.", Tone: Unchecked}
	case cloud.Rebuild:
		return Answer{Text: "its configuration, no data"}
	case cloud.NoRoute:
		if r.NewestBackup != nil {
			newest = "Its backups would be deleted with it."
		}
		return Answer{Text: "nothing", Detail: newest, Tone: Bad}
	}
	return Answer{Text: "unknown", Detail: newest, Tone: Unchecked}
}

// Drill gives the last drill's outcome, and how long it took.
func (r Row) Drill() Answer {
	drill := r.LastDrill
	switch {
	case !cloud.IsBackedUp(r.Kind):
		return Answer{Text: "does not apply"}
	case drill == nil && r.recordUnread:
		return Answer{Text: "unknown", Tone: Unchecked}
	case drill == nil:
		return Answer{Text: "never", Tone: Unchecked}
	}
	answer := Answer{Text: string(drill.Outcome) + " " + drill.Started.UTC().Format(time.DateOnly), Detail: fmt.Sprintf("It took %s.", time.Duration(drill.Seconds)*time.Second)}
	switch {
	case drill.Outcome == state.DrillOutcomeFailed:
		answer.Tone = Bad
	case drill.Checked:
		answer.Detail += " Its check passed."
	default:
		answer.Detail += " No row was read."
	}
	return answer
}

// Compliance counts the violations. It says none only of a resource that some policy selects, and that was read in full.
func (r Row) Compliance() Answer {
	breaches := r.Breaches()
	answer := Answer{Text: "none"}
	switch {
	case breaches > 0:
		answer = Answer{Text: fmt.Sprint(breaches), Tone: Bad}
	case r.rulesUnread:
		answer = Answer{Text: "unknown", Tone: Unchecked}
	case len(r.Policies) == 0:
		return Answer{Text: "not checked", Detail: "No policy selects it.", Tone: Unchecked}
	}
	if exempt := len(r.Violations) - breaches; exempt > 0 {
		answer.Text += fmt.Sprintf(", and %d exempt", exempt)
	}
	if len(r.Policies) > 0 {
		answer.Detail = "Against " + strings.Join(r.Policies, ", ") + "."
	}
	if r.rulesUnread {
		answer.Detail = strings.TrimSpace(answer.Detail + " Not all was checked.")
	}
	return answer
}

// Breaches counts the violations that no exemption covers.
func (r Row) Breaches() int { return count(r.Violations, func(v Violation) bool { return !v.Exempt }) }

func (r Row) age(of time.Time) string {
	switch age := r.ReportedAt.Sub(of); {
	case age < time.Hour:
		return humantext.Count(int(max(age, 0)/time.Minute), "minute", "minutes")
	case age < 2*state.Day:
		return humantext.Count(int(age/time.Hour), "hour", "hours")
	default:
		return humantext.Count(int(age/state.Day), "day", "days")
	}
}

// When formats a time to the minute.
func When(at time.Time) string { return at.UTC().Format("2006-01-02 15:04 UTC") }

// Finding says what is wrong.
func (v Violation) Finding() string {
	return fmt.Sprintf("%s is %s, and must %s", v.Path, terminal.Value(v.Live), v.Must)
}

// Dates says since when the rule has been broken, and until when that is exempt.
func (v Violation) Dates() string {
	dates := "first seen by this report"
	if !v.Since.IsZero() {
		dates = "since " + When(v.Since)
	}
	if v.Exempt {
		dates += ", exempt until " + When(v.Until)
	}
	return dates
}

// Sentence describes the violation in one line.
func (v Violation) Sentence() string {
	return fmt.Sprintf("%s breaks %s/%s: %s (%s)", v.Resource, v.Policy, v.Rule, v.Finding(), v.Dates())
}

// ExemptionSentence describes an exemption in one line.
func ExemptionSentence(e state.Allowance) string {
	return fmt.Sprintf("%s, from %s: %s (%s)", e.Resource, exemptionRules(e), e.Reason, exemptionDates(e))
}

func exemptionRules(e state.Allowance) string {
	return strings.TrimSuffix(e.Policy+"/"+strings.Join(e.Rules, "+"), "/")
}

func exemptionDates(e state.Allowance) string {
	ends := "ends"
	if e.Ended {
		ends = "ended"
	}
	return fmt.Sprintf("stored %s%s, %s %s", When(e.StoredAt), notify.By(e.StoredBy), ends, When(e.Until))
}

// Exemptions returns each exemption that names any of the rows, once.
func (r Report) Exemptions() (all []state.Allowance) {
	seen := map[string]bool{}
	for _, row := range r.Rows {
		for _, e := range row.Exemptions {
			if key := state.Canonical(e); !seen[key] {
				seen[key], all = true, append(all, e)
			}
		}
	}
	return all
}

// Scope says when the report was made, and what it checked against which policies.
func (r Report) Scope() string {
	names := state.Map(r.Policies, func(p Policy) string { return p.Name })
	against := "No policy is stored, so no rule was checked."
	if len(names) > 0 {
		against = "They were checked against " + humantext.Count(len(names), "policy", "policies") + ": " + strings.Join(names, ", ") + "."
	}
	return fmt.Sprintf("At %s, Holdfast found %s in %s. %s", state.When(r.Time),
		humantext.Count(len(r.Rows), "primary or cluster", "primaries and clusters"), humantext.Count(len(r.Projects), "project", "projects"), against)
}
