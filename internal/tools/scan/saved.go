package scan

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
)

// decoders is how many saved families are examined at once. More would multiply the memory that the largest descriptions take.
const decoders = 2

// Saved is a description that is decoded only while it is examined, since a fleet's are too large to hold.
type Saved struct {
	Ref    resource.Ref
	Decode func() cloud.Resource
}

// Conflicts returns the resources that are described in more than one way. Nothing in a description says when it was saved.
func Conflicts(saved []Saved) (refs []resource.Ref) {
	first, reported := map[resource.Ref]*Saved{}, map[resource.Ref]bool{}
	for i, one := range saved {
		if first[one.Ref] == nil {
			first[one.Ref] = &saved[i]
		} else if !reported[one.Ref] && !reflect.DeepEqual(first[one.Ref].Decode().Raw, one.Decode().Raw) {
			refs, reported[one.Ref] = append(refs, one.Ref), true
		}
	}
	return refs
}

// ScanSaved examines saved descriptions. If two describe the same resource, the later description applies.
func (s Scanner) ScanSaved(ctx context.Context, saved []Saved) Report {
	families, projects := map[resource.Ref][]*Saved{}, map[string]bool{}
	for i, one := range slices.Backward(saved) {
		root := one.Ref.Root()
		projects[one.Ref.Project], families[root] = true, append(families[root], &saved[i])
	}
	report := newReport(len(projects))
	report.Resources = len(families)
	examineEach(&report, slices.Collect(maps.Keys(families)), decoders, s.Progress, func(ref resource.Ref, part *Report) {
		s.examineSaved(ctx, ref, families[ref], part)
	})
	return report
}

func (s Scanner) examineSaved(ctx context.Context, ref resource.Ref, latestFirst []*Saved, report *Report) {
	root := cloud.Resource{Ref: ref}
	if i := slices.IndexFunc(latestFirst, func(one *Saved) bool { return one.Ref == ref }); i >= 0 {
		root = latestFirst[i].Decode()
	}
	if root.Phase == cloud.Deleting {
		return
	}
	report.Findings, _ = s.examine(ctx, root) // With no service to call, no read can fail.
	s.checkPolicies(report, root, append([]cloud.Resource{root}, root.Children...)...)
	examined := map[resource.Ref]bool{ref: true}
	for _, child := range root.Children {
		examined[child.Ref] = true
	}
	for _, child := range latestFirst {
		if !examined[child.Ref] {
			examined[child.Ref] = true
			s.checkPolicies(report, root, child.Decode())
		}
	}
}
