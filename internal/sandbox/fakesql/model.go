package fakesql

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi/tree"
)

const (
	runnable      = "RUNNABLE"
	pendingCreate = "PENDING_CREATE"
	pendingDelete = "PENDING_DELETE"
	failed        = "FAILED"
)

type project struct {
	id        string
	instances map[string]*instance
	deleted   map[string]json.RawMessage // last versions, for stale reads
	retained  []*backup                  // the backups of deleted instances
	vault     []*backup                  // the daily backups of instances on the enhanced tier

	operations   []*operation // oldest first
	byName       map[string]*operation
	byInstanceID map[string][]*operation
}

// project returns a project, which the server keeps only once it has an instance.
func (s *Server) project(id string) *project {
	if p := s.projects[id]; p != nil {
		return p
	}
	return &project{
		id: id, instances: map[string]*instance{}, deleted: map[string]json.RawMessage{},
		byName: map[string]*operation{}, byInstanceID: map[string][]*operation{},
	}
}

type instance struct {
	project *project
	name    string
	// The resource is kept encoded, since it is read far more than written.
	doc, previous json.RawMessage

	// The store method copies these fields out of doc.
	region, version, state, primary string
	stopped                         bool
	backupStart                     string // "" when there are no daily backups
	backupsKept                     int
	logDays                         int // 0 without point-in-time recovery
	enhanced                        bool

	*contents             // a replica shares its primary's
	running    *operation // only one runs at a time
	backups    []*backup  // oldest first
	nextBackup fakeapi.Event
	log        []recoveryPoint // oldest first
	deleting   time.Time
}

func instancePath(project, name string) string { return "projects/" + project + "/instances/" + name }

func (in *instance) path() string { return instancePath(in.project.id, in.name) }

func (in *instance) engine() engine { return engineOf(in.version) }

func (in *instance) exists() bool { return in.project.instances[in.name] == in }

func (in *instance) serving() bool { return in.state == runnable && !in.stopped }

func (s *Server) add(in *instance, doc object) {
	p := in.project
	s.projects[p.id], p.instances[in.name] = p, in
	s.store(in, doc)
	s.setAttached(in, true)
}

func (s *Server) remove(in *instance) {
	s.setAttached(in, false)
	s.Cancel(in.nextBackup)
	delete(in.project.instances, in.name)
	in.project.deleted[in.name] = in.previous
}

// setAttached adds a replica to its primary's replicaNames, or removes it. It does nothing for any other instance.
func (s *Server) setAttached(in *instance, attached bool) {
	primary := in.project.instances[in.primary]
	if primary == nil {
		return
	}
	doc := tree.Parse(primary.doc)
	names := tree.List(doc, "replicaNames")
	if attached {
		names = append(names, in.name)
	} else {
		names = slices.DeleteFunc(names, func(name any) bool { return name == in.name })
	}
	doc["replicaNames"] = names
	if len(names) == 0 {
		delete(doc, "replicaNames")
	}
	bumpSettingsVersion(doc)
	s.store(primary, doc)
}

func bumpSettingsVersion(doc object) {
	tree.Set(doc, "settings.settingsVersion", strconv.Itoa(tree.Integer(doc, "settings.settingsVersion")+1))
}

// store makes doc the current version of an instance.
func (s *Server) store(in *instance, doc object) {
	in.previous, in.doc = in.doc, fakeapi.Marshal(withEtag(doc))
	in.region, in.version, in.state = tree.Text(doc, "region"), tree.Text(doc, "databaseVersion"), tree.Text(doc, "state")
	in.primary = unqualified(tree.Text(doc, "masterInstanceName"))
	in.stopped = tree.Text(doc, "settings.activationPolicy") == "NEVER"
	in.backupsKept = tree.Integer(doc, backupConfig+"backupRetentionSettings.retainedBackups")
	in.enhanced, in.logDays = tree.Text(doc, backupConfig+"backupTier") == enhanced, 0
	if own, _ := logSwitches(in.engine()); tree.IsTrue(doc, backupConfig+own) && tree.IsTrue(doc, backupConfig+"enabled") && !in.enhanced {
		in.logDays = tree.Integer(doc, backupConfig+"transactionLogRetentionDays")
	}
	start := ""
	if tree.IsTrue(doc, backupConfig+"enabled") {
		start = tree.Text(doc, backupConfig+"startTime")
	}
	if start != in.backupStart {
		in.backupStart = start
		s.scheduleBackup(in)
	}
}

func (s *Server) setState(in *instance, state string) {
	doc := tree.Parse(in.doc)
	doc["state"] = state
	s.store(in, doc)
}

// precondition is what a call requires of its target instance. Each precondition includes the earlier ones.
type precondition int

const (
	reachable  precondition = iota // it exists, and its region answers
	idle                           // no operation runs, unless the call only reads
	serving                        // the database engine is up
	notReplica                     // its databases and users can be changed
)

// find returns a call's target instance, or the error for the first precondition that the instance fails.
func (s *Server) find(c *call, requires precondition) (*instance, error) {
	switch in := c.project.instances[c.instance]; {
	case in == nil:
		return nil, errNoInstance
	case slices.Contains(s.unreachable, in.region):
		return nil, fakeapi.Reasonf(http.StatusServiceUnavailable, "backendError", "The region %s is unreachable.", in.region)
	case requires >= idle && in.running != nil && c.Method != http.MethodGet:
		return nil, errBusy
	case requires >= serving && !in.serving():
		return nil, errNotRunning
	case requires >= notReplica && in.primary != "":
		return nil, invalid("The requested operation is not valid for a replica instance.")
	default:
		return in, nil
	}
}

type object = tree.Object

// dropBlanks removes empty strings, which the service takes for unset.
func dropBlanks(o object) {
	for key, value := range o {
		if value == "" {
			delete(o, key)
		} else if nested, ok := value.(object); ok && key != "userLabels" {
			dropBlanks(nested)
		}
	}
}

// withoutSecrets returns a copy that is fit to store, return or log.
func withoutSecrets(o object) object {
	if o == nil {
		return nil
	}
	safe := make(object, len(o))
	for key, value := range o {
		if nested, ok := value.(object); ok && key != "userLabels" {
			value = withoutSecrets(nested)
		}
		if key != "password" && key != "rootPassword" && key != "clientKey" {
			safe[key] = value
		}
	}
	return safe
}

// withEtag gives a resource the etag of its content.
func withEtag(o object) object {
	delete(o, "etag")
	o["etag"] = fakeapi.Digest(fakeapi.Marshal(o))
	return o
}
