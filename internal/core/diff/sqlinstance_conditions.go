package diff

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/schema"
	"github.com/holdfast/holdfast/internal/core/spelling"
)

const (
	mysql     = "MYSQL"
	postgres  = "POSTGRES"
	sqlServer = "SQLSERVER"
)

func engineOf(databaseVersion any) string {
	engine, _, _ := strings.Cut(text(databaseVersion), "_")
	return engine
}

func runs(engines ...string) condition {
	return func(f field) bool { return slices.Contains(engines, engineOf(f.in.Live["databaseVersion"])) }
}

// fullPath spells a URL, or a path within the project, from "projects/" on.
func fullPath(project, name string) string {
	if i := strings.Index("/"+name, "/projects/"); i >= 0 {
		return name[i:]
	}
	return "projects/" + project + "/" + name
}

func networkPath(in Input, network string) string {
	if network == "" {
		return ""
	}
	if !strings.Contains(network, "/") {
		network = "global/networks/" + network
	}
	return fullPath(in.Project, network)
}

func paddedTime(_ Input, clock string) string {
	if t, err := time.Parse("15:04", clock); err == nil {
		return t.Format("15:04")
	}
	return clock
}

func withoutProject(in Input, name string) string {
	return strings.TrimPrefix(name, in.Project+":")
}

func addressRange(_ Input, address string) string {
	if prefix := parseRange(address); prefix.IsValid() {
		return prefix.String()
	}
	return address
}

// parseRange returns an invalid prefix, which contains nothing, for text that is no address or range.
func parseRange(address string) netip.Prefix {
	if single, err := netip.ParseAddr(address); err == nil {
		return netip.PrefixFrom(single, single.BitLen())
	}
	prefix, _ := netip.ParsePrefix(address)
	return prefix
}

func isSmaller(f field) bool { return number(f.desired) < number(f.live) }

func diskHasGrown(f field) bool {
	return isSmaller(f) && f.in.effective("settings.storageAutoResize") == true
}

func liveIsNoOlder(f field) bool { return compareVersions(text(f.live), text(f.desired)) >= 0 }

// runningVersion is the live version, with MySQL's minor version where databaseVersion gives only the series.
func runningVersion(f field) string {
	installed := text(f.in.Live["databaseInstalledVersion"])
	if engineOf(f.live) == mysql && strings.HasPrefix(installed, text(f.live)+"_") {
		return installed
	}
	return text(f.live)
}

func runsVersion(f field) bool { return strings.HasPrefix(runningVersion(f)+"_", text(f.desired)+"_") }

func isNoUpgrade(f field) bool {
	desired, live := text(f.desired), runningVersion(f)
	return engineOf(desired) != engineOf(live) || compareVersions(desired, live) < 0 || sqlServerRank(desired) < sqlServerRank(live)
}

// sqlServerRank orders SQL Server's editions, which can only be raised. It is -1 for other engines.
func sqlServerRank(version string) int {
	return slices.IndexFunc([]string{"_EXPRESS", "_WEB", "_STANDARD", "_ENTERPRISE"}, func(suffix string) bool {
		return strings.HasSuffix(version, suffix)
	})
}

func isZonal(f field) bool { return f.in.effective(availabilityType) != "REGIONAL" }

// servesFromDeclaredZones holds when the instance has the zones that the document names, in either order.
func servesFromDeclaredZones(f field) bool {
	if isZonal(f) || schema.Get(f.in.Live, availabilityType) != "REGIONAL" {
		return false
	}
	first, second := text(schema.Get(f.in.Live, primaryZone)), text(schema.Get(f.in.Live, secondaryZone))
	if second == "" {
		first, second = cmp.Or(text(f.in.Live["gceZone"]), first), text(f.in.Live["secondaryGceZone"])
	}
	fits := func(path, zone string) bool {
		declared := schema.Get(f.in.Spec, path)
		return declared == nil || declared == zone
	}
	return fits(primaryZone, second) && fits(secondaryZone, first) || fits(primaryZone, first) && fits(secondaryZone, second)
}

func poolAutoscales(f field) bool {
	return f.in.effective("settings.readPoolAutoScaleConfig.enabled") == true
}

func editionChanges(f field) bool {
	declared := f.root().at(edition)
	_, fulfilled := declared.fulfilled()
	return declared.desired != nil && !fulfilled
}

func flagValues(flags []any) map[string]string {
	byName := map[string]string{}
	for _, flag := range flags {
		byName[text(object(flag)["name"])] = text(object(flag)["value"])
	}
	return byName
}

// flagsRestart looks only at the flags that are added, removed or given another value.
func flagsRestart(f field) bool {
	changesOneThatRestarts := func(from, to map[string]string) bool {
		for name, value := range from {
			other, kept := to[name]
			restarts, known := f.in.RestartFlags[name]
			if (!kept || other != value) && (restarts || !known) {
				return true
			}
		}
		return false
	}
	before, after := flagValues(list(f.live)), flagValues(f.outgoingEntries())
	return changesOneThatRestarts(before, after) || changesOneThatRestarts(after, before)
}

// onlyClosesNetworks holds when the new list admits less than the live one, and nothing more.
func onlyClosesNetworks(f field) bool {
	before, after := list(f.live), f.outgoingEntries()
	return admitsAll(before, after) && !admitsAll(after, before)
}

func admitsAll(outer, inner []any) bool {
	for _, entry := range inner {
		if !slices.ContainsFunc(outer, func(wider any) bool { return admits(object(wider), object(entry)) }) {
			return false
		}
	}
	return true
}

// admits reports whether one authorized network lets in all that another does, for at least as long.
func admits(outer, inner map[string]any) bool {
	wide, narrow := parseRange(text(outer["value"])), parseRange(text(inner["value"]))
	if wide.Bits() > narrow.Bits() || !wide.Contains(narrow.Addr()) {
		return false
	}
	outerEnd, outerEnds := spelling.Time(text(outer["expirationTime"]))
	innerEnd, innerEnds := spelling.Time(text(inner["expirationTime"]))
	return !outerEnds || innerEnds && !innerEnd.After(outerEnd)
}
