package fakesql

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	sqladmin "google.golang.org/api/sqladmin/v1"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi/tree"
)

// The API shows each backup twice: as a backup run under its instance, and as a backup under the project.

var errNoBackup = fakeapi.Reasonf(http.StatusNotFound, "backupRunDoesNotExist", "The backup run does not exist.")

func (b *backup) position() int64 { return b.id }

func (b *backup) name() string { return "projects/" + b.project + "/backups/" + b.uid }

func (b *backup) runID() string { return strconv.FormatInt(b.id, 10) }

func (b *backup) runPath() string {
	return instancePath(b.project, b.instance) + "/backupRuns/" + b.runID()
}

func (b *backup) failure() *sqladmin.OperationError {
	if b.status != failed {
		return nil
	}
	return internalError()
}

func (b *backup) showRun() *sqladmin.BackupRun {
	return &sqladmin.BackupRun{
		Kind: "sql#backupRun", Id: b.id, Instance: b.instance, SelfLink: link("v1beta4", b.runPath()),
		Type: b.kind, Status: b.status, Description: b.description, Error: b.failure(),
		BackupKind: "SNAPSHOT", DatabaseVersion: b.version,
		WindowStartTime: fakeapi.Timestamp(b.window), EnqueuedTime: fakeapi.Timestamp(b.window),
		StartTime: fakeapi.Timestamp(b.started), EndTime: fakeapi.Timestamp(b.ended),
	}
}

func (b *backup) show() *sqladmin.Backup {
	return &sqladmin.Backup{
		Kind: "sql#backup", Name: b.name(), Instance: b.instance, SelfLink: link("v1beta4", b.name()), BackupRun: b.runPath(),
		Type: b.kind, State: b.status, Description: b.description, Error: b.failure(),
		BackupKind: "SNAPSHOT", DatabaseVersion: b.version,
		BackupInterval: &sqladmin.Interval{StartTime: fakeapi.Timestamp(b.started), EndTime: fakeapi.Timestamp(b.ended)},
		KmsKey:         b.encryption(keyPath), KmsKeyVersion: b.encryption(versionPath),
		InstanceDeletionTime: fakeapi.Timestamp(b.orphaned), ExpiryTime: fakeapi.Timestamp(b.expires),
	}
}

// backupNamed finds a backup by any of the names that it has.
func backupNamed(name string, nameOf func(*backup) string, among []*backup) (*backup, error) {
	for _, b := range among {
		if nameOf(b) == name {
			return b, nil
		}
	}
	return nil, errNoBackup
}

// findBackup returns the backup of a full name.
func (s *Server) findBackup(name string) (*backup, error) {
	id, _, _ := strings.Cut(strings.TrimPrefix(name, "projects/"), "/")
	return backupNamed(name, (*backup).name, s.project(id).backups(s.Now()))
}

func (s *Server) listBackupRuns(c *call, in *instance) (any, error) {
	page, next, err := newestFirst(c, "maxResults", in.backups, (*backup).position, (*backup).showRun)
	return listing("sql#backupRunsList", page, next), err
}

func (s *Server) getBackupRun(c *call, in *instance) (any, error) {
	b, err := backupNamed(c.PathValue("id"), (*backup).runID, in.backups)
	if err != nil {
		return nil, err
	}
	return b.showRun(), nil
}

func (s *Server) insertBackupRun(c *call, in *instance) (any, error) {
	b := s.newBackup(in, "ON_DEMAND", tree.Text(c.Sent, "description"))
	b.begin(in, s.Now())
	c.Fault.FailOperation = c.Fault.FailOperation || s.backupsFail
	return s.start(c, in, work{
		kind: "BACKUP_VOLUME", takes: backupTakes, backupID: b.id,
		done:   func() { b.end(successful, s.Now()) },
		failed: func() { b.end(failed, s.Now()) },
	})
}

func (s *Server) deleteBackupRun(c *call, in *instance) (any, error) {
	b, err := backupNamed(c.PathValue("id"), (*backup).runID, in.backups)
	if err != nil {
		return nil, err
	}
	return s.startBackupDeletion(c, in, &in.backups, b)
}

var filterTerm = regexp.MustCompile(`^(instance|type)\s*[:=]\s*"?([\w-]+)"?$`)

func (s *Server) listBackups(c *call) (any, error) {
	backups := slices.DeleteFunc(c.project.backups(s.Now()), func(b *backup) bool { return b.status == skipped || slices.Contains(s.unreachable, b.region) })
	if filter := c.Query("filter"); filter != "" {
		for term := range strings.SplitSeq(filter, " AND ") {
			m := filterTerm.FindStringSubmatch(strings.TrimSpace(term))
			if m == nil {
				return nil, invalid("The sandbox filters backups only by instance:NAME and type:TYPE, joined by AND.")
			}
			field, wanted := m[1], m[2]
			backups = slices.DeleteFunc(backups, func(b *backup) bool {
				return map[string]string{"instance": b.instance, "type": b.kind}[field] != wanted
			})
		}
	}
	page, next, err := newestFirst(c, "pageSize", backups, (*backup).position, (*backup).show)
	return &sqladmin.ListBackupsResponse{Backups: page, NextPageToken: next, Warnings: s.warnings()}, err
}

func (s *Server) getBackup(c *call) (any, error) {
	b, err := s.findBackup(c.target())
	if err != nil {
		return nil, err
	}
	return b.show(), nil
}

func (s *Server) deleteBackup(c *call) (any, error) {
	b, err := s.findBackup(c.target())
	if err != nil {
		return nil, err
	}
	c.instance = b.instance
	if !b.orphaned.IsZero() {
		// The operation must keep no instance busy, even a later one of the same name, so it runs on a placeholder.
		return s.startBackupDeletion(c, &instance{project: c.project, name: b.instance}, &c.project.retained, b)
	}
	in := c.project.instances[b.instance]
	return s.startBackupDeletion(c, in, &in.backups, b)
}

// startBackupDeletion takes b out of the list that holds it when the operation ends.
func (s *Server) startBackupDeletion(c *call, in *instance, held *[]*backup, b *backup) (any, error) {
	if in.running != nil || b.status == enqueued {
		return nil, errBusy
	}
	return s.start(c, in, work{kind: "DELETE_BACKUP", takes: updateTakes, backupID: b.id, done: func() {
		*held = slices.DeleteFunc(*held, func(other *backup) bool { return other == b })
	}})
}
