package fakegke

import (
	"maps"
	"strings"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi/tree"
)

// Bodies and links in an entry name this version, whichever version was called.
const (
	loggedVersion = "v1alpha1"
	loggedTypes   = "type.googleapis.com/google.container." + loggedVersion + "."
)

// entry returns the fields that all of a call's audit entries share.
func (s *Server) entry(c *call) fakeapi.Entry {
	n := c.target
	e := fakeapi.Entry{
		Project: n.Project, Log: fakeapi.ActivityLog, InsertID: strings.ReplaceAll(fakeapi.UUID(s.Serial()), "-", "")[:12],
		ResourceType: "gke_cluster", Labels: map[string]string{"project_id": n.Project, "location": n.Location, "cluster_name": n.Cluster},
		Service: "container.googleapis.com", Method: "google.container." + c.version + ".ClusterManager." + c.route.method,
		ResourceName: n.canonical(), Location: n.Location,
	}
	if n.Pool != "" {
		e.ResourceType, e.Labels["nodepool_name"] = "gke_nodepool", n.Pool
	}
	if c.internal {
		e.Method = "google.container.internal.ClusterManagerInternal.UpdateClusterInternal"
	}
	return e
}

// requestEntry is an entry that also has the caller and the request.
func (s *Server) requestEntry(c *call) fakeapi.Entry {
	e := s.entry(c)
	e.Caller = c.Caller
	if c.UserAgent() != "" {
		e.UserAgent = c.UserAgent() + ",gzip(gfe)"
	}
	e.Request = object{"@type": loggedTypes + c.route.method + "Request"}
	maps.Copy(e.Request, c.Sent)
	permission := "update"
	switch c.route.method {
	case "CreateCluster":
		permission, e.Request["parent"] = "create", "projects/"+c.target.Project+"/locations/"+c.target.Location
	case "CreateNodePool":
		e.Request["parent"] = c.target.WithPool("").String()
	case "DeleteCluster":
		permission, e.Request["name"] = "delete", c.target.String()
	default:
		e.Request["name"] = c.target.String()
	}
	e.Authorization = object{
		"permission": "container.clusters." + permission, "permissionType": "ADMIN_WRITE", "resource": c.target.WithPool("").canonical(), "granted": true,
	}
	e.Response = object{"@type": loggedTypes + "Operation"}
	return e
}

func (s *Server) logFirst(c *call) {
	e := s.requestEntry(c)
	e.Operation, e.First, e.Omit = c.started.name, true, []string{"status"}
	maps.Copy(e.Response, tree.Parse(fakeapi.Marshal(c.started.showAccepted(loggedVersion))))
	delete(e.Response, "zone")
	s.Log(e)
}

func (s *Server) logLast(c *call) {
	e := s.entry(c)
	e.Operation, e.Last, e.Omit = c.started.name, true, []string{"authenticationInfo", "requestMetadata"}
	e.Metadata = object{"operationType": c.started.kind}
	if c.started.failed {
		e.Code, e.Message = failureCode, failureMessage
	}
	s.Log(e)
}
