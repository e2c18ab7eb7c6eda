package diff

import (
	"maps"
	"slices"

	"github.com/holdfast/holdfast/internal/core/schema"
)

// fieldAt has no rules, so that a rule table can use it.
func fieldAt(in Input, path string) field {
	return field{schema: in.Schema, desired: in.Spec, live: in.Live}.at(path)
}

// whole returns the live value at path with the changes made to it, for a call that may reset what it leaves out.
func whole(in Input, changed map[string]any, path string) any {
	f := fieldAt(in, path)
	live := f.settable(f.live)
	if changes := schema.Get(changed, path); changes != nil {
		return f.apply(live, changes)
	}
	return live
}

// apply returns live with the changes made. Null removes a key.
func (f field) apply(live, changes any) any {
	if !f.hasMembers() {
		return changes
	}
	members := map[string]any{}
	maps.Copy(members, object(live))
	if live == nil && f.path == cloudRun {
		// The block would switch the add-on on by being there.
		members["disabled"] = true
	}
	for key, change := range object(changes) {
		if change == nil {
			delete(members, key)
			continue
		}
		child := f.member(key)
		members[key] = child.apply(members[key], change)
		for _, rival := range child.displaces(change) {
			if isZero(object(f.desired)[rival]) {
				delete(members, rival)
			}
		}
	}
	return members
}

// alternatives are neighbouring fields of which the API takes one group only.
var alternatives = [][][]string{
	{{"dailyMaintenanceWindow"}, {"recurringWindow"}, {"recurringMaintenanceWindow"}},
	{{"minNodeCount", "maxNodeCount"}, {"totalMinNodeCount", "totalMaxNodeCount"}},
	{{"standardRolloutPolicy"}, {"autoscaledRolloutPolicy"}},
	{{"batchNodeCount"}, {"batchPercentage"}},
	{{"bootDiskProfile"}, {"ephemeralLocalSsdProfile"}, {"dedicatedLocalSsdProfile"}},
	{{"swapSizeGib"}, {"swapSizePercent"}},
}

// switches are values beside which the API refuses, or has no use for, some neighbouring fields.
var switches = []struct {
	paths paths
	value any
	drops []string
}{
	{paths{masterNetworks + ".enabled", endpointNetworks + ".enabled"}, false, []string{"cidrBlocks"}},
	{paths{"databaseEncryption.state"}, "DECRYPTED", []string{"keyName"}},
	{paths{evaluationMode}, nil, []string{"enabled"}},
	{paths{binaryAuthorization}, nil, []string{"evaluationMode"}},
	{paths{enableRelay}, nil, []string{"relayMode"}},
	{paths{relayMode}, nil, []string{"enableRelay"}},
	{paths{"autoscaling.enableNodeAutoprovisioning"}, false, []string{"resourceLimits"}},
	{paths{"autoscaling.enabled"}, false, []string{"minNodeCount", "maxNodeCount", "totalMinNodeCount", "totalMaxNodeCount", "locationPolicy"}},
	{paths{"upgradeSettings.strategy", provisioned + ".upgradeSettings.strategy"}, "SURGE", []string{"blueGreenSettings"}},
	{paths{"upgradeSettings.strategy", provisioned + ".upgradeSettings.strategy"}, "BLUE_GREEN", []string{"maxSurge", "maxUnavailable"}},
	{paths{"config.linuxNodeConfig.swapConfig.enabled"}, false, []string{"bootDiskProfile", "ephemeralLocalSsdProfile", "dedicatedLocalSsdProfile", "encryptionConfig"}},
}

// displaces returns the neighbours that cannot stay once f has the value. A switch with no value goes by any.
func (f field) displaces(value any) (rivals []string) {
	for _, row := range switches {
		if slices.Contains(row.paths, f.path) && (row.value == value || row.value == nil) {
			rivals = append(rivals, row.drops...)
		}
	}
	holds := func(group []string) bool { return slices.Contains(group, f.keys[len(f.keys)-1]) }
	for _, groups := range alternatives {
		if !f.keyed && !isZero(value) && slices.ContainsFunc(groups, holds) {
			rivals = append(rivals, slices.Concat(slices.DeleteFunc(slices.Clone(groups), holds)...)...)
		}
	}
	return rivals
}
