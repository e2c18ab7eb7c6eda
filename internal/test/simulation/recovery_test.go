package simulation

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
)

// keepBackups gives orders backups that outlive it, and has people take and delete some, and tear it down as Terraform does.
func (s *sim) keepBackups() {
	s.keeps = object{"retainBackupsOnDelete": s.chance(0.8), "backupConfiguration": object{"enabled": true, "startTime": "12:30", "pointInTimeRecoveryEnabled": s.chance(0.5)}}
	s.schedule(time.Second, s.backUp)
	for range 4 {
		s.schedule(2*time.Minute+s.upTo(30*time.Minute), pick(s, s.backUp, s.deleteNewestBackup, s.tearDown, s.tearDown,
			func() { s.delete(shop) }, func() { s.recreate(orders) }, func() { s.deleteAndRemake(pick(s, shop, carts)) }))
	}
	if s.chance(0.8) {
		s.schedule(s.upTo(3*time.Minute), pick(s,
			func() { s.excuseSomehow(pick(s, shop, shop, carts)) },
			func() { s.announceSomehow(shop) },
			func() { s.ruleForAWhile(routine, shop, person, robot) },
			func() { s.ruleForAWhile(routine, anyOfKind(shop), person, robot) },
			func() { s.ruleForAWhile(routine, "sql/*/*/backups/*", person) },
		))
	}
}

func (s *sim) backUp() { s.call(person, http.MethodPost, urlOf(orders)+"/backupRuns", object{}) }

func (s *sim) tearDown() {
	s.delete(shop)
	s.schedule(time.Minute, func() { s.call(robot, http.MethodDelete, urlOf(orders)+"?enableFinalBackup=true", nil) })
}

func (s *sim) deleteNewestBackup() {
	if backups := s.backups(); len(backups) > 0 {
		s.backupNames[path.Base(backups[0].BackupRun)] = path.Base(backups[0].Name)
		s.call(person, http.MethodDelete, "/v1/"+backups[0].Name, nil)
	}
}

type backup struct {
	Name, BackupRun, Instance string
	Interval                  struct{ StartTime, EndTime time.Time } `json:"backupInterval"`
}

func (s *sim) backups() []backup {
	reply := httptest.NewRecorder()
	s.sql.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/v1/projects/"+project+"/backups", nil))
	var list struct{ Backups []backup }
	check(json.Unmarshal(reply.Body.Bytes(), &list))
	return list.Backups
}

// untrueWaysBack holds each recovery that is on offer against what the cloud would really restore.
func (s *sim) untrueWaysBack() (untrue []violation) {
	verdicts, keys := s.verdicts(), s.open(isDeletionAlert)
	for _, key := range keys {
		alert := s.alerts[key]
		way := alert.Deletion.Recovery
		if way == nil {
			continue
		}
		s.saw["the route "+string(way.Route)]++
		// An alert with no operation may be about any of several deletions, and need be true of only one.
		var faults []string
		for _, v := range verdicts {
			if s.tellsOf(alert, v.deletion) {
				faults = append(faults, s.faultIn(*way, v, verdicts))
			}
		}
		if len(faults) > 0 && !slices.Contains(faults, "") && s.keptUp(key) {
			untrue = append(untrue, violation{trueRecovery, key + " " + strings.Join(faults, ", or ") + s.account(verdicts, keys)})
		}
	}
	return untrue
}

// dropsIn returns the databases' deletions that belong to a loss: a database's own, or those in the hour before its instance's.
func dropsIn(loss verdict, verdicts []verdict) []verdict {
	return slices.DeleteFunc(slices.Clone(verdicts), func(drop verdict) bool {
		return drop.kind != cloudsql.Database || drop.operation != loss.operation && !loss.follows(drop.deletion)
	})
}

func (s *sim) faultIn(way cloud.Recovery, loss verdict, verdicts []verdict) string {
	for _, b := range way.Backups {
		if _, _, exists := s.sql.BackupContents(b.Name); !exists {
			return "lists a backup that has gone: " + b.Name
		}
	}
	switch {
	case way.Route == "":
		return "still cannot tell what is left"
	case loss.kind != cloudsql.Instance && loss.kind != cloudsql.Database:
		return ""
	case way.Route == cloud.NoRoute:
		return s.faultInNone(way, loss, verdicts)
	}
	databases, instance, moment, exists := s.restored(way, loss.root)
	switch {
	case !exists:
		return "offers what does not exist: " + way.Command
	case instance != loss.instance:
		return fmt.Sprintf("offers the data of the instance from %s, not %s", instance, loss.instance)
	case s.live(path.Base(way.Target)) != nil:
		return "would overwrite " + way.Target
	}
	for _, drop := range dropsIn(loss, verdicts) {
		if loss.isRoot() && s.unusedAnnouncement(drop.deletion, verdicts) != nil {
			// It was announced by its own name, and so was meant to go.
			continue
		}
		if loss.isRoot() && !drop.owed() {
			s.saw["an excused drop before its instance"]++
		}
		switch made := s.creationOf(drop.ref, drop.at).at; {
		case moment.After(drop.at), moment.After(made) && !slices.Contains(databases, path.Base(drop.ref)):
			return fmt.Sprintf("offers the data of %s, after %s was dropped: %s", shown(moment), drop.ref, way.Command)
		case moment.Before(made) && !loss.isRoot() && !s.mayPredate(way):
			return fmt.Sprintf("offers the data of %s, before %s was made, and does not say so: %s", shown(moment), drop.ref, way.Command)
		}
	}
	return ""
}

// restored returns what the route would bring back, of which instance, and as of when.
func (s *sim) restored(way cloud.Recovery, name string) (databases []string, instance string, moment time.Time, exists bool) {
	if way.Route == cloud.PointInTime {
		clone := object{"pointInTime": way.RestoresTo.Format(time.RFC3339)}
		if !way.SourceDeleted.IsZero() {
			clone["sourceInstanceDeletionTime"] = way.SourceDeleted.Format(time.RFC3339Nano)
		}
		databases, instance, exists = s.sql.CloneContents(project, name, clone)
		return databases, instance, way.RestoresTo, exists
	}
	for _, b := range s.backups() {
		if b.Name == way.Backup {
			moment = b.Interval.StartTime
		}
	}
	databases, instance, exists = s.sql.BackupContents(way.Backup)
	return databases, instance, moment, exists
}

// faultInNone looks for a backup that has all that Holdfast could have taken to be lost.
func (s *sim) faultInNone(way cloud.Recovery, loss verdict, verdicts []verdict) string {
	for _, b := range s.backups() {
		lacks := func(drop verdict) bool {
			if b.Interval.StartTime.After(s.creationOf(drop.ref, drop.at).at) && b.Interval.EndTime.Before(drop.at) {
				return false
			}
			meantToGo := loss.isRoot() && !drop.owed() && drop.excuses[0].announces(drop.deletion)
			return !meantToGo || s.unprovable(drop, verdicts)
		}
		_, instance, exists := s.sql.BackupContents(b.Name)
		ofTheLoss := exists && instance == loss.instance && b.Instance == loss.root
		if ofTheLoss && !slices.ContainsFunc(dropsIn(loss, verdicts), lacks) && !s.untimedLoss(way, loss.deletion) {
			return "says that nothing is left, yet there is " + b.Name
		}
	}
	return ""
}
