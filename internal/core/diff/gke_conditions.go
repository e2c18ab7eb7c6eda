package diff

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/holdfast/holdfast/internal/core/schema"
)

func withoutAutomatic(_ Input, platform string) string {
	if strings.EqualFold(platform, "automatic") {
		return ""
	}
	return platform
}

// plainRecurrence puts an RFC 5545 rule's parts and days in order, and calls every day of the week daily.
func plainRecurrence(_ Input, rule string) string {
	const everyDay = "BYDAY=FR,MO,SA,SU,TH,TU,WE"
	var parts []string
	for part := range strings.SplitSeq(strings.ToUpper(rule), ";") {
		if days, ok := strings.CutPrefix(part, "BYDAY="); ok {
			part = "BYDAY=" + strings.Join(slices.Compact(slices.Sorted(strings.SplitSeq(days, ","))), ",")
		}
		if part != "" && part != "INTERVAL=1" {
			parts = append(parts, part)
		}
	}
	slices.Sort(parts)
	if plain := strings.Join(parts, ";"); plain != everyDay+";FREQ=WEEKLY" {
		return plain
	}
	return "FREQ=DAILY"
}

// isClustersNetwork goes by networkConfig, since the fields at the top read back as bare names.
func isClustersNetwork(f field) bool {
	f.live = cmp.Or(text(schema.Get(f.in.Live, "networkConfig."+f.path)), path.Base(text(f.live)))
	return isSameNetwork(f)
}

// isSameNetwork compares two networks or subnetworks by path if both have one, and otherwise by name.
func isSameNetwork(f field) bool {
	desired, live := text(f.desired), text(f.live)
	if !strings.Contains(desired, "/") || !strings.Contains(live, "/") {
		return path.Base(desired) == path.Base(live)
	}
	return fullPath(f.in.Project, desired) == fullPath(f.in.Project, live)
}

func hasDeclaredSize(f field) bool {
	return f.desired == "/"+strconv.Itoa(parseRange(text(f.live)).Bits())
}

func leavesRoutingOpen(f field) bool {
	return schema.Get(f.in.Spec, "ipAllocationPolicy.useIpAliases") != true && schema.Get(f.in.Spec, "ipAllocationPolicy.useRoutes") != true
}

func withoutKubeDNS(_ Input, provider string) string {
	return strings.Replace(provider, "KUBE_DNS", "PLATFORM_DEFAULT", 1)
}

func namesSameProject(f field) bool {
	return isSameProject(strings.TrimPrefix(text(f.desired), "projects/"), strings.TrimPrefix(text(f.live), "projects/"))
}

func isUsualPullCount(f field) bool { return f.live == nil && (f.desired == 2.0 || f.desired == 3.0) }

func encryptsEverything(f field) bool {
	return meaning(f.schema, f.desired) == "ENCRYPTED" && meaning(f.schema, f.live) == "ALL_OBJECTS_ENCRYPTION_ENABLED"
}

func networkPolicyIsOff(f field) bool { return f.in.effective("networkPolicy.enabled") != true }

func removesEntry(f field) bool { return slices.Contains(f.pairs(), unpaired) }

// onlyNarrows holds when the authorized networks at config will admit less than they do, and nothing more.
func onlyNarrows(config string) condition {
	return func(f field) bool {
		live := func(key string) any { return schema.Get(f.in.Live, config+"."+key) }
		next := func(key string) any { return f.in.effective(config + "." + key) }
		if live("enabled") != true || next("enabled") != true {
			return next("enabled") == true
		}
		const google, enforced = "gcpPublicCidrsAccessEnabled", "privateEndpointEnforcementEnabled"
		before, after := asAuthorizedNetworks(live("cidrBlocks")), asAuthorizedNetworks(next("cidrBlocks"))
		opens := !admitsAll(before, after) || next(google) == true && live(google) != true || live(enforced) == true && next(enforced) != true
		closes := !admitsAll(after, before) || live(google) == true && next(google) != true || next(enforced) == true && live(enforced) != true
		return closes && !opens
	}
}

// asAuthorizedNetworks gives CIDR blocks the shape that admitsAll reads.
func asAuthorizedNetworks(blocks any) (networks []any) {
	for _, block := range list(blocks) {
		networks = append(networks, map[string]any{"value": object(block)["cidrBlock"]})
	}
	return networks
}

func autoUpgrades(f field) bool { return f.in.effective("management.autoUpgrade") == true }

func wasAutoUpgraded(f field) bool { return autoUpgrades(f) && liveIsNoOlder(f) }

// fitsAlias takes "latest" for whatever is live, since only the server knows what it stands for. "-" is the control plane's version.
func fitsAlias(f field) bool {
	switch alias, live := text(f.desired), text(f.live); alias {
	case "", "latest":
		return true
	case "-":
		return autoUpgrades(f) || compareVersions(live, text(f.in.Parent["currentMasterVersion"])) >= 0
	default:
		return strings.HasPrefix(live, alias+".") || strings.HasPrefix(live, alias+"-")
	}
}

// gkeTaintKeys are the taints that GKE puts on nodes with a sandbox or special hardware.
var gkeTaintKeys = []string{gVisorKey, "nvidia.com/gpu", "google.com/tpu", "kubernetes.io/arch"}

// isGKEsTaint reports whether a taint is one of GKE's own that the document does not name.
func isGKEsTaint(in Input, taint any) bool {
	key := text(object(taint)["key"])
	return slices.Contains(gkeTaintKeys, key) &&
		!slices.ContainsFunc(list(schema.Get(in.Spec, taints)), func(named any) bool { return object(named)["key"] == key })
}

func withoutGKEsTaints(f field, all any) any {
	return slices.DeleteFunc(slices.Clone(list(all)), func(taint any) bool { return isGKEsTaint(*f.in, taint) })
}

// evictsPods holds when a NO_EXECUTE taint is added, which turns out running pods as recreating their nodes would.
func evictsPods(f field) bool {
	owners := f.pairs()
	for d, taint := range list(f.desired) {
		if object(taint)["effect"] == "NO_EXECUTE" && !slices.Contains(owners, d) {
			return true
		}
	}
	return false
}
