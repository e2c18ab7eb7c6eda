package project

import (
	"cmp"
	"regexp"
	"strconv"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
)

var (
	projectMethods = regexp.MustCompile(`(^|[.])DeleteProject$`)
	billingMethods = regexp.MustCompile(`(DisableResourceBilling|AssignResourceToBillingAccount)$`)
	apiMethods     = regexp.MustCompile(`[.](DisableService|EnableService|BatchEnableServices)$`)
)

// These read the entries on a project, its billing and its APIs.
var (
	Audit        = audit.Source{Service: "cloudresourcemanager.googleapis.com", Methods: projectMethods, Read: readProject}
	BillingAudit = audit.Source{Service: "cloudbilling.googleapis.com", Methods: billingMethods, Read: readBilling}
	APIAudit     = audit.Source{Service: "serviceusage.googleapis.com", MethodPrefix: "google.api.serviceusage.", Methods: apiMethods, Read: readAPI, FieldNames: "serviceIds"}
)

func readProject(e *audit.LogEntry, op *audit.Operation) error {
	if !projectMethods.MatchString(e.Method) {
		return audit.ErrIgnored
	}
	_, method := audit.CutLast(e.Method, '.')
	*op = audit.Operation{Method: method, Verb: audit.Delete, Ref: resource.ProjectRef(e.Project())}
	return audit.CheckProject(op.Project)
}

func readBilling(e *audit.LogEntry, op *audit.Operation) error {
	method := billingMethods.FindString(e.Method)
	// The same call may also be logged on the billing account, which is in no project.
	id := cmp.Or(e.Project(), audit.Member("projects", e.Request.Text("resourceName")))
	if method == "" || id == "" {
		return audit.ErrIgnored
	}
	*op = switched(method, BillingNeed(id), method == "DisableResourceBilling")
	return audit.CheckProject(id)
}

// maxListedServices bounds the search of a call's list of services.
const maxListedServices = 100

// readAPI takes a call for one on the API that resources need if it names that API, or disables one that the API cannot do without.
func readAPI(e *audit.LogEntry, op *audit.Operation) error {
	if !apiMethods.MatchString(e.Method) {
		return audit.ErrIgnored
	}
	_, method := audit.CutLast(e.Method, '.')
	disables := method == "DisableService"
	names := []string{e.Payload.Text("resourceName"), e.Request.Text("name")}
	for i := range maxListedServices {
		at := strconv.Itoa(i)
		names = append(names, e.Request.Text("serviceIds", at), e.Response.Text("services", at, "name"), e.Response.Text("services", at))
	}
	for _, name := range names {
		_, api := audit.CutLast(name, '/')
		if kind := resource.KindWhere(func(d *resource.Definition) bool { return needsAPI(d, api, disables) }); kind != "" {
			*op = switched(method, apiNeed(e.Project(), kind.Definition().External.Terraform.API), disables)
			return audit.CheckProject(e.Project())
		}
	}
	return audit.ErrIgnored
}

func switched(method string, need cloud.Need, off bool) audit.Operation {
	op := audit.Operation{
		Method: method, Verb: audit.Update, Hint: audit.HintRegains, Fields: Enabled,
		Ref: resource.Ref{Kind: need.Kind, Project: need.Holder(), Name: need.Name},
	}
	if off {
		op.Hint, op.Fields = audit.HintLoses, Disabled
	}
	return op
}
