// Package kmsclient reads the states of a key's versions. It can change nothing.
package kmsclient

import (
	"context"
	"path"
	"slices"
	"time"

	cloudkms "google.golang.org/api/cloudkms/v1"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/google/gcp"
	"github.com/holdfast/holdfast/internal/service/kms"
)

// AllowedCalls have one list, which covers all of a key's versions.
var AllowedCalls = []gcp.AllowedCall{
	gcp.Read("cryptoKeyVersions.list", "/v1/projects/{project}/locations/{location}/keyRings/{ring}/cryptoKeys/{key}/cryptoKeyVersions", "cloudkms.cryptoKeyVersions.list"),
}

// Listing is this client's entry in the list of clients.
var Listing = gcp.Dependency{
	Kind: kms.KeyVersion, Variable: "HOLDFAST_KMS_ENDPOINT", AllowedCalls: AllowedCalls, Open: open,
	Reason: gcp.Reason{Permissions: "cloudkms.cryptoKeyVersions.list", Why: "Notice that a key in use is disabled or about to be destroyed. It gives no use of the key"},
}

const largestPage = 1000

func open(ctx context.Context, endpoint gcp.Endpoint) (cloud.DependencyReader, error) {
	api, _, err := gcp.Open(ctx, endpoint, gcp.API{URL: "https://cloudkms.googleapis.com/", AllowedCalls: AllowedCalls, ReadOnly: true}, cloudkms.NewService)
	return func(ctx context.Context, key string) ([]cloud.Condition, error) {
		var versions []*cloudkms.CryptoKeyVersion
		call := api.Projects.Locations.KeyRings.CryptoKeys.CryptoKeyVersions.List(key).PageSize(largestPage)
		err := call.Pages(ctx, func(page *cloudkms.ListCryptoKeyVersionsResponse) error {
			versions = append(versions, page.CryptoKeyVersions...)
			return nil
		})
		if err != nil {
			return nil, gcp.Classify(err)
		}
		return conditions(key, versions), nil
	}, err
}

func conditions(key string, versions []*cloudkms.CryptoKeyVersion) (found []cloud.Condition) {
	created := func(v *cloudkms.CryptoKeyVersion) time.Time { return gcp.ParseTime(v.CreateTime) }
	slices.SortStableFunc(versions, func(a, b *cloudkms.CryptoKeyVersion) int { return created(a).Compare(created(b)) })
	for i, version := range versions {
		// The reply may name the project by its number, so the name is built from the one that resources use.
		c := cloud.Condition{Need: cloud.Need{Kind: kms.KeyVersion, Name: key + kms.VersionsPath + path.Base(version.Name)}, State: gcp.Cut(version.State)}
		switch version.State {
		case kms.Enabled:
		case kms.Disabled:
			c.Lost = true
		case kms.DestroyScheduled:
			c.Lost, c.Deadline = true, gcp.ParseTime(version.DestroyTime)
		case kms.Destroyed:
			c.Lost, c.Final = true, true
		default:
			// Any other state, such as one that is newer than this code, shows neither a loss nor its end.
			continue
		}
		if i+1 < len(versions) {
			c.Superseded = created(versions[i+1])
		}
		found = append(found, c)
	}
	return found
}
