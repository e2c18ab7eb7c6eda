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
	"github.com/holdfast/holdfast/internal/core/state"
)

// anyBackup stands for the id in a backup's REF.
const anyBackup = "/backups/"

// keepBackups gives orders backups that outlive it, and has people take and delete some, and tear it down as Terraform does.
func (s *sim) keepBackups() {
	s.keeps = object{"retainBackupsOnDelete": s.chance(0.8), "backupConfiguration": object{"enabled": true, "startTime": "12:30", "pointInTimeRecoveryEnabled": s.chance(0.5)}}
	s.schedule(time.Second, s.backUp)
	for range 4 {
		s.schedule(2*time.Minute+s.upTo(30*time.Minute), pick(s, s.backUp, s.deleteNewestBackup, s.tearDown, s.tearDown,
			func() { s.delete(shop) }, func() { s.recreate(orders) }))
	}
}

func (s *sim) backUp() { s.call(person, http.MethodPost, urlOf(orders)+"/backupRuns", object{}) }

func (s *sim) tearDown() {
	s.delete(shop)
	s.schedule(time.Minute, func() { s.call(robot, http.MethodDelete, urlOf(orders)+"?enableFinalBackup=true", nil) })
}

func (s *sim) deleteNewestBackup() {
	if backups := s.backups(); len(backups) > 0 {
		s.call(person, http.MethodDelete, "/v1/"+backups[0].Name, nil)
	}
}

type backup struct {
	Name     string
	Interval struct{ EndTime time.Time } `json:"backupInterval"`
}

func (s *sim) backups() []backup {
	reply := httptest.NewRecorder()
	s.sql.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/v1/projects/"+project+"/backups", nil))
	var list struct{ Backups []backup }
	check(json.Unmarshal(reply.Body.Bytes(), &list))
	return list.Backups
}

// lossesIn returns the deletions that an alert may be about: one, unless no entry or operation told which.
func (s *sim) lossesIn(alert state.Alert) []deletion {
	losses := slices.DeleteFunc(slices.Clone(s.deletions), func(d deletion) bool { return d.ref != alert.String() || s.outcome(d.operation) != "succeeded" })
	if i := slices.IndexFunc(losses, func(d deletion) bool { return d.operation == alert.Deletion.Operation }); i >= 0 {
		return losses[i : i+1]
	}
	return losses
}

// lostBy is the database that a deletion took, or that went ahead of its instance without anyone meaning it to.
func (s *sim) lostBy(d deletion) (database string, at time.Time) {
	for _, child := range s.deletions {
		if child.ref == shop && child.instance == d.instance && s.outcome(child.operation) == "succeeded" {
			if child == d || !s.isAnnounced(child) {
				return path.Base(shop), child.at
			}
			return "", d.at
		}
	}
	if d.ref == refOf(orders) && !d.at.After(s.deletionOfFirst()) {
		return path.Base(shop), d.at
	}
	return "", d.at
}

// deletionOfFirst is when the first orders, the only one that was given a database, was deleted.
func (s *sim) deletionOfFirst() time.Time {
	return s.deletions[slices.IndexFunc(s.deletions, func(d deletion) bool { return d.ref == refOf(orders) && s.outcome(d.operation) == "succeeded" })].at
}

// untrueWaysBack holds each way back that is on offer against what the cloud would really restore.
func (s *sim) untrueWaysBack() (untrue []violation) {
	for _, key := range s.open(func(alert state.Alert) bool {
		return alert.Type == state.UnexpectedDeletion && alert.Deletion.Recovery != nil && (alert.String() == refOf(orders) || alert.String() == shop)
	}) {
		alert := s.alerts[key]
		faults := []string{}
		for _, d := range s.lossesIn(alert) {
			faults = append(faults, s.faultIn(*alert.Deletion.Recovery, d))
		}
		if len(faults) > 0 && !slices.Contains(faults, "") && !s.damage.inFamily(orders) && s.resolvable(key) {
			untrue = append(untrue, violation{trueWayBack, key + " " + strings.Join(faults, ", or ")})
		}
	}
	return untrue
}

func (s *sim) faultIn(way cloud.Recovery, d deletion) string {
	database, lostAt := s.lostBy(d)
	s.saw["the route "+string(way.Route)]++
	databases, instance, exists := s.sql.Holds(way.Backup)
	switch way.Route {
	case "":
		return "still cannot tell what is left"
	case cloud.NoRoute:
		for _, b := range s.backups() {
			databases, instance, exists = s.sql.Holds(b.Name)
			if exists && instance == d.instance && b.Interval.EndTime.Before(lostAt) && (database == "" || slices.Contains(databases, database)) && !way.Has(cloud.Untimed) {
				return "says that nothing is left, yet there is " + b.Name
			}
		}
		return ""
	case cloud.PointInTime:
		clone := object{"pointInTime": way.RestoresTo.Format(time.RFC3339)}
		if !way.SourceDeleted.IsZero() {
			clone["sourceInstanceDeletionTime"] = way.SourceDeleted.Format(time.RFC3339Nano)
		}
		databases, instance, exists = s.sql.Held(project, orders, clone)
	}
	switch {
	case !exists:
		return "offers what does not exist: " + way.Command
	case instance != d.instance:
		return fmt.Sprintf("offers the data of the instance from %s, not %s", instance, d.instance)
	case database != "" && !slices.Contains(databases, database):
		return "offers what lacks the database: " + way.Command
	case s.live(path.Base(way.Target)) != nil:
		return "would overwrite " + way.Target
	}
	return ""
}
