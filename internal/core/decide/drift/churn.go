package drift

import (
	"cmp"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/state"
)

const (
	// ChurnWrites is how many writes that change nothing, by one principal in a day, make churn.
	ChurnWrites = 6
	// maxChurners limits the principals whose needless writes to one family are counted.
	maxChurners = 50
)

// withChurn returns the counts with one more needless write.
func withChurn(counts []state.Churn, op audit.Operation) []state.Churn {
	i := slices.IndexFunc(counts, func(c state.Churn) bool {
		// A password change looks like no change, so it counts as churn only if it is for the same user again.
		apart := (op.Hint == audit.HintPassword || c.Hint == audit.HintPassword) && c.Ref != op.Ref
		return c.Principal == op.Principal && (c.Reported || !apart)
	})
	if i < 0 && len(counts) >= maxChurners {
		// A caller with several writes is not evicted by many callers with one write each.
		i = slices.IndexFunc(counts, func(c state.Churn) bool { return len(c.Recent) == 1 })
		if i < 0 {
			return counts
		}
		counts[i] = state.Churn{Principal: op.Principal}
	} else if i < 0 {
		i, counts = len(counts), append(counts, state.Churn{Principal: op.Principal})
	}
	churn := &counts[i]
	if !churn.Reported {
		churn.Ref, churn.Hint, churn.Fields, churn.Tool = op.Ref, op.Hint, op.Fields, cmp.Or(op.Tool, churn.Tool)
	}
	churn.Recent = append(churn.Recent, op.Time)
	slices.SortFunc(churn.Recent, time.Time.Compare)
	if churn.Reported && len(churn.Recent) > ChurnWrites {
		churn.First, churn.Earlier = cmp.Or(churn.First, churn.Recent[0]), churn.Earlier+1
	}
	churn.Recent = state.Latest(churn.Recent, ChurnWrites)
	return counts
}

// ReportChurn raises one alert per principal, and keeps its count current until a whole day has been quiet.
func ReportChurn(d *draft.Draft) {
	root, control := d.Root(), d.Control()
	var ongoing []state.Churn
	reported := map[string]bool{}
	for _, churn := range control.Churn {
		first, last := cmp.Or(churn.First, churn.Recent[0]), churn.Recent[len(churn.Recent)-1]
		count := churn.Earlier + len(churn.Recent)
		a := alert.Churn{
			Ref: churn.Ref, Actor: audit.Actor{Principal: churn.Principal, Tool: churn.Tool}, Hint: churn.Hint, Fields: churn.Fields,
			Count: count, First: first, Last: last, Pace: last.Sub(first) / time.Duration(max(count-1, 1)),
		}.Alert()
		if d.Reached(last.Add(state.Day)) || root.Deletion() != nil {
			if churn.Reported {
				d.End(root, alert.Resolve(a.Key, "the writes have stopped"))
			}
			continue
		}
		churn.Reported = !reported[churn.Principal] && (churn.Reported || len(churn.Recent) >= ChurnWrites && last.Sub(first) <= state.Day)
		if churn.Reported {
			reported[churn.Principal] = true
			d.Open(root, a)
			d.ReconcileAt(last.Add(state.Day))
		}
		ongoing = append(ongoing, churn)
	}
	control.Churn = slices.DeleteFunc(ongoing, func(c state.Churn) bool { return reported[c.Principal] && !c.Reported })
}

// isCompetitor reports whether a fight alert already names the principal as a competing controller.
func isCompetitor(members []*state.Status, principal string) bool {
	return slices.ContainsFunc(members, func(m *state.Status) bool {
		return slices.ContainsFunc(m.Attempts, func(a state.Attempt) bool {
			return a.Parked == state.Fight && slices.Contains(a.Competitors, principal)
		})
	})
}
