package importer

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/documents/docfile"
)

// Managed is a resource in Terraform's state.
type Managed struct {
	Ref resource.Ref
	// Address is written as in a configuration, with its modules and keys.
	Address string
	// Host is an account's host exactly as the state has it, where Ref.Host is normalised.
	Host string
	// Primary is the instance that a replica follows.
	Primary resource.Ref
	// ParentByID is set for a child that names its parent by a whole path.
	ParentByID bool
	// Tainted is set if Terraform will replace the resource, whatever its configuration says.
	Tainted bool
	// Has holds the names of the attributes that are set. Their values may be secrets, and are not kept.
	Has map[string]bool
}

const (
	addressStep = `[\pL_][\pL\pM\pN_-]*`
	addressKey  = `(\[(\d+|"([^"\\\pC]|\\\PC)*")\])?`
)

// wholeAddress is compiled on first use, since Unicode classes would slow the start of every command.
var wholeAddress = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(module\.` + addressStep + addressKey + `\.)*` + addressStep + `\.` + addressStep + addressKey + `$`)
})

// ReadState lists the resources of Holdfast's kinds in a state file, or in what terraform show -json prints.
func ReadState(file docfile.File) ([]Managed, error) {
	const how = ": give a state file, or what terraform state pull or terraform show -json prints"
	if bytes.HasPrefix(file.Data, []byte("PK\x03\x04")) {
		return nil, &resource.Problem{File: file.Name, Message: "is a saved plan, not state" + how}
	}
	nodes, err := resource.Parse(file.Name, file.Data)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w; it cannot be read as Terraform state%s", err, how)
	case len(nodes) == 0:
		return nil, &resource.Problem{File: file.Name, Message: "is empty" + how}
	case len(nodes) > 1 || !isTerraform(nodes[0]):
		return nil, &resource.Problem{File: file.Name, Message: "is not Terraform state" + how}
	}
	objects, err := readTerraform(file.Name, nodes[0])
	if err != nil {
		return nil, err
	}
	in := input{objects: objects}
	var all []Managed
	for _, o := range objects {
		if o.kind == "" {
			continue
		}
		m, err := in.managed(o)
		if err != nil {
			return nil, &resource.Problem{File: file.Name, Line: o.line, Message: err.Error()}
		}
		all = append(all, m)
	}
	return all, nil
}

func (in *input) managed(o *object) (Managed, error) {
	if !wholeAddress().MatchString(o.label) {
		return Managed{}, fmt.Errorf("%q is no address of a Terraform resource", o.label)
	}
	ref, err := in.identify(o)
	if err != nil {
		return Managed{}, fmt.Errorf("%s lacks its name, project, location or parent, which Terraform always records", o.label)
	}
	m := Managed{Ref: ref, Address: o.label, Host: o.body.TextAt("host"), Tainted: o.tainted, Has: map[string]bool{}}
	m.ParentByID = strings.Contains(o.body.TextAt(o.kind.ParentField()), "/")
	m.Ref.Host = resource.UserHost(m.Host)
	if primary := o.body.TextAt(o.kind.Definition().External.Terraform.Primary); primary != "" {
		m.Primary = ref
		_, m.Primary.Name = audit.CutLast(primary, ':')
	}
	for name, value := range o.body.Fields {
		m.Has[name] = !isEmpty(value)
	}
	return m, nil
}
