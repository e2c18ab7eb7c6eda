package fakegke

import (
	"fmt"
	"net/http"
	"reflect"
	"slices"

	container "google.golang.org/api/container/v1"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi/tree"
)

// SetMissingZones sets the locations that answer 503, and that lists leave out and name.
func (s *Server) SetMissingZones(locations ...string) {
	s.Locked(func() { s.missingZones = slices.Clone(locations) })
}

// SetStatus sets the status of a cluster or pool and GKE's message about it, with no operation or audit entry.
func (s *Server) SetStatus(n Name, status, message string) error {
	statuses := []string{provisioning, running, reconciling, stopping, errored, "DEGRADED"}
	if n.Pool != "" {
		statuses[len(statuses)-1] = "RUNNING_WITH_ERROR"
	}
	if !slices.Contains(statuses, status) {
		return fmt.Errorf("status %q is not one of %v", status, statuses)
	}
	return s.AtNow(func() error {
		_, doc, err := s.find(n)
		if err == nil {
			setStatus(doc, status, message)
		}
		return err
	})
}

// SeedCluster adds a running cluster, with no operation or audit entry. The body is anything
// that encodes to a cluster fit for creation, such as a map, a json.RawMessage or the client's struct.
func (s *Server) SeedCluster(project, location string, body any) error {
	return s.Seed(body, reflect.TypeFor[container.Cluster](), func(sent object) error {
		_, err := s.addCluster(Name{Project: project, Location: location, Cluster: tree.Text(sent, "name")}, sent)
		return err
	})
}

// Autoscale has the autoscaler resize a pool. Like Google's other actions, it starts
// an operation and is in the audit log, but is not a request and so is not in the Journal.
func (s *Server) Autoscale(pool Name, nodes int) error {
	return s.asGoogle(&call{route: routes["POST "+onPool+":setSize"], target: pool}, object{"nodeCount": nodes})
}

// AutoUpgrade has GKE move a control plane or a pool to a version.
func (s *Server) AutoUpgrade(n Name, version string) error {
	if n.Pool == "" {
		return s.asGoogle(&call{route: routes["PUT "+onCluster], target: n, internal: true}, object{"update": object{"desiredMasterVersion": version}})
	}
	return s.asGoogle(&call{route: routes["PUT "+onPool], target: n, internal: true}, object{"nodeVersion": version})
}

// AutoProvision has node auto-provisioning, or Autopilot, add a pool.
func (s *Server) AutoProvision(pool Name) error {
	autoscaling := object{"enabled": true, "autoprovisioned": true, "maxNodeCount": 1000}
	return s.asGoogle(&call{route: routes["POST "+onPools], target: pool}, object{"nodePool": object{"name": pool.Pool, "autoscaling": autoscaling}})
}

// AutoRemove has Google take away a pool that it no longer needs.
func (s *Server) AutoRemove(pool Name) error {
	return s.asGoogle(&call{route: routes["DELETE "+onPool], target: pool}, nil)
}

func (s *Server) asGoogle(c *call, body object) error {
	c.version, c.byGoogle, c.Received = v1, true, fakeapi.Received{Request: &http.Request{}, Sent: body}
	if !c.internal {
		c.Caller.Principal = "service-" + fakeapi.ProjectNumber(c.target.Project) + "@container-engine-robot.iam.gserviceaccount.com"
	}
	return s.AtNow(func() error {
		_, err := c.route.serve(s, c)
		return err
	})
}
