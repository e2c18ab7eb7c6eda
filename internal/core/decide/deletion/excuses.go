package deletion

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/declared"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/core/timeline"
)

// excusesFor returns the announcements and rules that name m, whatever their times and callers.
func excusesFor(d *draft.Draft, m *state.Status) (excuses []timeline.Excuse) {
	for _, doc := range d.Holds {
		if doc.Hold == nil || !doc.Hold.Deletion {
			continue
		}
		excuse := declared.Announcement(doc)
		namesParent := doc.Target == m.Root() && !m.IsRoot()
		if m.Names(m.Ref, doc.Target) && remembersSince(m, doc.StoredAt) {
			excuses = append(excuses, excuse)
		} else if namesParent && m.Kind.HasStatus() && !m.Newer && !d.Root().Newer {
			// A status that cannot be stored could not wait for the parent.
			excuse.Basis = timeline.ParentAnnounced
			excuses = append(excuses, excuse)
		}
	}
	for _, rule := range d.Rules {
		excuse := timeline.Excuse{Basis: timeline.Routine, ID: rule.Pattern, By: rule.By, From: rule.From, Until: rule.Until}
		if rule.By == nil && rule.Level == "" && isEphemeral(d, m, rule) {
			excuse.Basis, excuse.From = timeline.Ephemeral, ephemeralSince(d, m, rule)
			excuses = append(excuses, excuse)
		} else if rule.By != nil && isRoutine(m.Ref, rule.Pattern) {
			excuses = append(excuses, excuse)
		}
	}
	return append(excuses, drillExcuses(m)...)
}

// drillExcuses treats each of a drill's calls to delete its copy as an announcement: of one deletion, by that caller, at that time.
func drillExcuses(m *state.Status) (excuses []timeline.Excuse) {
	if m.Drill == nil {
		return nil
	}
	for _, call := range m.Drill.Calls {
		if call.Step == state.DrillDelete && call.By != "" {
			// The calls share an id, so that together they excuse only one deletion.
			excuse := timeline.Excuse{Basis: timeline.Announced, ID: "drill@" + m.Drill.Started.UTC().Format(time.RFC3339), By: []string{call.By}}
			excuse.From, excuse.Until = m.Drill.Period(call)
			excuses = append(excuses, excuse)
		}
	}
	return excuses
}

// remembersSince reports whether m records every deletion since the given time. A forgotten deletion may have used an announcement.
// A status of a newer format records none, since it cannot be stored.
func remembersSince(m *state.Status, at time.Time) bool {
	seenBefore := slices.ContainsFunc(m.Generations, func(g state.Generation) bool { return !g.FirstSeen.IsZero() && !g.FirstSeen.After(at) })
	return !m.Newer && (!at.Before(m.ForgottenUntil) || seenBefore)
}

func isEphemeral(d *draft.Draft, m *state.Status, rule state.Rule) bool {
	patterns := []string{rule.Pattern}
	if !m.Matches(patterns) {
		return false
	}
	basis := d.ImportanceFacts(m)
	unnamed := m.Name == "" && m.Kind.HasStatus()
	switch {
	case basis.Pinned() || m.Matches(rule.Except):
		return false
	case m.IsRoot():
		return true
	case unnamed && (d.Control().HadDeclaredChild || slices.ContainsFunc(rule.Except, mayName(m.Ref))):
		// The unnamed child may have been a declared or critical one.
		return false
	}
	// A pattern that matches the parent, but cannot lower the parent's importance, does not apply to the children either.
	return basis.Parent == nil || !basis.Parent.Pinned() || !m.Root().Matches(patterns)
}

// ephemeralSince is when an ephemeral pattern began to apply to m. A critical policy may have overruled it at first.
func ephemeralSince(d *draft.Draft, m *state.Status, rule state.Rule) time.Time {
	since := rule.From
	for _, former := range d.Rules {
		if former.Select != nil && former.Until.After(since) && !isEphemeral(withFormerPolicy(d, former), m, rule) {
			since = former.Until
		}
	}
	return since
}

// mayName returns a test of whether a pattern could match the unnamed child, going by its kind and its parent.
func mayName(unnamed resource.Ref) func(pattern string) bool {
	return func(pattern string) bool {
		fits, _ := path.Match(path.Dir(pattern)+"/", unnamed.String())
		return fits
	}
}

// isRoutine matches only the resource's own REF, so that a pattern for instances does not cover their children.
func isRoutine(ref resource.Ref, pattern string) bool {
	if cloud.IsBackup(ref.Kind) && !strings.Contains(pattern, "/"+ref.Kind.Definition().Word+"/") {
		return false
	}
	exactly, _ := path.Match(pattern, ref.String())
	ref.Host = ""
	onAnyHost, _ := path.Match(pattern, ref.String())
	return exactly || onAnyHost
}

// usedExcuses returns the excuses that these deletions have used, so that removing a document does not make an old deletion alert.
func usedExcuses(d *draft.Draft, records []*state.DeletionRecord) (excuses []timeline.Excuse) {
	for _, r := range records {
		// A Managed excuse is not kept: it comes from reads, which a later read may correct.
		if !r.Closed && r.Expected() && r.Excuse.Basis != timeline.Managed {
			excuse, until := *r.Excuse, r.Latest.Add(2*timeline.ClockSkew)
			if excuse.Until.IsZero() || excuse.Until.After(until) {
				excuse.Until = until
			}
			for _, doc := range d.Holds {
				// The announcement may have been removed before the deletion, but after the documents were read.
				if doc.Hold != nil && declared.HoldID(doc) == excuse.ID {
					excuse.Until = timeline.Earlier(excuse.Until, doc.Hold.Until)
				}
			}
			excuses = append(excuses, excuse)
		}
	}
	return excuses
}

// Excused reports whether a deletion of m by this call would be expected. It is for calls outside the timeline, such as failed attempts.
func Excused(d *draft.Draft, m *state.Status, op audit.Operation) bool {
	if op.Kind == resource.Project {
		return false
	}
	op.Ref = m.Ref
	deletion := timeline.Deletion{Operation: op, Earliest: op.Time, Latest: op.Time, Replica: m.Live != nil && m.Live.Role != ""}
	return m.Live != nil && m.Live.Transient || slices.ContainsFunc(excusesFor(d, m), func(e timeline.Excuse) bool {
		return e.Covers(deletion) && !m.UsedAnnouncement(e.ID)
	})
}

// IsEphemeralAt reports whether an ephemeral pattern has covered m ever since the given time.
func IsEphemeralAt(d *draft.Draft, m *state.Status, at time.Time) bool {
	return slices.ContainsFunc(excusesFor(d, m), func(e timeline.Excuse) bool {
		return e.Basis == timeline.Ephemeral && e.Until.IsZero() && !e.From.After(at)
	})
}

// HasNewExcuse reports whether a resource has an excuse that is newer than its last stored read. Until another read is stored,
// nothing could prove that a deletion with no operation came after that excuse.
func HasNewExcuse(d *draft.Draft) bool {
	return slices.ContainsFunc(d.Family.Members, func(m *state.Status) bool {
		return m.Alive() && slices.ContainsFunc(excusesFor(d, m), func(e timeline.Excuse) bool {
			return e.From.After(lastRead(d, m).Began) && (e.Until.IsZero() || e.Until.After(d.Now))
		})
	})
}
