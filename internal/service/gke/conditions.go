package gke

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/schema"
)

func withoutAutomatic(_ diff.Input, platform string) string {
	if strings.EqualFold(platform, "automatic") {
		return ""
	}
	return platform
}

// plainRecurrence puts an RFC 5545 rule's parts and days in order, and rewrites a weekly rule that names every day as a daily rule.
func plainRecurrence(_ diff.Input, rule string) string {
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

// isClustersNetwork compares with networkConfig, since the top-level fields read back as bare names.
func isClustersNetwork(f diff.Field) bool {
	f.Live = cmp.Or(diff.Text(f.In.Now("networkConfig."+f.Path)), path.Base(diff.Text(f.Live)))
	return diff.IsSameNetwork(f)
}

func hasDeclaredSize(f diff.Field) bool {
	return f.Desired == "/"+strconv.Itoa(diff.ParseRange(diff.Text(f.Live)).Bits())
}

func leavesRoutingOpen(f diff.Field) bool {
	return schema.Get(f.In.Spec, "ipAllocationPolicy.useIpAliases") != true && schema.Get(f.In.Spec, "ipAllocationPolicy.useRoutes") != true
}

func withoutKubeDNS(_ diff.Input, provider string) string {
	return strings.Replace(provider, "KUBE_DNS", "PLATFORM_DEFAULT", 1)
}

func namesSameProject(f diff.Field) bool {
	return diff.IsSameProject(strings.TrimPrefix(diff.Text(f.Desired), "projects/"), strings.TrimPrefix(diff.Text(f.Live), "projects/"))
}

func encryptsEverything(f diff.Field) bool {
	return diff.Meaning(f.Schema, f.Desired) == "ENCRYPTED" && diff.Meaning(f.Schema, f.Live) == "ALL_OBJECTS_ENCRYPTION_ENABLED"
}

func networkPolicyIsOff(f diff.Field) bool { return f.In.Effective("networkPolicy.enabled") != true }

// onlyNarrows holds when the authorized networks at config will shut out some clients, and admit no new clients.
func onlyNarrows(config string) diff.Condition {
	return func(f diff.Field) bool {
		live := func(key string) any { return f.In.Now(config + "." + key) }
		next := func(key string) any { return f.In.Effective(config + "." + key) }
		if live("enabled") != true || next("enabled") != true {
			return next("enabled") == true
		}
		const google, enforced = "gcpPublicCidrsAccessEnabled", "privateEndpointEnforcementEnabled"
		before, after := diff.List(live("cidrBlocks")), diff.List(next("cidrBlocks"))
		goesOn := func(key string) bool { return next(key) == true && live(key) != true }
		goesOff := func(key string) bool { return live(key) == true && next(key) != true }
		opens := !diff.AdmitsAll(before, after, "cidrBlock") || goesOn(google) || goesOff(enforced)
		closes := !diff.AdmitsAll(after, before, "cidrBlock") || goesOff(google) || goesOn(enforced)
		return closes && !opens
	}
}

func autoUpgrades(f diff.Field) bool { return f.In.Effective("management.autoUpgrade") == true }

func wasAutoUpgraded(f diff.Field) bool { return autoUpgrades(f) && meetsFloor(f) }

var versionOrAlias = regexp.MustCompile(`^(latest|-|\d+(\.\d+){1,2}(-gke\.\d+)?(\+[a-z]+)?)?$`)

func isNoVersion(f diff.Field) bool { return !versionOrAlias.MatchString(diff.Text(f.Desired)) }

// meetsFloor fails for a mistyped version, whose digits alone might make it a floor that everything meets.
func meetsFloor(f diff.Field) bool { return !isNoVersion(f) && diff.LiveIsNoOlder(f) }

// fitsAlias lets "latest" match any live version, since only the server knows which version is latest. "-" is the control plane's version.
func fitsAlias(f diff.Field) bool {
	switch alias, live := diff.Text(f.Desired), diff.Text(f.Live); alias {
	case "", "latest":
		return true
	case "-":
		return autoUpgrades(f) || diff.CompareVersions(live, diff.Text(f.In.Parent["currentMasterVersion"])) >= 0
	default:
		return strings.HasPrefix(live, alias+".") || strings.HasPrefix(live, alias+"-")
	}
}

// gkeTaintKeys are the taints that GKE puts on nodes with a sandbox or special hardware.
var gkeTaintKeys = []string{gVisorKey, "nvidia.com/gpu", "google.com/tpu", "kubernetes.io/arch"}

// isGKEsTaint reports whether a taint is one of GKE's own that the document does not name.
func isGKEsTaint(in diff.Input, taint any) bool {
	key := diff.Text(diff.Object(taint)["key"])
	return slices.Contains(gkeTaintKeys, key) &&
		!slices.ContainsFunc(diff.List(schema.Get(in.Spec, taints)), func(named any) bool { return diff.Object(named)["key"] == key })
}

func withoutGKEsTaints(f diff.Field, all any) any {
	return slices.DeleteFunc(slices.Clone(diff.List(all)), func(taint any) bool { return isGKEsTaint(*f.In, taint) })
}

// evictsPods holds when a NO_EXECUTE taint is added, which evicts running pods as recreating their nodes would.
func evictsPods(f diff.Field) bool {
	owners := f.Pairs()
	for d, taint := range diff.List(f.Desired) {
		if diff.Object(taint)["effect"] == "NO_EXECUTE" && !slices.Contains(owners, d) {
			return true
		}
	}
	return false
}
