package gkeclient

import (
	"context"

	container "google.golang.org/api/container/v1"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/google/gcp"
)

// Send makes one write, whose request is the call's body.
func (s *Service) Send(ctx context.Context, write cloud.Write) (audit.Operation, error) {
	ref, reply := write.Ref, &container.Operation{}
	names := map[string]string{"project": ref.Project, "location": ref.Location, "cluster": ref.Root().Name, "pool": ref.Name}
	if err := s.client.Send(ctx, gcp.Request{Name: write.Call.Method, Names: names, Body: write.Call.Body}, reply); err != nil {
		return audit.Operation{}, classify(err)
	}
	op, ok := operation(write.Ref.Project, reply)
	if !ok {
		return audit.Operation{}, gcp.Failure(cloud.Uncertain, "the reply to %s names no operation", write.Call.Method)
	}
	// Some writes to a pool are answered with a link to its cluster.
	op.Ref = write.Ref
	return op, nil
}
