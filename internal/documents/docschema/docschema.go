// Package docschema describes documents in JSON Schema, for editors. Validation has the last word: it also checks names,
// times and patterns.
package docschema

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/schema"
)

type object = map[string]any

// Schema describes one document, or an array of them, in draft 7, which editors know best.
func Schema() map[string]any {
	definitions := object{string(resource.KindHold): hold(), string(resource.KindConfig): config(), string(resource.KindPolicy): policy(), string(resource.KindExemption): exemption()}
	for _, kind := range resource.Declarable() {
		definitions[string(kind)] = declaration(kind)
	}
	kinds := slices.Sorted(maps.Keys(definitions))
	var cases []object
	for _, kind := range kinds {
		cases = append(cases, object{"if": object{"required": []string{"kind"}, "properties": object{"kind": object{"const": kind}}}, "then": ref(kind)})
	}
	definitions["document"] = object{"type": "object", "required": []string{"kind"}, "properties": object{"kind": object{"enum": kinds}}, "allOf": cases}
	return object{
		"$schema": "http://json-schema.org/draft-07/schema#", "title": "Holdfast documents", "definitions": definitions,
		"if": object{"type": "array"}, "then": object{"items": ref("document")}, "else": ref("document"),
	}
}

// example is the kind that descriptions use in their examples.
func example() *resource.Definition { return resource.Roots()[0].Definition() }

func ref(name string) object { return object{"$ref": "#/definitions/" + name} }

func declaration(kind resource.Kind) object {
	spec := describe(kind.Schema())
	spec["type"] = []string{"object", "null"}
	properties := enforcement()
	properties["spec"] = noted(spec, "The managed fields, in the REST API's shape. Fields left out are left alone.")
	if kind.Definition().Password != "" {
		properties["passwordSecret"] = noted(text(), "A Secret Manager version: projects/PROJECT/secrets/NAME/versions/latest.")
	}
	names := kind.Levels()
	for _, name := range names {
		properties[name] = text()
	}
	return closed(properties, names...)
}

func enforcement() object {
	return object{
		"kind":      object{},
		"mode":      noted(enum(string(resource.Observe), string(resource.Enforce)), "observe (the default) only reports; enforce also writes."),
		"allow":     noted(oneOrMore(enum(resource.Permissions...)), "The disruptions that Holdfast may cause."),
		"window":    noted(window(), "When restarts and upgrades may start."),
		"managedBy": noted(oneOrMore(text()), "Principals whose changes are reported, and never reverted."),
	}
}

func policy() object {
	kinds := resource.KindNames(resource.Declarable()...)
	properties := enforcement()
	maps.Copy(properties, object{
		"name": text(), "severity": noted(enum("warning", "critical"), "Of its alerts."),
		"select": closed(object{
			"kind": enum(kinds...), "resources": noted(oneOrMore(text()), "Patterns such as "+example().Word+"/*-prod/*. All, if unset."),
			"labels": noted(object{"type": "object", "additionalProperties": text()}, "Labels of the instance or cluster, all of which it must have."),
		}, "kind"),
		"rules": oneOrMore(test(object{"name": text(), "when": noted(oneOrMore(test(object{})), "Conditions, all of which must hold.")}, "name")),
	})
	return closed(properties, "name", "select", "rules")
}

// test describes a rule or a condition: a path and exactly one operator, besides the given properties.
func test(properties object, required ...string) object {
	properties["path"] = noted(text(), "A field, such as "+example().Required+".")
	var one []object
	for _, op := range resource.Ops {
		properties[string(op)], one = object{}, append(one, object{"required": []string{string(op)}})
	}
	described := closed(properties, append(required, "path")...)
	described["oneOf"] = one
	return described
}

func exemption() object {
	return closed(object{
		"kind": object{}, "policy": text(), "reason": text(), "rules": noted(oneOrMore(text()), "All, if unset."),
		"resource": noted(text(), "A resource with its children, or a pattern."), "until": noted(text(), "A time with its zone, such as 2027-03-01T00:00:00Z."),
	}, "policy", "resource", "until", "reason")
}

func window() object {
	days := enum(strings.Fields("sun mon tue wed thu fri sat sunday monday tuesday wednesday thursday friday saturday")...)
	return closed(object{"days": oneOrMore(days), "start": noted(text(), `A time of day, such as "02:00".`), "hours": number("number"), "timeZone": text()},
		"start", "hours")
}

func hold() object {
	return closed(object{
		"kind": object{}, "reason": text(),
		"resource": noted(text(), "What is held, with its children, such as "+example().Word+"/PROJECT/"+strings.ToUpper(example().Noun)+"."),
		"until":    noted(text(), "A time with its zone, such as 2027-03-01T00:00:00Z."),
		"deletion": noted(boolean(), "Expect one deletion."),
		"by":       noted(oneOrMore(text()), "Who may make that deletion or, without one, risky changes."),
	}, "resource", "until")
}

func config() object {
	return closed(object{
		"kind":                object{},
		"paused":              noted(boolean(), "Stop every write."),
		"grace":               noted(text(), "How long a person's change stands before it is reverted, such as 15m."),
		"maxResourcesPerHour": noted(number("integer"), "How many resources may be written to in an hour."),
		"critical":            noted(oneOrMore(text()), "Resources that are critical whatever their labels say, such as "+example().Word+"/*-prod/*."),
		"ephemeral":           noted(oneOrMore(text()), "Undeclared resources that may come and go."),
		"normal":              noted(oneOrMore(text()), "Undeclared resources whose alerts are only warnings, such as "+example().Word+"/acme-tools/*."),
		"managedBy":           noted(oneOrMore(text()), "For every document and policy that names none."),
		"routine":             noted(oneOrMore(closed(object{"resources": oneOrMore(text()), "by": oneOrMore(text())}, "resources", "by")), "Deletions that are expected from these callers."),
	})
}

func describe(field *schema.Field) object {
	switch field.Type {
	case schema.Object:
		properties := object{}
		for name, member := range field.Fields {
			if member.Access == schema.OutputOnly {
				properties[name] = object{"readOnly": true, "doNotSuggest": true, "description": "Output only, and ignored."}
			} else if member.Access != schema.Secret {
				properties[name] = describe(member)
			}
		}
		for name := range field.Beta {
			properties[name] = object{"doNotSuggest": true, "description": "Only in the beta API, and ignored."}
		}
		return closed(properties)
	case schema.Map:
		return object{"type": "object", "additionalProperties": object{"anyOf": []object{describe(field.Elem), {"type": "null"}}}}
	case schema.List:
		return object{"type": "array", "items": describe(field.Elem)}
	case schema.Enum:
		return enum(field.Values...)
	case schema.Bool:
		return boolean()
	case schema.Int32, schema.Int64:
		return number("integer")
	case schema.Float:
		return number("number")
	}
	return text()
}

func closed(properties object, required ...string) object {
	return object{"type": "object", "properties": properties, "required": append([]string{}, required...), "additionalProperties": false}
}

func noted(described object, description string) object {
	described["description"] = description
	return described
}

func oneOrMore(item object) object {
	return object{"anyOf": []object{{"type": []string{"array", "null"}, "items": item}, item}}
}

// text accepts any scalar, since a flag's value may be typed as a number, or as on.
func text() object { return object{"type": []string{"string", "number", "boolean"}} }

func number(kind string) object {
	return object{"type": []string{kind, "string"}, "pattern": `^[-+]?[0-9.]+([eE][-+]?[0-9]+)?$`}
}

func boolean() object {
	return object{"type": []string{"boolean", "string"}, "pattern": anyCase("true", "false", "yes", "no", "on", "off")}
}

// enum suggests the API's form of each value, and accepts any case.
func enum(values ...string) object {
	return object{"anyOf": []object{{"enum": values}, {"type": "string", "pattern": anyCase(values...)}}}
}

// anyCase returns a pattern that lists both cases of each letter, since JSON Schema's patterns have no flag to ignore case.
func anyCase(words ...string) string {
	var pattern strings.Builder
	for _, r := range strings.Join(words, "|") {
		switch {
		case unicode.IsLetter(r):
			pattern.WriteString("[" + string(unicode.ToUpper(r)) + string(unicode.ToLower(r)) + "]")
		case r == '_':
			pattern.WriteString("[_-]")
		case r == '|':
			pattern.WriteRune(r)
		default:
			pattern.WriteString(regexp.QuoteMeta(string(r)))
		}
	}
	return "^(" + pattern.String() + ")$"
}
