// Package functions holds the four entry points. Each decodes an event, passes it to the reconcile engine, and acknowledges it.
package functions

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/facts"
	"github.com/holdfast/holdfast/internal/core/reconcile"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/google/bus"
	"github.com/holdfast/holdfast/internal/google/gcp"
	"github.com/holdfast/holdfast/internal/google/secrets"
	"github.com/holdfast/holdfast/internal/google/store"
	"github.com/holdfast/holdfast/internal/notify"
	"github.com/holdfast/holdfast/internal/service/clients"
)

// App is the four functions with their clients.
type App struct {
	engine *reconcile.Engine
	store  *store.Store
	bus    *bus.Bus
}

// New builds the clients. It calls no service.
func New(ctx context.Context, config Config, now func() time.Time, log *slog.Logger) (*App, error) {
	adapters, dependencies, err := clients.New(ctx, config.Services, clients.Access{Writable: config.Writable})
	if err != nil {
		return nil, err
	}
	secretManager, err := secrets.New(ctx, config.SecretManager)
	if err != nil {
		return nil, err
	}
	var probe cloud.Probe
	if !config.NoProbe {
		probe, err = clients.NewProbe(ctx, config.Services)
		if err != nil {
			return nil, err
		}
	}
	app := &App{}
	app.store, err = store.Open(ctx, config.Store)
	if err != nil {
		return nil, err
	}
	app.bus, err = bus.Open(ctx, config.Topics)
	if err != nil {
		return nil, errors.Join(err, app.store.Close())
	}
	app.engine = &reconcile.Engine{
		Store: app.store, Bus: app.bus, Secrets: secretManager, Projects: config.projects, Deployment: config.deployment(),
		Services: adapters, Dependencies: dependencies, Probe: probe,
		Receivers: config.receivers(secretManager, now, log),
		Env:       facts.Env{Self: config.Self, Sink: config.Sink, Writable: config.Writable},
		Describe:  notify.Describe, Now: now, Random: rand.Text, Log: log, Overlaps: true,
	}
	return app, nil
}

// Close ends the connections.
func (a *App) Close() error { return errors.Join(a.store.Close(), a.bus.Close()) }

// auditTopic is where the Terraform module points the sinks. No function publishes there.
const auditTopic = "holdfast-audit"

// deployment is the part of the settings that holdfast doctor checks against.
func (c Config) deployment() *state.Deployment {
	deployment := &state.Deployment{
		Self: c.Self, Sink: c.Sink, AuditTopic: auditTopic, Projects: c.Projects, Parent: c.Parent, Writable: c.Writable,
		KeyProjects: c.KeyProjects,
		HistoryDays: cmp.Or(c.Store.HistoryDays, state.DefaultHistoryDays),
	}
	for _, filter := range c.Receivers {
		secret, _, _ := strings.Cut(filter.Secret, "/versions/")
		deployment.Receivers = append(deployment.Receivers, state.Receiver{
			Name: filter.Name, Type: string(filter.Type), Secret: secret, Projects: filter.Projects, Labels: filter.Labels,
		})
	}
	return deployment
}

func (c Config) receivers(secrets cloud.Secrets, now func() time.Time, log *slog.Logger) []reconcile.Receiver {
	receivers := []reconcile.Receiver{notify.Log{Logger: log, Filters: c.Receivers}}
	for _, filter := range c.Receivers {
		receivers = append(receivers, notify.Receiver{Filter: filter, Secrets: secrets, Now: now, PagerDutyURL: c.PagerDutyURL})
	}
	return receivers
}

func (c Config) projects(ctx context.Context) ([]string, error) {
	if c.Parent == "" {
		return c.Projects, nil
	}
	found, err := gcp.Projects(ctx, c.ResourceManager, c.Parent)
	return slices.Concat(c.Projects, found), err
}
