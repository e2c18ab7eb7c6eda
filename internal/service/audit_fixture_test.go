package service_test

import (
	"encoding/json"
	"strings"
	"time"
)

type fields map[string]any

var noon = time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)

// entry builds a LogEntry from dotted paths, later ones winning. "p." is short for protoPayload, and nil removes a path.
func entry(layers ...fields) []byte {
	flat := fields{}
	for _, layer := range layers {
		for path, value := range layer {
			flat[path] = value
		}
	}
	root := fields{}
	for path, value := range flat {
		if value == nil {
			continue
		}
		if rest, short := strings.CutPrefix(path, "p."); short {
			path = "protoPayload." + rest
		}
		keys, object := strings.Split(path, "."), root
		for _, key := range keys[:len(keys)-1] {
			if object[key] == nil {
				object[key] = fields{}
			}
			object = object[key].(fields)
		}
		object[keys[len(keys)-1]] = value
	}
	encoded, err := json.Marshal(root)
	if err != nil {
		panic(err)
	}
	return encoded
}

func call(service, method string, more ...fields) []byte {
	return entry(append([]fields{{
		"insertId": "insert-1", "timestamp": "2027-01-04T12:00:00Z", "logName": "projects/acme/logs/cloudaudit.googleapis.com%2Factivity",
		"operation.id": "op-1", "operation.first": true, "resource.labels.project_id": "acme",
		"p.serviceName": service, "p.methodName": method, "p.authenticationInfo.principalEmail": "dev@example.com",
	}}, more...)...)
}

func sqlEntry(method string, more ...fields) []byte {
	return call(sqlService, "cloudsql."+method, append([]fields{{databaseID: "acme:orders"}}, more...)...)
}

func gkeEntry(method string, more ...fields) []byte {
	labels := fields{"resource.labels.location": "europe-west1-b", clusterName: "web"}
	return call(gkeService, "google.container.v1.ClusterManager."+method, append([]fields{labels}, more...)...)
}

const (
	databaseID  = "resource.labels.database_id"
	clusterName = "resource.labels.cluster_name"
	poolName    = "resource.labels.nodepool_name"
	principal   = "p.authenticationInfo.principalEmail"
)

var (
	last        = fields{"operation.first": nil, "operation.last": true}
	noOperation = fields{"operation.first": nil, "operation.id": nil}
	noLabels    = fields{databaseID: "", clusterName: nil, "resource.labels.location": nil, "resource.labels.project_id": nil}
)

const sqlService, gkeService = "cloudsql.googleapis.com", "container.googleapis.com"

const projectService, loggingService = "cloudresourcemanager.googleapis.com", "logging.googleapis.com"
