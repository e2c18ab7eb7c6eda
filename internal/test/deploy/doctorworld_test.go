package deploy

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/google/gcp"
	"github.com/holdfast/holdfast/internal/sandbox"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/platform"
	"github.com/holdfast/holdfast/internal/sandbox/scene"
	"github.com/holdfast/holdfast/internal/tools/doctor"
)

type object = map[string]any

const (
	org, prod, dev, home = platform.Organization, "projects/acme-prod", "projects/acme-dev", "projects/" + platform.Project
	self                 = "serviceAccount:" + sandbox.Self
	policy               = ":getIamPolicy"
)

var (
	errDenied = fakeapi.Statusf(http.StatusForbidden, "PERMISSION_DENIED", "The caller does not have permission")
	dataWrite = audits("cloudsql.googleapis.com", "DATA_WRITE")
)

type world struct {
	*scene.Scene
	t *testing.T
}

// deploy starts a sound deployment, and lets it tick.
func deploy(t *testing.T, env map[string]string) world {
	if testing.Short() && strings.Contains(t.Name(), "/") {
		t.Skip("-short leaves out the table of breakages")
	}
	t.Helper()
	s, err := scene.Start(t.Context(), sandbox.Options{Env: env})
	must(t, err)
	t.Cleanup(s.Close)
	must(t, s.Advance(t.Context(), time.Minute))
	return world{s, t}
}

func (w world) examineAt(now time.Time) []doctor.Finding {
	w.t.Helper()
	records, err := doctor.ReadRecords(w.t.Context(), w.Records, platform.Project, []string{"acme-prod", "acme-dev"}, now)
	must(w.t, err)
	google, err := doctor.Connect(w.t.Context(), gcp.Endpoint{URL: w.ResourceManager})
	must(w.t, err)
	return doctor.Examine(w.t.Context(), google, records)
}

func (w world) examine() []doctor.Finding { return w.examineAt(w.Now()) }

// want checks one finding. Each text must be in its detail or its fix.
func want(t *testing.T, findings []doctor.Finding, scope, check string, status doctor.Status, texts ...string) doctor.Finding {
	t.Helper()
	i := slices.IndexFunc(findings, func(f doctor.Finding) bool { return f.Scope == scope && f.Check == check })
	if i < 0 {
		t.Fatalf("no %s of %s among %+v", check, scope, findings)
	}
	got := findings[i]
	if got.Status != status || status == doctor.Failed && got.Fix == "" {
		t.Errorf("got %+v, want %s, with a fix if it failed", got, status)
	}
	for _, text := range texts {
		if !strings.Contains(got.Detail+"\n"+got.Fix, text) {
			t.Errorf("%+v lacks %q", got, text)
		}
	}
	return got
}

func audits(service, logType string, exempt ...string) []object {
	return []object{{"service": service, "auditLogConfigs": []object{{"logType": logType, "exemptedMembers": exempt}}}}
}

func bound(role, member string) []object {
	return []object{{"role": role, "members": []string{member}}}
}

func role(permissions ...string) object { return object{"includedPermissions": permissions} }

func roleWithout(permission string) object {
	return role(slices.DeleteFunc(slices.Clone(sandbox.Permissions), func(p string) bool { return p == permission })...)
}
