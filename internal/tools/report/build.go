package report

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/policy"
	"github.com/holdfast/holdfast/internal/core/recovery"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/tools/scan"
)

// workers is how many calls are in flight at once.
const workers = 8

type builder struct {
	Report
	services     cloud.Services
	dependencies cloud.Dependencies
	records      *Records
	policies     policy.Set
	// backups are by the root that stands for a kind in a project.
	backups map[resource.Ref]func() cloud.ProjectBackups
	// exposedReplicas are by their primary.
	exposedReplicas map[resource.Ref][]string
	// recalled are the roots that are taken from the deployment's records, because their lists failed.
	recalled map[resource.Ref]cloud.Resource
	// mutex guards Report.Unread.
	mutex sync.Mutex
}

// Build reads the projects. It makes one list for each kind of root in a project, and one for the project's backups. Only a policy on
// children makes it call for each instance, since no list spans a project's databases or users. A read that fails stops nothing else.
func Build(ctx context.Context, services cloud.Services, dependencies cloud.Dependencies, records *Records, projects []string, now time.Time) Report {
	b := &builder{
		Report: Report{Time: now.Truncate(time.Second), Projects: projects}, services: services, dependencies: dependencies, records: records,
		policies: policy.Among(records.documents[resource.Ref{}]), backups: map[resource.Ref]func() cloud.ProjectBackups{},
	}
	var listed scan.Report
	roots := scan.Scanner{Services: services}.List(ctx, projects, &listed)
	// An API that is switched off hides nothing, unless the deployment knows of a resource that no list has shown.
	for _, gap := range listed.Disabled {
		if records.hasUnlisted(gap.Project, roots) {
			listed.Unread = append(listed.Unread, gap)
		} else {
			b.Disabled = append(b.Disabled, gap)
		}
	}
	b.recalled = records.recall(listed.Unread, roots)
	roots = slices.AppendSeq(roots, maps.Values(b.recalled))
	b.exposedReplicas = exposedReplicas(roots)
	roots = slices.DeleteFunc(roots, func(root cloud.Resource) bool {
		notPrimary := cloud.IsBackedUp(root.Ref.Kind) && root.Retention == nil
		return notPrimary || root.Phase == cloud.Deleting || records.isRecentCopy(root, now)
	})
	b.Unread, b.unlisted = slices.Clone(listed.Unread), listed.Unread
	for _, root := range roots {
		if key := kindIn(root.Ref); b.backups[key] == nil {
			b.backups[key] = sync.OnceValue(func() cloud.ProjectBackups { return b.listBackups(ctx, key) })
		}
	}
	b.Rows = make([]Row, len(roots))
	scan.InParallel(roots, workers, func(i int, root cloud.Resource) { b.Rows[i] = b.row(ctx, root) })
	b.summarize()
	return b.Report
}

func isExposed(live cloud.Resource) bool { return len(live.Ref.DiffTarget().Exposures(live.Raw)) > 0 }

// exposedReplicas lists each replica that is open to the internet under every instance that it follows, however indirectly.
func exposedReplicas(roots []cloud.Resource) map[resource.Ref][]string {
	follows, exposed := map[resource.Ref]resource.Ref{}, map[resource.Ref][]string{}
	for _, root := range roots {
		if root.Primary != (resource.Ref{}) {
			follows[root.Ref] = root.Primary
		}
	}
	for _, root := range roots {
		if root.Role == "" || !isExposed(root) {
			continue
		}
		// A switchover may briefly show a cycle.
		name := root.Ref.String()
		for at, is := follows[root.Ref]; is && !slices.Contains(exposed[at], name); at, is = follows[at] {
			exposed[at] = append(exposed[at], name)
		}
	}
	for _, names := range exposed {
		slices.Sort(names)
	}
	return exposed
}

func kindIn(root resource.Ref) resource.Ref {
	return resource.Ref{Kind: root.Kind, Project: root.Project}
}

func (b *builder) addGap(gap scan.Gap) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.Unread = append(b.Unread, gap)
}

func (b *builder) listBackups(ctx context.Context, in resource.Ref) cloud.ProjectBackups {
	all, err := cloud.Ask(b.services[in.Kind], func(s cloud.BackupLister) (cloud.ProjectBackups, error) { return s.ProjectBackups(ctx, in.Project) })
	if err != nil {
		all = cloud.ProjectBackups{Partial: err.Error()}
	}
	if all.Partial != "" {
		b.addGap(scan.Gap{Project: in.Project, What: "its backups", Error: all.Partial})
	}
	return all
}

func (b *builder) row(ctx context.Context, live cloud.Resource) Row {
	weight, status := b.records.importance(live, b.Time), b.records.status(live.Ref)
	row := Row{
		Resource: live.Ref.String(), Ref: live.Ref, Importance: weight.Level, ImportanceReason: weight.Reason,
		Protectable: live.Protectable, Protected: new(live.Protected), ExposedReplicas: append([]string{}, b.exposedReplicas[live.Ref]...),
		LastDrill: status.LastDrillOf(live.CreateTime), Exemptions: b.records.exemptionsOf(live.Ref), ReportedAt: b.Time,
		Policies: []string{}, Violations: []Violation{}, Unread: []string{},
	}
	if live.Ref.DiffTarget().CanTellExposure() {
		row.Exposed = new(isExposed(live))
	}
	for _, gap := range b.records.invalid {
		row.Unread, row.rulesUnread = append(row.Unread, describe(gap)), true
	}
	if status == nil && b.records.unreadable != nil {
		row.Unread, row.recordUnread = append(row.Unread, "its stored record: "+b.records.unreadable.Error()), true
	}
	_, row.Recalled = b.recalled[live.Ref]
	b.addRecovery(ctx, &row, live)
	b.addViolations(ctx, &row, live)
	if row.Recalled {
		row.Unread = append(row.Unread, "its present settings: those that the deployment last read are used")
	}
	return row
}

func (b *builder) addRecovery(ctx context.Context, row *Row, live cloud.Resource) {
	all := b.backups[kindIn(live.Ref)]()
	found := all.Of(live.Ref)
	var lost []cloud.Condition
	if live.Suspension != nil {
		row.Suspended, lost = live.Suspension.Reason, b.dependencies.LostAmong(ctx, live.Suspension.Causes)
	}
	left, newest := recovery.IfDeleted(live, found, b.Time, lost...), recovery.Newest(found.Backups)
	if left.Route == cloud.FromBackup && newest.KeyError != nil && !runsOn(live, newest.Key) {
		left = cloud.Recovery{Error: "their key cannot be read: " + newest.KeyError.Error()}
		b.addGap(scan.Gap{Project: live.Ref.Project, What: newest.Key.Name, Error: newest.KeyError.Error()})
	}
	row.Route = cmp.Or(left.Route, Unknown)
	if left.Route == cloud.NoRoute && live.Retention != nil && row.Suspended == "" {
		_, row.Remedy = cloud.BackupsOf(live.Ref.Kind).Remedy(live.Ref, live.Retention)
	}
	if !left.RestoresTo.IsZero() {
		row.RestoresTo = &left.RestoresTo
	}
	if newest != nil {
		row.NewestBackup = new(newest.Began.Truncate(time.Second))
	}
	if problem := cmp.Or(all.Partial, left.Error); problem != "" {
		row.Unread, row.backupsUnread = append(row.Unread, "its backups: "+problem), true
	}
}

// runsOn reports whether an instance is using the key, which shows that the key works. A reply may name a key without its version.
func runsOn(live cloud.Resource, key cloud.Need) bool {
	return slices.ContainsFunc(live.Needs, func(own cloud.Need) bool { return own == key || own.Whole() == key || own == key.Whole() })
}

func (b *builder) addViolations(ctx context.Context, row *Row, root cloud.Resource) {
	children, problem := root.Children, ""
	switch {
	case row.Recalled && b.policies.ReachChildren(root.Ref.Kind):
		problem = "its project could not be listed"
	case root.Embedded || !b.policies.ReachChildren(root.Ref.Kind):
	case root.Phase.WithoutChildren() != "":
		// This is no failure to read, as in a scan, but its children have not been checked either.
		problem = root.Phase.WithoutChildren()
	default:
		var err error
		children, err = cloud.Children(ctx, b.services[root.Ref.Kind], root)
		if err != nil {
			problem = err.Error()
			b.addGap(scan.Gap{Project: root.Ref.Project, What: "the children of " + row.Resource, Error: problem})
		}
	}
	if problem != "" {
		row.Unread, row.rulesUnread = append(row.Unread, "its children: "+problem), true
	}
	for _, live := range append([]cloud.Resource{root}, children...) {
		outcome := b.policies.Evaluate(policy.SubjectOf(live.Ref, live.Raw, root.Raw), b.Time)
		for _, p := range outcome.Selected {
			row.Policies = append(row.Policies, p.Name)
		}
		for _, v := range outcome.Violations {
			stored := cmp.Or(b.records.status(live.Ref), &state.Status{}).Violations
			seen := state.First(stored, func(known state.Violation) bool { return known.Policy == v.Policy && known.Rule == v.Rule })
			row.Violations = append(row.Violations, Violation{Resource: live.Ref.String(), Violation: v, Since: seen.Since.Truncate(time.Second)})
		}
	}
	slices.Sort(row.Policies)
	row.Policies = slices.Compact(row.Policies)
}

// summarize lists the policies, and the gaps that belong to no project.
func (b *builder) summarize() {
	for _, p := range b.policies.Policies {
		rules := state.Map(p.Rules, func(rule resource.Rule) string { return rule.Name })
		selected := count(b.Rows, func(row Row) bool { return slices.Contains(row.Policies, p.Name) })
		b.Policies = append(b.Policies, Policy{Name: p.Name, Version: p.Version(), StoredAt: p.StoredAt, Rules: rules, Selected: selected})
	}
	b.Unread = append(b.Unread, b.records.invalid...)
	if slices.ContainsFunc(b.Rows, func(row Row) bool { return row.recordUnread }) {
		b.Unread = append(b.Unread, scan.Gap{What: "the deployment's records", Error: b.records.unreadable.Error()})
	}
	for _, gaps := range [][]scan.Gap{b.Unread, b.unlisted} {
		slices.SortFunc(gaps, func(x, y scan.Gap) int { return cmp.Or(cmp.Compare(x.Project, y.Project), cmp.Compare(x.What, y.What)) })
	}
}
