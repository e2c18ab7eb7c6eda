package sqlclient

import (
	"context"
	"strings"

	sqladmin "google.golang.org/api/sqladmin/v1"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/google/gcp"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
)

const serviceAccountSuffix = ".gserviceaccount.com"

// Children returns an instance's databases, then its users.
func (s *Service) Children(ctx context.Context, parent cloud.Resource) ([]cloud.Resource, error) {
	root := parent.Ref
	if cloud.IsExternal(root.Kind, parent.Raw) {
		// Cloud SQL does not manage an external server's databases and users.
		return nil, nil
	}
	var rawDatabases, rawUsers rawList
	databases, err := gcp.Raw(ctx, &rawDatabases, s.api.Databases.List(root.Project, root.Name))
	if err != nil {
		return nil, gcp.Classify(err)
	}
	users, err := gcp.Raw(ctx, &rawUsers, s.api.Users.List(root.Project, root.Name))
	if err != nil {
		return nil, gcp.Classify(err)
	}
	var children []cloud.Resource
	for i, database := range databases.Items {
		children = append(children, cloud.Resource{Ref: root.Child(cloudsql.Database, database.Name), Raw: rawDatabases.Items[i]})
	}
	for i, user := range users.Items {
		children = append(children, userResource(parent, user, rawUsers.Items[i]))
	}
	return children, nil
}

func userResource(parent cloud.Resource, user *sqladmin.User, raw map[string]any) cloud.Resource {
	mysql := strings.HasPrefix(diff.Text(parent.Raw["databaseVersion"]), "MYSQL")
	ref := parent.Ref.Child(cloudsql.User, user.Name)
	ref.Host = resource.UserHost(user.Host)
	delete(raw, "password")
	return cloud.Resource{
		Ref:    ref,
		Raw:    raw,
		Naming: cloud.Naming{Aliases: aliases(user), AnyHost: !mysql},
		// A group's members are added when they first log in.
		Transient: strings.HasPrefix(user.Type, "CLOUD_IAM_GROUP_"),
	}
}

// aliases returns the other forms of an IAM user's name. MySQL lists only what comes before the @,
// and PostgreSQL lists a service account without its suffix.
func aliases(user *sqladmin.User) []string {
	if !strings.HasPrefix(user.Type, "CLOUD_IAM_") {
		return nil
	}
	names := []string{user.Name}
	address := user.Name
	if user.IamEmail != "" && user.IamEmail != user.Name {
		address = user.IamEmail
		names = append(names, address)
	}
	if short, cut := strings.CutSuffix(address, serviceAccountSuffix); cut {
		return append(names, short)
	}
	if strings.HasSuffix(user.Type, "SERVICE_ACCOUNT") && strings.Contains(address, "@") {
		return append(names, address+serviceAccountSuffix)
	}
	return names
}
