package audit

import (
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/resource"
)

// maxFields bounds Operation.Fields, in bytes. A request that names more counts as restating everything.
const maxFields = 256

var fieldName = regexp.MustCompile(`^[a-z][A-Za-z0-9]*$`)

// gkeAddressFields say which cluster or pool a request is for.
var gkeAddressFields = []string{"projectId", "zone", "clusterId", "nodePoolId", "labelFingerprint", "update"}

// instanceFields is empty for a request that may be a PUT, which also resets what it leaves out. A PUT must have a tier and a version.
func (e logEntry) instanceFields() string {
	body := e.request.at("body")
	settings := body.at("settings")
	if restatesEverything(settings) || settings.at("tier").exists() && settings.at("settingsVersion").exists() {
		return ""
	}
	names := slices.DeleteFunc(body.keys(), func(key string) bool { return key == "settings" })
	for _, key := range settings.keys() {
		names = append(names, "settings."+key)
	}
	return e.joinFields(names)
}

// gkeFields takes desiredMonitoringConfig for monitoringConfig. GKE's requests only mostly use the resource's own names.
func (e logEntry) gkeFields() string {
	names := e.request.keys()
	for _, key := range e.request.at("update").keys() {
		if rest, is := strings.CutPrefix(key, "desired"); is && rest != "" {
			key = strings.ToLower(rest[:1]) + rest[1:]
		}
		names = append(names, key)
	}
	return e.joinFields(slices.DeleteFunc(names, func(name string) bool { return slices.Contains(gkeAddressFields, name) }))
}

// keys returns those of an object that ask for a change, and look like the name of a field.
func (v value) keys() (names []string) {
	v.anyField(func(key string, _ value) bool {
		if !slices.Contains(addressFields, key) && fieldName.MatchString(key) {
			names = append(names, key)
		}
		return false
	})
	return names
}

func (e logEntry) joinFields(names []string) string {
	slices.Sort(names)
	if joined := strings.Join(names, " "); len(joined) <= maxFields && !e.root.at("split").exists() {
		return joined
	}
	return ""
}

// Names reports whether the request is known to name the field at path, or one that holds it.
func (o Operation) Names(path string) bool {
	return slices.ContainsFunc(strings.Fields(o.Fields), func(field string) bool { return strings.Contains("."+path+".", "."+field+".") })
}

// Spares reports whether the request is known to leave the field at path alone.
func (o Operation) Spares(path string) bool {
	if strings.HasSuffix(o.Method, "SetLabels") {
		return !strings.HasPrefix(path, "resourceLabels")
	}
	return o.Hint == HintEmpty || o.Kind == resource.SQLInstance && o.Fields != "" && !o.Names(path)
}
