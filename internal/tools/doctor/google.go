package doctor

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	resourcemanager "google.golang.org/api/cloudresourcemanager/v3"
	"google.golang.org/api/iam/v1"
	"google.golang.org/api/logging/v2"
	"google.golang.org/api/pubsub/v1"

	"github.com/holdfast/holdfast/internal/google/gcp"
)

// routes are the only calls that the doctor can make.
var routes = map[string][]gcp.AllowedCall{
	"cloudresourcemanager": {
		gcp.Read("get", "/v3/{collection}/{id}"),
		{Name: "getIamPolicy", Method: http.MethodPost, Path: "/v3/{collection}/{id}:getIamPolicy"},
	},
	"iam": {
		gcp.Read("roles.get", "/v1/roles/{role}"),
		gcp.Read("roles.get", "/v1/{collection}/{id}/roles/{role}"),
	},
	"logging": {
		gcp.Read("sinks.get", "/v2/{collection}/{id}/sinks/{sink}"),
		gcp.Read("sinks.list", "/v2/projects/{project}/sinks"),
	},
	"pubsub": {
		gcp.Read("topics.getIamPolicy", "/v1/projects/{project}/topics/{topic}:getIamPolicy"),
		gcp.Read("subscriptions.list", "/v1/projects/{project}/subscriptions"),
	},
}

// withConditions is the version of a policy that shows its conditions.
const withConditions = 3

// Google reads policies, roles, sinks and subscriptions. It caches what projects share, so use a new value for each examination.
type Google struct {
	resources *resourcemanager.Service
	iam       *iam.Service
	logging   *logging.Service
	pubsub    *pubsub.Service

	projects memo[*resourcemanager.Project]
	folders  memo[*resourcemanager.Folder]
	policies memo[*resourcemanager.Policy]
	roles    memo[*iam.Role]
	topics   memo[*pubsub.Policy]
}

// Connect builds the clients. A sandbox serves all four APIs at one endpoint.
func Connect(ctx context.Context, endpoint gcp.Endpoint) (*Google, error) {
	api := func(name string) gcp.API {
		return gcp.API{URL: "https://" + name + ".googleapis.com/", AllowedCalls: routes[name], ReadOnly: true}
	}
	var g Google
	var errs [4]error
	g.resources, _, errs[0] = gcp.Open(ctx, endpoint, api("cloudresourcemanager"), resourcemanager.NewService)
	g.iam, _, errs[1] = gcp.Open(ctx, endpoint, api("iam"), iam.NewService)
	g.logging, _, errs[2] = gcp.Open(ctx, endpoint, api("logging"), logging.NewService)
	g.pubsub, _, errs[3] = gcp.Open(ctx, endpoint, api("pubsub"), pubsub.NewService)
	return &g, cmp.Or(errs[:]...)
}

// level is a project, folder or organisation, with its policy.
type level struct {
	scope string
	*resourcemanager.Policy
}

// lineage is a scope and all that it inherits from, as far as the caller may see.
type lineage struct {
	// scopes go from the scope itself upwards, and complete is set if they reach the top.
	scopes   []string
	complete bool
	// levels are the scopes whose policies could be read.
	levels []level
	// readErr is the first error in reading a policy or a parent.
	readErr error
}

func (l lineage) includes(scope string) bool { return slices.Contains(l.scopes, scope) }

// readUpTo reports whether every policy from the bottom up to and including top was read.
func (l lineage) readUpTo(top string) bool {
	i := slices.Index(l.scopes, top)
	return i >= 0 && i < len(l.levels) && l.levels[i].scope == top
}

func (g *Google) lineage(ctx context.Context, scope string) (line lineage) {
	var err error
	for scope != "" && !line.includes(scope) {
		line.scopes = append(line.scopes, scope)
		policy, policyErr := g.policy(ctx, scope)
		if policyErr == nil {
			line.levels = append(line.levels, level{scope, policy})
		}
		scope, err = g.parent(ctx, scope)
		line.readErr = cmp.Or(line.readErr, policyErr, err)
	}
	line.complete = err == nil
	return line
}

func (g *Google) project(ctx context.Context, scope string) (*resourcemanager.Project, error) {
	return g.projects.get(scope, "the parent of", func() (*resourcemanager.Project, error) { return g.resources.Projects.Get(scope).Context(ctx).Do() })
}

func (g *Google) parent(ctx context.Context, scope string) (string, error) {
	switch {
	case isProject(scope):
		project, err := g.project(ctx, scope)
		return cmp.Or(project, &resourcemanager.Project{}).Parent, err
	case strings.HasPrefix(scope, "folders/"):
		folder, err := g.folders.get(scope, "the parent of", func() (*resourcemanager.Folder, error) { return g.resources.Folders.Get(scope).Context(ctx).Do() })
		return cmp.Or(folder, &resourcemanager.Folder{}).Parent, err
	}
	return "", nil
}

// isDeleted reports whether a read shows that the project has been deleted.
func (g *Google) isDeleted(ctx context.Context, scope string) bool {
	project, err := g.project(ctx, scope)
	return err == nil && project.State == "DELETE_REQUESTED"
}

func (g *Google) policy(ctx context.Context, scope string) (*resourcemanager.Policy, error) {
	request := &resourcemanager.GetIamPolicyRequest{Options: &resourcemanager.GetPolicyOptions{RequestedPolicyVersion: withConditions}}
	return g.policies.get(scope, "the IAM policy of", func() (*resourcemanager.Policy, error) {
		switch {
		case isProject(scope):
			return g.resources.Projects.GetIamPolicy(scope, request).Context(ctx).Do()
		case strings.HasPrefix(scope, "folders/"):
			return g.resources.Folders.GetIamPolicy(scope, request).Context(ctx).Do()
		}
		return g.resources.Organizations.GetIamPolicy(scope, request).Context(ctx).Do()
	})
}

// role reads a predefined or a custom role: the three calls for them differ only in the name.
func (g *Google) role(ctx context.Context, name string) (*iam.Role, error) {
	return g.roles.get(name, "the role", func() (*iam.Role, error) { return g.iam.Roles.Get(name).Context(ctx).Do() })
}

func (g *Google) topicPolicy(ctx context.Context, topic string) (*pubsub.Policy, error) {
	return g.topics.get(topic, "the IAM policy of", func() (*pubsub.Policy, error) {
		return g.pubsub.Projects.Topics.GetIamPolicy(topic).OptionsRequestedPolicyVersion(withConditions).Context(ctx).Do()
	})
}

func (g *Google) sink(ctx context.Context, name string) (*logging.LogSink, error) {
	sink, err := g.logging.Sinks.Get(name).Context(ctx).Do()
	return sink, readError("the sink", name, err)
}

// ancestors is the filter that lists the intercepting sinks above a project.
const ancestors = `in_scope("ANCESTOR")`

func (g *Google) interceptingSinks(ctx context.Context, project string) (sinks []*logging.LogSink, err error) {
	err = g.logging.Projects.Sinks.List(project).Filter(ancestors).Pages(ctx, func(page *logging.ListSinksResponse) error {
		sinks = append(sinks, page.Sinks...)
		return nil
	})
	return sinks, readError("the intercepting sinks above", project, err)
}

func (g *Google) subscriptions(ctx context.Context, project string) (all []*pubsub.Subscription, err error) {
	err = g.pubsub.Projects.Subscriptions.List(project).Pages(ctx, func(page *pubsub.ListSubscriptionsResponse) error {
		all = append(all, page.Subscriptions...)
		return nil
	})
	return all, readError("the subscriptions of", project, err)
}

func readError(what, name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot read %s %s: %w", what, name, gcp.Classify(err))
}

// memo caches each read, so that concurrent callers share one call.
type memo[T any] struct{ reads sync.Map }

func (m *memo[T]) get(name, what string, read func() (T, error)) (T, error) {
	once, _ := m.reads.LoadOrStore(name, sync.OnceValues(read))
	value, err := once.(func() (T, error))()
	return value, readError(what, name, err)
}
