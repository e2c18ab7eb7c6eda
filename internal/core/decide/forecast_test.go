package decide_test

import (
	"fmt"
	"testing"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/forecast"
	"github.com/holdfast/holdfast/internal/core/resource"
)

// says checks a forecast as its action, then each request's method, in brackets if it waits.
func says(w *World, ref resource.Ref, want string) {
	read := w.Read()
	forecasts, result := forecast.Of(w.Family, read, w.Env, w.Now, []resource.Ref{ref}, nil)
	for result.Need != 0 {
		w.Fetch(read, result)
		forecasts, result = forecast.Of(w.Family, read, w.Env, w.Now, []resource.Ref{ref}, nil)
	}
	got := forecasts[0].Action
	for _, request := range forecasts[0].Requests {
		got += fmt.Sprintf(map[bool]string{false: " %s", true: " [%s]"}[request.Waits], request.Method)
	}
	w.Expect(got == want, fmt.Sprintf("%q, got %q", want, got))
}

func TestForecasts(t *testing.T) {
	const create, mixed = "mode: enforce, allow: [create]", "mode: enforce, spec: {settings: {tier: large, userLabels: {team: a}}}"
	cases := map[string]Case{
		"Nothing": {
			Reason: "A resource that matches needs no call.",
			Steps:  func(w *World) { says(w.Declare(Orders, ""), Orders, "none") },
		},
		"Patch": {
			Reason: "What would be written now is told apart from what waits.",
			Steps:  func(w *World) { says(w.Declare(Orders, mixed), Orders, "patch instances.patch [instances.patch]") },
		},
		"Unhealthy": {
			Reason: "The differences are shown, and all of them wait.",
			Steps: func(w *World) {
				w.Live.Phase = cloud.Unhealthy
				says(w.Declare(Orders, mixed), Orders, "patch [instances.patch]")
			},
		},
		"Create": {
			Reason: "A missing child is created.",
			Steps:  func(w *World) { says(w.Declare(Shop, create), Shop, "create databases.insert") },
		},
		"CreateAfterParent": {
			Reason: "It waits for a parent that is created first.",
			Steps: func(w *World) {
				w.Family.Members, w.Live = nil, nil
				says(w.Declare(Orders, create+", spec: {settings: {tier: db-g1-small}}").Declare(App, create), App, "create [users.insert]")
			},
		},
		"Deleted": {
			Reason: "Nothing once seen is created again.",
			Steps:  func(w *World) { w.Live = nil; says(w.Declare(Orders, create), Orders, "missing") },
		},
		"Unknown": {
			Reason: "A failed read is no difference.",
			Steps:  func(w *World) { w.Fault = cloud.Denied; says(w.Declare(Orders, mixed), Orders, "unknown") },
		},
	}
	for name, c := range cases {
		c.Want = Outcome{States: "unmanaged"} // A forecast is no decision, so the last is still the first read's.
		cases[name] = c
	}
	Run(t, cases)
}
