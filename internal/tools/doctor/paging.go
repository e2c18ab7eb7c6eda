package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide"
	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/importance"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/google/store"
	"github.com/holdfast/holdfast/internal/notify"
)

// storeReadsAtOnce keeps a large fleet within the time that is allowed for Firestore.
const storeReadsAtOnce = 16

// primary is a root resource that is not a replica.
type primary struct {
	*state.Status
	critical bool
}

func readPrimaries(ctx context.Context, from *store.Store, projects []string, now time.Time) ([]primary, error) {
	shared, err := from.Begin(ctx).Family(resource.Ref{})
	if err != nil {
		return nil, err
	}
	policies, err := from.Policies(ctx)
	if err != nil {
		return nil, err
	}
	fleetWide := slices.Concat(shared.Documents, policies)
	return gather(projects, storeReadsAtOnce, func(project string) ([]primary, error) { return primariesIn(ctx, from, project, fleetWide, now) })
}

func primariesIn(ctx context.Context, from *store.Store, project string, fleetWide []resource.Document, now time.Time) (primaries []primary, _ error) {
	roots, err := from.Roots(ctx, project)
	if err != nil {
		return nil, err
	}
	for _, root := range roots {
		exists := root.Live != nil && root.Deletion() == nil
		if !exists || root.Live.Role != "" || cloud.IsExternal(root.Kind, root.Live.Config) {
			continue
		}
		// A status's own importance may be a day behind the Config. The children are not read, so that a large fleet stays cheap.
		family := &state.Family{Root: root.Ref, Members: []*state.Status{root}, Documents: fleetWide}
		critical := root.Control.Declared || decide.Importances(family, now)(root.Ref).Level == importance.Critical
		primaries = append(primaries, primary{root, critical})
	}
	return primaries, nil
}

// paging says how many deletions would page, and whom. Cloud Monitoring's channels get every page, but cannot be checked from here.
func (r Records) paging() Finding {
	if r.primariesErr != nil {
		return found(Unknown, "cannot read the statuses: %v", r.primariesErr)
	}
	if len(r.primaries) == 0 {
		return found(OK, "no primary or cluster has been seen yet; a project's first sweep comes within an hour")
	}
	critical := slices.DeleteFunc(slices.Clone(r.primaries), func(p primary) bool { return !p.critical })
	detail := fmt.Sprintf("%d of %s would page", len(critical), humantext.Count(len(r.primaries), "primary or cluster", "primaries and clusters"))
	if len(critical) == 0 {
		return found(OK, "%s", detail)
	}
	var whom []string
	unpaged := slices.Clone(critical)
	// Where there is a pager, a message in chat is no substitute for a page.
	isPager := func(receiver state.Receiver) bool { return receiver.Type == string(notify.PagerDuty) }
	hasPager := slices.ContainsFunc(r.Fleet.Deployment.Receivers, isPager)
	for _, receiver := range r.Fleet.Deployment.Receivers {
		route := notify.Filter{Projects: receiver.Projects, Labels: receiver.Labels}
		receives := func(p primary) bool {
			return route.Wants(state.Content{Severity: state.Critical, Ref: p.Ref, Labels: p.Labels()})
		}
		received := len(critical) - len(slices.DeleteFunc(slices.Clone(critical), receives))
		share := fmt.Sprintf("%d to %s (%s)", received, receiver.Name, receiver.Type)
		if r.receiver(receiver).Status == Failed {
			share += ", which is failing"
		} else if !hasPager || isPager(receiver) {
			unpaged = slices.DeleteFunc(unpaged, receives)
		}
		whom = append(whom, share)
	}
	detail += ": " + strings.Join(append(whom, "all to Cloud Monitoring's channels"), ", ")
	if len(unpaged) > 0 {
		return found(Warning, "%s. No working receiver pages for %d of them, such as %s: fix or add one, or make sure that those channels wake someone",
			detail, len(unpaged), unpaged[0].Ref)
	}
	return found(OK, "%s", detail)
}
