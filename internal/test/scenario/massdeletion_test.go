package scenario

import (
	"fmt"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
)

func TestAMassDeletionKeepsItsMembersWhenFollowUpsComeDaysLater(t *testing.T) {
	w := newWorld(t)
	const size = 12
	for i := range size + 1 {
		// Half of the final backups expire on the fourth day, and each of those deletions then gets a follow-up.
		w.must(w.SQL.SeedInstance(project, object{"name": fmt.Sprint("db-", i), "databaseVersion": "POSTGRES_15", "settings": object{
			"tier": "db-custom-2-7680", "finalBackupConfig": object{"enabled": true, "retentionDays": 4 + i%2*20},
		}}))
	}
	w.advance(nextSweep)
	for i := range size {
		w.delete(robot, fmt.Sprint("/db-", i))
		w.advance(10 * time.Second)
	}
	w.advance(2*day + time.Hour)
	w.drop(fmt.Sprint("/db-", size))
	first := "sql/" + project + "/db-0"
	summaries, followUps := len(w.told(state.MassDeletion)), w.messagesOn(first)
	w.advance(day + nextSweep)
	if w.messagesOn(first) == followUps {
		t.Fatal("no follow-up came")
	}
	w.wantSays(w.wantTold(state.MassDeletion, 1), fmt.Sprintf("has deleted %d ", size))
	if more := len(w.told(state.MassDeletion)) - summaries; more > 0 {
		t.Errorf("the mass deletion was sent %d more times", more)
	}
}
