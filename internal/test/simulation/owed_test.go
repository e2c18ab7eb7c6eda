package simulation

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
)

// parentFollowsWithin is how long after a child's deletion its parent's may begin, and still be the same teardown.
const parentFollowsWithin = time.Hour

// forever is later than any run ends.
var forever = epoch.AddDate(1, 0, 0)

// deletion is a delete call that the cloud accepted. It may still fail.
type deletion struct {
	request
	kind resource.Kind
	// instance is the createTime of the root that it was, or was in.
	instance string
}

func (d deletion) isRoot() bool { return d.ref == refOf(d.root) }

// isParentOf reports whether d took the very instance or cluster that the child was in.
func (d deletion) isParentOf(child deletion) bool {
	return d.isRoot() && !child.isRoot() && d.root == child.root && d.instance == child.instance
}

func (d deletion) follows(child deletion) bool {
	return d.isParentOf(child) && d.at.After(child.at) && d.at.Sub(child.at) <= parentFollowsWithin
}

type excuseKind string

const (
	announcement excuseKind = "announcement"
	ephemeral    excuseKind = "ephemeral"
	routine      excuseKind = "routine"
	// plainHold puts off the alert on its callers' risky changes, and excuses no deletion.
	plainHold excuseKind = "hold"
)

// excuse is the simulation's own account of a hold, an announcement, or one rule of the Config.
type excuse struct {
	kind excuseKind
	// pattern is a plain REF in a hold or an announcement.
	pattern string
	by      []string
	// It stands from stored to ends. removed is when its text was taken away with no note kept, or else forever.
	stored, ends, removed time.Time
}

func (e *excuse) String() string {
	return fmt.Sprintf("%s %s by %v from %s to %s", e.kind, e.pattern, e.by, shown(e.stored), shown(e.ends))
}

func (e *excuse) standsAt(at time.Time) bool { return at.After(e.stored) && at.Before(e.ends) }

// admits reports whether the deletion has the right time and caller, whatever it took.
func (e *excuse) admits(d deletion) bool {
	return e.standsAt(d.at) && (len(e.by) == 0 || slices.Contains(e.by, d.principal))
}

func (e *excuse) announces(d deletion) bool {
	return e.kind == announcement && e.pattern == d.ref && e.admits(d)
}

func matches(pattern, ref string) bool { return must(path.Match(pattern, ref)) }

// verdict is a deletion that succeeded, with what covers it. It is owed an alert if nothing does.
type verdict struct {
	deletion
	// excuses has every rule that covers it or, if none does, the one announcement that it used.
	excuses []*excuse
	// parent is set if that announcement was its parent's.
	parent *deletion
}

func (v verdict) owed() bool { return len(v.excuses) == 0 }

func (v verdict) used(e *excuse) bool { return v.parent == nil && slices.Contains(v.excuses, e) }

func (s *sim) succeeded() []deletion {
	return slices.DeleteFunc(slices.Clone(s.deletions), func(d deletion) bool { return s.outcome(d.operation) != "succeeded" })
}

// verdicts goes only by what the cloud did and what people stored, and never by what Holdfast made of it.
func (s *sim) verdicts() []verdict {
	var verdicts []verdict
	for _, d := range s.succeeded() {
		v := verdict{deletion: d, excuses: s.rulesCovering(d)}
		if e := s.unusedAnnouncement(d, verdicts); v.owed() && e != nil {
			v.excuses = []*excuse{e}
		}
		verdicts = append(verdicts, v)
	}
	for _, parent := range verdicts {
		if !parent.owed() && parent.excuses[0].kind == announcement {
			coverChildren(parent, verdicts)
		}
	}
	return verdicts
}

func (s *sim) unusedAnnouncement(d deletion, verdicts []verdict) *excuse {
	for _, e := range s.excuses {
		if e.announces(d) && !slices.ContainsFunc(verdicts, func(v verdict) bool { return v.at.Before(d.at) && v.used(e) }) {
			return e
		}
	}
	return nil
}

// coverChildren lends a parent's announcement to the deletions that led up to it.
func coverChildren(parent verdict, verdicts []verdict) {
	for i, child := range verdicts {
		if !child.owed() || child.kind == cloudsql.Backup {
			continue
		}
		if parent.follows(child.deletion) && parent.excuses[0].admits(child.deletion) {
			verdicts[i].excuses, verdicts[i].parent = parent.excuses, &parent.deletion
		}
	}
}

func (s *sim) rulesCovering(d deletion) (rules []*excuse) {
	for _, e := range s.excuses {
		// Every instance here is a primary, which no routine covers.
		isRoutine := e.kind == routine && !d.isRoot() && matches(e.pattern, d.ref)
		if e.admits(d) && (isRoutine || s.makesEphemeral(e, d.root, d.ref)) {
			rules = append(rules, e)
		}
	}
	return rules
}

func (s *sim) makesEphemeral(e *excuse, root, ref string) bool {
	parent := refOf(root)
	critical := slices.ContainsFunc(s.critical, func(pattern string) bool { return matches(pattern, ref) || matches(pattern, parent) })
	if e.kind != ephemeral || critical || s.declaredWithin(ref) {
		return false
	}
	return matches(e.pattern, ref) || matches(e.pattern, parent) && !s.declaredWithin(parent)
}

// declaredWithin reports whether a document has ever named the resource, or anything under it.
func (s *sim) declaredWithin(ref string) bool {
	for declared := range s.everDeclared {
		if strings.HasPrefix(declared+"/", ref+"/") {
			return true
		}
	}
	return false
}
