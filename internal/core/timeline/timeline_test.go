package timeline_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/timeline"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
)

var (
	orders      = resource.Ref{Kind: cloudsql.Instance, Project: "p", Name: "orders"}
	shop, carts = orders.Child(cloudsql.Database, "shop"), orders.Child(cloudsql.Database, "carts")
	app         = orders.Child(cloudsql.User, "app")
	noon        = time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)
)

const robot, person = "ci@p.iam.gserviceaccount.com", "dev@example.com"

func minute(n int) time.Time { return noon.Add(time.Duration(n) * time.Minute) }

// family gathers evidence. Its instance was created a day before noon, and it and its children were read at noon.
type family struct {
	names    []timeline.Name
	anyChild map[resource.Kind][]timeline.Excuse
}

func newFamily(children ...resource.Ref) *family {
	f := &family{anyChild: map[resource.Kind][]timeline.Excuse{}}
	f.read(orders, 0, timeline.Seen{Created: minute(-24 * 60)})
	for _, child := range children {
		f.read(child, 0, timeline.Seen{})
	}
	return f
}

// name returns the evidence of ref or, if that has no name, of the instance.
func (f *family) name(ref resource.Ref) *timeline.Name {
	for i := range f.names {
		if f.names[i].Ref == ref || ref.Name == "" {
			return &f.names[i]
		}
	}
	f.names = append(f.names, timeline.Name{Ref: ref})
	return &f.names[len(f.names)-1]
}

func (f *family) read(ref resource.Ref, at int, seen timeline.Seen) *family {
	name := f.name(ref)
	name.Sightings = append(name.Sightings, timeline.Sighting{Seen: seen, First: minute(at), FirstEnded: minute(at), Last: minute(at)})
	return f
}

func (f *family) present(ref resource.Ref, at int) *family { return f.read(ref, at, timeline.Seen{}) }

func (f *family) absent(ref resource.Ref, at int) *family {
	return f.read(ref, at, timeline.Seen{Absent: true})
}

func call(verb audit.Verb, ref resource.Ref, at int, by string) timeline.Call {
	return timeline.Call{Operation: audit.Operation{
		ID: fmt.Sprint("op", at), Verb: verb, Ref: ref, Time: minute(at), End: minute(at).Add(time.Second), Outcome: audit.Succeeded, Actor: audit.Actor{Principal: by},
	}}
}

// justAfter makes a call too soon after a read for the clocks to tell which came first.
func justAfter(c timeline.Call) timeline.Call {
	c.Time, c.End = c.Time.Add(2*time.Second), c.End.Add(2*time.Second)
	return c
}

func (f *family) add(c timeline.Call) *family {
	f.name(c.Ref).Add(c)
	return f
}

func (f *family) create(ref resource.Ref, at int) *family {
	return f.add(call(audit.Create, ref, at, robot))
}

func (f *family) delete(ref resource.Ref, at int, by string) *family {
	return f.add(call(audit.Delete, ref, at, by))
}

// drop is a delete call that does not say which child of this kind it was of.
func (f *family) drop(kind resource.Kind, at int, by string) *family {
	return f.delete(orders.Child(kind, ""), at, by)
}

func (f *family) excuse(ref resource.Ref, basis timeline.Basis, from int, by ...string) *family {
	excuse := timeline.Excuse{Basis: basis, ID: fmt.Sprint("stored", from), From: minute(from), Until: minute(10_000), By: by}
	if ref.Name == "" {
		f.anyChild[ref.Kind] = append(f.anyChild[ref.Kind], excuse)
	} else {
		f.name(ref).Excuses = append(f.name(ref).Excuses, excuse)
	}
	return f
}

// deletions sums up the timeline at the given minute.
func (f *family) deletions(now int) string {
	var lines []string
	add := func(name string, d timeline.Deletion) {
		line := strings.TrimSpace(name + " " + d.Attributed().ID)
		for word, applies := range map[string]bool{" with parent": d.WithParent, " running": !d.Gone()} {
			if applies {
				line += word
			}
		}
		if d.Expected() {
			line += " " + string(d.Excuse.Basis)
		}
		lines = append(lines, line)
	}
	resolved := timeline.Resolve(f.names, f.anyChild, minute(now))
	for i, spans := range resolved.Names {
		for _, span := range spans {
			if span.Deletion != nil {
				add(f.names[i].Ref.Name, *span.Deletion)
			}
		}
	}
	for _, d := range resolved.Unnamed {
		add("?", d)
	}
	return strings.Join(lines, ", ")
}

func TestResolve(t *testing.T) {
	const database, user = cloudsql.Database, cloudsql.User
	failed, started := call(audit.Delete, shop, 5, robot), call(audit.Delete, orders, 5, robot)
	failed.Outcome, started.Outcome, started.End = audit.Failed, audit.Started, time.Time{}
	namedLikeGKEs := call(audit.Delete, shop, 5, robot)
	namedLikeGKEs.Hint = audit.HintManagedChild
	announcedTeardown := func() *family {
		return newFamily(shop).excuse(orders, timeline.Announced, 1).excuse(shop, timeline.ParentAnnounced, 1).delete(shop, 5, robot)
	}
	for reason, c := range map[string]struct {
		*family
		want string
	}{
		"A failed call deletes nothing.":                  {newFamily(shop).add(failed), ""},
		"An absence needs no call.":                       {newFamily(shop).absent(shop, 9), "shop"},
		"A create of a name in use shows a deletion.":     {newFamily(shop).create(shop, 9), "shop"},
		"Creating a user that exists may only update it.": {newFamily(app).create(app, 9), ""},
		"A drop before it shows that the user went.":      {newFamily(app).drop(user, 5, robot).create(app, 9), "app op5"},
		"Another time of creation shows a deletion.":      {newFamily(shop).read(orders, 9, timeline.Seen{Created: minute(8)}), "orders, shop with parent"},
		"A lagging read brings nothing back.":             {newFamily().delete(orders, 5, robot).read(orders, 9, timeline.Seen{Created: minute(-24 * 60)}), "orders op5"},
		"Children stay while their parent is deleted.":    {newFamily(shop).add(started), "orders op5 running"},
		"A child made anew had gone with its parent.":     {newFamily(shop).add(started).create(shop, 9), "orders op5 running, shop op5 with parent"},

		"One call explains one absence.":                 {newFamily(shop).drop(database, 5, robot).absent(shop, 9), "shop op5"},
		"Two calls and two absences are two deletions.":  {newFamily(shop, carts).drop(database, 5, robot).drop(database, 6, robot).absent(shop, 9).absent(carts, 9), "shop, carts"},
		"Reads between the calls tell them apart.":       {newFamily(shop, carts).drop(database, 5, robot).absent(shop, 6).present(carts, 6).drop(database, 7, robot).absent(carts, 9), "shop op5, carts op7"},
		"A call that no absence explains has no name.":   {newFamily(shop).drop(database, 5, robot).present(shop, 9), "? op5"},
		"Two calls and one absence are two deletions.":   {newFamily(shop).drop(database, 5, robot).drop(database, 6, robot).absent(shop, 9), "shop, ?"},
		"A teardown's drop may be of one never listed.":  {newFamily(shop).drop(database, 5, robot).delete(orders, 6, robot), "orders op6, shop op6 with parent, ? op5"},
		"A list just before the parent went names it.":   {newFamily(shop).drop(database, 5, robot).absent(shop, 6).add(justAfter(call(audit.Delete, orders, 6, robot))), "orders op6, shop op5"},
		"One drop does not say which of two went first.": {newFamily(shop, carts).drop(database, 5, robot).delete(orders, 6, robot), "orders op6, shop op6 with parent, carts op6 with parent, ? op5"},

		"A name is not blamed on a call that may have taken another.": {
			newFamily(shop).excuse(shop, timeline.Routine, 1, robot).excuse(orders.Child(database, ""), timeline.Routine, 1, robot).
				drop(database, 5, person).drop(database, 6, robot).absent(shop, 9), "shop routine, ? op5",
		},

		"An announcement covers one deletion.": {newFamily(shop).excuse(shop, timeline.Announced, 1).delete(shop, 5, robot).delete(shop, 7, robot), "shop op5 announced, shop op7"},
		"A drop ahead of its parent may have used it.": {
			newFamily(shop).excuse(shop, timeline.Announced, 1).drop(database, 5, robot).delete(orders, 6, robot).create(orders, 8).create(shop, 9).delete(shop, 11, robot),
			"orders op6, shop op6 with parent, shop op11, ? op5",
		},
		"So may one of two drops that cannot be told apart.": {
			newFamily(shop, carts).excuse(shop, timeline.Announced, 1, person).drop(database, 5, robot).drop(database, 6, person).
				absent(shop, 7).absent(carts, 7).create(shop, 9).delete(shop, 11, person),
			"shop, shop op11, carts",
		},
		"A rule leaves the announcement unused.":      {newFamily(shop).excuse(shop, timeline.Announced, 1).excuse(shop, timeline.Routine, 1, robot).delete(shop, 5, robot).delete(shop, 7, person), "shop op5 routine, shop op7 announced"},
		"An excuse covers nothing from before it.":    {newFamily(shop).excuse(shop, timeline.Ephemeral, 6).drop(database, 5, robot).absent(shop, 9), "shop op5"},
		"With no call, it must precede a read.":       {newFamily(shop).excuse(shop, timeline.Ephemeral, 6).absent(shop, 9), "shop"},
		"A read after it proves that it came first.":  {newFamily(shop).excuse(shop, timeline.Ephemeral, 6).present(shop, 7).absent(shop, 9), "shop ephemeral"},
		"An unknown caller is not among its callers.": {newFamily(shop).excuse(shop, timeline.Routine, -5, robot).absent(shop, 9), "shop"},
		"It must cover each call that may be the one.": {
			newFamily(shop, carts).excuse(shop, timeline.Routine, -5, robot).drop(database, 5, robot).drop(database, 6, person).absent(shop, 9).absent(carts, 9), "shop, carts",
		},
		"No routine covers a primary.":                 {newFamily().excuse(orders, timeline.Routine, 1, robot).delete(orders, 5, robot), "orders op5"},
		"A name excuses only what was never read.":     {newFamily().add(namedLikeGKEs), "shop op5 managed"},
		"A read shows that the name means nothing.":    {newFamily(shop).add(namedLikeGKEs), "shop op5"},
		"A parent that follows covers its child.":      {announcedTeardown().delete(orders, 60, robot), "orders op60 announced, shop op5 parent-announced"},
		"A parent that is over an hour late does not.": {announcedTeardown().delete(orders, 66, robot), "orders op66 announced, shop op5"},
		"Nor does one that has not come by then.":      {announcedTeardown(), "shop op5"},
	} {
		if got := c.deletions(90); got != c.want {
			t.Errorf("%s\n got %q\nwant %q", reason, got, c.want)
		}
	}
	if got := announcedTeardown().deletions(60); got != "shop op5 parent-announced" {
		t.Errorf("within the hour, a child waits for its parent: got %q", got)
	}
}

// An incident gathers its deletions by their times.
func TestDropsThatCannotBeToldApartDateFromTheirCalls(t *testing.T) {
	f := newFamily(shop, carts).drop(cloudsql.Database, 5, robot).drop(cloudsql.Database, 6, robot).absent(shop, 50).absent(carts, 50)
	for _, spans := range timeline.Resolve(f.names, f.anyChild, minute(60)).Names[1:] {
		if at := spans[0].Deletion.Operation.Time; !at.Equal(minute(6)) {
			t.Errorf("a drop dates from %s, want the time of the later call", at)
		}
	}
}

func TestADeletionByAnUnknownCallerMayHaveUsedAnAnnouncement(t *testing.T) {
	for caller, want := range map[string]string{"": "shop op5, shop op15", person: "shop op5, shop op15 announced"} {
		open := newFamily(shop).excuse(shop, timeline.Announced, 1, robot).delete(shop, 5, caller).create(shop, 10).delete(shop, 15, robot)
		if got := open.deletions(20); got != want {
			t.Errorf("after a deletion by %q: %s", caller, got)
		}
		closed := newFamily().excuse(shop, timeline.Announced, 1, robot).create(shop, 10).delete(shop, 15, robot)
		closed.name(shop).Closed = []timeline.Deletion{*timeline.Resolve(open.names, nil, minute(20)).Names[1][0].Deletion}
		if got := closed.deletions(20); "shop op5, "+got != want {
			t.Errorf("after a closed deletion by %q: %s", caller, got)
		}
	}
}
