package decide

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// ChurnWrites is how many writes that change nothing, by one principal in a day, make churn.
const ChurnWrites = 6

// maxChurners bounds the principals whose needless writes to one family are counted.
const maxChurners = 50

// Pattern is a run of needless writes.
type Pattern struct {
	Ref         resource.Ref
	Actor       audit.Actor
	Hint        audit.Hint
	Count       int
	First, Last time.Time
}

// ChurnAlert says who is churning, how often, since when, and what to do about it.
func ChurnAlert(pattern Pattern) state.Content {
	what, remedy := "empty updates", "A controller probably sees a difference that is only a server default or another spelling. "+
		"Run holdfast diff --explain on its manifest to find the field. Such updates can stop daily backups."
	switch pattern.Hint {
	case audit.HintLeaseLabels:
		what, remedy = "lease label updates", "Config Connector keeps a lease in the resource's labels. "+
			"Set its annotation cnrm.cloud.google.com/management-conflict-prevention-policy to none."
	case audit.HintPassword:
		what, remedy = "password resets", "A controller probably writes the password on every pass because it cannot read it back. "+
			"Upgrade it, or take the password out of its manifest."
	}
	pace := (pattern.Last.Sub(pattern.First) / time.Duration(max(pattern.Count-1, 1))).Round(time.Second)
	return state.Content{
		Key: churnKey(pattern.Ref, pattern.Actor.Principal), Type: state.ChurnFound, Severity: state.Warning,
		Ref: pattern.Ref, Actor: pattern.Actor,
		Summary: fmt.Sprintf("%s has made %d needless writes to %s since %s, about every %s: %s",
			who(pattern.Actor), pattern.Count, subject(pattern.Ref), when(pattern.First), every(pace), what),
		Details: []string{remedy},
	}
}

func churnKey(ref resource.Ref, principal string) string {
	return fmt.Sprintf("%s/%s/%s", state.ChurnFound, ref.Root(), principal)
}

func every(pace time.Duration) string {
	switch {
	case pace < 90*time.Second:
		return fmt.Sprintf("%.0f seconds", pace.Seconds())
	case pace < 2*time.Hour:
		return fmt.Sprintf("%.0f minutes", pace.Minutes())
	}
	return fmt.Sprintf("%.0f hours", pace.Hours())
}

func (p *pass) countChurn(op audit.Operation) {
	if p.isRival(op.Principal) {
		return
	}
	control := p.control()
	i := slices.IndexFunc(control.Churn, func(c state.Churn) bool { return c.Principal == op.Principal })
	if i < 0 && len(control.Churn) >= maxChurners {
		// Someone with a pattern is not pushed out by a crowd of callers with one write each.
		if i = slices.IndexFunc(control.Churn, func(c state.Churn) bool { return len(c.Recent) == 1 }); i < 0 {
			return
		}
		control.Churn[i] = state.Churn{Principal: op.Principal}
	} else if i < 0 {
		i, control.Churn = len(control.Churn), append(control.Churn, state.Churn{Principal: op.Principal})
	}
	churn := &control.Churn[i]
	if !churn.Reported {
		churn.Ref, churn.Hint, churn.Tool = op.Ref, op.Hint, cmp.Or(op.Tool, churn.Tool)
	}
	churn.Recent = append(churn.Recent, op.Time)
	slices.SortFunc(churn.Recent, time.Time.Compare)
	churn.Recent = latest(churn.Recent, ChurnWrites)
}

// reportChurn raises one alert per principal, and leaves it as it is until a whole day has been quiet.
func (p *pass) reportChurn() {
	root, control := p.root(), p.control()
	var going []state.Churn
	for _, churn := range control.Churn {
		first, last := churn.Recent[0], churn.Recent[len(churn.Recent)-1]
		if p.reached(last.Add(day)) || root.Tombstone() != nil {
			p.closeKey(root, churnKey(root.Ref, churn.Principal), "the writes have stopped")
			continue
		}
		if !churn.Reported && len(churn.Recent) >= ChurnWrites && last.Sub(first) <= day {
			churn.Reported = true
			p.open(root, ChurnAlert(Pattern{
				Ref: churn.Ref, Actor: audit.Actor{Principal: churn.Principal, Tool: churn.Tool}, Hint: churn.Hint,
				Count: len(churn.Recent), First: first, Last: last,
			}))
		}
		if churn.Reported {
			p.lookAt(last.Add(day))
		}
		going = append(going, churn)
	}
	control.Churn = going
}

// isRival reports whether a fight alert already names the principal.
func (p *pass) isRival(principal string) bool {
	return slices.ContainsFunc(p.family.Members, func(m *state.Status) bool {
		return slices.ContainsFunc(m.Attempts, func(a state.Attempt) bool {
			return a.Parked == state.Fight && slices.Contains(a.Rivals, principal)
		})
	})
}
