package cloudsql

import "github.com/holdfast/holdfast/internal/core/diff"

func minorAt(name, path string, safe func(value any) bool) diff.Safeguard {
	return diff.Safeguard{Name: name, Paths: diff.Paths{path}, Minor: true, Unless: followsPrimary, Level: diff.LevelOf(func(v diff.View) bool { return safe(v.Value(diff.Keys(path))) })}
}

const (
	finalBackup = "settings.finalBackupConfig"
	retained    = "settings.retainBackupsOnDelete"
)

func instanceIsOpen(v diff.View) bool { return instanceExposure(v) != diff.Closed }

func instanceExposure(v diff.View) float64 {
	if !v.IsOn(publicIP) {
		return diff.Closed
	}
	return diff.Exposure(v.Value(diff.Keys(authorizedNetworks)), "value")
}

var instanceSafeguards = []diff.Safeguard{
	{Name: diff.ClosedToInternet, Paths: diff.Paths{authorizedNetworks, publicIP}, Level: instanceExposure, Exposed: instanceIsOpen},
	diff.SwitchAt("backups", backups+".enabled", true),
	diff.SwitchAt("point-in-time", pointInTime, true),
	diff.SwitchAt("point-in-time", binaryLog, true),
	diff.SwitchAt("retained-backups", retained, true),
	diff.SwitchAt("final-backup", finalBackup+".enabled", true),
	diff.CountAt("backup-retention", backups+".backupRetentionSettings.retainedBackups", backups+".enabled"),
	diff.CountAt("log-retention", backups+".transactionLogRetentionDays", pointInTime, binaryLog),
	diff.CountAt("final-backup-retention", finalBackup+".retentionDays", finalBackup+".enabled"),
	{Name: "ssl", Paths: diff.Paths{sslMode, requireSSL}, Level: diff.LevelOf(func(v diff.View) bool { return v.Text(diff.Keys(sslMode)) != anySSLMode })},
	{
		Name: "client-certificates", Paths: diff.Paths{sslMode, requireSSL}, Minor: true,
		Level: diff.LevelOf(func(v diff.View) bool { return v.Text(diff.Keys(sslMode)) != "ENCRYPTED_ONLY" }),
		// The loss of SSL altogether is reported separately.
		Unless: func(v diff.View) bool { return followsPrimary(v) || v.Text(diff.Keys(sslMode)) == anySSLMode },
	},
	minorAt("running", activationPolicy, func(policy any) bool { return policy != "NEVER" }),
	minorAt("private-address", publicIP, func(public any) bool { return public != true }),
	minorAt("high-availability", availabilityType, func(availability any) bool { return availability == "REGIONAL" }),
}

// safeguardLosses has the words for each safeguard.
var safeguardLosses = map[string]diff.Loss{
	diff.ClosedToInternet:    {Change: "opened it to the internet", Risk: "Anyone on the internet can try to connect to it."},
	"ssl":                    {Change: "let it take unencrypted connections", Risk: "Passwords and data may cross the network unencrypted."},
	"backups":                {Change: "switched off its backups", Risk: "New data is not being backed up."},
	"point-in-time":          {Change: "switched off its point-in-time recovery", Risk: "A recovery would lose every write since the last backup."},
	"retained-backups":       {Change: "stopped its backups from outliving it", Risk: "Deleting the instance would now delete its backups too."},
	"final-backup":           {Change: "switched off its final backup", Risk: "No backup would be taken if the instance were deleted."},
	"backup-retention":       {Change: "cut how many backups it keeps", Risk: "Its older backups will be deleted."},
	"log-retention":          {Change: "cut how long its logs are kept", Risk: "Point-in-time recovery will not reach as far back."},
	"final-backup-retention": {Change: "cut how long its final backup is kept", Risk: "There would be less time to recover from a deletion."},
	"client-certificates":    {Change: "stopped requiring client certificates", Risk: "A password alone is now enough to connect."},
	"running":                {Change: "stopped it", Risk: "Its clients cannot connect, and it takes no backups."},
	"private-address":        {Change: "gave it a public address", Risk: "It can be reached from outside your network."},
	"high-availability":      {Change: "switched off its high availability", Risk: "It will not fail over if its zone goes down."},
}

// endsExposure holds for the change that ends an instance's public exposure.
func endsExposure(f diff.Field) bool {
	open := func(value func(string) any) bool {
		return value(publicIP) == true && diff.IsOpen(value(authorizedNetworks), "value")
	}
	return open(f.In.Now) && !open(f.In.Effective)
}

func followsPrimary(v diff.View) bool { return v.Text(diff.Keys("masterInstanceName")) != "" }
