// Package sandbox runs the production functions, with Google's real clients, against a local cloud on loopback.
package sandbox

import (
	"cmp"
	"context"
	"io"
	"maps"

	"github.com/holdfast/holdfast/functions"
	"github.com/holdfast/holdfast/internal/google/logging"
	"github.com/holdfast/holdfast/internal/sandbox/platform"
	"github.com/holdfast/holdfast/internal/service/clients"
)

// Self is the functions' identity in the sandbox.
const Self = "holdfast@sandbox.iam.gserviceaccount.com"

// Options configures a sandbox.
type Options struct {
	// ManualClock and Emulators are as in platform.Options.
	ManualClock, Emulators bool
	// Log receives the functions' log lines; nil discards them.
	Log io.Writer
	// Env adds to the functions' environment, or overrides it.
	Env map[string]string
}

// Sandbox is a local cloud with Holdfast deployed in it. Every project is watched and writable.
type Sandbox struct {
	*platform.Cloud
	App *functions.App
}

// Start runs an empty sandbox until Close.
func Start(ctx context.Context, options Options) (*Sandbox, error) {
	cloud, err := platform.Start(ctx, platform.Options{ManualClock: options.ManualClock, Emulators: options.Emulators, Self: Self})
	if err != nil {
		return nil, err
	}
	install(&cloud.Admin)
	box := &Sandbox{Cloud: cloud}
	box.App, err = box.NewApp(ctx, options.Env, options.Log)
	if err != nil {
		cloud.Close()
		return nil, err
	}
	cloud.Deploy(platform.Functions{
		OnAuditEvent: box.App.OnAuditEvent, OnDesiredChange: box.App.OnDesiredChange, OnTick: box.App.OnTick, OnAlert: box.App.OnAlert,
	})
	return box, nil
}

// NewApp builds the functions, without deploying them. Its arguments are as in Options.
func (s *Sandbox) NewApp(ctx context.Context, moreEnv map[string]string, log io.Writer) (*functions.App, error) {
	env := s.FunctionEnv()
	maps.Copy(env, moreEnv)
	config, err := functions.ConfigFromEnv(func(name string) string { return env[name] })
	if err != nil {
		return nil, err
	}
	return functions.New(ctx, config, s.Now, logging.New(cmp.Or(log, io.Discard), s.Now))
}

// Close stops everything.
func (s *Sandbox) Close() {
	s.Cloud.Close()
	// The servers have gone, so there is nothing that a failure here could lose.
	_ = s.App.Close()
}

// Env is what the command line needs to reach the sandbox and its clock.
func (s *Sandbox) Env() map[string]string {
	env := map[string]string{
		"HOLDFAST_PROJECT":                  platform.Project,
		"HOLDFAST_SANDBOX":                  s.Control,
		"FIRESTORE_EMULATOR_HOST":           s.Firestore,
		"PUBSUB_EMULATOR_HOST":              s.PubSub,
		"HOLDFAST_SQLADMIN_ENDPOINT":        s.SQLAdmin,
		"HOLDFAST_CONTAINER_ENDPOINT":       s.Container,
		"HOLDFAST_SECRETMANAGER_ENDPOINT":   s.SecretManager,
		"HOLDFAST_RESOURCEMANAGER_ENDPOINT": s.ResourceManager,
		"HOLDFAST_KMS_ENDPOINT":             s.KeyManagement,
		"HOLDFAST_BILLING_ENDPOINT":         s.ProjectAdmin,
		"HOLDFAST_SERVICEUSAGE_ENDPOINT":    s.ProjectAdmin,
	}
	for _, service := range clients.All {
		// A service that has no fake server would otherwise call Google.
		env[service.Variable] = cmp.Or(env[service.Variable], s.Control)
	}
	return env
}

// FunctionEnv is the environment that the functions run in.
func (s *Sandbox) FunctionEnv() map[string]string {
	env := s.Env()
	delete(env, "HOLDFAST_SANDBOX")
	maps.Copy(env, map[string]string{
		"FIRESTORE_EMULATOR_HOST":          s.FirestoreMetered,
		"HOLDFAST_SQLADMIN_ENDPOINT":       s.SQLAdminMetered,
		"HOLDFAST_CONTAINER_ENDPOINT":      s.ContainerMetered,
		"HOLDFAST_KMS_ENDPOINT":            s.KeyManagementMetered,
		"HOLDFAST_BILLING_ENDPOINT":        s.ProjectAdminMetered,
		"HOLDFAST_SERVICEUSAGE_ENDPOINT":   s.ProjectAdminMetered,
		"HOLDFAST_SELF":                    Self,
		"HOLDFAST_PARENT":                  platform.Organization,
		"HOLDFAST_SQL_WRITE_PROJECTS":      "*",
		"HOLDFAST_PASSWORD_WRITE_PROJECTS": "*",
		"HOLDFAST_GKE_WRITE_PROJECTS":      "*",
	})
	return env
}
