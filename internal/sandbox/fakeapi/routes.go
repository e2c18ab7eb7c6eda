package fakeapi

import (
	"net/http"
	"reflect"
	"regexp"
	"strconv"
	"strings"
)

// Route is one call of a simple API, whose calls end at once.
type Route struct {
	// Pattern is the HTTP method and the discovery document's flatPath, with * for each name.
	Pattern string
	// Service and Method are for the audit entry of a write. Body is the type of its body, if it has one.
	Service, Method string
	Body            reflect.Type
	Serve           func(*Call) (any, error)
}

// Call is a request on a Route.
type Call struct {
	Received
	// Name is the path without its version and verb.
	Name, Project string
	// Entry is logged for a write. Serve may add to it.
	Entry Entry
}

// Route serves the routes, and answers any other call as unserved.
func (e *Engine) Route(routes []Route) {
	patterns := make([]*regexp.Regexp, len(routes))
	for i, route := range routes {
		patterns[i] = regexp.MustCompile("^" + strings.ReplaceAll(route.Pattern, "*", "[^/:]+") + "$")
	}
	e.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		for i, route := range routes {
			if patterns[i].MatchString(r.Method + " " + strings.TrimPrefix(r.URL.Path, "/")) {
				e.Serve(w, r, route.Body, func(got Received) (any, error) { return e.answer(route, got) })
				return
			}
		}
		respond(w, nil, Unserved(r))
	})
}

func (e *Engine) answer(route Route, r Received) (reply any, err error) {
	path, _, _ := strings.Cut(r.URL.Path, ":")
	segments := strings.Split(path, "/")[2:]
	c := &Call{Received: r, Name: strings.Join(segments, "/"), Project: segments[1]}
	c.Entry = Entry{
		Project: c.Project, Log: ActivityLog, InsertID: route.Method + strconv.Itoa(e.Serial()), Service: route.Service, Method: route.Method,
		ResourceType: "audited_resource", Labels: map[string]string{"project_id": c.Project}, ResourceName: c.Name,
		Caller: r.Caller, UserAgent: r.UserAgent(), RequestTime: e.Now(),
	}
	err = r.Refusal
	if err == nil {
		reply, err = route.Serve(c)
	}
	if err != nil {
		c.Entry = c.Entry.Refused(err)
	}
	if r.Method != http.MethodGet {
		e.Log(c.Entry)
	}
	return reply, err
}
