package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"

	"github.com/holdfast/holdfast/internal/core/reconcile"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox"
	"github.com/holdfast/holdfast/internal/sandbox/platform"
)

// check is what it took to find the one instance that had drifted.
type check struct {
	took  time.Duration
	calls int
}

func sweepBesideTerraform(ctx context.Context, r *report) error {
	size := sized(1000)
	w, err := declaredWorld(ctx, sandbox.Options{ManualClock: true}, newFleet(size, size))
	if err != nil {
		return err
	}
	defer w.Close()
	_, err = w.entriesOf(func() error {
		return errors.Join(w.label(ctx, w.fleet[size-1], "team", "other"), w.Advance(ctx, time.Minute))
	})
	if err != nil {
		return err
	}
	ours, err := w.sweep(ctx)
	if err != nil {
		return err
	}
	theirs, err := w.terraformPlan(ctx)
	if err != nil {
		return err
	}
	r.add(row{
		fmt.Sprintf("One sweep of %d instances: time", size), fmt.Sprintf("%s, %.0f× faster", ms(ours.took), ratio(theirs.took, ours.took)),
		fmt.Sprintf("`terraform plan`: %.1f s", theirs.took.Seconds()), "20× faster", theirs.took >= 20*ours.took,
	}, row{
		fmt.Sprintf("One sweep of %d instances: API calls", size), fmt.Sprintf("%d, %.0f× fewer", ours.calls, ratio(theirs.calls, ours.calls)),
		fmt.Sprintf("`terraform plan`: %d", theirs.calls), "100× fewer", theirs.calls >= 100*ours.calls,
	})
	return nil
}

// sweep includes the reconcile that confirms the drift. It leaves out the daily checks of children and backups,
// which a plan of the instances does not read either.
func (w *world) sweep(ctx context.Context) (check, error) {
	w.Deploy(platform.Functions{OnTick: func(ctx context.Context, e event.Event) error {
		var body envelope
		var task reconcile.Task
		if err := errors.Join(json.Unmarshal(e.Data(), &body), json.Unmarshal(body.Message.Data, &task)); err != nil || task.Check != nil {
			return err
		}
		return w.App.OnTick(ctx, e)
	}})
	defer w.Deploy(platform.Functions{})
	task, err := json.Marshal(reconcile.Task{Sweep: &reconcile.Sweep{Project: w.fleet[0].project, At: w.Now()}})
	if err != nil {
		return check{}, err
	}
	before, began := w.Stats(), time.Now()
	err = errors.Join(w.App.OnTick(ctx, asEvents(task)[0]), w.Advance(ctx, 0))
	result := check{time.Since(began), w.since(before).APIReads}
	return result, errors.Join(err, w.wantAlerts(ctx, state.Drift, 1), w.wantState(ctx, state.InSync, len(w.fleet)-1))
}
