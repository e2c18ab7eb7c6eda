package depend

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/schema"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/core/timeline"
)

// User is an instance or cluster, with what it and its backups need. One that has been deleted has only Backups.
type User struct {
	resource.Ref
	Needs, Backups []cloud.Need
	Created        time.Time
	Suspension     *cloud.Suspension
	Labels         map[string]string
	// Unread is set if the resource could not be listed, so that the rest is from its status.
	Unread bool
	// Status is nil if none is stored.
	Status *state.Status
}

// Inventory is what one project has.
type Inventory struct {
	Users []User
	// Partial is set if a list failed, so that there may be other users.
	Partial bool
	// Expiries has, by key, when the last of the backups that it encrypts expires, if the service says.
	Expiries map[cloud.Need]time.Time
}

// NewInventory joins a project's statuses to its lists. unlisted has the kinds whose list failed or was incomplete.
func NewInventory(roots []*state.Status, listed []cloud.Resource, unlisted map[resource.Kind]bool) Inventory {
	users := map[resource.Ref]User{}
	for _, live := range listed {
		users[live.Ref] = User{
			Ref: live.Ref, Needs: append(cloud.ImpliedNeeds(live.Ref), live.Needs...), Created: live.CreateTime, Suspension: live.Suspension,
			Labels: schema.Labels(live.Raw, live.Ref.Kind.Definition().Labels),
		}
	}
	for _, status := range roots {
		u, isListed := users[status.Ref]
		if !isListed && status.Alive() && unlisted[status.Kind] {
			u, isListed = Stored(status), true
			u.Unread = true
		}
		if !isListed && leftBackups(status) {
			u, isListed = User{Ref: status.Ref, Backups: cloud.ImpliedNeeds(status.Ref), Unread: unlisted[status.Kind]}, true
		}
		if isListed {
			u.Status = status
			users[status.Ref] = u
		}
	}
	return Inventory{Users: slices.SortedFunc(maps.Values(users), byName), Partial: len(unlisted) > 0}
}

// leftBackups reports whether a deleted root can still be restored. Its project then holds the only copy of its data.
func leftBackups(status *state.Status) bool {
	r := status.Deletion()
	return r != nil && r.Recovery != nil && r.Recovery.Restores() && r.RecoveredAs == ""
}

func byName(a, b User) int { return strings.Compare(a.String(), b.String()) }

// Stored returns a living root as it was last read.
func Stored(status *state.Status) User {
	live := cmp.Or(status.Live, &state.Observed{})
	return User{
		Ref: status.Ref, Needs: append(cloud.ImpliedNeeds(status.Ref), live.Needs...), Created: status.Current().Created,
		Suspension: live.Suspension, Labels: status.Labels(), Status: status,
	}
}

// WithBackups adds what a project's backups need.
func (s Inventory) WithBackups(found cloud.ProjectBackups, err error) Inventory {
	s.Users, s.Partial = slices.Clone(s.Users), s.Partial || err != nil || found.Partial != ""
	s.Expiries = maps.Collect(maps.All(s.Expiries))
	for root, retained := range found.ByRoot {
		for _, b := range retained.Backups {
			if b.Key.Name == "" {
				continue
			}
			s.Expiries[b.Key.Whole()] = timeline.Later(s.Expiries[b.Key.Whole()], b.Expires)
			u := state.Find(s.Users, func(u User) bool { return u.Ref == root })
			if u == nil {
				s.Users = append(s.Users, User{Ref: root, Backups: []cloud.Need{b.Key}})
			} else if !slices.Contains(u.Backups, b.Key) {
				u.Backups = append(slices.Clip(u.Backups), b.Key)
			}
		}
	}
	slices.SortFunc(s.Users, byName)
	return s
}

// Uses reports whether the resource or one of its backups needs any part of a dependency.
func (u User) Uses(whole cloud.Need) bool {
	return slices.ContainsFunc(slices.Concat(u.Needs, u.Backups), func(n cloud.Need) bool { return n.Whole() == whole })
}

// Causes returns the dependencies that the resource's suspension points to.
func (u User) Causes() []cloud.Need { return cmp.Or(u.Suspension, &cloud.Suspension{}).Causes }

// cause returns the part of a dependency that the resource's suspension points to, or the zero Need.
func (u User) cause(whole cloud.Need) cloud.Need {
	return state.First(u.Causes(), func(n cloud.Need) bool { return n.Whole() == whole })
}

// Affects reports whether an alert's lost dependency affects a root. The alert names only the first few, so the rest are known by
// what their statuses need. lost and status may be nil.
func Affects(lost *state.Dependency, root resource.Ref, status *state.Status) bool {
	if lost == nil {
		return false
	}
	mayBeCounted := lost.MoreAffected > 0 && status != nil && status.Alive()
	return slices.Contains(lost.Affects, root.String()) || mayBeCounted && slices.ContainsFunc(Stored(status).Needs, func(n cloud.Need) bool {
		return n.Whole() == lost.Whole() || lost.Kind == resource.Project && n.Holder() == lost.Holder()
	})
}

func listedIn(loss state.Loss) func(User) bool {
	return func(u User) bool { return slices.Contains(loss.Impact.Affects, u.String()) }
}

// UserProjects returns the projects in which a dependency may have users. A project takes with it all that it holds.
func UserProjects(watches []state.Watch, w state.Watch) []string {
	projects := slices.Clone(w.Projects)
	if w.Rules().Implied != nil {
		projects = append(projects, w.Holder())
	}
	if w.Kind == resource.Project {
		for _, other := range watches {
			projects = append(projects, other.Projects...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(projects)))
}

func (chk *check) usersOf(w *state.Watch) (users []User, complete bool) {
	complete = true
	for _, project := range UserProjects(chk.Watches, *w) {
		inventory, made := chk.Inventories[project]
		users, complete = append(users, inventory.Users...), complete && made && !inventory.Partial
	}
	return users, complete
}

// needing returns the users of one part of a dependency. open is set if its loss has been reported.
func (chk *check) needing(w *state.Watch, c cloud.Condition, users []User, open bool) []User {
	lost := lostParts(chk.Reads[w.Need])
	part := cmp.Or(state.Find(chk.Reads[w.Need].Value, func(read cloud.Condition) bool { return read.Need == c.Need }), &c)
	isNewest := len(lost) > 0 && lost[len(lost)-1].Need == c.Need
	return slices.DeleteFunc(slices.Clone(users), func(u User) bool {
		needs := slices.Concat(u.Needs, u.Backups)
		switch {
		case c.Kind == resource.Project:
			return !slices.ContainsFunc(needs, func(n cloud.Need) bool { return n.Holder() == c.Holder() })
		case slices.Contains(needs, c.Need):
			return false
		case !slices.Contains(needs, w.Need):
			return true
		}
		// The resource names the whole and no part. One that runs on, long after a part was destroyed, did not need that part.
		mayHaveUsed := part.Superseded.IsZero() || part.Superseded.After(u.Created)
		explains := isNewest && u.cause(w.Need).Name != ""
		return !explains && (!mayHaveUsed || c.Final && !open)
	})
}

// unexplainedUsers returns the users that show the loss of a dependency, and that no known loss accounts for.
func (chk *check) unexplainedUsers(w *state.Watch, users []User) []User {
	// An entry and a failing list together take the place of a read that is refused.
	reported := w.Kind != resource.Project && w.Rules().Implied != nil && !chk.Reads[w.Need].OK() && blame(w, cloud.Condition{Need: w.Need}) != nil
	return slices.DeleteFunc(slices.Clone(users), func(u User) bool {
		shows := u.cause(w.Need).Name != "" || reported && u.Unread && u.Uses(w.Need)
		return !shows || chk.explained(w, u)
	})
}

func (chk *check) explained(w *state.Watch, u User) bool {
	for i := range chk.Watches {
		other := &chk.Watches[i]
		wider := other.Kind == resource.Project || w.Kind == cloud.UnknownCause && other != w
		for _, loss := range other.Losses {
			own := other == w && loss.Confirmed && (u.cause(w.Need) == loss.Need || u.cause(w.Need) == w.Need || u.Unread)
			if (wider || own) && len(chk.needing(other, loss.Condition, []User{u}, true)) > 0 {
				return true
			}
		}
	}
	return false
}
