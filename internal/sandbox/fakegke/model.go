package fakegke

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi/tree"
)

type object = tree.Object

// Name names a cluster, or with Pool set, one of its node pools.
type Name struct{ Project, Location, Cluster, Pool string }

// String returns the name in the form that requests use.
func (n Name) String() string { return n.under(n.Project, "locations") }

// WithPool names a pool of the same cluster, or the cluster if pool is "".
func (n Name) WithPool(pool string) Name {
	n.Pool = pool
	return n
}

func (n Name) under(project, scope string) string {
	path := fmt.Sprintf("projects/%s/%s/%s/clusters/%s", project, scope, n.Location, n.Cluster)
	if n.Pool != "" {
		path += "/nodePools/" + n.Pool
	}
	return path
}

func (n Name) zonal() bool { return strings.Count(n.Location, "-") == 2 }

func (n Name) region() string {
	if n.zonal() {
		return n.Location[:strings.LastIndex(n.Location, "-")]
	}
	return n.Location
}

// scope is the service's own path segment for the location, whichever the request used.
func (n Name) scope() string {
	if n.zonal() {
		return "zones"
	}
	return "locations"
}

// canonical is the name as the service gives it in links, errors and audit entries.
func (n Name) canonical() string { return n.under(n.Project, n.scope()) }

func link(version, path string) string {
	return "https://container.googleapis.com/" + version + "/" + path
}

const (
	provisioning = "PROVISIONING"
	running      = "RUNNING"
	reconciling  = "RECONCILING"
	stopping     = "STOPPING"
	errored      = "ERROR"
)

// cluster stores the configured fields. Derived fields are added by show.
type cluster struct {
	name    Name
	doc     object
	pools   []object // oldest first
	running *operation
	keyLost bool
}

func (cl *cluster) poolIndex(name string) int {
	return slices.IndexFunc(cl.pools, func(pool object) bool { return pool["name"] == name })
}

// find returns the cluster that n is or belongs to, and the stored document of n itself.
func (s *Server) find(n Name) (*cluster, object, error) {
	cl := s.clusters[n.Project][n.WithPool("")]
	if cl == nil {
		return nil, nil, notFound("%s.", n.WithPool("").canonical())
	}
	if n.Pool == "" {
		return cl, cl.doc, nil
	}
	i := cl.poolIndex(n.Pool)
	if i < 0 {
		return nil, nil, notFound("node pool %q not found.", n.Pool)
	}
	return cl, cl.pools[i], nil
}

// findIdle is find for a write: a cluster and its pools run one operation at a time.
func (s *Server) findIdle(n Name) (*cluster, object, error) {
	cl, doc, err := s.find(n)
	if err == nil && cl.running != nil {
		err = failedPrecondition("Cluster is running incompatible operation %s.", cl.running.name)
	}
	return cl, doc, err
}

func (cl *cluster) show(version string) object {
	shown := maps.Clone(cl.doc)
	shown["selfLink"] = link(version, cl.name.canonical())
	shown["etag"] = etag(cl.doc)
	shown["currentNodeVersion"] = cl.doc["currentMasterVersion"]
	if op := cl.running; op != nil {
		shown["status"] = cmp.Or(op.statusOf(""), reconciling)
	}
	if len(cl.pools) == 0 {
		return shown
	}
	nodes, oldest := 0, tree.Text(cl.pools[0], "version")
	for _, pool := range cl.pools {
		nodes += tree.Integer(pool, "initialNodeCount") * len(tree.List(pool, "locations"))
		if v := tree.Text(pool, "version"); fakeapi.Older(v, oldest) {
			oldest = v
		}
	}
	if nodes > 0 {
		shown["currentNodeCount"] = nodes
	}
	shown["nodePools"], shown["nodeConfig"], shown["currentNodeVersion"] = cl.showPools(version), cl.pools[0]["config"], oldest
	return shown
}

func (cl *cluster) showPools(version string) (shown []object) {
	for _, pool := range cl.pools {
		shown = append(shown, cl.showPool(pool, version))
	}
	return shown
}

func (cl *cluster) showPool(pool object, version string) object {
	name := cl.name.WithPool(tree.Text(pool, "name"))
	shown := maps.Clone(pool)
	shown["selfLink"] = link(version, name.canonical())
	shown["etag"] = etag(pool)
	var groups []string
	for _, zone := range tree.List(pool, "locations") {
		groups = append(groups, groupLink(name, zone, "instanceGroupManagers"))
	}
	shown["instanceGroupUrls"] = groups
	if op := cl.running; op != nil {
		shown["status"] = cmp.Or(op.statusOf(name.Pool), tree.Text(pool, "status"))
	}
	return shown
}

func etag(doc object) string { return fakeapi.Digest(fakeapi.Marshal(doc))[:32] }

func fingerprint(value any) string { return fakeapi.Digest(fakeapi.Marshal(value))[:8] }
