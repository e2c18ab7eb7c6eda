// Package services puts each adapter under the kind of root that it reads.
package services

import (
	"cmp"
	"context"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/google/cloudsql"
	"github.com/holdfast/holdfast/internal/google/gcp"
	"github.com/holdfast/holdfast/internal/google/gke"
)

// New builds the adapters. The transport of a family that may be written nowhere refuses every write.
func New(ctx context.Context, sqlAdmin, container gcp.Endpoint, writable resource.Writable) (cloud.Services, error) {
	instances, sqlErr := cloudsql.New(ctx, sqlAdmin, !writable.AllowsFamily(resource.SQLInstance))
	clusters, gkeErr := gke.New(ctx, container, !writable.AllowsFamily(resource.GKECluster))
	return cloud.Services{resource.SQLInstance: instances, resource.GKECluster: clusters}, cmp.Or(sqlErr, gkeErr)
}
