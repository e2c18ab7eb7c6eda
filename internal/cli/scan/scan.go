// Package scan looks over a fleet once, with nothing deployed and nothing stored.
package scan

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/holdfast/holdfast/internal/core/cloud"
)

// workers is how many calls are in flight at once.
const workers = 8

// Report is what a scan found.
type Report struct {
	Projects int `json:"projects"`
	// Resources counts instances and clusters.
	Resources int       `json:"resources"`
	Findings  []Finding `json:"findings"`
	// Unread is what the scan could not see. Disabled are the APIs that are switched off, and so have nothing to list.
	Unread   []Gap `json:"unread"`
	Disabled []Gap `json:"disabled"`
}

// Gap is a read that failed.
type Gap struct {
	Project string `json:"project"`
	What    string `json:"what"`
	Error   string `json:"error"`
}

// Scanner reads a fleet.
type Scanner struct {
	// Services has the adapter for each kind of root.
	Services cloud.Services
	Now      time.Time
	// Progress is told of each instance or cluster that has been examined, one call at a time.
	Progress func(done, total int)
}

// Scan examines every instance and cluster in the projects. A read that fails stops nothing else.
func (s Scanner) Scan(ctx context.Context, projects []string) Report {
	report := Report{Projects: len(projects), Findings: []Finding{}, Unread: []Gap{}, Disabled: []Gap{}}
	roots := s.list(ctx, projects, &report)
	report.Resources = len(roots)
	var mu sync.Mutex
	var done int
	inParallel(roots, func(root cloud.Resource) {
		findings, gaps := s.examine(ctx, root)
		mu.Lock()
		defer mu.Unlock()
		report.Findings, report.Unread = append(report.Findings, findings...), append(report.Unread, gaps...)
		done++
		s.Progress(done, len(roots))
	})
	slices.SortStableFunc(report.Findings, func(a, b Finding) int { return strings.Compare(a.Resource, b.Resource) })
	for _, gaps := range [][]Gap{report.Unread, report.Disabled} {
		slices.SortFunc(gaps, func(a, b Gap) int { return cmp.Or(cmp.Compare(a.Project, b.Project), cmp.Compare(a.What, b.What)) })
	}
	return report
}

func (s Scanner) list(ctx context.Context, projects []string, report *Report) (roots []cloud.Resource) {
	var mu sync.Mutex
	inParallel(projects, func(project string) {
		for _, kind := range slices.Sorted(maps.Keys(s.Services)) {
			listing, err := s.Services[kind].List(ctx, project)
			what := "the " + string(kind) + " list"
			mu.Lock()
			roots = append(roots, listing.Resources...)
			switch {
			case cloud.FaultOf(err) == cloud.Disabled:
				report.Disabled = append(report.Disabled, Gap{project, what, err.Error()})
			case err != nil:
				report.Unread = append(report.Unread, Gap{project, what, err.Error()})
			case len(listing.Unreachable) > 0:
				report.Unread = append(report.Unread, Gap{project, what, "no answer from " + strings.Join(listing.Unreachable, ", ")})
			}
			mu.Unlock()
		}
	})
	return roots
}

func inParallel[T any](items []T, work func(T)) {
	var group errgroup.Group
	group.SetLimit(workers)
	for _, item := range items {
		group.Go(func() error { work(item); return nil })
	}
	_ = group.Wait() // No work returns an error.
}
