package doctor

import (
	"context"
	"maps"
	"slices"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/service"
)

// readHeld returns, by project, the dependencies that the examined projects hold or need.
func (r Records) readHeld(tx state.Tx) (map[string][]state.Watch, error) {
	held := map[string][]state.Watch{}
	for _, holder := range slices.Concat(r.Projects, slices.Collect(maps.Keys(r.Fleet.Holders))) {
		record, err := tx.Project(holder)
		if err != nil {
			return nil, err
		}
		held[holder] = slices.DeleteFunc(slices.Clone(record.Dependencies), func(w state.Watch) bool {
			return !slices.ContainsFunc(w.Projects, func(project string) bool { return slices.Contains(r.Projects, project) })
		})
	}
	return held, nil
}

// dependencies names what the functions could not read at their last try, and the keys whose audit entries reach no sink of Holdfast's.
func (e examination) dependencies(ctx context.Context, records Records) (findings []Finding) {
	watched := records.Fleet.Watched(nil)
	for _, holder := range slices.Sorted(maps.Keys(records.held)) {
		scope, keys := projectScope(holder), false
		unread := slices.ContainsFunc(records.held[holder], func(w state.Watch) bool { return w.Unread != "" })
		if unread && e.google.isDeleted(ctx, scope) {
			// An examined project has this finding already.
			if !slices.Contains(records.Projects, holder) {
				findings = append(findings, deletedProject(holder).of(scope, "keys"))
			}
			continue
		}
		hasSink := slices.Contains(watched, holder) || slices.Contains(e.KeyProjects, holder)
		for _, w := range records.held[holder] {
			check := "dependencies"
			if w.Rules().Whole != nil {
				check, keys = "keys", true
			}
			var finding Finding
			switch {
			case w.Unread != "" && !hasSink:
				finding = found(Warning, "Holdfast can neither read nor hear of %s: add %s to key_projects (%s)", w.Name, holder, w.Unread).withFix(redeploy)
			case w.Unread != "":
				finding = found(Warning, "Holdfast cannot read %s, so its loss shows only once something is suspended (%s)", w.Name, w.Unread).withFix(redeploy)
			case check != "keys":
				continue
			default:
				finding = e.readableKey(ctx, w.Name, holder, hasSink)
			}
			findings = append(findings, finding.of(scope, check))
		}
		if keys && slices.Contains(e.KeyProjects, holder) {
			findings = append(findings, e.sink(ctx, scope, service.KeySinkFilter()).of(scope, "sink"))
		}
	}
	return findings
}

// readableKey says whether a key's audit entries reach Holdfast, by a sink in its own project or in the parent.
func (e examination) readableKey(ctx context.Context, key, holder string, hasSink bool) Finding {
	if !hasSink && e.Parent != "" {
		line := e.google.lineage(ctx, projectScope(holder))
		hasSink = line.includes(e.Parent)
		if !hasSink && !line.complete {
			return found(Unknown, "Holdfast reads %s, but cannot tell whether it is under %s, whose sink would cover it: %v", key, e.Parent, line.readErr)
		}
	}
	if !hasSink {
		return found(Warning, "Holdfast cannot hear of %s, so its loss is found only hourly, and not who caused it: add %s to key_projects", key, holder).withFix(redeploy)
	}
	return found(OK, "Holdfast reads %s", key)
}

func deletedProject(project string) Finding {
	return found(Failed, "the project has been deleted").withFix(cloud.Condition{Need: cloud.ProjectNeed(project)}.Words().Command)
}
