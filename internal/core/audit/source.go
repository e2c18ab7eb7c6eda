package audit

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/valyala/fastjson"

	"github.com/holdfast/holdfast/internal/core/resource"
)

// Source is how to read one service's audit entries.
type Source struct {
	// Root is the kind whose families the entries are about. It is empty if they are about dependencies.
	Root resource.Kind
	// Service is the entries' serviceName. MethodPrefix, if set, tells an entry that lacks one.
	Service, MethodPrefix string
	// AgentDomain ends the address of the account that the service itself acts as.
	AgentDomain string
	// The sink exports the methods that match Methods and do not match Except. Either may be nil.
	Methods, Except *regexp.Regexp
	// Read fills an empty operation with what was asked, and of which resource. Its error wraps ErrIgnored or ErrMalformed.
	// It may also give a failure or a start that only this service's entries report.
	Read func(*LogEntry, *Operation) error
	// FieldNames are the fields that Read needs whose names are not one word in lower case, since a CSV's header may lose the case.
	FieldNames string
	// ReadListed, if set, reads an operation as the service's API lists it. It returns ErrNotEntry for any other JSON.
	ReadListed func(raw []byte) (Entry, error)
	// CannotChange, if set, reports whether a request is known to leave the field at path alone.
	CannotChange func(op Operation, path string) bool
	// Probe, if set, reports whether the entry is a probe's, and if so puts the operation under the probe's name.
	Probe func(*LogEntry, *Operation) bool
	// HasRefName, if set, reports whether a resource that has two ids is named by the one that belongs in its REF.
	HasRefName func(resource.Ref) bool
}

// ListedAs returns the ReadListed of a service whose operations decode into T, and always have text at key.
func ListedAs[T interface{ Entry() (Entry, error) }](key string) func([]byte) (Entry, error) {
	return func(raw []byte) (Entry, error) {
		var listed T
		if fastjson.GetString(raw, key) == "" || json.Unmarshal(raw, &listed) != nil {
			return Entry{}, ErrNotEntry
		}
		return listed.Entry()
	}
}

// ParseListed reads an operation from any service's list of operations, with the errors of Parse.
func ParseListed(raw []byte) (Entry, error) {
	for _, source := range sources {
		if source.ReadListed == nil {
			continue
		}
		if entry, err := source.ReadListed(raw); !errors.Is(err, ErrNotEntry) {
			return entry, err
		}
	}
	return Entry{}, ErrNotEntry
}

// sourceOf is blank for a kind that belongs to no service.
func sourceOf(kind resource.Kind) *Source {
	root := kind.Root()
	for i := range sources {
		if sources[i].Root == root {
			return &sources[i]
		}
	}
	return &Source{}
}

func hasRefName(ref resource.Ref) bool {
	has := sourceOf(ref.Kind).HasRefName
	return has != nil && has(ref)
}

var sources []Source

// Register adds a service's entries. It is for the start of a program, since the list has no lock.
func Register(source Source) { sources = append(sources, source) }

// FieldNames returns every source's FieldNames, and those of the fields that any entry may have.
func FieldNames() []string {
	names := strings.Fields(`authenticationInfo authorizationInfo callerIp callerSuppliedUserAgent dryRun firstPartyPrincipal insertId logName
		methodName operationId operationType principalEmail principalSubject project_id protoPayload receiveTimestamp requestAttributes
		requestMetadata resourceAttributes resourceName serviceAccountDelegationInfo serviceName sinkName targetLink`)
	for _, source := range sources {
		names = append(names, strings.Fields(source.FieldNames)...)
	}
	return names
}

// SinkFilter is the log sink's filter. It does not select on principal or operation.last,
// since some services' last entries have no principal, and a rejected call has no operation.
func SinkFilter() string { return FilterFor(sources...) }

// FilterFor is the filter of a sink that exports only these sources, and changes to sinks.
func FilterFor(exported ...Source) string {
	var clauses []string
	for _, source := range exported {
		clause := `protoPayload.serviceName="` + source.Service + `"`
		if source.Methods != nil {
			clause += "\n    AND " + `protoPayload.methodName=~"` + source.Methods.String() + `"`
		}
		if source.Except != nil {
			clause += "\n    AND NOT " + `protoPayload.methodName=~"` + source.Except.String() + `"`
		}
		clauses = append(clauses, clause)
	}
	clauses = append(clauses, `protoPayload.serviceName="`+loggingService+`" AND protoPayload.methodName=~"[.](DeleteSink|UpdateSink)$"`)
	return `logName:"cloudaudit.googleapis.com" AND (` + "\n  (" + strings.Join(clauses, ")\n  OR (") + "))"
}

// Exports reports whether SinkFilter lets through this method of a registered service.
func Exports(service, method string) bool {
	return slices.ContainsFunc(sources, func(s Source) bool {
		included := s.Service == service && (s.Methods == nil || s.Methods.MatchString(method))
		return included && (s.Except == nil || !s.Except.MatchString(method))
	})
}
