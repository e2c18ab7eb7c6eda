package diff

import "slices"

// defence is a safeguard that any resource of a kind should keep, whatever is declared. Its first path says where it applies.
type defence struct {
	name  string
	paths paths
	// level is higher the safer the resource is.
	level func(View) float64
	// while, if set, is the switch without which the level means nothing.
	while paths
	// unless, if set, holds where another safeguard tells of a greater loss.
	unless func(View) bool
	// opened tells of a new resource that somebody gave it an opening, and did not merely leave a default.
	opened func(View) bool
	// minor marks one that only a primary has, and whose loss by itself neither exposes nor endangers any data.
	minor bool
}

func (d defence) applies(v View) bool {
	if d.minor && v.Text(Keys("masterInstanceName")) != "" || d.unless != nil && d.unless(v) {
		return false
	}
	return v.Applies(Keys(d.paths[0])) && (d.while == nil || slices.ContainsFunc(d.while, v.isOn))
}

func (d defence) isLost(was, is View) bool {
	return d.applies(was) && d.applies(is) && d.level(is) < d.level(was)
}

func (v View) isOn(path string) bool { return v.Value(Keys(path)) == true }

func levelOf(safe func(View) bool) func(View) float64 {
	return func(v View) float64 { return map[bool]float64{true: 1}[safe(v)] }
}

func switchAt(name, path string, safe bool) defence {
	return defence{name: name, paths: paths{path}, level: levelOf(func(v View) bool { return v.isOn(path) == safe })}
}

func countAt(name, path string, while ...string) defence {
	return defence{name: name, paths: paths{path}, while: while, level: func(v View) float64 { return v.Number(Keys(path)) }}
}

func minorAt(name, path string, safe func(value any) bool) defence {
	return defence{name: name, paths: paths{path}, minor: true, level: levelOf(func(v View) bool { return safe(v.Value(Keys(path))) })}
}

const (
	finalBackup = "settings.finalBackupConfig"
	retained    = "settings.retainBackupsOnDelete"
)

func instanceIsOpen(v View) bool {
	return v.isOn(publicIP) && isOpen(v.Value(Keys(authorizedNetworks)), "value")
}

func instanceExposure(v View) float64 {
	if !v.isOn(publicIP) {
		return closed
	}
	return exposure(v.Value(Keys(authorizedNetworks)), "value")
}

var instanceDefences = []defence{
	{name: "internet", paths: paths{authorizedNetworks, publicIP}, level: instanceExposure, opened: instanceIsOpen},
	switchAt("backups", backups+".enabled", true),
	switchAt("point-in-time", pointInTime, true),
	switchAt("point-in-time", binaryLog, true),
	switchAt("retained-backups", retained, true),
	switchAt("final-backup", finalBackup+".enabled", true),
	countAt("backup-retention", backups+".backupRetentionSettings.retainedBackups", backups+".enabled"),
	countAt("log-retention", backups+".transactionLogRetentionDays", pointInTime, binaryLog),
	countAt("final-backup-retention", finalBackup+".retentionDays", finalBackup+".enabled"),
	{name: "ssl", paths: paths{sslMode, requireSSL}, level: levelOf(func(v View) bool { return v.Text(Keys(sslMode)) != anySSLMode })},
	{
		name: "client-certificates", paths: paths{sslMode, requireSSL}, minor: true,
		level:  levelOf(func(v View) bool { return v.Text(Keys(sslMode)) != "ENCRYPTED_ONLY" }),
		unless: func(v View) bool { return v.Text(Keys(sslMode)) == anySSLMode },
	},
	minorAt("running", activationPolicy, func(policy any) bool { return policy != "NEVER" }),
	minorAt("private-address", publicIP, func(public any) bool { return public != true }),
	minorAt("high-availability", availabilityType, func(availability any) bool { return availability == "REGIONAL" }),
}

func listsInternet(v View) bool {
	return isOpen(v.Value(Keys(endpointNetworks+".cidrBlocks")), "cidrBlock")
}

func clusterExposure(v View) float64 {
	if !v.isOn(endpointNetworks + ".enabled") {
		return openToAll
	}
	return exposure(v.Value(Keys(endpointNetworks+".cidrBlocks")), "cidrBlock")
}

var clusterDefences = []defence{
	{
		name:   "authorized-networks",
		paths:  paths{masterNetworks + ".enabled", masterNetworks + ".cidrBlocks", endpointNetworks + ".enabled", endpointNetworks + ".cidrBlocks"},
		level:  clusterExposure,
		opened: func(v View) bool { return v.isOn(publicEndpoint) && listsInternet(v) },
	},
	{name: "private-endpoint", paths: paths{privateEndpoint, publicEndpoint}, level: levelOf(func(v View) bool { return !v.isOn(publicEndpoint) })},
	switchAt("legacy-abac", "legacyAbac.enabled", false),
}

// Move is a field's value before and after.
type Move struct {
	Path   string `json:"path"`
	Before any    `json:"before"`
	After  any    `json:"after"`
}

// Weakening is a safeguard that was taken away, or lessened.
type Weakening struct {
	Safeguard string `json:"safeguard"`
	// Level is what it must come back to.
	Level float64 `json:"level"`
	Moves []Move  `json:"moves"`
	// Minor is set if the loss by itself neither exposes nor endangers any data.
	Minor bool `json:"minor,omitempty"`
	// Masked has the safeguard's other fields, and the retention that its switch gave meaning to, as they were.
	// While it is lost, a change to one of them does not show as a further loss.
	Masked map[string]any `json:"masked,omitempty"`
	// Left is what remains of a retention that was cut. It is zero for any other safeguard.
	Left float64 `json:"-"`
}

// IsOpening reports whether the resource was opened to the internet.
func (w Weakening) IsOpening() bool {
	return slices.ContainsFunc(slices.Concat(instanceDefences, clusterDefences), func(d defence) bool { return d.name == w.Safeguard && d.opened != nil })
}

// Weakenings returns what a resource has lost between two reads or snapshots.
func (t Target) Weakenings(before, after map[string]any) (lost []Weakening) {
	was, is := Input{Target: t, Live: before}.View(), Input{Target: t, Live: after}.View()
	for _, d := range is.root.in.Rules.defences {
		if !d.isLost(was, is) {
			continue
		}
		w := Weakening{Safeguard: d.name, Level: d.level(was), Minor: d.minor, Left: max(d.level(is), 0)}
		masked := map[string]any{}
		for _, path := range d.paths {
			if move := (Move{path, was.Value(Keys(path)), is.Value(Keys(path))}); !sameValue(move.Before, move.After) {
				w.Moves = append(w.Moves, move)
			} else if move.Before != nil {
				masked[path] = move.Before
			}
		}
		for _, other := range is.root.in.Rules.defences {
			if other.while.cover(d.paths[0]) && other.applies(was) {
				masked[other.paths[0]] = other.level(was)
			}
		}
		if len(masked) > 0 {
			w.Masked = masked
		}
		lost = append(lost, w)
	}
	return lost
}

// Openings returns the openings to the internet that a resource was created with.
func (t Target) Openings(live map[string]any) (found []Weakening) {
	is := Input{Target: t, Live: live}.View()
	for _, d := range is.root.in.Rules.defences {
		if d.opened != nil && d.opened(is) {
			path := d.paths[slices.IndexFunc(d.paths, func(path string) bool { return is.root.in.Rules.ranges[path] != "" })]
			found = append(found, Weakening{Safeguard: d.name, Level: 1, Moves: []Move{{Path: path, After: is.Value(Keys(path))}}})
		}
	}
	return found
}

// IsBack reports whether the resource has the safeguard again.
func (t Target) IsBack(w Weakening, live map[string]any) bool {
	is := Input{Target: t, Live: live}.View()
	return slices.ContainsFunc(is.root.in.Rules.defences, func(d defence) bool { return d.name == w.Safeguard && d.applies(is) && d.level(is) >= w.Level })
}
