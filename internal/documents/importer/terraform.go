package importer

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/schema"
)

func isTerraform(n *resource.Node) bool {
	return at(n, "terraform_version") != nil || at(n, "format_version") != nil || at(n, "version") != nil && at(n, "resources") != nil
}

func readTerraform(file string, n *resource.Node) ([]*object, error) {
	switch {
	case at(n, "planned_values") != nil:
		return nil, &resource.Problem{File: file, Message: "is a Terraform plan, not state: run terraform show -json with no plan file"}
	case at(n, "format_version") != nil || at(n, "values") != nil:
		return shownModule(file, at(n, "values", "root_module")), nil
	case strings.TrimSuffix(text(n, "version"), ".0") != "4":
		return nil, &resource.Problem{File: file, Message: "is not Terraform state of version 4: give the output of terraform show -json"}
	}
	var objects []*object
	for _, block := range items(n, "resources") {
		for _, instance := range items(block, "instances") {
			if text(block, "mode") == "data" || text(instance, "deposed") != "" {
				continue
			}
			o := newInstance(file, block, address(block, instance), at(instance, "attributes"))
			for _, path := range items(instance, "sensitive_attributes") {
				o.sensitive[follow(o.body, path.Items)] = true
			}
			objects = append(objects, o)
		}
	}
	return objects, nil
}

// shownModule reads a module as terraform show -json prints it.
func shownModule(file string, module *resource.Node) []*object {
	var objects []*object
	for _, block := range items(module, "resources") {
		if text(block, "mode") != "data" && text(block, "deposed_key") == "" {
			o := newInstance(file, block, text(block, "address"), at(block, "values"))
			o.markSensitive(o.body, at(block, "sensitive_values"))
			objects = append(objects, o)
		}
	}
	for _, child := range items(module, "child_modules") {
		objects = append(objects, shownModule(file, child)...)
	}
	return objects
}

func newInstance(file string, block *resource.Node, address string, attributes *resource.Node) *object {
	o := &object{
		file: file, line: block.Line, label: address, tool: terraform, typeName: text(block, "type"), kind: kindOf(text(block, "type")),
		body: attributes, sensitive: map[*resource.Node]bool{},
	}
	if attributes != nil {
		o.line = attributes.Line
	}
	return o
}

func address(block, instance *resource.Node) string {
	name := strings.TrimPrefix(text(block, "module")+"."+text(block, "type")+"."+text(block, "name"), ".")
	if key := at(instance, "index_key"); !isNull(key) {
		name += fmt.Sprintf("[%#v]", key.Value)
	}
	return name
}

// follow walks one of a state file's paths. It stops at a step it cannot take, such as into a set, so that all of that counts.
func follow(n *resource.Node, steps []*resource.Node) *resource.Node {
	for _, step := range steps {
		key := text(step, "value") + text(step, "value", "value")
		next := at(n, key)
		if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(items(n)) {
			next = n.Items[i]
		}
		if next == nil {
			break
		}
		n = next
	}
	return n
}

// markSensitive reads marks, which has the shape of value with true wherever that is sensitive.
func (o *object) markSensitive(value, marks *resource.Node) {
	if value == nil || marks == nil {
		return
	}
	o.sensitive[value] = marks.Value == true
	for key, mark := range marks.Fields {
		o.markSensitive(value.Fields[key], mark)
	}
	for i := range min(len(value.Items), len(marks.Items)) {
		o.markSensitive(value.Items[i], marks.Items[i])
	}
}

// computed are the attributes in state that the provider or the server fills in, beyond the API's output-only fields.
var computed = map[resource.Kind]names{
	resource.SQLInstance: nameSet(
		"ipAddress", "firstIpAddress", "publicIpAddress", "privateIpAddress", "maintenanceVersion", "instanceType",
		"settings.effectiveAvailabilityType", "settings.pricingPlan", "settings.replicationType", "settings.locationPreference"),
	resource.SQLUser: nameSet("sqlServerUserDetails"),
	resource.GKECluster: nameSet(
		"masterVersion", "masterAuth", "operation", "terraformLabels", "clusterIpv4Cidr", "nodePool", "nodeConfig",
		"fleet.membershipId", "fleet.membershipLocation"),
	resource.GKENodePool: nameSet("operation", "managedInstanceGroupUrls", "nodeCount", "namePrefix", "nodeConfig.effectiveTaints"),
}

var bookkeeping = nameSet("id", "timeouts", "deletionPolicy")

// chosenZeros are the fields, as parent.name, in which false or 0 is a choice and not the lack of one.
var chosenZeros = nameSet(
	"ipConfiguration.ipv4Enabled", "settings.storageAutoResize", "maintenanceWindow.hour",
	"management.autoRepair", "management.autoUpgrade", "autoscaling.minNodeCount", "upgradeSettings.maxSurge",
	"shieldedNodes.enabled", "shieldedInstanceConfig.enableIntegrityMonitoring", "ipEndpointsConfig.enabled",
	"managedPrometheusConfig.enabled", "gcePersistentDiskCsiDriverConfig.enabled",
)

// isUnset reports whether a scalar in state is what Terraform stores for an argument that was not set.
func isUnset(n *resource.Node, to place) bool {
	if to.field.Type == schema.Enum && strings.HasSuffix(n.Text, "UNSPECIFIED") {
		return true
	}
	isZero := isEmpty(n) || n.Text == "0" && to.field.Type != schema.String
	return isZero && !chosenZeros.has(to.parent+"."+to.name)
}

// names is a set of field names or paths, in any tool's spelling.
type names []string

func nameSet(members ...string) names {
	for i, member := range members {
		members[i] = fold(member)
	}
	return members
}

func (s names) has(name string) bool { return slices.Contains(s, fold(name)) }
