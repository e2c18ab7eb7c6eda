package resource

// The services import this package, so its own tests cannot import them for these names.
const (
	SQLInstance Kind = "SQLInstance"
	SQLDatabase Kind = "SQLDatabase"
	SQLUser     Kind = "SQLUser"
	SQLBackup   Kind = "SQLBackup"
	GKECluster  Kind = "GKECluster"
	GKENodePool Kind = "GKENodePool"
)
