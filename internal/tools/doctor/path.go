package doctor

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/google/store"
)

// pollInterval limits the error in the reported latency.
const pollInterval = 500 * time.Millisecond

// Path follows a probe's audit entry through sink, topic and function.
type Path struct {
	Probe cloud.Probe
	Store *store.Store
	// Wait is how long each entry may take, and Timeout each read of the store.
	Wait, Timeout time.Duration
}

// Follow probes the projects, and waits for all their entries together.
func (p Path) Follow(ctx context.Context, projects []string) []Finding {
	sending := make(chan struct{}, projectsAtOnce)
	// Failures are findings.
	findings, _ := gather(projects, len(projects), func(project string) ([]Finding, error) {
		return []Finding{p.follow(ctx, project, sending).of(projectScope(project), "path")}, nil
	})
	return findings
}

func (p Path) received(ctx context.Context, project string) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, p.Timeout)
	defer cancel()
	record, err := p.Store.Begin(ctx).Project(project)
	if err != nil {
		return nil, err
	}
	return record.Probes.Received, nil
}

// follow sends one probe, once sending has room for it, and waits for its entry.
func (p Path) follow(ctx context.Context, project string, sending chan struct{}) Finding {
	sending <- struct{}{}
	earlier, earlierErr := p.received(ctx, project)
	name, began := audit.ProbeName(rand.Text()), time.Now()
	err := p.Probe(ctx, project, name)
	<-sending
	if err != nil {
		return found(Failed, "the probe could not be sent: %v", err)
	}
	// The probe's entry may lack the name, so a new entry with no name counts too.
	isOurs := func(received string) bool {
		return received == name || earlierErr == nil && audit.IsUnnamedProbe(received) && !slices.Contains(earlier, received)
	}
	for {
		left := p.Wait - time.Since(began)
		received, err := p.received(ctx, project)
		switch {
		case slices.ContainsFunc(received, isOurs):
			return found(OK, "an audit entry came through sink, topic and function in %.1f s", time.Since(began).Seconds())
		case left > 0 && ctx.Err() == nil:
			time.Sleep(min(left, pollInterval))
		case err != nil:
			return found(Failed, "cannot read whether the probe's entry arrived: %v", err)
		default:
			return found(Failed, "the probe's audit entry did not reach the functions within %s. If this command finds it, it was lost after the log", p.Wait).
				withFix(gcloud("logging", "read", probeQuery(name), "--freshness=1h", "--project="+project))
		}
	}
}

// probeQuery finds the name in any field or, since the entry may lack it, any refused backup.
func probeQuery(name string) string {
	return `logName:"cloudaudit.googleapis.com" AND ("` + name + `" OR (protoPayload.methodName:"backup" AND protoPayload.status.code>0))`
}
