// Package fakeproject serves what can take a whole project out of use: its deletion, its link to a billing account, and its APIs' switches.
// Every project starts out active and billed, with every API enabled.
package fakeproject

import (
	"cmp"
	"net/http"
	"path"
	"reflect"
	"regexp"
	"strconv"
	"time"

	cloudbilling "google.golang.org/api/cloudbilling/v1"
	resourcemanager "google.golang.org/api/cloudresourcemanager/v3"
	serviceusage "google.golang.org/api/serviceusage/v1"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi/tree"
)

const (
	// Account is the billing account that a project has until it is given another.
	Account = "billingAccounts/012345-6789AB-CDEF01"
	// ClosedAccount can be linked, and pays for nothing.
	ClosedAccount = "billingAccounts/000000-000000-000000"
)

const (
	manager, billing, usage = "cloudresourcemanager.googleapis.com", "cloudbilling.googleapis.com", "serviceusage.googleapis.com"

	undeleteWindow = 30 * 24 * time.Hour
)

// Server is the three APIs, as one http.Handler. It is safe for concurrent use.
type Server struct {
	*fakeapi.Engine

	// The engine's lock guards the rest, which go by project.
	deleted  map[string]time.Time
	accounts map[string]string
}

// New returns a Server.
func New(o fakeapi.Options) *Server {
	s := &Server{Engine: fakeapi.NewEngine(o), deleted: map[string]time.Time{}, accounts: map[string]string{}}
	s.Route(s.Routes())
	return s
}

// Routes are the calls that are served. gcloud deletes and undeletes in v1.
func (s *Server) Routes() []fakeapi.Route {
	const onService, method = " v1/projects/*/services/*", "google.api.serviceusage.v1.ServiceUsage."
	return []fakeapi.Route{
		{Pattern: "GET v3/projects/*", Serve: s.get},
		{Pattern: "DELETE v3/projects/*", Service: manager, Method: "DeleteProject", Serve: s.finished(s.delete)},
		{Pattern: "DELETE v1/projects/*", Service: manager, Method: "DeleteProject", Serve: s.delete},
		{Pattern: "POST v3/projects/*:undelete", Service: manager, Method: "UndeleteProject", Serve: s.finished(s.undelete)},
		{Pattern: "POST v1/projects/*:undelete", Service: manager, Method: "UndeleteProject", Serve: s.undelete},
		{Pattern: "GET v1/projects/*/billingInfo", Serve: s.getBilling},
		{Pattern: "PUT v1/projects/*/billingInfo", Service: billing, Method: "AssignResourceToBillingAccount", Body: reflect.TypeFor[cloudbilling.ProjectBillingInfo](), Serve: s.putBilling},
		{Pattern: "GET" + onService, Serve: s.getService},
		{Pattern: "POST" + onService + ":enable", Service: usage, Method: method + "EnableService", Serve: s.switchTo("ENABLED")},
		{Pattern: "POST" + onService + ":disable", Service: usage, Method: method + "DisableService", Body: reflect.TypeFor[serviceusage.DisableServiceRequest](), Serve: s.switchTo("DISABLED")},
	}
}

// finished answers with an operation that is done already.
func (s *Server) finished(serve func(*fakeapi.Call) (any, error)) func(*fakeapi.Call) (any, error) {
	return func(c *fakeapi.Call) (any, error) {
		reply, err := serve(c)
		return &resourcemanager.Operation{Name: "operations/" + strconv.Itoa(s.Serial()), Done: true, Response: []byte(fakeapi.Marshal(reply))}, err
	}
}

func (s *Server) get(c *fakeapi.Call) (any, error) {
	deleted := s.deleted[c.Project]
	if !deleted.IsZero() && s.Now().Sub(deleted) >= undeleteWindow {
		return nil, fakeapi.Statusf(http.StatusForbidden, "PERMISSION_DENIED", "Permission denied on resource %s (or it may not exist).", c.Name)
	}
	return &resourcemanager.Project{
		Name: "projects/" + fakeapi.ProjectNumber(c.Project), ProjectId: c.Project, DisplayName: c.Project,
		State: cmp.Or(s.Dependencies.State(c.Name), "ACTIVE"), DeleteTime: fakeapi.Timestamp(deleted),
	}, nil
}

func (s *Server) delete(c *fakeapi.Call) (any, error) {
	if s.Dependencies.Deleted(c.Project) {
		return nil, fakeapi.Statusf(http.StatusBadRequest, "FAILED_PRECONDITION", "Cannot delete an inactive project.")
	}
	s.deleted[c.Project] = s.Now()
	s.Dependencies.Set(c.Name, "DELETE_REQUESTED")
	s.Dependencies.Set(c.Name+"/billingInfo", "DISABLED")
	return struct{}{}, nil
}

func (s *Server) undelete(c *fakeapi.Call) (any, error) {
	if _, err := s.get(c); err != nil {
		return nil, err
	}
	if !s.Dependencies.Deleted(c.Project) {
		return nil, fakeapi.Statusf(http.StatusBadRequest, "FAILED_PRECONDITION", "Cannot undelete an active project.")
	}
	delete(s.deleted, c.Project)
	s.Dependencies.Set(c.Name, "ACTIVE")
	return struct{}{}, nil
}

func (s *Server) getBilling(c *fakeapi.Call) (any, error) {
	info := &cloudbilling.ProjectBillingInfo{Name: c.Name, ProjectId: c.Project}
	if !s.Dependencies.Unbilled(c.Project) {
		info.BillingEnabled, info.BillingAccountName = true, cmp.Or(s.accounts[c.Project], Account)
	} else if s.accounts[c.Project] == ClosedAccount {
		info.BillingAccountName = ClosedAccount
	}
	return info, s.Dependencies.Refusal(c.Project, "")
}

var accountName = regexp.MustCompile(`^(billingAccounts/[\w-]+)?$`)

func (s *Server) putBilling(c *fakeapi.Call) (any, error) {
	account, state := tree.Text(c.Sent, "billingAccountName"), "ENABLED"
	c.Entry.ResourceName = path.Dir(c.Name)
	switch account {
	case "":
		c.Entry.Method, state = "DisableResourceBilling", "DISABLED"
	case ClosedAccount:
		state = "DISABLED"
	}
	if !accountName.MatchString(account) {
		return nil, fakeapi.Invalidf("billingAccountName must be billingAccounts/ID, or empty.")
	}
	if err := s.Dependencies.Refusal(c.Project, ""); err != nil {
		return nil, err
	}
	s.accounts[c.Project] = account
	s.Dependencies.Set(c.Name, state)
	return s.getBilling(c)
}

func (s *Server) getService(c *fakeapi.Call) (any, error) {
	shown := &serviceusage.GoogleApiServiceusageV1Service{Name: c.Name, Parent: "projects/" + c.Project, State: cmp.Or(s.Dependencies.State(c.Name), "ENABLED")}
	return shown, s.Dependencies.Refusal(c.Project, "")
}

func (s *Server) switchTo(state string) func(*fakeapi.Call) (any, error) {
	return s.finished(func(c *fakeapi.Call) (any, error) {
		if err := s.Dependencies.Refusal(c.Project, ""); err != nil {
			return nil, err
		}
		s.Dependencies.Set(c.Name, state)
		service, err := s.getService(c)
		return tree.Object{"service": service}, err
	})
}
