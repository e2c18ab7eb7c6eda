package cloudsql

import (
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/audit"
)

// instanceFields lists the fields that an update names. It is empty for a request that may be a PUT, which also resets what it leaves out. A PUT must have a tier and a version.
func instanceFields(e *audit.LogEntry) string {
	body := e.Request.At("body")
	settings := body.At("settings")
	if restatesEverything(settings) || settings.At("tier").Exists() && settings.At("settingsVersion").Exists() {
		return ""
	}
	names := body.Keys()
	for _, key := range settings.Keys() {
		names = append(names, "settings."+key)
	}
	return e.JoinFields(slices.DeleteFunc(names, func(name string) bool { return name == "settings" || strings.HasSuffix(name, "settingsVersion") }))
}

func instanceUpdateHint(e *audit.LogEntry) audit.Hint {
	body := e.Request.At("body")
	settings := body.At("settings")
	switch {
	case settings.At("deletionProtectionEnabled").Says(false) && !restatesEverything(settings):
		return audit.HintProtectionOff
	case audit.HasLeaseLabel(settings.At("userLabels")):
		return audit.HintLeaseLabels
	case e.AsksForNothing(body, "settings", "settingsVersion") && !settings.AsksForChange("settingsVersion"):
		return audit.HintEmpty
	}
	return ""
}

// restatesEverything recognises the whole settings that Terraform and controllers send with any change.
// There, deletionProtectionEnabled is false on every write to an instance that never had protection.
func restatesEverything(settings audit.Value) bool {
	return settings.At("tier").Exists() && (settings.At("activationPolicy").Exists() || settings.At("availabilityType").Exists())
}

// grantsRoles reports whether an update of a user is about its database roles, and shows no password.
func grantsRoles(e *audit.LogEntry) bool {
	body := e.Request.At("body")
	namesRoles := e.Request.At("databaseRoles").Exists() || body.At("databaseRoles").Exists() || e.Request.Flag("revokeExistingRoles")
	return namesRoles && !body.At("password").Exists()
}

// cannotChange reports whether op is known to leave a field alone. A patch of an instance changes only the fields that it names.
func cannotChange(op audit.Operation, path string) bool {
	return op.Hint == audit.HintEmpty || op.Kind == Instance && op.Fields != "" && !op.Names(path)
}
