package fakegke

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi/tree"
)

// get reads a cluster or a pool.
func (s *Server) get(c *call) (any, error) {
	switch cl, doc, err := s.find(c.target); {
	case err != nil:
		return nil, err
	case c.target.Pool == "":
		return cl.show(c.version), nil
	default:
		return cl.showPool(doc, c.version), nil
	}
}

func (s *Server) listClusters(c *call) (any, error) {
	clusters := s.clusters[c.target.Project]
	var shown []object
	for _, n := range slices.SortedFunc(maps.Keys(clusters), func(a, b Name) int { return cmp.Compare(a.String(), b.String()) }) {
		if s.listCovers(c, n) {
			shown = append(shown, clusters[n].show(c.version))
		}
	}
	return fakeapi.OmitEmpty(object{"clusters": shown, "missingZones": s.missingFrom(c)}), nil
}

func (s *Server) createCluster(c *call) (any, error) {
	cl, err := s.addCluster(c.target, tree.Child(c.Sent, "cluster"))
	if err != nil {
		return nil, err
	}
	return s.start(c, cl, work{takes: clusterTakes, failed: func() { setStatus(cl.doc, errored, failureMessage) }})
}

func (s *Server) deleteCluster(c *call) (any, error) {
	cl, _, err := s.findIdle(c.target)
	if err != nil {
		return nil, err
	}
	return s.start(c, cl, work{takes: clusterTakes, done: func() { delete(s.clusters[cl.name.Project], cl.name) }})
}

var (
	resourceName = regexp.MustCompile(`^[a-z]([-a-z0-9]{0,38}[a-z0-9])?$`)
	locationName = regexp.MustCompile(`^[a-z]+-[a-z]+[0-9]+(-[a-z])?$`)
)

func checkName(field, name string) error {
	if !resourceName.MatchString(name) {
		return invalid("%s must be at most 40 lower-case letters, digits and hyphens, start with a letter and not end with a hyphen.", field)
	}
	return nil
}

func (s *Server) addCluster(n Name, sent object) (*cluster, error) {
	if err := checkName("Cluster.name", n.Cluster); err != nil {
		return nil, err
	}
	if !locationName.MatchString(n.Location) {
		return nil, invalid("Location %q does not exist.", n.Location)
	}
	if s.clusters[n.Project][n] != nil {
		return nil, alreadyExists(n)
	}
	version, err := resolveVersion(cmp.Or(tree.Text(sent, "initialClusterVersion"), "-"), defaultVersion)
	if err != nil {
		return nil, err
	}
	cl := &cluster{name: n, doc: tree.Clone(sent)}
	dropZeros("", cl.doc)
	pools, err := takeFirstPools(cl.doc)
	if err != nil {
		return nil, err
	}
	tree.Merge(cl.doc, object{
		"id": strings.ReplaceAll(fakeapi.UUID(s.Serial()), "-", ""), "createTime": s.Now().Format("2006-01-02T15:04:05+00:00"),
		"location": n.Location, "zone": n.Location, "initialClusterVersion": version, "currentMasterVersion": version,
	})
	setStatus(cl.doc, running, "")
	fillAtCreation(n, cl.doc)
	named, err := s.allocateRanges(n, cl.doc)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(allocateEndpoint(n, cl.doc), fillAutopilot(n, cl.doc), normaliseCluster(n, nil, cl.doc)); err != nil {
		return nil, err
	}
	for _, pool := range pools {
		if err := cl.addPool(pool.(object)); err != nil {
			return nil, err
		}
	}
	if s.clusters[n.Project] == nil {
		s.clusters[n.Project] = map[Name]*cluster{}
	}
	s.clusters[n.Project][n] = cl
	s.usersRanges = append(s.usersRanges, named...)
	return cl, nil
}

// takeFirstPools removes the fields that describe a new cluster's pools, and returns the pools.
func takeFirstPools(doc object) ([]any, error) {
	pools, config, count := tree.List(doc, "nodePools"), doc["nodeConfig"], doc["initialNodeCount"]
	delete(doc, "nodePools")
	delete(doc, "nodeConfig")
	switch {
	case pools != nil && (config != nil || count != nil):
		return nil, invalid("It's invalid to specify both cluster.initial_node_count or cluster.node_config and a node pool.")
	case pools != nil:
		return pools, nil
	case count == nil && !tree.IsTrue(doc, "autopilot.enabled"):
		return nil, invalid("Cluster.initial_node_count must be greater than zero.")
	}
	return []any{object{"name": "default-pool", "initialNodeCount": count, "config": config}}, nil
}

// fillAtCreation makes the choices that the service makes only once.
func fillAtCreation(n Name, doc object) {
	for field, collection := range map[string]string{"network": "global/networks/", "subnetwork": "regions/" + n.region() + "/subnetworks/"} {
		path := relativePath(cmp.Or(tree.Text(doc, field), "default"))
		if !strings.Contains(path, "/") {
			path = "projects/" + n.Project + "/" + collection + path
		}
		doc[field] = path[strings.LastIndex(path, "/")+1:]
		tree.Set(doc, "networkConfig."+field, path)
	}
	if fakeapi.Older("1.35", tree.Text(doc, "currentMasterVersion")) && !tree.IsTrue(doc, "autopilot.enabled") {
		tree.SetDefault(doc, "addonsConfig.dnsCacheConfig", object{"enabled": true})
	}
	tree.Set(doc, "addonsConfig.gcePersistentDiskCsiDriverConfig.enabled", true)
	zones := []any{n.Location}
	if !n.zonal() {
		zones = []any{n.Location + "-b", n.Location + "-c", n.Location + "-a"}
	}
	tree.SetDefault(doc, "locations", zones)
}

// relativePath turns a Compute Engine URL into its path.
func relativePath(url string) string {
	if _, path, found := strings.Cut(url, "/projects/"); found {
		return "projects/" + path
	}
	return url
}

func setStatus(doc object, status, message string) {
	tree.Merge(doc, object{"status": status, "statusMessage": nil, "conditions": nil})
	if message != "" {
		doc["statusMessage"], doc["conditions"] = message, []any{object{"message": message}}
	}
}
