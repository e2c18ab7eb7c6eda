package fakesql

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"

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
	names     []string                   // of instances, sorted
	deleted   map[string]json.RawMessage // last versions, for stale reads
	survivors []*backup                  // of deleted instances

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

	// Copied out of doc by store.
	region, version, state, primary string
	stopped                         bool
	backupStart                     string // "" when there are no daily backups
	backupsKept                     int

	*contents             // a replica shares its primary's
	running    *operation // only one runs at a time
	backups    []*backup  // oldest first
	nextBackup *fakeapi.Event
}

func (in *instance) path() string { return "projects/" + in.project.id + "/instances/" + in.name }

func (in *instance) engine() engine { return engineOf(in.version) }

func (in *instance) exists() bool { return in.project.instances[in.name] == in }

func (in *instance) serving() bool { return in.state == runnable && !in.stopped }

func (s *Server) add(in *instance, doc object) {
	p := in.project
	s.projects[p.id], p.instances[in.name] = p, in
	at, _ := slices.BinarySearch(p.names, in.name)
	p.names = slices.Insert(p.names, at, in.name)
	s.store(in, doc)
	if primary := p.instances[in.primary]; primary != nil {
		s.editReplicaNames(primary, func(names []any) []any { return append(names, in.name) })
	}
}

func (s *Server) remove(in *instance) {
	p := in.project
	s.detach(in)
	s.engine.Timetable().Cancel(in.nextBackup)
	delete(p.instances, in.name)
	at, _ := slices.BinarySearch(p.names, in.name)
	p.names = slices.Delete(p.names, at, at+1)
	p.deleted[in.name] = in.previous
}

// detach takes a replica off its primary's list.
func (s *Server) detach(in *instance) {
	if primary := in.project.instances[in.primary]; primary != nil {
		s.editReplicaNames(primary, func(names []any) []any {
			return slices.DeleteFunc(names, func(name any) bool { return name == in.name })
		})
	}
}

func (s *Server) editReplicaNames(primary *instance, edit func([]any) []any) {
	doc := tree.Parse(primary.doc)
	if doc["replicaNames"] = edit(tree.List(doc, "replicaNames")); len(tree.List(doc, "replicaNames")) == 0 {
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
	in.previous, in.doc = in.doc, fakeapi.Marshal(stamp(doc))
	in.region, in.version, in.state = tree.Text(doc, "region"), tree.Text(doc, "databaseVersion"), tree.Text(doc, "state")
	in.primary = unqualified(tree.Text(doc, "masterInstanceName"))
	in.stopped = tree.Text(doc, "settings.activationPolicy") == "NEVER"
	in.backupsKept = tree.Integer(doc, backupConfig+"backupRetentionSettings.retainedBackups")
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

// find returns the instance that a call is aimed at.
func (s *Server) find(c *call) (*instance, error) {
	in := c.project.instances[c.instance]
	if in == nil {
		return nil, errNoInstance
	}
	if slices.Contains(s.unreachable, in.region) {
		return nil, fakeapi.Reasonf(http.StatusServiceUnavailable, "backendError", "The region %s is unreachable.", in.region)
	}
	return in, nil
}

// findIdle is find for a call that starts an operation.
func (s *Server) findIdle(c *call) (*instance, error) {
	in, err := s.find(c)
	if err == nil && in.running != nil {
		return nil, errBusy
	}
	return in, err
}

// findServing is find for a call that needs the database engine to be up.
func (s *Server) findServing(c *call) (*instance, error) {
	find := s.findIdle
	if c.Method == http.MethodGet {
		find = s.find
	}
	in, err := find(c)
	if err == nil && !in.serving() {
		return nil, errNotRunning
	}
	return in, err
}

// findWritable is find for a call that changes what is inside an instance.
func (s *Server) findWritable(c *call) (*instance, error) {
	in, err := s.findServing(c)
	if err == nil && in.primary != "" {
		return nil, invalid("The requested operation is not valid for a replica instance.")
	}
	return in, err
}
