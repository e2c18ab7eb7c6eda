package fakesql

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi/tree"
)

var immutable = []string{
	"name", "project", "region", "instanceType", "masterInstanceName", "diskEncryptionConfiguration.kmsKeyName",
	"replicaConfiguration", "settings.dataDiskType", "settings.collation",
}

// keptByPut lists the settings that a PUT does not reset by leaving them out.
var keptByPut = []string{"connectorEnforcement", "edition", "dataDiskSizeGb", "dataDiskType", "collation", "timeZone"}

func (s *Server) updateInstance(c *call, in *instance) (any, error) {
	if in.state != runnable {
		return nil, errWrongState
	}
	current := tree.Parse(in.doc)
	if err := s.checkSettingsVersion(c, current); err != nil {
		return nil, err
	}
	next, err := updated(current, c.Sent, c.Method == http.MethodPut)
	if err != nil {
		return nil, err
	}
	s.rewrite(next, c.Sent)
	w := work{kind: "UPDATE", takes: updateTakes}
	if stops := tree.Text(next, "settings.activationPolicy") == "NEVER"; stops && !in.stopped {
		w.intent = "STOP_INSTANCE"
	} else if !stops && in.stopped {
		w.intent = "START_INSTANCE"
	}
	rootPassword := tree.Text(c.Sent, "rootPassword")
	w.done = func() {
		// These fields may have changed while the operation ran.
		latest := tree.Parse(in.doc)
		for _, path := range []string{"state", "suspensionReason", "replicaNames", "settings.settingsVersion"} {
			tree.Set(next, path, tree.Get(latest, path))
		}
		bumpSettingsVersion(next)
		s.store(in, next)
		in.setRootPassword(rootPassword)
	}
	return s.start(c, in, w)
}

func (s *Server) checkSettingsVersion(c *call, current object) error {
	const path = "settings.settingsVersion"
	sent, put := tree.Integer(c.Sent, path), c.Method == http.MethodPut
	if put && sent == 0 {
		return required(path)
	}
	if stale := sent != 0 && sent != tree.Integer(current, path); stale && (put || s.patchChecksVersion) {
		return &fakeapi.Error{
			Code: http.StatusPreconditionFailed, Reason: "staleData", Header: "If-Match",
			Message: "Condition does not match. The instance's settings have changed since they were read.",
		}
	}
	return nil
}

// updated returns what a PATCH or PUT makes of an instance.
func updated(current, sent object, put bool) (object, error) {
	next := tree.Clone(current)
	if put {
		next["settings"] = tree.Pick(tree.Child(current, "settings"), keptByPut...)
	}
	patch := withoutSecrets(tree.Pick(sent, append([]string{"name", "project", "instanceType", "maintenanceVersion", "sqlNetworkArchitecture"}, writable...)...))
	maps.DeleteFunc(patch, func(_ string, value any) bool { return value == nil || value == "" })
	if name := tree.Text(patch, "masterInstanceName"); name != "" {
		patch["masterInstanceName"] = tree.Text(current, "project") + ":" + unqualified(name)
	}
	tree.Merge(next, patch)
	dropBlanks(next)
	if tree.Integer(next, "settings.dataDiskSizeGb") == 0 {
		tree.Set(next, "settings.dataDiskSizeGb", tree.Get(current, "settings.dataDiskSizeGb"))
	}
	tree.Set(next, "settings.settingsVersion", tree.Get(current, "settings.settingsVersion"))
	if err := normalise(next, sent, current); err != nil {
		return nil, err
	}
	if err := cmp.Or(checkImmutable(current, next), checkSentAlone(current, next), upgrade(current, next)); err != nil {
		return nil, err
	}
	if tree.Differ(current, next, "settings.tier") {
		next["satisfiesPzi"] = false
	}
	return next, nil
}

// checkImmutable refuses to change an immutable field, or to undo a one-way change.
func checkImmutable(current, next object) error {
	for _, path := range immutable {
		if tree.Differ(current, next, path) {
			return invalid("The field %s cannot be changed after the instance is created.", path)
		}
	}
	if from, to := tree.Integer(current, "settings.dataDiskSizeGb"), tree.Integer(next, "settings.dataDiskSizeGb"); to < from {
		return invalid("The disk size cannot decrease. Current size: %d GB, requested: %d GB.", from, to)
	}
	if tree.Text(current, backupConfig+"backupTier") == enhanced && tree.Differ(current, next, "settings.backupConfiguration") {
		return invalid("The backup configuration is managed by a Backup and DR plan.")
	}
	if current["sqlNetworkArchitecture"] == "NEW_NETWORK_ARCHITECTURE" && next["sqlNetworkArchitecture"] == "OLD_NETWORK_ARCHITECTURE" {
		return invalid("An instance cannot return to the old network architecture.")
	}
	if tree.Text(current, ipConfig+"privateNetwork") != "" && tree.Text(next, ipConfig+"privateNetwork") == "" {
		return invalid("The privateNetwork of an instance cannot be removed.")
	}
	return nil
}

// checkSentAlone refuses a request that combines other changes with a change that must be sent alone.
func checkSentAlone(current, next object) error {
	var changed []string
	for _, path := range []string{"databaseVersion", "maintenanceVersion"} {
		if tree.Differ(current, next, path) {
			changed = append(changed, path)
		}
	}
	both := tree.Pick(current, "settings")
	tree.Merge(both, tree.Pick(next, "settings"))
	for _, key := range tree.Keys(tree.Child(both, "settings")) {
		if tree.Differ(current, next, "settings."+key) {
			changed = append(changed, key)
		}
	}
	if tree.Text(current, "settings.activationPolicy") == "NEVER" && !slices.Equal(changed, []string{"activationPolicy"}) {
		return invalid("Instance properties other than activation policy are not allowed to be updated when the instance is stopped.")
	}
	for _, group := range [][]string{{"databaseVersion"}, {"maintenanceVersion"}, {"edition", "tier", "dataCacheConfig"}} {
		others := slices.DeleteFunc(slices.Clone(changed), func(key string) bool { return slices.Contains(group, key) })
		namesDefault := group[0] == "edition" && editionOf(current) == editionOf(next)
		if slices.Contains(changed, group[0]) && len(others) > 0 && !namesDefault {
			return invalid("%s cannot be changed together with %s.", group[0], strings.Join(others, ", "))
		}
	}
	return nil
}
