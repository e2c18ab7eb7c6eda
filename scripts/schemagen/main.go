// Command schemagen writes the services' schemas from the discovery documents in google.golang.org/api.
package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

func main() {
	for _, api := range apis {
		table, err := generate(api)
		if err != nil {
			log.Fatal(err)
		}
		if err := os.WriteFile(api.folder+"/schema.txt", []byte(table), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

type property struct {
	Ref                    string `json:"$ref"`
	Type, Format           string
	Description            string
	ReadOnly, Deprecated   bool
	Enum, EnumDescriptions []string
	Items                  *property
	AdditionalProperties   *property
	Properties             map[string]*property
}

type discovery struct {
	Revision string
	Schemas  map[string]*property
}

func load(name, version string) (discovery, error) {
	var doc discovery
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "google.golang.org/api").Output()
	if err != nil {
		return doc, fmt.Errorf("locate google.golang.org/api: %w", err)
	}
	data, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), name, version, name+"-api.json"))
	if err != nil {
		return doc, err
	}
	err = json.Unmarshal(data, &doc)
	return doc, err
}

func generate(api api) (string, error) {
	doc, err := load(api.name, "v1")
	beta, betaErr := load(api.name, api.beta)
	if err := cmp.Or(err, betaErr); err != nil {
		return "", err
	}
	t := table{schemas: doc.Schemas, beta: beta.Schemas, seen: map[string]bool{}, corrections: map[string]string{}, used: map[string]bool{}}
	for access, fields := range api.access {
		for _, field := range fields {
			t.corrections[field] = access
		}
	}
	for _, root := range api.roots {
		t.addObject(root, doc.Schemas[root], beta.Schemas[root])
	}
	if t.err != nil {
		return "", t.err
	}
	for field := range t.corrections {
		if !t.used[field] {
			return "", fmt.Errorf("%s has no field %s: remove its correction", api.name, field)
		}
	}
	slices.Sort(t.lines)
	header := fmt.Sprintf("# Code generated from %s/v1, revision %s, by go generate. DO NOT EDIT.\n", api.name, doc.Revision)
	return header + strings.Join(t.lines, "\n") + "\n", nil
}

type table struct {
	schemas, beta map[string]*property
	corrections   map[string]string
	seen, used    map[string]bool
	lines         []string
	err           error
}

// addObject also takes the object as the beta API has it, which may have another name or be nil.
func (t *table) addObject(name string, object, beta *property) {
	if t.seen[name] {
		return
	}
	t.seen[name], beta = true, cmp.Or(beta, object)
	for _, field := range slices.Sorted(maps.Keys(object.Properties)) {
		p := object.Properties[field]
		// Nothing looks inside a value that only the server writes.
		access, typ := t.access(name, field, p), "object"
		if access != "out" {
			typ = t.typeOf(name+"_"+field, p, cmp.Or(beta.Properties[field], p))
		}
		if access == "rw" {
			access += marks(p)
		}
		t.lines = append(t.lines, strings.Join([]string{name, field, access, typ}, " "))
	}
	for field := range beta.Properties {
		if object.Properties[field] == nil {
			t.lines = append(t.lines, name+" "+field+" beta")
		}
	}
}

var (
	deprecated   = regexp.MustCompile(`(?i)deprecated`)
	namesDefault = regexp.MustCompile(`(?i)default|if (not set|unset|unspecified|not specified|omitted)`)
	// An enum's first value is usually described as the default, which does not say what the value means.
	saysNothing = regexp.MustCompile(`(?i)^default value( not specified)?\.?( (this )?should(n't| not) be used\.?)?$`)
	standsFor   = regexp.MustCompile(`(?i)default|same as|treated as`)
)

// marks flags the fields on which the differ needs a decision.
func marks(p *property) (found string) {
	if p.Deprecated || deprecated.MatchString(p.Description) {
		found = ",deprecated"
	}
	first := cmp.Or(p.EnumDescriptions...)
	if namesDefault.MatchString(p.Description) || standsFor.MatchString(first) && !saysNothing.MatchString(first) {
		found += ",default"
	}
	return found
}

// Only the start of a description counts: further on, the words may be about something else.
var (
	outputOnly = regexp.MustCompile(`(?i)^(\w+\. )*\[?output only`)
	inputOnly  = regexp.MustCompile(`(?i)^(\w+\. )*\[?input only`)
)

func (t *table) access(object, field string, p *property) string {
	for _, key := range []string{object + "." + field, "*." + field} {
		if access, ok := t.corrections[key]; ok {
			t.used[key] = true
			return access
		}
	}
	switch {
	case p.ReadOnly || outputOnly.MatchString(p.Description):
		return "out"
	case inputOnly.MatchString(p.Description):
		return "in"
	}
	return "rw"
}

var scalars = map[string]string{
	"boolean/": "bool", "integer/int32": "int32", "integer/uint32": "int64", "number/double": "float", "number/float": "float",
	"string/": "string", "string/int64": "int64", "string/google-datetime": "time", "string/google-duration": "duration",
}

// typeOf names p's type, and adds the objects that it refers to. An inline object is given the name.
func (t *table) typeOf(name string, p, beta *property) string {
	switch {
	case p.Ref != "":
		t.addObject(p.Ref, t.schemas[p.Ref], t.beta[beta.Ref])
		return p.Ref
	case p.Properties != nil:
		t.addObject(name, p, beta)
		return name
	case p.Items != nil:
		return "list:" + t.typeOf(name, p.Items, cmp.Or(beta.Items, p.Items))
	case p.AdditionalProperties != nil:
		return "map:" + t.typeOf(name, p.AdditionalProperties, cmp.Or(beta.AdditionalProperties, p.AdditionalProperties))
	case p.Enum != nil:
		return "enum " + strings.Join(p.Enum, " ")
	}
	scalar, ok := scalars[p.Type+"/"+p.Format]
	if !ok {
		t.err = fmt.Errorf("%s has the unknown type %s/%s", name, p.Type, p.Format)
	}
	return scalar
}
