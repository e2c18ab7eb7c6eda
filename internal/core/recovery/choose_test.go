package recovery

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
)

var (
	noon   = time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)
	orders = resource.Ref{Kind: cloudsql.Instance, Project: "p", Name: "orders"}
)

func at(minutes int) time.Time { return noon.Add(time.Duration(minutes) * time.Minute) }

// taken is a backup that began so many minutes after noon, of the instance that was deleted at noon.
func taken(name, kind string, minutes int) cloud.Backup {
	return cloud.Backup{Name: name, Type: kind, Outcome: audit.Succeeded, Began: at(minutes), Time: at(minutes + 1), Orphaned: noon}
}

func TestChoose(t *testing.T) {
	daily, final := taken("daily", cloud.Automated, -600), taken("final", cloud.Final, 0)
	logs := cloud.Span{Earliest: at(-599), Latest: at(-3)}
	dropped := func(l *Loss) {
		l.Ref, l.LastGoodAt, l.Source.Gone = orders.Child(cloudsql.Database, "shop"), noon, time.Time{}
	}
	running := daily
	running.Orphaned = time.Time{}
	for reason, c := range map[string]struct {
		alter   func(*Loss, *Remains)
		backups []cloud.Backup
		want    string
	}{
		"A final backup loses nothing.": {func(_ *Loss, r *Remains) { r.Logs = logs }, []cloud.Backup{final, daily}, "final-backup final 12:00:00"},
		"A final backup lacks a database that went first.": {
			func(l *Loss, _ *Remains) { l.LastGoodAt = at(-5) }, []cloud.Backup{final, daily}, "backup daily 02:00:00"},
		"A backup that was still running at the first loss may lack it too.": {
			func(l *Loss, _ *Remains) { l.LastGoodAt = daily.Began.Add(time.Second) }, []cloud.Backup{daily}, "none"},
		"Logs reach to just before the first loss.": {
			func(l *Loss, r *Remains) { l.LastGoodAt, r.Logs = at(-5), logs }, []cloud.Backup{final, daily}, "point-in-time 11:54:59"},
		"Logs that lag are offered as far as they go.": {
			func(l *Loss, r *Remains) { dropped(l); r.Logs = logs }, []cloud.Backup{running}, "point-in-time 11:57:00"},
		"A deleted instance's logs are reached through a backup.": {func(_ *Loss, r *Remains) { r.Logs = logs }, nil, "none"},
		"An earlier instance's backups are not this one's.": {
			func(l *Loss, _ *Remains) { l.Source.Created = at(-60) }, []cloud.Backup{daily}, "none other-instance"},
		"An instance that was taken to exist may have gone since, and left its backups.": {
			func(l *Loss, _ *Remains) { dropped(l) }, []cloud.Backup{daily}, "backup daily 02:00:00"},
		"A backup about to expire is not offered.": {
			func(_ *Loss, r *Remains) { r.Backups[0].Expires = at(12) }, []cloud.Backup{final, daily}, "backup daily 02:00:00"},
		"The last recovery is warned of a day ahead.": {
			func(_ *Loss, r *Remains) { r.Backups[0].Expires = at(600) }, []cloud.Backup{final}, "final-backup final 12:00:00 ending"},
		"A partial list with nothing in it is not none.": {func(_ *Loss, r *Remains) { r.Partial = "a region is down" }, nil, "a region is down"},
		"Unread logs are not none.":                      {func(_ *Loss, r *Remains) { r.LogsError = "403" }, nil, "403"},
		"A partial list may hide a newer backup.": {
			func(_ *Loss, r *Remains) { r.Partial = "down" }, []cloud.Backup{daily}, "backup daily 02:00:00 backups-unread"},
		"A vault's backups are in no list.": {func(l *Loss, _ *Remains) { l.Source.Retention.Vault = true }, nil, "vault"},
		"A backup from before a database was made does not hold it.": {
			func(l *Loss, _ *Remains) { dropped(l); l.NotBefore = at(-60) }, []cloud.Backup{running}, "none"},
		"One from before it was first seen may not.": {
			func(l *Loss, _ *Remains) { dropped(l); l.SeenAt = at(-60) }, []cloud.Backup{running}, "backup daily 02:00:00 may-predate"},
	} {
		kept := &cloud.Retention{Daily: 7, LogDays: 7, Retained: true}
		loss := Loss{Ref: orders, At: noon, Source: Source{Created: noon.AddDate(0, -1, 0), Alive: at(-1), Gone: at(2), Retention: kept}}
		remains := Remains{RetainedBackups: cloud.RetainedBackups{Backups: c.backups}}
		c.alter(&loss, &remains)
		way, when := Choose(loss, remains, at(3)), ""
		if way.Restores() {
			when = way.RestoresTo.Format(time.TimeOnly)
		}
		if got := strings.Join(strings.Fields(fmt.Sprintln(way.Route, way.Error, way.Backup, when, strings.Trim(fmt.Sprint(way.Caveats), "[]"))), " "); got != c.want {
			t.Errorf("%s\n got %q\nwant %q", reason, got, c.want)
		}
	}
}

func TestForesee(t *testing.T) {
	own := []cloud.Backup{{Outcome: audit.Succeeded, Began: at(-60)}}
	for reason, c := range map[string]struct {
		kept    cloud.Retention
		backups []cloud.Backup
		want    cloud.Route
	}{
		"By default every backup goes with its instance.": {cloud.Retention{Daily: 7, LogDays: 7}, own, cloud.NoRoute},
		"A final backup needs no other.":                  {cloud.Retention{Final: true}, nil, cloud.FinalBackup},
		"Retained backups count once one has succeeded.":  {cloud.Retention{Daily: 7, Retained: true}, own, cloud.FromBackup},
		"An earlier instance's do not.":                   {cloud.Retention{Daily: 7, Retained: true}, []cloud.Backup{taken("old", cloud.Final, -60)}, cloud.NoRoute},
		"Logs outlive it with its backups.":               {cloud.Retention{Daily: 7, LogDays: 7, Retained: true}, own, cloud.PointInTime},
		"So does a vault.":                                {cloud.Retention{Vault: true}, nil, cloud.Vault},
	} {
		if got := Predict(cloud.Resource{Retention: &c.kept}, c.backups, noon).Route; got != c.want {
			t.Errorf("%s Got %s, want %s", reason, got, c.want)
		}
	}
}

func TestAFailedReadPutsARouteInDoubtOnlyIfMuchMayBeLost(t *testing.T) {
	recent, old, final := taken("daily", cloud.Automated, -600), taken("old", cloud.OnDemand, -3*24*60), taken("final", cloud.Final, 0)
	for reason, c := range map[string]struct {
		backup  cloud.Backup
		alter   func(*Loss, *Remains)
		inDoubt bool
	}{
		"Logs may have a day more.":              {recent, func(_ *Loss, r *Remains) { r.LogsError = "503" }, true},
		"Nothing beats a final backup.":          {final, func(_ *Loss, r *Remains) { r.LogsError, r.Partial = "503", "down" }, false},
		"The last daily backup is in the list.":  {recent, func(_ *Loss, r *Remains) { r.Partial = "down" }, false},
		"The daily backups may be out of reach.": {old, func(_ *Loss, r *Remains) { r.Partial = "down" }, true},
		"An old backup is all that there is.":    {old, func(*Loss, *Remains) {}, false},
		"A final backup may be out of reach.":    {recent, func(l *Loss, r *Remains) { l.Source.Retention.Final, r.Partial = true, "down" }, true},
		"A final backup is being taken.":         {recent, func(_ *Loss, r *Remains) { r.Partial, r.FinalPending = "running", true }, true},
		"It will lack a database that went first.": {
			recent, func(l *Loss, r *Remains) { l.LastGoodAt, r.Partial, r.FinalPending = at(-5), "running", true }, false},
	} {
		loss := Loss{Ref: orders, At: noon, Source: Source{Created: noon.AddDate(0, -1, 0), Alive: at(-1), Gone: at(2), Retention: &cloud.Retention{Daily: 7, Retained: true}}}
		remains := Remains{RetainedBackups: cloud.RetainedBackups{Backups: []cloud.Backup{c.backup}}}
		c.alter(&loss, &remains)
		if chosen := Choose(loss, remains, at(3)); !chosen.Restores() || (chosen.Unread != "") != c.inDoubt {
			t.Errorf("%s The choice is %+v", reason, chosen)
		}
	}
}
