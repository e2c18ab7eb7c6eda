package fakesql

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
)

// object is decoded JSON. Unlike the client's structs, it tells absent from false.
// The functions here address it by dotted paths.
type object = map[string]any

// parse decodes JSON that the server wrote itself.
func parse(data []byte) object {
	var o object
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&o); err != nil {
		panic(fmt.Sprintf("fakesql: stored JSON is broken: %v", err))
	}
	return o
}

func clone(o object) object { return parse(fakeapi.Marshal(o)) }

// locate returns the object that holds a path's last key, or nil, and that key.
func locate(o object, path string) (object, string) {
	for {
		key, rest, nested := strings.Cut(path, ".")
		if !nested {
			return o, key
		}
		o, _ = o[key].(object)
		path = rest
	}
}

func get(o object, path string) any {
	parent, key := locate(o, path)
	return parent[key]
}

// names reports whether a path is there, even as null.
func names(o object, path string) bool {
	parent, key := locate(o, path)
	_, ok := parent[key]
	return ok
}

func text(o object, path string) string {
	s, _ := get(o, path).(string)
	return s
}

func isTrue(o object, path string) bool { return get(o, path) == true }

func integer(o object, path string) int {
	n, _ := strconv.Atoi(fmt.Sprint(get(o, path)))
	return n
}

func child(o object, path string) object {
	c, _ := get(o, path).(object)
	return c
}

func list(o object, path string) []any {
	l, _ := get(o, path).([]any)
	return l
}

// set stores a value, making the objects on the way. Nil removes the path.
func set(o object, path string, value any) {
	if value == nil {
		parent, key := locate(o, path)
		delete(parent, key)
		return
	}
	key, rest, nested := strings.Cut(path, ".")
	if !nested {
		o[key] = value
		return
	}
	if child(o, key) == nil {
		o[key] = object{}
	}
	set(child(o, key), rest, value)
}

func setDefault(o object, path string, value any) {
	if get(o, path) == nil {
		set(o, path, value)
	}
}

// merge applies a patch, whose lists it takes over: objects merge, null
// removes, and anything else replaces.
func merge(into, patch object) {
	for key, value := range patch {
		switch v := value.(type) {
		case nil:
			delete(into, key)
		case object:
			if _, ok := into[key].(object); !ok {
				into[key] = object{}
			}
			merge(into[key].(object), v)
		default:
			into[key] = v
		}
	}
}

// pick returns a copy of the given top-level keys.
func pick(o object, keys ...string) object {
	picked := object{}
	for _, key := range keys {
		if value, ok := o[key]; ok {
			picked[key] = value
		}
	}
	return clone(picked)
}

func differ(a, b object, path string) bool { return !reflect.DeepEqual(get(a, path), get(b, path)) }

// dropBlanks removes empty strings, which the service takes for unset.
func dropBlanks(o object) {
	for key, value := range o {
		if value == "" {
			delete(o, key)
		} else if nested, ok := value.(object); ok && key != "userLabels" {
			dropBlanks(nested)
		}
	}
}

// withoutSecrets returns a copy that is fit to store, return or log.
func withoutSecrets(o object) object {
	if o == nil {
		return nil
	}
	safe := make(object, len(o))
	for key, value := range o {
		if nested, ok := value.(object); ok && key != "userLabels" {
			value = withoutSecrets(nested)
		}
		if key != "password" && key != "rootPassword" && key != "clientKey" {
			safe[key] = value
		}
	}
	return safe
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// stamp gives a resource the etag of its content.
func stamp(o object) object {
	delete(o, "etag")
	o["etag"] = digest(fakeapi.Marshal(o))
	return o
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
