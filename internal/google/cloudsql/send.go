package cloudsql

import (
	"cmp"
	"context"
	"maps"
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
	if !ok {
		return audit.Operation{}, gcp.Failure(cloud.Uncertain, "the reply to %s names no operation", write.Call.Method)
	}
	// The reply names only the instance of a user.
	op.Ref = write.Ref
	return op, nil
}

func requestBody(write cloud.Write) map[string]any {
	body := map[string]any{}
	if strings.HasSuffix(write.Call.Method, ".insert") {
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

func (s *Service) send(ctx context.Context, ref resource.Ref, method string, body map[string]any) (*sqladmin.Operation, error) {
	switch ref.Kind {
	case resource.SQLInstance:
		instance, err := gcp.Fill[sqladmin.DatabaseInstance](body)
		switch {
		case err != nil:
			return nil, err
		case method == "instances.insert":
			return s.api.Instances.Insert(ref.Project, instance).Context(ctx).Do()
		case method == "instances.patch":
			return s.api.Instances.Patch(ref.Project, ref.Name, instance).Context(ctx).Do()
		}
	case resource.SQLDatabase:
		database, err := gcp.Fill[sqladmin.Database](body)
		switch {
		case err != nil:
			return nil, err
		case method == "databases.insert":
			return s.api.Databases.Insert(ref.Project, ref.Instance, database).Context(ctx).Do()
		case method == "databases.patch":
			return s.api.Databases.Patch(ref.Project, ref.Instance, ref.Name, database).Context(ctx).Do()
		}
	case resource.SQLUser:
		user, err := gcp.Fill[sqladmin.User](body)
		switch {
		case err != nil:
			return nil, err
		case method == "users.insert":
			return s.api.Users.Insert(ref.Project, ref.Instance, user).Context(ctx).Do()
		case method == "users.update":
			return s.updateUser(ctx, ref, user)
		}
	}
	return nil, gcp.Failure(cloud.Refused, "%q is not a call that Holdfast makes on a %s", method, ref.Kind)
}

func (s *Service) updateUser(ctx context.Context, ref resource.Ref, user *sqladmin.User) (*sqladmin.Operation, error) {
	host := cmp.Or(ref.Host, user.Host)
	if host == "" {
		var err error
		if host, err = s.defaultHost(ctx, ref); err != nil {
			return nil, err
		}
	}
	call := s.api.Users.Update(ref.Project, ref.Instance, user).Name(ref.Name)
	if host != "" {
		call.Host(host)
	}
	return call.Context(ctx).Do()
}

// defaultHost finds how the API spells the host that a Ref leaves empty: MySQL demands its "%", and the other engines have none.
func (s *Service) defaultHost(ctx context.Context, ref resource.Ref) (string, error) {
	users, err := s.api.Users.List(ref.Project, ref.Instance).Context(ctx).Do()
	if err = gcp.Classify(err); cloud.FaultOf(err) == cloud.Uncertain {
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
