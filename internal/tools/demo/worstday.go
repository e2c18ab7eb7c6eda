package demo

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox/scene"
	"github.com/holdfast/holdfast/internal/tools/restore"
)

func theWorstDay(s *stage) {
	const primaries, parallel = 15, 10
	each := func(caller scene.Caller, method, path, body string) {
		for i := range primaries {
			s.sql(caller, method, fmt.Sprint("/shop-", i+1, path), body)
		}
		s.wait(2 * time.Minute)
	}
	for i := range primaries {
		s.sql(developer, http.MethodPost, "", fmt.Sprintf("{name: shop-%d, region: europe-west1, databaseVersion: POSTGRES_15, settings: {tier: db-custom-2-7680, "+
			"deletionProtectionEnabled: true, retainBackupsOnDelete: true, backupConfiguration: {enabled: true, startTime: '12:15', pointInTimeRecoveryEnabled: true}}}", i+1))
	}
	s.wait(5 * time.Minute)
	each(developer, http.MethodPost, "/databases", "{name: orders}")
	s.wait(20 * time.Minute)
	s.say("There are %d primaries, and nobody has configured Holdfast. A stolen account opens each to the internet, "+
		"switches its protection off, drops its database and deletes it.", primaries)
	each(script, http.MethodPatch, "", "{settings: {deletionProtectionEnabled: false, ipConfiguration: {authorizedNetworks: [{value: 0.0.0.0/0}]}}}")
	each(script, http.MethodDelete, "/databases/orders", "")
	each(script, http.MethodDelete, "", "")
	s.wait(3 * time.Minute)
	incident := s.alert(state.MassDeletion)
	s.show(incident)

	s.say("Someone disables the account, and runs: holdfast recover --incident %s --run", incident.Key)
	began, recovered := s.Now(), 0
	restorer := s.restorer()
	s.do(func() error {
		clock := &lockstep{parallel: parallel, tick: func() error { return s.Advance(s.ctx, 15*time.Second) }}
		restorer.Wait, restorer.Progress = clock.wait, clock.progress
		in, err := restorer.PlanIncident(s.ctx, incident.Key, restore.Request{}, parallel)
		if err != nil {
			return err
		}
		var paths []string
		for _, change := range in.Plans[0].Reverted {
			paths = append(paths, change.Path)
		}
		s.say("The preview has %s, each from just before its database went. It leaves out the changes to %s.",
			humantext.Count(len(in.Plans), "instance", "instances"), strings.Join(paths, " and "))
		clock.left = len(in.Plans)
		err = restorer.RunIncident(s.ctx, in, parallel)
		for _, plan := range in.Plans {
			if plan.Recovered && plan.Target == plan.Resource {
				recovered++
			}
		}
		return err
	})
	took := s.Now().Sub(began)
	s.wait(time.Minute)
	open := len(slices.DeleteFunc(s.alerts(), func(alert *state.Alert) bool { return alert.Resolved }))
	s.say("After %.0f minutes, %s are back under their old names, closed, protected and backed up. Alerts still open: %d.", took.Minutes(), humantext.Count(recovered, "instance", "instances"), open)
}

// lockstep advances the simulated clock once every running recovery is waiting.
type lockstep struct {
	tick func() error

	mutex          sync.Mutex
	left, parallel int
	waiting        []chan error
}

func (l *lockstep) wait(context.Context) error {
	woken := make(chan error, 1)
	l.mutex.Lock()
	l.waiting = append(l.waiting, woken)
	l.tickIfAllWait()
	l.mutex.Unlock()
	return <-woken
}

func (l *lockstep) progress(_, message string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if strings.HasPrefix(message, restore.Ended) {
		l.left--
		l.tickIfAllWait()
	}
}

func (l *lockstep) tickIfAllWait() {
	if len(l.waiting) == 0 || len(l.waiting) < min(l.left, l.parallel) {
		return
	}
	err := l.tick()
	for _, woken := range l.waiting {
		woken <- err
	}
	l.waiting = nil
}
