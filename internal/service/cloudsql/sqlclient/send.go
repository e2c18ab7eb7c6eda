package sqlclient

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	sqladmin "google.golang.org/api/sqladmin/v1"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/google/gcp"
)

// passwordFields says where a password goes, in the calls that take one.
var passwordFields = map[string]string{"instances.insert": "rootPassword", "users.insert": "password", "users.update": "password"}

// Send makes one write. Its request is the call's body, plus the password and, for a creation, the name if the body lacks it.
func (s *Service) Send(ctx context.Context, write cloud.Write) (audit.Operation, error) {
	reply, err := s.send(ctx, write.Ref, write.Call.Method, requestBody(write))
	if err != nil {
		return audit.Operation{}, gcp.Classify(err, write.Password)
	}
	if reply.Error != nil {
		for _, cause := range reply.Error.Errors {
			cause.Message = gcp.Scrub(cause.Message, write.Password)
		}
	}
	op, ok := operation(write.Ref.Project, reply)
	// The reply to a write on a user names only the instance.
	return gcp.Started(write.Call.Method, write.Ref, op, ok)
}

func requestBody(write cloud.Write) map[string]any {
	body := map[string]any{}
	if strings.HasSuffix(write.Call.Method, ".insert") && write.Call.Method != "backupRuns.insert" {
		body["name"] = write.Ref.Name
		if write.Ref.Host != "" {
			body["host"] = write.Ref.Host
		}
	}
	maps.Copy(body, write.Call.Body)
	if field, takesOne := passwordFields[write.Call.Method]; takesOne && write.Password != "" {
		body[field] = write.Password
	}
	return body
}

func (s *Service) send(ctx context.Context, ref resource.Ref, method string, body map[string]any) (reply *sqladmin.Operation, err error) {
	request := gcp.Request{Name: method, Names: map[string]string{"project": ref.Project, "instance": ref.Root().Name, "database": ref.Name}, Body: body}
	if method == "users.update" {
		host, _ := body["host"].(string)
		host = cmp.Or(ref.Host, host)
		if host == "" {
			host, err = s.defaultHost(ctx, ref)
			if err != nil {
				return nil, err
			}
		}
		request.Query = url.Values{"name": {ref.Name}}
		if host != "" {
			request.Query.Set("host", host)
		}
	}
	reply = &sqladmin.Operation{}
	return reply, s.client.Send(ctx, request, reply)
}

// defaultHost returns the host to send for a Ref that has none: MySQL requires "%", and the other engines have no hosts.
func (s *Service) defaultHost(ctx context.Context, ref resource.Ref) (string, error) {
	users, err := s.api.Users.List(ref.Project, ref.Instance).Context(ctx).Do()
	err = gcp.Classify(err)
	if cloud.FaultOf(err) == cloud.Uncertain {
		// Only this read is in doubt: nothing has been written.
		return "", gcp.Failure(cloud.Later, "%s", err)
	}
	if err != nil {
		return "", err
	}
	for _, user := range users.Items {
		if user.Name == ref.Name && resource.UserHost(user.Host) == "" {
			return user.Host, nil
		}
	}
	return "", nil
}

// probeCalls require no permission, since the call is meant to be refused. The probe has its own client, so that the main client stays read-only.
var probeCalls = []gcp.AllowedCall{gcp.Write("backupRuns.insert", http.MethodPost, instancePath+"/backupRuns")}

// NewProbe returns a function that sends probes. It makes no call.
func NewProbe(ctx context.Context, endpoint gcp.Endpoint) (cloud.Probe, error) {
	api, _, err := gcp.Open(ctx, endpoint, gcp.API{URL: APIURL, AllowedCalls: probeCalls}, sqladmin.NewService)
	return func(ctx context.Context, project, name string) error {
		if !strings.HasPrefix(name, audit.ProbePrefix) {
			return gcp.Failure(cloud.Refused, "%q is not the name of a probe", name)
		}
		_, err := api.BackupRuns.Insert(project, name, &sqladmin.BackupRun{}).Context(ctx).Do()
		err = gcp.Classify(err)
		if slices.Contains([]cloud.Fault{cloud.Denied, cloud.NotFound, cloud.Refused}, cloud.FaultOf(err)) {
			return nil
		}
		return err
	}, err
}
