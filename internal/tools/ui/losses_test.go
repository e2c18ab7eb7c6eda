package ui

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	_ "github.com/holdfast/holdfast/internal/service"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
	"github.com/holdfast/holdfast/internal/service/kms"
)

var (
	noon   = time.Date(2027, time.January, 4, 12, 0, 0, 0, time.UTC)
	orders = resource.NewRef(cloudsql.Instance, "acme", "orders")
)

func deletionOf(ref resource.Ref, at time.Time, recovery *cloud.Recovery) state.Content {
	return state.Content{Type: state.UnexpectedDeletion, Ref: ref, Deletion: &state.Deletion{Time: at, Recovery: recovery}}
}

func TestOnlyWhatCannotComeBackIsLost(t *testing.T) {
	deleted := func(recovery cloud.Recovery) state.Content { return deletionOf(orders, noon, &recovery) }
	key := func(now string, deadline time.Time) state.Content {
		need := cloud.Need{Kind: kms.KeyVersion, Name: "projects/acme/locations/eu/keyRings/r/cryptoKeys/k/cryptoKeyVersions/1"}
		return state.Content{Ref: resource.ProjectRef("acme"), Dependency: &state.Dependency{Need: need, State: now, Deadline: deadline}}
	}
	for name, c := range map[string]struct {
		alert state.Content
		want  outlook
	}{
		"no backup":               {deleted(cloud.Recovery{Route: cloud.NoRoute}), lost},
		"an expired backup":       {deleted(cloud.Recovery{Route: cloud.FromBackup, Ends: noon}), lost},
		"a deleted backup":        {deletionOf(cloud.BackupRef(orders, "1"), noon, nil), backupGone},
		"a backup":                {deleted(cloud.Recovery{Route: cloud.FromBackup, Ends: noon.Add(day)}), restorable},
		"unread backups":          {deleted(cloud.Recovery{Error: "403"}), undecided},
		"a vault":                 {deleted(cloud.Recovery{Route: cloud.Vault}), undecided},
		"a replica":               {deleted(cloud.Recovery{Route: cloud.NoRoute, Caveats: []cloud.Caveat{cloud.Replica}}), noData},
		"tidying up":              {state.Content{Ref: orders, Type: state.UnexpectedDeletion, Deletion: &state.Deletion{TidyingUp: true}}, tidied},
		"overwritten data":        {state.Content{Ref: orders, Recovery: &cloud.Recovery{Route: cloud.PointInTime}}, restorable},
		"a key with time left":    {key(kms.DestroyScheduled, noon.Add(day)), restorable},
		"a key past its deadline": {key(kms.DestroyScheduled, noon), lost},
		"a destroyed key":         {key(kms.Destroyed, time.Time{}), lost},
	} {
		rows := newFleet(records{now: noon}).losses([]*state.Alert{{Content: c.alert}})
		if len(rows) != 1 || rows[0].Outlook != c.want {
			t.Errorf("%s: got %+v, want %s", name, rows, c.want)
		}
	}
}

func TestADatabaseHasItsOwnRowOnlyIfItWasDroppedLongBeforeItsInstance(t *testing.T) {
	for before, want := range map[time.Duration]int{time.Minute: 1, 2 * time.Hour: 2} {
		alerts := []*state.Alert{
			{Content: deletionOf(orders, noon, nil)},
			{Content: deletionOf(orders.Child(cloudsql.Database, "shop"), noon.Add(-before), nil)},
			{Content: deletionOf(orders.Child(cloudsql.User, "app"), noon.Add(-before), nil)},
		}
		if rows := newFleet(records{now: noon}).losses(alerts); len(rows) != want {
			t.Errorf("dropped %s before, there are %d rows, want %d", before, len(rows), want)
		}
	}
}

// The instance's recovery goes back to the first drop of the hour before its deletion, and no further.
func TestADatabaseThatTheRecoveryOfItsInstanceLacksHasItsOwnRow(t *testing.T) {
	firstLoss := noon.Add(-50 * time.Minute)
	alerts := []*state.Alert{
		{Content: deletionOf(orders, noon, &cloud.Recovery{Route: cloud.PointInTime, FirstLoss: firstLoss})},
		{Content: deletionOf(orders.Child(cloudsql.Database, "shop"), firstLoss, nil)},
		{Content: deletionOf(orders.Child(cloudsql.Database, "ledger"), noon.Add(-90*time.Minute), nil)},
	}
	rows := newFleet(records{now: noon}).losses(alerts)
	if len(rows) != 2 || !slices.ContainsFunc(rows, func(l loss) bool { return l.About.Leaf == "ledger" }) {
		t.Errorf("got %d rows, want those of the instance and of ledger", len(rows))
	}
}

func TestARowKeepsWhatAPersonCanStillDo(t *testing.T) {
	f := newFleet(records{now: noon})
	alert := &state.Alert{Content: deletionOf(orders, noon, &cloud.Recovery{Route: cloud.NoRoute, Deadline: noon.Add(day)})}
	if row := f.loss(alert); !row.Due.At.Equal(noon.Add(day)) {
		t.Errorf("a lost instance's deadline is %+v", row.Due)
	}
	alert.Deletion.Recovery = &cloud.Recovery{Route: cloud.FromBackup}
	alert.Command, alert.Mentioned = "gcloud sql backups restore", []string{"holdfast recover sql/acme/orders --run"}
	if row := f.loss(alert); row.Command != alert.Mentioned[0] {
		t.Errorf("the command is %s", row.Command)
	}
	alert.Resolved, alert.ResolvedBy, alert.Resolution = true, "me", "closed by me"
	if row := f.loss(alert); row.Outlook != dismissed || !strings.Contains(row.How, "can be restored") {
		t.Errorf("closed by hand, it is %s: %s", row.Outlook, row.How)
	}
}
