package decide

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// comparable reports whether this read shows m in a condition in which its fields mean anything.
func (p *pass) comparable(m *state.Status) bool {
	live := p.reading(m).live
	return live != nil && m.Tombstone() == nil && (live.Phase == cloud.Ready || live.Phase == cloud.Busy || live.Phase == cloud.Stopped)
}

func (p *pass) input(m *state.Status, desired *resource.Desired) diff.Input {
	in := diff.Input{Target: desired.Ref.DiffTarget(), Spec: desired.Spec, RestartFlags: p.facts.Flags.Value}
	if live := p.reading(m).live; live != nil {
		in.Live = live.Raw
	}
	if !m.IsRoot() {
		in.Parent = p.facts.Root.Value.Raw
	}
	return in
}

// compare renews m's differences, and says of each new one who caused it.
func (p *pass) compare(m *state.Status) {
	desired, _ := p.desired(m)
	if desired == nil || !p.comparable(m) {
		return
	}
	edited := m.DocumentsDigest != p.documentsDigest(m)
	var differences []state.Difference
	for _, change := range diff.Compare(p.input(m, desired)).Changes {
		differences = append(differences, p.difference(m, desired, change, edited))
	}
	m.Differences = slices.Concat(differences, p.passwordDifference(m, desired))
	m.DocumentsDigest = p.documentsDigest(m)
	p.unpark(m)
}

func (p *pass) difference(m *state.Status, desired *resource.Desired, change diff.Change, edited bool) state.Difference {
	found := p.reading(m)
	moved := slices.ContainsFunc(found.moved, func(path string) bool { return overlap(path, change.Path) })
	earlier := differenceAt(m, change.Path)
	if earlier != nil && state.Canonical(earlier.Desired) != state.Canonical(change.Desired) {
		earlier = nil
	}
	d := state.Difference{Change: change, Since: p.now, After: p.lastRead, Cause: state.ByUnknown}
	if change.NeedsFlags && earlier != nil && !earlier.Assumed && !moved {
		d.Effect = earlier.Effect
	} else if change.NeedsFlags {
		d.Assumed = !need(p, NeedFlags, p.facts.Flags)
	}
	switch {
	case slices.Contains(found.reverted, change.Path):
		d.After = p.control().Pending().At
	case earlier != nil && !moved:
		inherit(&d, earlier)
	case edited && !moved:
		d.Cause, d.After = state.ByDocument, time.Time{}
		if creator := p.creator(m); m.DocumentsDigest == "" && listed(desired.ManagedBy, creator.Principal) {
			d.Cause, d.By = state.ByProgram, []string{creator.Principal}
		}
	}
	if d.Since.Equal(p.now) && d.Cause == state.ByUnknown && !p.facts.Operations.Tried {
		p.Need |= NeedOperations
	}
	if !d.After.IsZero() {
		p.attribute(m, &d)
	}
	if d.Since.Equal(p.now) && p.ourWriteCarries(m, d.Path) && p.facts.Operations.OK() && len(d.Suspects) == 0 {
		// Only our own write moved it: the value was rewritten, or the document was edited back in mid-flight.
		if d.Cause, d.After = state.ByDocument, (time.Time{}); earlier != nil {
			inherit(&d, earlier)
		}
	}
	return d
}

func inherit(d, earlier *state.Difference) {
	d.Since, d.After, d.Cause, d.By, d.Suspects = earlier.Since, earlier.After, earlier.Cause, earlier.By, earlier.Suspects
}

// maxSuspects bounds a difference. With more, nobody is known to have made it.
const maxSuspects = 50

// attribute names everyone who wrote to m while the difference arose; an entry that comes late adds its author.
// Of several, the one that holds a write back longest counts: someone unknown, then a person.
func (p *pass) attribute(m *state.Status, d *state.Difference) {
	for _, op := range p.suspects(m, d.After, d.Since) {
		if _, known := d.Suspects[op.ID]; op.Time.After(d.Since) || !known && len(d.Suspects) > maxSuspects {
			continue
		}
		if d.Suspects == nil {
			d.Suspects = map[string]string{}
		}
		d.Suspects[op.ID] = cmp.Or(d.Suspects[op.ID], op.Principal)
		if op.Principal != "" && !slices.Contains(d.By, op.Principal) {
			d.By = append(d.By, op.Principal)
		}
	}
	switch {
	case len(d.By) == 0 || len(d.Suspects) > maxSuspects || slices.Contains(slices.Collect(maps.Values(d.Suspects)), ""):
		d.Cause = state.ByUnknown
	case slices.ContainsFunc(d.By, func(principal string) bool { return !audit.IsServiceAccount(principal) }):
		d.Cause = state.ByPerson
	default:
		d.Cause = state.ByProgram
	}
}

func differenceAt(m *state.Status, path string) *state.Difference {
	if i := slices.IndexFunc(m.Differences, func(d state.Difference) bool { return d.Path == path }); i >= 0 {
		return &m.Differences[i]
	}
	return nil
}

func overlap(a, b string) bool {
	return a == b || strings.HasPrefix(a, b+".") || strings.HasPrefix(b, a+".")
}

// namePatience is how long the deletion of an unnamed child waits for a list of children that keeps failing.
const namePatience = 10 * time.Minute

// refine gives a verdict to each of other people's operations that this read follows.
func (p *pass) refine() {
	control := p.control()
	var waiting []audit.Operation
	for _, op := range control.Unjudged {
		overdue := isUnnamedDeletion(op) && p.reached(op.Time.Add(namePatience)) && !p.readCovers(op)
		if !overdue && (!p.endedBeforeRead(op) || !p.readCovers(op)) {
			waiting = append(waiting, op)
			continue
		}
		switch {
		case op.Refused():
			p.record(op, p.verdict(op, false))
		case op.Verb == audit.Delete:
			p.unclaimed(op)
		default:
			p.History = append(p.History, p.judged(op))
		}
	}
	control.Unjudged = waiting
}

// readCovers reports whether the read says as much about op's target as any read will.
func (p *pass) readCovers(op audit.Operation) bool {
	root := p.reading(p.root())
	return root.absent || p.childrenOutOfReach() || root.live != nil && (op.IsRoot() || p.facts.Children.OK())
}

// childrenOutOfReach reports whether the parent is in a condition, lasting until someone acts, in which they cannot be listed.
func (p *pass) childrenOutOfReach() bool {
	live := p.reading(p.root()).live
	return live != nil && (live.Phase == cloud.Stopped || live.Phase == cloud.Unhealthy)
}

func (p *pass) judged(op audit.Operation) state.Operation {
	row := state.Operation{Operation: op, Verdict: state.VerdictChange}
	var read, changed, drifted, leased bool
	for _, m := range p.family.Members {
		found := p.reading(m)
		// An operation on a parent whose read brings its children may have been aimed at one of them.
		throughParent := op.IsRoot() && p.facts.Root.Value.Embedded
		if found.live == nil || !touches(op, m) && !throughParent {
			continue
		}
		read = true
		changed = changed || m.Live.ChangedAt.After(op.Time)
		leased = leased || m.Live.LeaseMovedAt.After(op.Time)
		drifted = drifted || slices.ContainsFunc(m.Differences, func(d state.Difference) bool {
			return !d.Since.Before(op.Time) && (slices.Contains(d.By, op.Principal) || d.Cause == state.ByUnknown || op.Verb == audit.Create)
		})
		row.Paths = append(row.Paths, found.moved...)
	}
	switch {
	case !read:
	case drifted:
		row.Verdict = state.VerdictDrift
	case changed || op.Verb != audit.Update:
		row.Verdict = state.VerdictConforming
	default:
		row.Verdict = state.VerdictNoop
		if leased {
			op.Hint = audit.HintLeaseLabels
		}
		p.countChurn(op)
		if p.passwordChanged(op) {
			row.Verdict = state.VerdictDrift
		}
	}
	return row
}
