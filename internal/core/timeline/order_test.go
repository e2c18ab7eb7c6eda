package timeline_test

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/timeline"
)

// story is what is told of a family over two hours. Each piece adds one account to its evidence.
type story struct {
	pieces []func(*family)
	// deleted counts the deletions of children that succeeded, and of which something is told.
	deleted int
}

var stories = rapid.Custom(func(t *rapid.T) (s story) {
	exists := map[resource.Ref]bool{shop: true, carts: true}
	for at := 1; at < 120; at += rapid.IntRange(1, 20).Draw(t, "gap") {
		ref, by := rapid.SampledFrom([]resource.Ref{shop, carts}).Draw(t, "ref"), rapid.SampledFrom([]string{robot, person}).Draw(t, "by")
		switch act := rapid.IntRange(0, 5).Draw(t, "act"); {
		case act == 0:
			seen := timeline.Seen{Absent: !exists[ref]}
			s.pieces = append(s.pieces, func(f *family) { f.read(ref, at, seen) })
		case act == 1:
			basis := rapid.SampledFrom([]timeline.Basis{timeline.Announced, timeline.Routine, timeline.Ephemeral}).Draw(t, "basis")
			s.pieces = append(s.pieces, func(f *family) { f.excuse(ref, basis, at, by) })
		case exists[ref]:
			last := call(audit.Delete, ref, at, by)
			exists[ref] = act == 2
			if exists[ref] {
				last.Outcome = audit.Failed
			} else {
				s.deleted++
			}
			if rapid.Bool().Draw(t, "unnamed") {
				last.Name = ""
			}
			first := last
			first.Outcome, first.End = audit.Started, time.Time{}
			// A last entry tells only when the call ended.
			last.Time = last.End
			s.pieces = append(s.pieces, func(f *family) { f.add(first) }, func(f *family) { f.add(last) })
		default:
			exists[ref] = true
			s.pieces = append(s.pieces, func(f *family) { f.create(ref, at) })
		}
	}
	return s
})

func resolve(pieces []func(*family)) timeline.Timeline {
	f := newFamily(shop, carts)
	for _, add := range pieces {
		add(f)
	}
	return timeline.Resolve(f.names, nil, minute(200))
}

func TestAnyOrderAndRepetitionOfTheEvidenceGivesOneTimeline(t *testing.T) {
	for seed := range 500 {
		s := stories.Example(seed)
		want := resolve(s.pieces)
		for order := range 4 {
			shuffled := rapid.Permutation(slices.Concat(s.pieces, s.pieces[:len(s.pieces)*order/3])).Example(seed + order)
			if got := resolve(shuffled); !reflect.DeepEqual(got, want) {
				t.Fatalf("story %d, in order %d:\n got %+v\nwant %+v", seed, order, got, want)
			}
		}
		found := len(want.Unnamed)
		for _, spans := range want.Names {
			found += len(slices.DeleteFunc(spans, func(span timeline.Span) bool { return span.Deletion == nil }))
		}
		if found != s.deleted {
			t.Fatalf("story %d has %d deletions, and its timeline %d", seed, s.deleted, found)
		}
	}
}
