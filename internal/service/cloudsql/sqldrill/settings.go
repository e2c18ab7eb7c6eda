package sqldrill

import (
	"fmt"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/schema"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
	"github.com/holdfast/holdfast/internal/service/cloudsql/sqlrestore"
)

const (
	addresses      = "settings.ipConfiguration."
	privateNetwork = addresses + "privateNetwork"
	backups        = "settings.backupConfiguration."
)

// setting is a value that a copy must have.
type setting struct {
	path string
	want any
	// optional marks a setting that not every engine or network accepts. It is sent only for an instance that has another value.
	optional bool
	// toDelete marks a setting that would stop the copy's deletion, or let its backups outlive it.
	toDelete bool
}

func (s *Scratch) settings() []setting {
	return []setting{
		{path: "settings.deletionProtectionEnabled", want: false, toDelete: true},
		{path: "settings.retainBackupsOnDelete", want: false, toDelete: true},
		{path: "settings.finalBackupConfig.enabled", want: false, toDelete: true},
		{path: backups + "enabled", want: false},
		{path: backups + "pointInTimeRecoveryEnabled", want: false, optional: true},
		{path: backups + "binaryLogEnabled", want: false, optional: true},
		{path: "settings.availabilityType", want: "ZONAL"},
		{path: addresses + "authorizedNetworks", want: []any{}},
		// An instance must have some address. With no authorized network, a public one admits only Google's connectors, which check IAM.
		{path: addresses + "ipv4Enabled", want: s.network == ""},
		{path: addresses + "enablePrivatePathForGoogleCloudServices", want: false, optional: true},
		{path: addresses + "pscConfig.pscEnabled", want: false, optional: true},
		{path: addresses + "pscConfig.allowedConsumerProjects", want: []any{}, optional: true},
		{path: addresses + "pscConfig.pscAutoConnections", want: []any{}, optional: true},
	}
}

// holds allows for the API leaving out what is false or empty.
func (s setting) holds(live cloud.Resource) bool {
	has := schema.Get(live.Raw, s.path)
	if diff.IsZero(s.want) {
		return diff.IsZero(has)
	}
	return has == s.want
}

// RestoreCall returns recover's own call to restore a backup, with overrides that isolate the copy and label it with the mark.
func (s *Scratch) RestoreCall(source cloud.Resource, copied resource.Ref, backup, mark string) cloud.Write {
	overrides := map[string]any{}
	set := func(path string, value any) { schema.Set(overrides, diff.Keys(path), value) }
	for _, setting := range s.settings() {
		if !setting.optional || !setting.holds(source) {
			set(setting.path, setting.want)
		}
	}
	// With any setting given, the tier is no longer taken from the backup, and a tier is valid only in its own edition.
	for _, path := range []string{"settings.tier", "settings.edition"} {
		if value := schema.Get(source.Raw, path); value != nil {
			set(path, value)
		}
	}
	set("settings.activationPolicy", "ALWAYS")
	set("settings.userLabels", map[string]any{state.DrillLabel: mark})
	if schema.Get(source.Raw, addresses+"allocatedIpRange") != nil {
		set(addresses+"allocatedIpRange", "")
	}
	if s.network != "" {
		set(privateNetwork, s.network)
	}
	write := sqlrestore.RestoreCall(copied, backup, overrides)
	if s.network == "" && networkOf(source) != "" {
		// This is how gcloud spells the field for --clear-network.
		write.Call.Body["restoreInstanceClearOverridesFieldNames"] = []string{"settings.ip_configuration.private_network"}
	}
	return write
}

// Correction returns the patch for the overrides that did not take, or nil. With toDelete, it has only what the copy's deletion needs.
func (s *Scratch) Correction(copied cloud.Resource, toDelete bool) *cloud.Write {
	call := diff.Call{Method: "instances.patch", Body: map[string]any{}}
	for _, setting := range s.settings() {
		if !setting.holds(copied) && (setting.toDelete || !toDelete) {
			schema.Set(call.Body, diff.Keys(setting.path), setting.want)
			call.Paths = append(call.Paths, setting.path)
		}
	}
	if len(call.Paths) == 0 {
		return nil
	}
	if version := schema.Get(copied.Raw, "settings.settingsVersion"); version != nil {
		schema.Set(call.Body, []string{"settings", "settingsVersion"}, version)
	}
	return &cloud.Write{Ref: copied.Ref, Call: call}
}

// CheckNetwork fails if the copies would share this instance's private network.
func (s *Scratch) CheckNetwork(live cloud.Resource) error {
	if s.network != "" && networkOf(live) == s.network {
		return fmt.Errorf("--network is the network of %s, and a copy runs its source's scheduled jobs: give a network that production does not use", live.Ref)
	}
	return nil
}

// Misplaced fails if a copy has come up on another private network than it was given. No patch can take a private network away.
func (s *Scratch) Misplaced(source, copied cloud.Resource) error {
	switch network := networkOf(copied); {
	case network == s.network:
		return nil
	case network == "":
		return fmt.Errorf("the copy did not come up on the network %s", s.network)
	case network == networkOf(source):
		return fmt.Errorf("the copy came up on its source's private network, %s, which cannot be taken away", network)
	default:
		return fmt.Errorf("the copy came up on the private network %s, which it was not given", network)
	}
}

func networkOf(live cloud.Resource) string {
	return cloudsql.NetworkPath(live.Ref.Project, diff.Text(schema.Get(live.Raw, privateNetwork)))
}
