package scan

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/depend"
	"github.com/holdfast/holdfast/internal/core/decide/facts"
	"github.com/holdfast/holdfast/internal/core/importance"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/notify"
)

// dependencies checks what the roots depend on, as a deployment's first check would. A project with a list that failed may have been deleted.
func (s Scanner) dependencies(ctx context.Context, readers cloud.Dependencies, roots []cloud.Resource, report *Report) {
	listed, held, doubted := map[string][]cloud.Resource{}, map[string][]state.Watch{}, map[string]bool{}
	for _, root := range roots {
		listed[root.Ref.Project] = append(listed[root.Ref.Project], root)
	}
	for _, gap := range slices.Concat(report.Unread, report.Disabled) {
		doubted[gap.Project] = true
	}
	read := depend.Facts{
		Reads: map[cloud.Need]depend.Reading{}, Suspect: map[cloud.Need]bool{}, Inventories: map[string]depend.Inventory{},
		Weigh: func(depend.User) importance.Importance { return importance.Importance{Level: importance.Critical} },
	}
	for project := range doubted {
		if listed[project] == nil {
			read.Inventories[project] = depend.Inventory{Users: []depend.User{{Ref: resource.ProjectRef(project), Needs: s.unlistedNeeds(ctx, readers, project)}}}
		}
	}
	for project, resources := range listed {
		read.Inventories[project] = s.inventory(ctx, project, resources, report)
	}
	for project, inventory := range read.Inventories {
		for _, u := range inventory.Users {
			for _, need := range slices.Concat(u.Needs, u.Backups, u.Causes()) {
				if need.Rules().Hourly || doubted[project] || slices.Contains(u.Causes(), need) {
					watches := held[need.Holder()]
					depend.Use(&watches, need, project)
					held[need.Holder()] = watches
					read.Suspect[need.Whole()] = true
				}
			}
		}
	}
	var mu sync.Mutex
	InParallel(slices.Collect(maps.Keys(read.Suspect)), workers, func(_ int, need cloud.Need) {
		if readers[need.Kind] != nil {
			reading := facts.Got(readers.Read(ctx, need))
			mu.Lock()
			defer mu.Unlock()
			read.Reads[need] = reading
		}
	})
	for _, holder := range slices.Sorted(maps.Keys(held)) {
		result := depend.Evaluate(held[holder], read, s.Now)
		for _, w := range result.Watches {
			if err := read.Reads[w.Need].Err; err != nil && w.Rules().Whole != nil {
				report.Unchecked = append(report.Unchecked, Gap{holder, w.Name, err.Error()})
			}
		}
		for _, change := range result.Alerts {
			if change.Alert != nil {
				report.Findings = append(report.Findings, lost(notify.Describe(*change.Alert)))
			}
		}
	}
}

// unlistedNeeds returns what may be hiding resources in a project whose lists showed none. Billing counts only if the API of a kind
// that needs one is on, since many projects have neither, and never had.
func (s Scanner) unlistedNeeds(ctx context.Context, readers cloud.Dependencies, project string) []cloud.Need {
	ofAnyKind := cloud.ImpliedNeeds(resource.ProjectRef(project))
	for kind := range s.Services {
		own := slices.DeleteFunc(cloud.ImpliedNeeds(resource.Ref{Kind: kind, Project: project}), func(n cloud.Need) bool { return slices.Contains(ofAnyKind, n) })
		if len(own) > 0 && len(readers.LostAmong(ctx, own)) == 0 {
			return ofAnyKind
		}
	}
	return []cloud.Need{cloud.ProjectNeed(project)}
}

// inventory lists the backups only of a project that uses a key, since they may need an older version of it.
func (s Scanner) inventory(ctx context.Context, project string, resources []cloud.Resource, report *Report) depend.Inventory {
	inventory := depend.NewInventory(nil, resources, nil)
	for kind, service := range s.Services {
		usesKey := slices.ContainsFunc(resources, func(r cloud.Resource) bool { return r.Ref.Kind == kind && len(r.Needs) > 0 })
		if lister, lists := service.(cloud.BackupLister); lists && usesKey {
			found, err := lister.ProjectBackups(ctx, project)
			if err != nil {
				found.Partial = err.Error()
			}
			if found.Partial != "" {
				report.Unread = append(report.Unread, Gap{project, "its backups", found.Partial})
			}
			inventory = inventory.WithBackups(found, err)
		}
	}
	return inventory
}

func lost(content state.Content) Finding {
	summary := strings.Replace(content.Summary, " by someone unknown", "", 1)
	if deadline := content.Dependency.Deadline; !deadline.IsZero() && !content.Dependency.Documented {
		summary += "; it can be undone until " + state.When(deadline)
	}
	found := finding(DependencyLost, content.Ref, summary)
	found.Dependency, found.Command = content.Dependency, content.Command
	if content.Command != "" {
		found.Advice = []string{"For " + content.Dependency.Name + ", run: " + content.Command}
	}
	return found
}
