package reconcile

import (
	"context"
	"time"

	"github.com/holdfast/holdfast/internal/core/decide"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/timeline"
)

// PolicyCheck is a family whose stored configurations are to be checked against the policies.
type PolicyCheck struct {
	Root resource.Ref `json:"root"`
	// A family that turns out to need a read gets it AtOnce, or else from the first tick after ReadAt.
	AtOnce bool      `json:"atOnce,omitempty"`
	ReadAt time.Time `json:"readAt,omitzero"`
}

// policyChecksAtOnce is how many families share a task, and one commit.
const policyChecksAtOnce = 20

// checkPolicies stores what the policies say of the families. It calls no service.
func (e *Engine) checkPolicies(ctx context.Context, families []PolicyCheck) error {
	for {
		var reconciles []Task
		var indexDigest string
		err := e.transact(ctx, func(s *session) error {
			reconciles = nil
			for _, check := range families {
				family, err := s.Family(check.Root)
				if err != nil {
					return err
				}
				indexDigest = family.IndexDigest
				result, err := s.decide(family, func() decide.Result {
					return decide.CheckPolicies(family, s.Env, timeline.Later(check.ReadAt, s.Now()), s.Now())
				})
				if err == nil {
					err = s.stage(result)
				}
				if err != nil {
					return err
				}
				if result.Reconcile && check.AtOnce {
					reconciles = append(reconciles, Task{Reconcile: &Request{Root: check.Root, IfDue: true}})
				}
			}
			return s.commitAlerts()
		})
		if err != nil {
			return err
		}
		_ = e.leaveToTick(ctx, e.publish(ctx, reconciles)) // It only logs.
		if indexDigest == "" {
			return nil
		}
		// A later edit's rollout may have passed these families before this commit.
		index, err := e.Store.Begin(ctx).PolicyIndex()
		if err != nil || index.Digest == indexDigest {
			return err
		}
	}
}
