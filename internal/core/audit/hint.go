package audit

import (
	"slices"
	"strings"

	"github.com/valyala/fastjson"

	"github.com/holdfast/holdfast/internal/core/resource"
)

// addressFields say which instance, and which version of it, a request is for. They ask for no change.
var addressFields = []string{"@type", "kind", "name", "project", "etag", "settingsVersion"}

// IsLeaseLabel reports whether a label is one in which a controller keeps its lease, such as cnrm-lease-expiration.
func IsLeaseLabel(key string) bool {
	return strings.HasPrefix(key, "cnrm-lease-") || strings.Contains(key, "lease") && hasLeaseWords(key)
}

// hasLeaseWords goes by whole words: "release-holder" is no lease, and nor is "lease" alone, which may be a business term.
func hasLeaseWords(key string) bool {
	words := strings.FieldsFunc(key, func(c rune) bool { return c == '-' || c == '_' })
	i := slices.Index(words, "lease")
	return i >= 0 && i+1 < len(words) && hasAnyPrefix(words[i+1], "holder", "expir", "renew")
}

func hasLeaseLabel(labels value) bool {
	return labels.anyField(func(key string, _ value) bool { return IsLeaseLabel(key) })
}

func (e logEntry) instanceUpdateHint() Hint {
	body := e.request.at("body")
	settings := body.at("settings")
	switch {
	case settings.at("deletionProtectionEnabled").says(fastjson.TypeFalse) && !restatesEverything(settings):
		return HintProtectionOff
	case hasLeaseLabel(settings.at("userLabels")):
		return HintLeaseLabels
	case body.is(fastjson.TypeObject) && !asksForChange(body) && !e.root.at("split").exists():
		return HintEmpty
	}
	return ""
}

// restatesEverything recognises the whole settings that Terraform and controllers send with any change.
// There, deletionProtectionEnabled is false on every write to an instance that never had it.
func restatesEverything(settings value) bool {
	return settings.at("tier").exists() && (settings.at("activationPolicy").exists() || settings.at("availabilityType").exists())
}

func asksForChange(object value) bool {
	return object.anyField(func(key string, field value) bool {
		if key == "settings" {
			return asksForChange(field)
		}
		return !slices.Contains(addressFields, key)
	})
}

// grantsRoles reports whether an update of a user is about its database roles, and shows no password.
func (e logEntry) grantsRoles() bool {
	body := e.request.at("body")
	return !body.at("password").exists() &&
		(e.request.at("databaseRoles").exists() || body.at("databaseRoles").exists() || e.request.flag("revokeExistingRoles"))
}

// PoolHint is HintManagedPool for a node pool that is named as GKE names its own.
func PoolHint(ref resource.Ref) Hint {
	if ref.Kind == resource.GKENodePool && hasAnyPrefix(ref.Name, "nap-", "gk3-") {
		return HintManagedPool
	}
	return ""
}

func (e logEntry) gkeHint(ref resource.Ref) Hint {
	update := e.request.at("update")
	switch {
	case PoolHint(ref) != "":
		return HintManagedPool
	case hasLeaseLabel(e.request.at("resourceLabels")):
		return HintLeaseLabels
	case update.is(fastjson.TypeObject) && !asksForChange(update) && !e.root.at("split").exists():
		return HintEmpty
	}
	return ""
}
