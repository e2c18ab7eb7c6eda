package fakestore

import (
	"maps"
	"regexp"
	"strings"

	pb "cloud.google.com/go/firestore/apiv1/firestorepb"
)

// fieldPath names a field, through nested maps.
type fieldPath []string

const nameField = "__name__"

var (
	pathSegment = regexp.MustCompile("(?s)^(?:[A-Za-z_][A-Za-z0-9_]*|`(?:[^`\\\\]|\\\\.)+`)")
	pathEscape  = regexp.MustCompile(`(?s)\\(.)`)
)

func parsePath(text string) (fieldPath, error) {
	var path fieldPath
	for rest, more := text, true; more; {
		segment := pathSegment.FindString(rest)
		rest, more = strings.CutPrefix(rest[len(segment):], ".")
		if segment == "" || !more && rest != "" {
			return nil, invalid("invalid field path %q: quote with backticks any name that is not a plain identifier", text)
		}
		if segment[0] == '`' {
			segment = pathEscape.ReplaceAllString(segment[1:len(segment)-1], "$1")
		}
		path = append(path, segment)
	}
	return path, nil
}

func (p fieldPath) isName() bool { return len(p) == 1 && p[0] == nameField }

// of returns the field's value in doc, or nil.
func (p fieldPath) of(doc *pb.Document) *pb.Value {
	if p.isName() {
		return &pb.Value{ValueType: &pb.Value_ReferenceValue{ReferenceValue: doc.GetName()}}
	}
	return p.get(doc.GetFields())
}

func (p fieldPath) get(fields map[string]*pb.Value) *pb.Value {
	for _, name := range p[:len(p)-1] {
		fields = fields[name].GetMapValue().GetFields()
	}
	return fields[p[len(p)-1]]
}

// set returns fields with the path set to v, or removed if v is nil. It copies
// what it changes, since stored documents are shared with readers.
func (p fieldPath) set(fields map[string]*pb.Value, v *pb.Value) map[string]*pb.Value {
	if v == nil && p.get(fields) == nil {
		return fields
	}
	changed := make(map[string]*pb.Value, len(fields)+1)
	maps.Copy(changed, fields)
	switch {
	case len(p) > 1:
		changed[p[0]] = mapValue(p[1:].set(fields[p[0]].GetMapValue().GetFields(), v))
	case v == nil:
		delete(changed, p[0])
	default:
		changed[p[0]] = v
	}
	return changed
}
