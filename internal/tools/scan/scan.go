// Package scan examines a fleet once, with nothing deployed and nothing stored.
package scan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/policy"
)

// workers is how many calls are in flight at once.
const workers = 8

// Report is what a scan found.
type Report struct {
	Projects int `json:"projects"`
	// Resources counts root resources, such as instances.
	Resources int       `json:"resources"`
	Findings  []Finding `json:"findings"`
	// Unread has the reads that failed. Disabled has the lists that were skipped, because the API or billing is off in their own project.
	Unread   []Gap `json:"unread"`
	Disabled []Gap `json:"disabled"`
	// Unchecked has the keys in use that could not be read. They do not fail the scan, since they are often in another team's project.
	Unchecked []Gap `json:"unchecked,omitempty"`
	// Selecting has the policies that select something.
	Selecting map[string]bool `json:"-"`
}

// Gap is a read that failed. That of a file has no project.
type Gap struct {
	Project string `json:"project"`
	What    string `json:"what"`
	Error   string `json:"error"`
}

// Err describes the failure. A file's error already names the file.
func (g Gap) Err() error {
	if g.Project == "" {
		return errors.New(g.Error)
	}
	return fmt.Errorf("%s: cannot read %s: %s", g.Project, g.What, g.Error)
}

// Scanner reads a fleet.
type Scanner struct {
	// Services has the client for each kind of root. It is nil for saved descriptions.
	Services cloud.Services
	Policies policy.Set
	Now      time.Time
	// Progress is called after each root resource is examined, and never concurrently.
	Progress func(done, total int)
}

// Scan examines every root resource in the projects. A read that fails stops nothing else.
// Unless dependencies is nil, it also reads the keys, billing and projects that the resources depend on.
func (s Scanner) Scan(ctx context.Context, projects []string, dependencies cloud.Dependencies) Report {
	report := newReport(len(projects))
	roots := s.List(ctx, projects, &report)
	if dependencies != nil {
		s.dependencies(ctx, dependencies, roots, &report)
	}
	report.Resources = len(roots)
	roots = slices.DeleteFunc(roots, func(root cloud.Resource) bool { return root.Phase == cloud.Deleting })
	examineEach(&report, roots, workers, s.Progress, func(root cloud.Resource, part *Report) { s.examineLive(ctx, root, part) })
	for _, gaps := range [][]Gap{report.Unread, report.Disabled} {
		slices.SortFunc(gaps, func(a, b Gap) int { return cmp.Or(cmp.Compare(a.Project, b.Project), cmp.Compare(a.What, b.What)) })
	}
	return report
}

func newReport(projects int) Report {
	return Report{Projects: projects, Findings: []Finding{}, Unread: []Gap{}, Disabled: []Gap{}, Selecting: map[string]bool{}}
}

// examineEach examines a few families at once, each into a report of its own, and adds those to the whole.
func examineEach[T any](whole *Report, families []T, atOnce int, progress func(done, total int), examine func(T, *Report)) {
	var mu sync.Mutex
	var done int
	var found [][]Finding
	InParallel(families, atOnce, func(_ int, family T) {
		part := newReport(0)
		examine(family, &part)
		mu.Lock()
		defer mu.Unlock()
		if len(part.Findings) > 0 {
			found = append(found, part.Findings)
		}
		whole.Unread = append(whole.Unread, part.Unread...)
		maps.Copy(whole.Selecting, part.Selecting)
		done++
		progress(done, len(families))
	})
	// A stable sort moves findings about many times, unless the families are in order already.
	slices.SortFunc(found, func(a, b []Finding) int { return strings.Compare(a[0].Resource, b[0].Resource) })
	whole.Findings = append(whole.Findings, slices.Concat(found...)...)
	slices.SortStableFunc(whole.Findings, func(a, b Finding) int { return strings.Compare(a.Resource, b.Resource) })
}

func (s Scanner) examineLive(ctx context.Context, root cloud.Resource, report *Report) {
	report.Findings, report.Unread = s.examine(ctx, root)
	children := root.Children
	if service := s.Services[root.Ref.Kind]; service != nil && s.Policies.ReachChildren(root.Ref.Kind) && root.Phase.WithoutChildren() == "" {
		var err error
		children, err = cloud.Children(ctx, service, root)
		if err != nil {
			report.Unread = append(report.Unread, Gap{root.Ref.Project, "the children of " + root.Ref.String(), err.Error()})
		}
	}
	s.checkPolicies(report, root, append([]cloud.Resource{root}, children...)...)
}

// List returns the root resources in the projects, and adds to the report what could not be listed.
func (s Scanner) List(ctx context.Context, projects []string, report *Report) (roots []cloud.Resource) {
	var mu sync.Mutex
	for _, kind := range slices.Sorted(maps.Keys(s.Services)) {
		lists, what := cloud.Lists{}, "the "+string(kind)+" list"
		InParallel(projects, workers, func(_ int, project string) {
			listing, err := s.Services[kind].List(ctx, project)
			mu.Lock()
			defer mu.Unlock()
			roots, lists[project] = append(roots, listing.Resources...), err
			if err == nil && len(listing.Unreachable) > 0 {
				report.Unread = append(report.Unread, Gap{project, what, "no answer from " + strings.Join(listing.Unreachable, ", ")})
			}
		})
		for _, project := range projects {
			switch err := lists[project]; {
			case lists.SwitchedOff(kind, project):
				report.Disabled = append(report.Disabled, Gap{project, what, err.Error()})
			case cloud.FaultOf(err) == cloud.Disabled:
				report.Unread = append(report.Unread, Gap{project, what, "the API is off in the project that your calls count against: " + err.Error()})
			case err != nil:
				report.Unread = append(report.Unread, Gap{project, what, err.Error()})
			}
		}
	}
	if len(report.Disabled) == len(projects)*len(s.Services) {
		// A scan that saw nothing must not be mistaken for a clean scan.
		report.Unread, report.Disabled = report.Disabled, []Gap{}
	}
	slices.SortFunc(roots, func(a, b cloud.Resource) int { return strings.Compare(a.Ref.String(), b.Ref.String()) })
	return roots
}

// InParallel calls work with each item and its index, a few at once, and returns when every call has.
func InParallel[T any](items []T, atOnce int, work func(int, T)) {
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i, item := range items {
		group.Go(func() error { work(i, item); return nil })
	}
	_ = group.Wait() // No work returns an error.
}
