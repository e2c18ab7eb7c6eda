package fakesql

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"net/http"
	"regexp"
	"strings"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi/tree"
)

var (
	instanceName = regexp.MustCompile(`^[a-z]([a-z0-9-]*[a-z0-9])?$`)
	regionName   = regexp.MustCompile(`^[a-z]+-[a-z]+[0-9]+$`)
)

// writable lists what an insert may set beside the name. Other fields are ignored.
var writable = []string{
	"region", "databaseVersion", "settings", "diskEncryptionConfiguration", "masterInstanceName",
	"replicaConfiguration", "replicationCluster", "geminiConfig", "nodeCount",
}

// newInstance checks an insert request and builds the instance, without adding it.
func (s *Server) newInstance(p *project, sent object) (*instance, object, error) {
	in := &instance{project: p, name: tree.Text(sent, "name")}
	if err := p.checkNewName(in.name); err != nil {
		return nil, nil, err
	}
	doc := object{}
	tree.Merge(doc, withoutSecrets(tree.Pick(sent, writable...)))
	dropBlanks(doc)
	if err := in.joinPrimary(doc); err != nil {
		return nil, nil, err
	}
	tree.SetDefault(doc, "region", "us-central1")
	tree.SetDefault(doc, "databaseVersion", "MYSQL_8_0")
	if !regionName.MatchString(tree.Text(doc, "region")) {
		return nil, nil, invalid("Invalid region (%s).", doc["region"])
	}
	if err := installVersion(doc); err != nil {
		return nil, nil, err
	}
	if err := s.encrypt(doc); err != nil {
		return nil, nil, err
	}
	s.assignIdentity(in, doc)
	if defaultsToEnterprisePlus(tree.Text(doc, "databaseVersion")) {
		tree.SetDefault(doc, "settings.edition", enterprisePlus)
	}
	if err := normalise(doc, sent, nil); err != nil {
		return nil, nil, err
	}
	if in.contents == nil {
		in.version = tree.Text(doc, "databaseVersion")
		in.install(tree.Text(sent, "rootPassword"))
	}
	return in, doc, nil
}

func (p *project) checkNewName(name string) error {
	const longest = 98 // with the project's id
	switch {
	case name == "":
		return required("name")
	case !instanceName.MatchString(name) || len(p.id+":"+name) > longest:
		return invalid("Instance name (%s) must start with a letter and hold only lowercase letters, digits and hyphens, at most %d with the project's id.", name, longest)
	case p.instances[name] != nil:
		return fakeapi.Reasonf(http.StatusConflict, "instanceAlreadyExists", "The Cloud SQL instance already exists.")
	}
	return nil
}

// joinPrimary makes the instance a replica, if doc names a primary.
func (in *instance) joinPrimary(doc object) error {
	doc["instanceType"] = "CLOUD_SQL_INSTANCE"
	name := unqualified(tree.Text(doc, "masterInstanceName"))
	if name == "" {
		return nil
	}
	primary := in.project.instances[name]
	switch {
	case primary == nil:
		return invalid("The primary instance (%s) does not exist.", name)
	case primary.running != nil:
		return errBusy
	case !primary.serving():
		return errNotRunning
	}
	doc["instanceType"], doc["masterInstanceName"] = "READ_REPLICA_INSTANCE", in.project.id+":"+name
	tree.SetDefault(doc, "region", primary.region)
	tree.SetDefault(doc, "databaseVersion", primary.version)
	in.contents = primary.contents
	return nil
}

// unqualified turns "project:name" into "name".
func unqualified(name string) string { return name[strings.LastIndex(name, ":")+1:] }

// assignIdentity fills in what the service assigns once, at creation.
func (s *Server) assignIdentity(in *instance, doc object) {
	project, created, id := in.project.id, fakeapi.Timestamp(s.Now()), fakeapi.UUID(s.Serial())
	tree.Merge(doc, object{
		"kind": "sql#instance", "name": in.name, "project": project, "state": pendingCreate, "createTime": created,
		"selfLink":                   link("v1beta4", in.path()),
		"connectionName":             project + ":" + tree.Text(doc, "region") + ":" + in.name,
		"serviceAccountEmailAddress": "p" + fakeapi.ProjectNumber(project) + "-" + id[:6] + "@gcp-sa-cloud-sql.iam.gserviceaccount.com",
		"backendType":                "SECOND_GEN",
		"sqlNetworkArchitecture":     "NEW_NETWORK_ARCHITECTURE",
		"satisfiesPzi":               true,
		"settings":                   object{"settingsVersion": "1"},
		"serverCaCert": object{
			"kind": "sql#sslCert", "instance": in.name, "certSerialNumber": "0",
			"cert":            "-----BEGIN CERTIFICATE-----\n-----END CERTIFICATE-----",
			"commonName":      "CN=Google Cloud SQL Server CA,dnQualifier=" + id,
			"sha1Fingerprint": fakeapi.Digest([]byte(id))[:40],
			"createTime":      created, "expirationTime": fakeapi.Timestamp(s.Now().AddDate(10, 0, 0)),
		},
		"includeReplicasForMajorVersionUpgrade": false,
	})
	for _, feature := range []string{"entitled", "activeQueryEnabled", "indexAdvisorEnabled"} {
		tree.SetDefault(doc, "geminiConfig."+feature, false)
	}
}

// stableChoice imitates the service's arbitrary choices. It returns a number below n that is fixed for an instance.
func stableChoice(doc object, n uint32) uint32 {
	return crc32.ChecksumIEEE([]byte(tree.Text(doc, "connectionName"))) % n
}

// assignZonesAndAddresses derives the zones and addresses from the settings.
func assignZonesAndAddresses(doc object) {
	region := tree.Text(doc, "region")
	tree.SetDefault(doc, "settings.locationPreference.zone", cmp.Or(tree.Text(doc, "gceZone"), region+"-"+string("bc"[stableChoice(doc, 2)])))
	zone := tree.Text(doc, "settings.locationPreference.zone")
	doc["gceZone"] = zone
	if tree.Text(doc, "settings.availabilityType") == "REGIONAL" {
		other := region + "-b"
		if other == zone {
			other = region + "-c"
		}
		doc["secondaryGceZone"] = cmp.Or(tree.Text(doc, "settings.locationPreference.secondaryZone"), other)
		doc["failoverReplica"] = object{"available": true}
	} else {
		for _, path := range []string{"secondaryGceZone", "failoverReplica", "settings.locationPreference.secondaryZone"} {
			tree.Set(doc, path, nil)
		}
	}

	delete(doc, "ipAddresses")
	assign := func(kind, prefix string) {
		address := object{"type": kind, "ipAddress": fmt.Sprint(prefix, 2+stableChoice(doc, 250))}
		doc["ipAddresses"] = append(tree.List(doc, "ipAddresses"), address)
	}
	if tree.IsTrue(doc, ipConfig+"ipv4Enabled") {
		assign("PRIMARY", "203.0.113.")
		if engineOf(tree.Text(doc, "databaseVersion")) == postgres {
			assign("OUTGOING", "198.51.100.")
		}
	}
	if tree.Text(doc, ipConfig+"privateNetwork") != "" {
		assign("PRIVATE", "10.0.0.")
	}
}
