package cloudsql

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/schema"
)

const (
	mysql     = "MYSQL"
	postgres  = "POSTGRES"
	sqlServer = "SQLSERVER"
)

func engineOf(databaseVersion any) string {
	engine, _, _ := strings.Cut(diff.Text(databaseVersion), "_")
	return engine
}

func runs(engines ...string) diff.Condition {
	return func(f diff.Field) bool { return slices.Contains(engines, engineOf(f.In.Live["databaseVersion"])) }
}

// NetworkPath writes a network's name, path or URL as projects/PROJECT/global/networks/NAME.
func NetworkPath(project, network string) string {
	if network == "" {
		return ""
	}
	if !strings.Contains(network, "/") {
		network = "global/networks/" + network
	}
	return diff.FullPath(project, network)
}

func networkPath(in diff.Input, network string) string { return NetworkPath(in.Project, network) }

func withoutProject(in diff.Input, name string) string {
	return strings.TrimPrefix(name, in.Project+":")
}

func isSmaller(f diff.Field) bool { return diff.Number(f.Desired) < diff.Number(f.Live) }

func diskHasGrown(f diff.Field) bool {
	return isSmaller(f) && f.In.Effective("settings.storageAutoResize") == true
}

// runningVersion is the live version, with MySQL's minor version where databaseVersion gives only the series.
func runningVersion(f diff.Field) string {
	installed := diff.Text(f.In.Live["databaseInstalledVersion"])
	if engineOf(f.Live) == mysql && strings.HasPrefix(installed, diff.Text(f.Live)+"_") {
		return installed
	}
	return diff.Text(f.Live)
}

func runsVersion(f diff.Field) bool {
	return strings.HasPrefix(runningVersion(f)+"_", diff.Text(f.Desired)+"_")
}

// wasAutoUpgraded holds when Cloud SQL moves an instance on by itself, and it runs a later minor version of the declared series.
func wasAutoUpgraded(f diff.Field) bool {
	const series = "MYSQL_8_0_"
	desired, live := diff.Text(f.Desired), runningVersion(f)
	inSeries := strings.HasPrefix(desired, series) && strings.HasPrefix(live, series)
	return inSeries && f.In.Effective("settings.autoUpgradeEnabled") == true && diff.CompareVersions(live, desired) >= 0
}

func lacksHyperdisk(f diff.Field) bool {
	return !strings.HasPrefix(diff.Text(f.In.Effective("settings.dataDiskType")), "HYPERDISK")
}

func isNoUpgrade(f diff.Field) bool {
	desired, live := diff.Text(f.Desired), runningVersion(f)
	return engineOf(desired) != engineOf(live) || diff.CompareVersions(desired, live) < 0 || sqlServerRank(desired) < sqlServerRank(live)
}

// sqlServerRank orders SQL Server's editions, which can only be raised. It is -1 for other engines.
func sqlServerRank(version string) int {
	return slices.IndexFunc([]string{"_EXPRESS", "_WEB", "_STANDARD", "_ENTERPRISE"}, func(suffix string) bool {
		return strings.HasSuffix(version, suffix)
	})
}

func isZonal(f diff.Field) bool { return f.In.Effective(availabilityType) != "REGIONAL" }

// servesFromDeclaredZones holds when the instance has the zones that the document names, in either order.
func servesFromDeclaredZones(f diff.Field) bool {
	if isZonal(f) || f.In.Now(availabilityType) != "REGIONAL" {
		return false
	}
	first, second := diff.Text(f.In.Now(primaryZone)), diff.Text(f.In.Now(secondaryZone))
	if second == "" {
		first, second = cmp.Or(diff.Text(f.In.Live["gceZone"]), first), diff.Text(f.In.Live["secondaryGceZone"])
	}
	fits := func(path, zone string) bool {
		declared := schema.Get(f.In.Spec, path)
		return declared == nil || declared == zone
	}
	swapped := fits(primaryZone, second) && fits(secondaryZone, first)
	return swapped || fits(primaryZone, first) && fits(secondaryZone, second)
}

func poolAutoscales(f diff.Field) bool {
	return f.In.Effective("settings.readPoolAutoScaleConfig.enabled") == true
}

func editionChanges(f diff.Field) bool {
	declared := f.Root().At(edition)
	_, fulfilled := declared.Fulfilled()
	return declared.Desired != nil && !fulfilled
}

func flagValues(flags []any) map[string]string {
	byName := map[string]string{}
	for _, flag := range flags {
		byName[diff.Text(diff.Object(flag)["name"])] = diff.Text(diff.Object(flag)["value"])
	}
	return byName
}

// flagsRestart holds when a flag that needs a restart is added, removed or given another value.
func flagsRestart(f diff.Field) bool {
	isInPlace := func(name, _ string) bool {
		restarts, known := f.In.OptionRestarts[name]
		return known && !restarts
	}
	before, after := flagValues(diff.List(f.Live)), flagValues(f.OutgoingEntries())
	maps.DeleteFunc(before, isInPlace)
	maps.DeleteFunc(after, isInPlace)
	return !maps.Equal(before, after)
}

// onlyClosesNetworks holds when the new list shuts out some clients of the live list, and admits no new clients.
func onlyClosesNetworks(f diff.Field) bool {
	before, after := diff.List(f.Live), f.OutgoingEntries()
	return diff.AdmitsAll(before, after, "value") && !diff.AdmitsAll(after, before, "value")
}
