package fakeapi

import (
	"net/http"
	"strings"
	"sync"
	"time"
)

// ResumeTakes is how long a suspended resource takes to come back. Google takes from minutes to a day.
const ResumeTakes = 2 * time.Minute

// Dependencies is what the servers know of one another's keys, billing, APIs and projects.
type Dependencies struct {
	states    sync.Map
	listeners []func()
}

// OnDependencyChange has follow run under the lock after each Set. It must be called before the servers run.
func (e *Engine) OnDependencyChange(follow func()) {
	e.Dependencies.listeners = append(e.Dependencies.listeners, func() { e.stepThen(follow) })
}

// Set stores the state of a key version, of projects/P, or of its billingInfo or services/S. A key's state is its primary version.
func (d *Dependencies) Set(name, state string) {
	d.states.Store(name, state)
	for _, listener := range d.listeners {
		listener()
	}
}

// State is empty for a name that was never set.
func (d *Dependencies) State(name string) string {
	stored, _ := d.states.Load(name)
	state, _ := stored.(string)
	return state
}

// Deleted reports whether a project's deletion has been requested.
func (d *Dependencies) Deleted(project string) bool {
	return d.State("projects/"+project) == "DELETE_REQUESTED"
}

// Unbilled reports whether a project has no billing account.
func (d *Dependencies) Unbilled(project string) bool {
	return d.State("projects/"+project+"/billingInfo") == "DISABLED"
}

// KeyLost reports whether a key version cannot be used. A key that the sandbox did not make always can.
func (d *Dependencies) KeyLost(version string) bool {
	state := d.State(version)
	return state != "" && (state != "ENABLED" || d.Deleted(strings.Split(version, "/")[1]))
}

// Refusal is the answer to any call on a service in a deleted project, or in one where the service is disabled.
func (d *Dependencies) Refusal(project, service string) error {
	switch {
	case d.Deleted(project):
		return Statusf(http.StatusForbidden, "PERMISSION_DENIED", "Project %s has been deleted.", project)
	case d.State("projects/"+project+"/services/"+service) == "DISABLED":
		return Reasonf(http.StatusForbidden, "accessNotConfigured", "%s has not been used in project %s before or it is disabled.", service, ProjectNumber(project))
	}
	return nil
}
