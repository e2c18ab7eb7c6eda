package fakesql

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi/tree"
)

// A new instance gets only what Google documents as carried over. A setting that is in doubt is not copied.
var (
	notCloned   = []string{"locationPreference", "backupConfiguration", "maintenanceWindow", "denyMaintenancePeriods", "activationPolicy"}
	notRestored = append([]string{"databaseFlags"}, notCloned...)
)

// clearable has the names that gcloud sends in restoreInstanceClearOverridesFieldNames, and the fields that they clear.
var clearable = map[string]string{
	"settings.ip_configuration.private_network":    ipConfig + "privateNetwork",
	"settings.active_directory_config":             "settings.activeDirectoryConfig",
	"settings.active_directory_config.dns_servers": "settings.activeDirectoryConfig.dnsServers",
	"disk_encryption_config":                       "diskEncryptionConfiguration",
}

// restoreToNew creates the call's target instance from a backup, with the request's overrides.
func (s *Server) restoreToNew(c *call, b *backup, w work) (any, error) {
	source := tree.Parse(b.source)
	if s.overridesIgnored {
		return s.startCopy(c, source, nil, nil, b.contents, w)
	}
	for _, name := range tree.List(c.Sent, "restoreInstanceClearOverridesFieldNames") {
		path := clearable[fmt.Sprint(name)]
		if path == "" {
			return nil, invalid("The sandbox cannot clear the field %v.", name)
		}
		tree.Set(source, path, nil)
	}
	return s.startCopy(c, source, notRestored, tree.Child(c.Sent, "restoreInstanceSettings"), b.contents, w)
}

// startCopy creates the call's target instance as a copy of source, without the settings in leftOut.
func (s *Server) startCopy(c *call, source object, leftOut []string, overrides object, data *contents, w work) (any, error) {
	if err := s.checkKey(source); err != nil {
		return nil, err
	}
	sent := tree.Pick(source, "region", "databaseVersion", "diskEncryptionConfiguration", "settings")
	for _, key := range leftOut {
		tree.Set(sent, "settings."+key, nil)
	}
	tree.Merge(sent, overrides)
	sent["name"] = c.instance
	in, doc, err := s.newInstance(c.project, sent)
	if err != nil {
		return nil, err
	}
	s.rewrite(doc, overrides)
	in.contents = data.snapshot()
	return s.startCreation(c, in, doc, w)
}

func (s *Server) restoreBackup(c *call) (any, error) {
	b, err := s.backupToRestore(c)
	if err != nil {
		return nil, err
	}
	if err := s.checkKey(tree.Parse(b.source)); err != nil {
		return nil, err
	}
	w := work{kind: "RESTORE_VOLUME", takes: restoreTakes, backupID: b.id}
	if c.project.instances[c.instance] == nil && c.Sent["restoreBackupContext"] == nil {
		return s.restoreToNew(c, b, w)
	}
	in, err := s.find(c, notReplica)
	if err != nil {
		return nil, err
	}
	if tree.Parse(in.doc)["replicaNames"] != nil {
		return nil, invalid("An instance with replicas cannot be restored. Delete its replicas first.")
	}
	if majorVersion(b.version) != majorVersion(in.version) {
		return nil, invalid("The backup is of %s, and the instance is %s.", b.version, in.version)
	}
	w.done = func() { in.contents, in.log = b.contents.snapshot(), nil }
	return s.start(c, in, w)
}

func (s *Server) backupToRestore(c *call) (b *backup, err error) {
	switch context := tree.Child(c.Sent, "restoreBackupContext"); {
	case tree.Text(c.Sent, "backup") != "":
		b, err = s.findBackup(tree.Text(c.Sent, "backup"))
	case tree.Text(c.Sent, "backupdrBackup") != "":
		b, err = backupNamed(tree.Text(c.Sent, "backupdrBackup"), (*backup).vaultName, c.project.vault)
	case context == nil:
		return nil, required("backup, backupdrBackup or restoreBackupContext")
	default:
		p := s.project(cmp.Or(tree.Text(context, "project"), c.project.id))
		source := p.instances[cmp.Or(tree.Text(context, "instanceId"), c.instance)]
		if source == nil {
			return nil, errNoInstance
		}
		b, err = backupNamed(tree.Text(context, "backupRunId"), (*backup).runID, source.backups)
	}
	if err == nil && b.status != successful {
		return nil, invalid("The backup is %s, and only a successful one can be restored.", b.status)
	}
	return b, err
}

// recoveryPoint is an instance's contents from a given time until the next point in its log.
type recoveryPoint struct {
	at time.Time
	*contents
}

// addRecoveryPoint records the instance's current contents, if point-in-time recovery is on.
func (in *instance) addRecoveryPoint(now time.Time) {
	if in.logDays == 0 {
		in.log = nil
		return
	}
	in.log = append(in.log, recoveryPoint{now, in.snapshot()})
	for len(in.log) > 1 && in.log[1].at.Before(in.earliest(now)) {
		in.log = in.log[1:]
	}
}

func (in *instance) earliest(now time.Time) time.Time {
	return slices.MaxFunc([]time.Time{in.log[0].at, now.AddDate(0, 0, -in.logDays)}, time.Time.Compare)
}

// findWithLogs returns an instance that has logs, and their latest time. deleted is its deletion time, or "" if it exists.
func (s *Server) findWithLogs(c *call, deleted string) (in *instance, latest time.Time, err error) {
	if deleted == "" {
		in, err = s.find(c, reachable)
		latest = s.Now()
	} else {
		at, _ := time.Parse(time.RFC3339Nano, deleted) // a time that does not parse matches no instance
		err = errNoInstance
		for _, b := range c.project.backups(s.Now()) {
			if b.instance == c.instance && b.orphaned.Truncate(time.Microsecond).Equal(at) && b.logs != nil {
				in, latest, err = b.logs, b.logs.deleting, nil
			}
		}
	}
	if err == nil && (in.log == nil || in.earliest(s.Now()).After(latest)) {
		err = invalid("Point-in-time recovery is not enabled for the instance, or its logs have expired.")
	}
	return in, latest, err
}

func (s *Server) getRecoveryTimes(c *call) (any, error) {
	in, latest, err := s.findWithLogs(c, c.Query("sourceInstanceDeletionTime"))
	if err != nil {
		return nil, err
	}
	return object{
		"kind": "sql#getLatestRecoveryTime", "earliestRecoveryTime": fakeapi.Timestamp(in.earliest(s.Now())), "latestRecoveryTime": fakeapi.Timestamp(latest),
	}, nil
}

// cloneSource returns the instance to clone, and its contents at the requested time.
func (s *Server) cloneSource(c *call, context object) (*instance, *contents, error) {
	deleted := tree.Text(context, "sourceInstanceDeletionTime")
	if context["pointInTime"] == nil && deleted == "" {
		in, err := s.find(c, notReplica)
		if err != nil {
			return nil, nil, err
		}
		return in, in.contents, nil
	}
	in, latest, err := s.findWithLogs(c, deleted)
	if err != nil {
		return nil, nil, err
	}
	point, err := time.Parse(time.RFC3339Nano, tree.Text(context, "pointInTime"))
	if earliest := in.earliest(s.Now()); err != nil || point.Before(earliest) || point.After(latest) {
		return nil, nil, invalid("pointInTime must be from %s to %s.", fakeapi.Timestamp(earliest), fakeapi.Timestamp(latest))
	}
	later := sort.Search(len(in.log), func(i int) bool { return in.log[i].at.After(point) })
	return in, in.log[later-1].contents, nil
}

func (s *Server) cloneInstance(c *call) (any, error) {
	context := tree.Child(c.Sent, "cloneContext")
	source, data, err := s.cloneSource(c, context)
	if err != nil {
		return nil, err
	}
	if context["databaseNames"] != nil {
		return nil, invalid("The sandbox clones only whole instances, as Cloud SQL does for MySQL and PostgreSQL.")
	}
	c.instance = tree.Text(context, "destinationInstanceName")
	return s.startCopy(c, tree.Parse(source.doc), notCloned, nil, data, work{kind: "CLONE", takes: restoreTakes})
}

func (b *backup) vaultName() string {
	return "projects/" + b.project + "/locations/us-central1/backupVaults/sandbox/dataSources/" + b.instance + "/backups/" + b.uid
}

// listVault is Backup and DR's list of a project's backups.
func (*Server) listVault(c *call) (any, error) {
	var backups []object
	for _, b := range slices.Backward(c.project.vault) {
		backups = append(backups, b.showInVault())
	}
	return object{"backups": backups}, nil
}

func (*Server) getVaultBackup(c *call) (any, error) {
	b, err := backupNamed(c.target(), (*backup).vaultName, c.project.vault)
	if err != nil {
		return nil, err
	}
	return b.showInVault(), nil
}

func (b *backup) showInVault() object {
	return object{
		"name": b.vaultName(), "state": "ACTIVE", "consistencyTime": fakeapi.Timestamp(b.started),
		"cloudSqlInstanceBackupProperties": object{"sourceInstance": instancePath(b.project, b.instance)},
	}
}
