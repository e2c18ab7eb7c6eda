// Command schemagen writes the schema package's tables from the discovery documents in google.golang.org/api.
package main

import (
	"encoding/json"
	"fmt"
	"log"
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
		if err := os.WriteFile(api.name+".txt", []byte(table), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

type property struct {
	Ref                  string `json:"$ref"`
	Type, Format         string
	Description          string
	ReadOnly             bool
	Enum                 []string
	Items                *property
	AdditionalProperties *property
	Properties           map[string]*property
}

type discovery struct {
	Revision string
	Schemas  map[string]*property
}

func load(name string) (discovery, error) {
	var doc discovery
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "google.golang.org/api").Output()
	if err != nil {
		return doc, fmt.Errorf("locate google.golang.org/api: %w", err)
	}
	data, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), name, "v1", name+"-api.json"))
	if err != nil {
		return doc, err
	}
	err = json.Unmarshal(data, &doc)
	return doc, err
}

func generate(api api) (string, error) {
	doc, err := load(api.name)
	if err != nil {
		return "", err
	}
	t := table{schemas: doc.Schemas, seen: map[string]bool{}, corrections: map[string]string{}, used: map[string]bool{}}
	for access, fields := range api.access {
		for _, field := range fields {
			t.corrections[field] = access
		}
	}
	for _, root := range api.roots {
		t.addObject(root, doc.Schemas[root])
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
	schemas     map[string]*property
	corrections map[string]string
	seen, used  map[string]bool
	lines       []string
	err         error
}

func (t *table) addObject(name string, object *property) {
	if t.seen[name] {
		return
	}
	t.seen[name] = true
	for field, p := range object.Properties {
		// Nothing looks inside a value that only the server writes.
		access, typ := t.access(name, field, p), "object"
		if access != "out" {
			typ = t.typeOf(name+"_"+field, p)
		}
		t.lines = append(t.lines, strings.Join([]string{name, field, access, typ}, " "))
	}
}

// Only a description's opening marks count: further on, the words may be about something else.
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
	"boolean/": "bool", "integer/int32": "int32", "number/double": "float", "number/float": "float",
	"string/": "string", "string/int64": "int64", "string/google-datetime": "time", "string/google-duration": "duration",
}

// typeOf names p's type, and adds the objects that it refers to. An inline object is given the name.
func (t *table) typeOf(name string, p *property) string {
	switch {
	case p.Ref != "":
		t.addObject(p.Ref, t.schemas[p.Ref])
		return p.Ref
	case p.Properties != nil:
		t.addObject(name, p)
		return name
	case p.Items != nil:
		return "list:" + t.typeOf(name, p.Items)
	case p.AdditionalProperties != nil:
		return "map:" + t.typeOf(name, p.AdditionalProperties)
	case p.Enum != nil:
		return "enum " + strings.Join(p.Enum, " ")
	}
	scalar, ok := scalars[p.Type+"/"+p.Format]
	if !ok {
		t.err = fmt.Errorf("%s has the unknown type %s/%s", name, p.Type, p.Format)
	}
	return scalar
}
