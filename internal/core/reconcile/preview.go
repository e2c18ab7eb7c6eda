package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide"
	"github.com/holdfast/holdfast/internal/core/decide/facts"
	"github.com/holdfast/holdfast/internal/core/decide/forecast"
	"github.com/holdfast/holdfast/internal/core/policy"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// previewWorkers is how many families a preview reads at once.
const previewWorkers = 8

// Preview is a dry run on documents that are not stored yet. It stores nothing and sends nothing.
type Preview struct {
	documents    []resource.Document
	trials       []*trial
	byRoot       map[resource.Ref]*trial
	fleet        state.Fleet
	unknownKinds []resource.Document
}

// trial is one family's part in a preview.
type trial struct {
	family *state.Family
	// refs are the members that the previewed documents declare.
	refs []resource.Ref
	// listed, if set, is used in place of a read of the root. policies names the previewed policies that may select a member.
	listed   *cloud.Resource
	policies []string
	worker   *worker
	facts    *facts.Facts
}

// NewPreview assumes a deployment that has stored nothing and may write anywhere, until Load is called.
func NewPreview(documents []resource.Document) *Preview {
	p := &Preview{documents: documents, byRoot: map[resource.Ref]*trial{}}
	for _, doc := range documents {
		if doc.Desired != nil {
			t := p.trialOf(doc.Target.Root(), nil)
			t.refs = append(t.refs, doc.Target)
		}
	}
	return p
}

// trialOf returns the trial of a family, adding it with the family's previewed documents if need be.
func (p *Preview) trialOf(root resource.Ref, listed *cloud.Resource) *trial {
	if p.byRoot[root] == nil {
		documents := slices.DeleteFunc(slices.Clone(p.documents), func(doc resource.Document) bool {
			return doc.Kind != resource.KindConfig && !doc.IsFleetWide() && doc.Target.Root() != root
		})
		p.byRoot[root] = &trial{family: &state.Family{Root: root, Documents: documents}, listed: listed}
		p.trials = append(p.trials, p.byRoot[root])
	}
	return p.byRoot[root]
}

// Select adds the listed families in which one of the previewed policies may select something. It must be called before Load.
func (p *Preview) Select(listed []cloud.Resource) {
	set := policy.Among(p.documents)
	for _, root := range listed {
		for _, candidate := range set.Policies {
			if candidate.SelectsChildrenOf(root.Ref.Kind) || policy.SubjectOf(root.Ref, root.Raw, nil).SelectedBy(candidate) {
				t := p.trialOf(root.Ref, &root)
				t.policies = append(t.policies, candidate.Name)
			}
		}
	}
}

// Load adds what a deployment has stored. A previewed document replaces the stored documents with the same subject.
// The pruned documents are left out.
func (p *Preview) Load(ctx context.Context, store Store, pruned ...resource.Document) error {
	replaced := map[string]bool{}
	for _, doc := range slices.Concat(p.documents, pruned) {
		replaced[doc.Subject()] = true
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(previewWorkers)
	view := func(read func(state.Tx) error) { group.Go(func() error { return read(store.Begin(ctx)) }) }
	view(func(tx state.Tx) error {
		fleet, err := tx.Fleet()
		if err == nil {
			p.fleet = *fleet
			p.unknownKinds, err = tx.UnknownKinds()
		}
		return err
	})
	for _, t := range p.trials {
		view(func(tx state.Tx) error {
			stored, err := state.FamilyWith(tx, t.family.Root, t.refs...)
			if err != nil {
				return err
			}
			t.family.ConfigHistory = stored.ConfigHistory
			kept := slices.DeleteFunc(slices.Clone(stored.Documents), func(doc resource.Document) bool { return replaced[doc.Subject()] })
			t.family.Members, t.family.Documents = stored.Members, append(kept, t.family.Documents...)
			return nil
		})
	}
	return group.Wait()
}

// Run reads the resources, and returns a forecast for each that is declared or selected, family by family.
// The error has the failed reads that no forecast reports as unknown. The services should be read-only.
func (p *Preview) Run(ctx context.Context, services cloud.Services, secrets cloud.Secrets, now time.Time) ([]forecast.Forecast, error) {
	engine := &Engine{Services: services, Secrets: secrets, Env: p.env(), Now: func() time.Time { return now }}
	var group errgroup.Group
	group.SetLimit(previewWorkers)
	for _, t := range p.trials {
		group.Go(func() error {
			t.worker = engine.workerFor(t.family.Root)
			t.facts = t.worker.observe(ctx, facts.Plan(t.family, now), t.listed)
			t.facts.UnknownKinds = p.unknownKinds
			t.forecast(ctx, &p.fleet)
			return nil
		})
	}
	_ = group.Wait() // A read that fails is a fact, not an error.

	// With the facts at hand, the families decide again in turn, so that each one's writes count against the cap for the next.
	var forecasts []forecast.Forecast
	var failures []error
	fleet := &p.fleet
	for _, t := range p.trials {
		more, result := t.forecast(ctx, fleet)
		forecasts, fleet = append(forecasts, more...), result.Fleet
		isReported := slices.ContainsFunc(more, func(f forecast.Forecast) bool { return f.Action == forecast.ActionUnknown })
		if result.Failure != nil && !isReported {
			failures = append(failures, fmt.Errorf("the plan for %s is incomplete: %w", t.family.Root, result.Failure))
		}
	}
	return forecasts, errors.Join(failures...)
}

// forecast fetches the facts that the decision needs until it can be made.
func (t *trial) forecast(ctx context.Context, fleet *state.Fleet) ([]forecast.Forecast, decide.Result) {
	t.facts.Fleet = fleet
	for {
		forecasts, result := forecast.Of(t.family, t.facts, t.worker.Env, t.worker.Now(), t.refs, t.policies)
		if result.Need == 0 {
			return forecasts, result
		}
		t.worker.fetch(ctx, result, t.facts)
	}
}

// env is the deployment as its functions last described it.
func (p *Preview) env() facts.Env {
	deployed := p.fleet.Deployment
	if deployed == nil {
		return facts.Env{Writable: resource.Everywhere()}
	}
	return facts.Env{Self: deployed.Self, Sink: deployed.Sink, Writable: deployed.Writable}
}

// AssessRecovery reads a family afresh, and says how to recover one of its members. It stores nothing and sends nothing.
func AssessRecovery(ctx context.Context, services cloud.Services, family *state.Family, question forecast.Question, now time.Time) (forecast.Assessment, error) {
	engine := &Engine{Services: services, Now: func() time.Time { return now }}
	w := engine.workerFor(family.Root)
	reads := facts.Plan(family, now)
	reads.Children, reads.Secrets = reads.Children || !question.Ref.IsRoot(), nil
	for read := w.observe(ctx, reads, nil); ; {
		loss, result, err := forecast.Assess(family, read, question, now)
		if result.Need == 0 {
			return loss, err
		}
		w.fetch(ctx, result, read)
	}
}
