package scenario

import (
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox/platform"
)

func TestWhatMightBeAConfigStopsEveryWriteUntilMended(t *testing.T) {
	for name, fields := range map[string]object{
		"kind in lower case": {"kind": "config", "paused": true},
		"kind in upper case": {"kind": "CONFIG", "paused": true},
		"kind misspelt":      {"kind": "Confg", "paused": true},
		"no kind":            {"paused": true},
		"key in upper case":  {"Kind": "Config"},
	} {
		for trigger, fires := range map[string]bool{"triggered": true, "never triggered": false} {
			t.Run(name+" "+trigger, func(t *testing.T) {
				w := settled(t)
				if !fires {
					w.Deploy(platform.Functions{OnAuditEvent: w.App.OnAuditEvent, OnTick: w.App.OnTick, OnAlert: w.App.OnAlert})
				}
				w.console("stop", fields)
				w.patch(robot, teamB)
				w.advance(time.Hour)
				w.wantWrites(0)
				w.wantSays(w.wantTold(state.InvalidDesired, 1), "desired/stop")
				w.redeploy(func(f function) function { return f })
				w.console("stop", object{"kind": "Config", "paused": false})
				w.wantWrites(1)
				w.wantOpen()
			})
		}
	}
}

func TestAnyOtherInvalidDocumentIsReportedAndStopsNothingElse(t *testing.T) {
	for name, fields := range map[string]object{
		"a number for a name":        {"kind": "SQLInstance", "project": project, "name": 123},
		"a number for an instance":   {"kind": "SQLDatabase", "project": project, "instance": 123, "name": "shop"},
		"a misspelt kind":            {"kind": "SQLInstanse", "project": project, "name": "spare"},
		"a hold on no resource":      {"kind": "Hold", "resource": "slq/acme-prod/orders", "until": "2028-01-01T00:00:00Z"},
		"a hold with a misspelt key": {"kind": "Hold", "resorce": orders, "until": "2028-01-01T00:00:00Z"},
	} {
		t.Run(name, func(t *testing.T) {
			w := settled(t)
			w.console("oops", fields)
			w.wantSays(w.wantOpen(state.InvalidDesired), "desired/oops")
			w.patch(robot, teamB)
			w.advance(5 * time.Minute)
			w.wantWrites(1)
			w.console("oops", nil)
			w.wantOpen()
		})
	}
}

func TestAnOversizedValueIsRefusedAloud(t *testing.T) {
	w := newWorld(t)
	w.create("orders", teamA)
	w.console("big", typed(object{"userLabels": object{"team": strings.Repeat("x", 400<<10)}}))
	w.wantSays(w.wantTold(state.InvalidDesired, 1), "desired/big", "userLabels.team", "409600 bytes", "32 KiB")
	w.wantWrites(0)
	w.wantAllAcknowledged()
	w.console("big", typed(object{"userLabels": object{"team": "b"}}))
	w.wantWrites(1)
	w.wantOpen()
}
