package fakegke

import (
	"cmp"
	"slices"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi/tree"
)

func (s *Server) listPools(c *call) (any, error) {
	cl, _, err := s.find(c.target)
	if err != nil {
		return nil, err
	}
	return fakeapi.OmitEmpty(object{"nodePools": cl.showPools(c.version)}), nil
}

// findForPoolWrite is findIdle, but lets only Google write an Autopilot cluster's pools.
func (s *Server) findForPoolWrite(c *call, n Name) (*cluster, object, error) {
	cl, doc, err := s.findIdle(n)
	if err == nil && tree.IsTrue(cl.doc, "autopilot.enabled") && !c.byGoogle {
		err = invalid("Autopilot node pools cannot be accessed or modified.")
	}
	return cl, doc, err
}

func (s *Server) createPool(c *call) (any, error) {
	cl, _, err := s.findForPoolWrite(c, c.target.WithPool(""))
	if err != nil {
		return nil, err
	}
	if err := cl.addPool(tree.Child(c.Sent, "nodePool")); err != nil {
		return nil, err
	}
	pool := cl.pools[len(cl.pools)-1]
	return s.start(c, cl, work{takes: poolTakes, failed: func() { setStatus(pool, errored, failureMessage) }})
}

func (cl *cluster) addPool(sent object) error {
	name := tree.Text(sent, "name")
	if err := checkName("NodePool.name", name); err != nil {
		return err
	}
	if cl.poolIndex(name) >= 0 {
		return alreadyExists(cl.name.WithPool(name))
	}
	if err := checkManagedKeys(tree.Child(sent, "config.labels"), tree.List(sent, "config.taints")); err != nil {
		return err
	}
	pool := tree.Clone(sent)
	setStatus(pool, running, "")
	if err := cl.setPoolVersion(pool, cmp.Or(tree.Text(pool, "version"), "-")); err != nil {
		return err
	}
	if err := cl.normalisePool(nil, pool); err != nil {
		return err
	}
	cl.pools = append(cl.pools, pool)
	return nil
}

func (s *Server) deletePool(c *call) (any, error) {
	cl, _, err := s.findForPoolWrite(c, c.target)
	if err != nil {
		return nil, err
	}
	i := cl.poolIndex(c.target.Pool)
	return s.start(c, cl, work{takes: poolTakes, done: func() { cl.pools = slices.Delete(cl.pools, i, i+1) }})
}

// poolEdit changes pool, a copy of the stored pool, as a request asks.
type poolEdit func(cl *cluster, pool, sent object) error

func editsPool(edit poolEdit) func(*Server, *call) (any, error) {
	return func(s *Server, c *call) (any, error) { return s.editPool(c, c.target, c.Sent, edit) }
}

// editPool checks an edit at once, and stores it when its operation ends.
func (s *Server) editPool(c *call, n Name, sent object, edit poolEdit) (any, error) {
	cl, before, err := s.findForPoolWrite(c, n)
	if err != nil {
		return nil, err
	}
	pool := tree.Clone(before)
	if err := edit(cl, pool, tree.Clone(sent)); err != nil {
		return nil, err
	}
	if err := cl.normalisePool(before, pool); err != nil {
		return nil, err
	}
	c.editedPool = n.Pool
	return s.start(c, cl, work{takes: updateTakes, done: func() {
		setStatus(pool, tree.Text(before, "status"), tree.Text(before, "statusMessage"))
		cl.pools[cl.poolIndex(n.Pool)] = pool
	}})
}

func setSize(_ *cluster, pool, sent object) error {
	pool["initialNodeCount"] = sent["nodeCount"]
	return nil
}

func replaces(field string) poolEdit {
	return func(_ *cluster, pool, sent object) error {
		if sent[field] == nil {
			return invalid("%s must be specified.", field)
		}
		pool[field] = sent[field]
		return nil
	}
}

var (
	// An update replaces the field of the same name, in the pool or in its config.
	poolFields   = []string{"autoscaling", "locations", "upgradeSettings", "queuedProvisioning", "nodeDrainConfig"}
	configFields = []string{
		"accelerators", "bootDisk", "confidentialNodes", "containerdConfig", "diskType", "fastSocket", "gcfsConfig", "gvnic", "imageType",
		"kubeletConfig", "linuxNodeConfig", "loggingConfig", "machineType", "resourceManagerTags", "storagePools",
		"windowsNodeConfig", "workloadMetadataConfig",
	}
	// These fields come inside a wrapper, so that an empty value differs from an unset value.
	wrappedFields = map[string]string{"labels": "labels", "resourceLabels": "labels", "tags": "tags", "taints": "taints"}
	addressFields = []string{"name", "projectId", "zone", "clusterId", "nodePoolId", "etag"}
)

func updatePool(cl *cluster, pool, sent object) error {
	if err := cmp.Or(checkEtag(tree.Text(sent, "etag"), etag(pool)), checkManagedKeys(tree.Child(sent, "labels.labels"), tree.List(sent, "taints.taints"))); err != nil {
		return err
	}
	changes := slices.DeleteFunc(tree.Keys(sent), func(key string) bool { return slices.Contains(addressFields, key) || isZero(sent[key]) })
	if len(changes) == 0 {
		return invalid("At least one field must be specified in an update.")
	}
	for _, key := range changes {
		switch {
		case key == "nodeVersion":
			if err := cl.setPoolVersion(pool, tree.Text(sent, key)); err != nil {
				return err
			}
		case key == "diskSizeGb": // a string here, and a number in the pool
			tree.Set(pool, "config.diskSizeGb", tree.Integer(sent, key))
		case wrappedFields[key] != "":
			tree.Set(pool, "config."+key, tree.Get(sent, key+"."+wrappedFields[key]))
		case slices.Contains(configFields, key):
			tree.Set(pool, "config."+key, sent[key])
		case slices.Contains(poolFields, key):
			pool[key] = sent[key]
		default:
			return invalid("The sandbox does not serve updates of %s.", key)
		}
	}
	return nil
}
