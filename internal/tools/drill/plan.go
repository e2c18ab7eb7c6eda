package drill

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/google/store"
)

// Plan is what a run would do.
type Plan struct {
	Sources []Source
	// Leftovers are the copies of runs whose leases have ended. Leased are those of runs that may still be going.
	Leftovers, Leased []Leftover
	// Elsewhere are the leftovers in other scratch projects, which this run does not touch.
	Elsewhere []Leftover
	// Bystanders counts the instances in the scratch project that are known not to be copies.
	Bystanders int
	// Skipped says of each instance that was named, but is not drilled, why not.
	Skipped []string
	// Unread are the lists that failed, and may have had more instances to drill.
	Unread []error
}

// Source is an instance to drill. Dollars is the estimated hourly cost of its copy, or 0 if that is not known.
type Source struct {
	resource.Ref
	Created time.Time
	Size    string
	Dollars float64
}

// PeakDollars is the most that the copies cost in an hour, if this many exist at once.
func (p *Plan) PeakDollars(parallel int) (total float64) {
	dearestFirst := slices.SortedFunc(slices.Values(p.Sources), func(a, b Source) int { return cmp.Compare(b.Dollars, a.Dollars) })
	for _, source := range dearestFirst[:min(parallel, len(dearestFirst))] {
		total += source.Dollars
	}
	return total
}

type planner struct {
	*Runner
	Plan
	now      time.Time
	fleet    *state.Fleet
	statuses map[resource.Ref]*state.Status
}

// Plan finds the leftovers, and the instances that the REFs or patterns name. It leaves out those that have passed since the given
// length of time ago, unless that is 0. It changes nothing.
func (r *Runner) Plan(ctx context.Context, patterns []string, olderThan time.Duration) (*Plan, error) {
	for _, pattern := range patterns {
		if err := r.checkPattern(pattern); err != nil {
			return nil, err
		}
	}
	p := &planner{Runner: r, statuses: map[resource.Ref]*state.Status{}}
	if err := r.restorer.Connect(ctx, p.load); err != nil {
		return nil, err
	}
	listed, err := p.list(ctx, patterns)
	if err != nil {
		return nil, err
	}
	for _, pattern := range patterns {
		if len(p.Unread) == 0 && !slices.ContainsFunc(listed, func(live cloud.Resource) bool { return live.Ref.Matches([]string{pattern}) }) {
			return nil, fmt.Errorf("%s names no instance: check it against holdfast status", pattern)
		}
	}
	for _, live := range listed {
		if live.Ref.Matches(patterns) {
			if err := p.consider(live, olderThan); err != nil {
				return nil, err
			}
		}
	}
	return &p.Plan, nil
}

func (r *Runner) checkPattern(pattern string) error {
	word, parts := r.scratch.Kind().Definition().Word, strings.Split(pattern, "/")
	_, malformed := path.Match(pattern, "")
	fitsKind, _ := path.Match(parts[0], word)
	switch {
	case malformed != nil:
		return fmt.Errorf("the pattern %q is malformed", pattern)
	case !fitsKind || len(parts) != 1+len(r.scratch.Kind().Levels()) || slices.Contains(parts, ""):
		return fmt.Errorf("%q names no instance: only a whole instance has backups to drill, as in %s/acme-prod/orders or '%s/*-prod/*'", pattern, word, word)
	case parts[1] == r.Project:
		return r.notScratch(pattern)
	case !isGlob(parts[1]) && !resource.IsProjectID(parts[1]):
		return fmt.Errorf("%q is not a project's id, such as acme-prod", parts[1])
	}
	return nil
}

func isGlob(text string) bool { return strings.ContainsAny(text, `*?[\`) }

func (r *Runner) notScratch(source any) error {
	return fmt.Errorf("the scratch project may not be a source's, and %s is in %s: give --scratch-project a project of its own", source, r.Project)
}

func (p *planner) load(ctx context.Context, records *store.Store, now time.Time) (err error) {
	p.fleet, err = records.Begin(ctx).Fleet()
	if err != nil {
		return err
	}
	if deployed := p.fleet.Deployment; deployed != nil && deployed.HistoryDays == 0 {
		// The setting came in the same release as drills.
		return errors.New("the deployed functions are older than drills, and would drop a drill's record and alert on its copy: deploy this release first")
	}
	roots, err := records.AllRoots(ctx)
	for _, status := range roots {
		p.statuses[status.Ref] = status
		switch record := status.Drill; {
		case record == nil && status.Project == p.Project && status.Kind == p.scratch.Kind() && status.Alive():
			p.Bystanders++
		case !record.Open(), status.Project != p.Project && now.Before(record.Lease.Expires):
		case status.Project != p.Project:
			p.Elsewhere = append(p.Elsewhere, Leftover{Copy: status.Ref, Record: *record})
		case now.Before(record.Lease.Expires):
			p.Leased = append(p.Leased, Leftover{Copy: status.Ref, Record: *record})
		default:
			p.Leftovers = append(p.Leftovers, Leftover{Copy: status.Ref, Record: *record})
		}
	}
	p.now = now
	return state.IgnoreUnreadable(err)
}

// list returns the instances in the projects that the patterns name, sorted. A wildcard stands for the projects that the deployment watches.
func (p *planner) list(ctx context.Context, patterns []string) (listed []cloud.Resource, _ error) {
	watched, named := p.fleet.Watched(slices.Collect(maps.Values(p.statuses))), map[string]bool{}
	lists := cloud.Lists{}
	for _, pattern := range patterns {
		wanted := strings.Split(pattern, "/")[1]
		if !isGlob(wanted) {
			lists[wanted], named[wanted] = nil, true
		}
		for _, project := range watched {
			if fits, _ := path.Match(wanted, project); fits {
				lists[project] = nil
			}
		}
	}
	projects := slices.Sorted(maps.Keys(lists))
	for _, project := range projects {
		var listing cloud.Listing
		listing, lists[project] = p.scratch.List(ctx, project)
		listed = append(listed, listing.Resources...)
		if len(listing.Unreachable) > 0 {
			p.Unread = append(p.Unread, fmt.Errorf("%s: no answer from %s, so any instance there is not drilled", project, strings.Join(listing.Unreachable, ", ")))
		}
	}
	for _, project := range projects {
		if err := lists[project]; err != nil && (named[project] || !lists.SwitchedOff(p.scratch.Kind(), project)) {
			p.Unread = append(p.Unread, fmt.Errorf("%s: cannot list its instances, so none is drilled: %w", project, err))
		}
	}
	listed = slices.DeleteFunc(listed, func(live cloud.Resource) bool {
		status := p.statuses[live.Ref]
		return status != nil && status.Drill != nil && status.Drill.MayBe(live.CreateTime)
	})
	slices.SortFunc(listed, func(a, b cloud.Resource) int { return strings.Compare(a.Ref.String(), b.Ref.String()) })
	return listed, cmp.Or(p.checkNetwork(listed), ctx.Err())
}

// checkNetwork fails if the copies would share a network with a listed instance, or with any that the deployment watches.
func (p *planner) checkNetwork(listed []cloud.Resource) error {
	known := slices.Clone(listed)
	for _, m := range p.statuses {
		if m.Kind == p.scratch.Kind() && m.Alive() && m.Live != nil && m.Drill == nil {
			known = append(known, cloud.Resource{Ref: m.Ref, Raw: m.Live.Config})
		}
	}
	for _, live := range known {
		if err := p.scratch.CheckNetwork(live); err != nil && live.Ref.Project != p.Project {
			return err
		}
	}
	return nil
}

func (p *planner) consider(live cloud.Resource, olderThan time.Duration) error {
	last := p.statuses[live.Ref].LastDrillOf(live.CreateTime)
	passed := last != nil && last.Outcome == state.DrillOutcomePassed && (last.Checked || p.Check == "")
	passedLately := passed && p.now.Sub(last.Started) < olderThan
	switch {
	case live.Ref.Project == p.Project:
		return p.notScratch(live.Ref)
	case live.Role != "":
		p.Skipped = append(p.Skipped, fmt.Sprintf("%s is a replica, which has no backups of its own", live.Ref))
	case live.Retention == nil:
		p.Skipped = append(p.Skipped, fmt.Sprintf("%s is not a primary, and has no backups of its own", live.Ref))
	case live.Phase == cloud.Creating || live.Phase == cloud.Deleting:
		p.Skipped = append(p.Skipped, fmt.Sprintf("Google is %s %s", live.Phase, live.Ref))
	case olderThan > 0 && passedLately:
		p.Skipped = append(p.Skipped, fmt.Sprintf("%s passed at %s", live.Ref, state.When(last.Started)))
	default:
		size, dollars := p.scratch.HourlyCost(live)
		p.Sources = append(p.Sources, Source{Ref: live.Ref, Created: live.CreateTime, Size: size, Dollars: dollars})
	}
	return nil
}
