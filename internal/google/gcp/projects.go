package gcp

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"golang.org/x/sync/errgroup"
	resourcemanager "google.golang.org/api/cloudresourcemanager/v3"

	"github.com/holdfast/holdfast/internal/core/cloud"
)

// projectCalls are the calls that Projects makes.
var projectCalls = []AllowedCall{
	Read("projects.list", "/v3/projects", "resourcemanager.projects.list"),
	Read("folders.list", "/v3/folders", "resourcemanager.folders.list"),
}

// DiscoveryRole lets the functions call Projects.
var DiscoveryRole = Role{Name: "holdfastDiscover", Purpose: "find projects", Permissions: Permissions(projectCalls)}

// foldersAtOnce lets a tick list hundreds of folders, at two calls each, before its time runs out.
const foldersAtOnce = 10

var parentName = regexp.MustCompile(`^(folders|organizations)/[0-9]+$`)

// Projects returns the ids of the active projects at any depth under folders/N or organizations/N, sorted.
// It never returns a partial list.
func Projects(ctx context.Context, endpoint Endpoint, parent string) ([]string, error) {
	if !parentName.MatchString(parent) {
		return nil, &cloud.Error{Fault: cloud.Refused, Message: fmt.Sprintf("%q is not folders/NUMBER or organizations/NUMBER", parent)}
	}
	api, _, err := Open(ctx, endpoint, API{URL: "https://cloudresourcemanager.googleapis.com/", AllowedCalls: projectCalls}, resourcemanager.NewService)
	if err != nil {
		return nil, err
	}
	var ids []string
	for level := []string{parent}; len(level) > 0; {
		projects, folders := make([][]string, len(level)), make([][]string, len(level))
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(foldersAtOnce)
		for i, parent := range level {
			group.Go(func() (err error) {
				projects[i], folders[i], err = contents(ctx, api, parent)
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return nil, Classify(err)
		}
		ids, level = append(ids, slices.Concat(projects...)...), slices.Concat(folders...)
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil
}

func contents(ctx context.Context, api *resourcemanager.Service, parent string) (projects, folders []string, err error) {
	err = api.Projects.List().Parent(parent).Pages(ctx, func(page *resourcemanager.ListProjectsResponse) error {
		for _, project := range page.Projects {
			if project.State == "ACTIVE" {
				projects = append(projects, project.ProjectId)
			}
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	err = api.Folders.List().Parent(parent).Pages(ctx, func(page *resourcemanager.ListFoldersResponse) error {
		for _, folder := range page.Folders {
			if folder.State == "ACTIVE" {
				folders = append(folders, folder.Name)
			}
		}
		return nil
	})
	return projects, folders, err
}
