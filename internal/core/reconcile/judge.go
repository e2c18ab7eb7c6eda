package reconcile

import (
	"context"
	"time"

	"github.com/holdfast/holdfast/internal/core/decide"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/timeline"
)

// Judged is a family whose stored configurations are to be checked against the policies.
type Judged struct {
	Root resource.Ref `json:"root"`
	// A family that turns out to need a read gets it AtOnce, or else from the first tick after ReadAt.
	AtOnce bool      `json:"atOnce,omitempty"`
	ReadAt time.Time `json:"readAt,omitzero"`
}

// judgedAtOnce is how many families share a task, and one commit.
const judgedAtOnce = 20

// judge stores what the policies say of the families. It calls no service.
func (e *Engine) judge(ctx context.Context, families []Judged) error {
	for {
		var reconciles []Task
		var judgedBy string
		_, err := e.transact(ctx, func(s *session) error {
			reconciles = nil
			for _, judged := range families {
				family, err := s.Family(judged.Root)
				if err != nil {
					return err
				}
				judgedBy = family.IndexDigest
				result, err := s.decide(family, func() decide.Result {
					return decide.Judge(family, s.Env, timeline.Later(judged.ReadAt, s.Now()), s.Now())
				})
				if err == nil {
					err = s.stage(result)
				}
				if err != nil {
					return err
				}
				if result.Reconcile && judged.AtOnce {
					reconciles = append(reconciles, Task{Reconcile: &Request{Root: judged.Root, IfDue: true}})
				}
			}
			return s.commitAlerts()
		})
		if err != nil {
			return err
		}
		_ = e.leaveToTick(ctx, e.publish(ctx, reconciles)) // It only logs.
		if judgedBy == "" {
			return nil
		}
		// A later edit's rollout may have passed these families before this commit.
		index, err := e.Store.Begin(ctx).PolicyIndex()
		if err != nil || index.Digest == judgedBy {
			return err
		}
	}
}
