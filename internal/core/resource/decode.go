package resource

import (
	"errors"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // A window's zone must not depend on the machine's files.
)

// Decode reads a Firestore document. An invalid one comes back with Err set.
func Decode(id string, storedAt time.Time, fields map[string]any) Document {
	c := checker{stored: true}
	doc := c.document(c.node(fields, ""))
	doc.ID, doc.StoredAt = id, storedAt
	if doc.Policy != nil {
		doc.Policy.StoredAt = storedAt
	}
	if kind, _ := fields["kind"].(string); strings.EqualFold(kind, string(KindConfig)) {
		doc.Kind = KindConfig
	}
	hasAny := func(keys ...string) bool {
		return slices.ContainsFunc(slices.Collect(maps.Keys(fields)), func(key string) bool {
			return slices.ContainsFunc(keys, func(wanted string) bool { return strings.EqualFold(strings.TrimSpace(key), wanted) })
		})
	}
	looksLikeConfig := hasAny(configOnlyFields...) || !hasAny("project", "name", "resource")
	doc.MaybeConfig = doc.Kind == KindConfig || doc.Kind == "" && looksLikeConfig
	return doc
}

// Declare returns the document that observes ref, checked as apply would check it. Each value of spec gets its type in the API.
func Declare(ref Ref, spec any) Document {
	fields := Desired{Ref: ref, Preconditions: Preconditions{Mode: Observe}}.fields()
	fields["spec"] = spec
	return Decode("", time.Time{}, fields)
}

// For returns the same declaration as a document about another resource.
func (d Desired) For(ref Ref) Document {
	d.Ref = ref
	return Decode("", time.Time{}, d.fields())
}

// configOnlyFields are the Config's fields that no other kind of document has.
var configOnlyFields = []string{"paused", "grace", "maxResourcesPerHour", "critical", "ephemeral", "normal", "routine"}

// DocumentKinds are the kinds that a document can have.
func DocumentKinds() []string {
	return KindNames(append(Declarable(), KindHold, KindConfig, KindPolicy, KindExemption)...)
}

// exampleKind is the kind that error messages use as an example.
func exampleKind() Kind { return Declarable()[0] }

// KindNames returns the kinds as text.
func KindNames(kinds ...Kind) (names []string) {
	for _, kind := range kinds {
		names = append(names, string(kind))
	}
	return names
}

func (c *checker) document(node *Node) Document {
	root := value{Node: node}
	doc := Document{Kind: c.kind(root)}
	switch doc.Kind {
	case "":
	case KindHold:
		hold := c.hold(root)
		doc.Target, doc.Hold, doc.Fields = hold.Resource, &hold, hold.Fields()
	case KindConfig:
		config := c.config(root)
		doc.Config, doc.Fields, doc.Critical, doc.MaybeConfig = &config, config.fields(), config.Critical, true
	case KindPolicy:
		doc.Policy = c.policy(root)
		doc.PolicyName, doc.Fields = doc.Policy.Name, doc.Policy.fields()
	case KindExemption:
		doc.Exemption = c.exemption(root)
		doc.PolicyName, doc.Fields = doc.Exemption.Policy, doc.Exemption.fields()
	default:
		ref, complete := c.ref(root, doc.Kind)
		if complete {
			doc.Target = ref
		}
		desired := c.desired(root, ref)
		doc.Desired, doc.Fields = &desired, desired.fields()
	}
	c.limit(root, doc.Fields)
	if len(c.problems) > 0 {
		doc = Document{Kind: doc.Kind, Target: doc.Target, PolicyName: doc.PolicyName, Critical: doc.Critical, Err: errors.Join(c.problems...)}
	}
	doc.Warnings = c.warnings
	return doc
}

func (c *checker) kind(root value) Kind {
	if root.Fields == nil {
		c.fail(root, "a document must be a mapping with a kind, such as kind: %s", exampleKind())
		return ""
	}
	if version := root.field("apiVersion"); version.Node != nil {
		c.fail(version, "belongs to a Kubernetes manifest: a document has kind, project, name and spec at the top")
		return ""
	}
	v, ok := c.require(root, "kind", string(exampleKind()))
	if !ok {
		return ""
	}
	return c.kindAmong(v, DocumentKinds())
}

func (c *checker) kindAmong(v value, choices []string) Kind {
	kind := c.choice(v, choices...)
	if kind != "" {
		c.exact(v, kind)
	}
	return Kind(kind)
}

func (c *checker) desired(root value, ref Ref) Desired {
	known := slices.Concat([]string{"kind"}, preconditionFields, []string{"spec"}, ref.Kind.Levels())
	desired := Desired{Ref: ref}
	if ref.Kind.Definition().Password != "" {
		known = append(known, "passwordSecret")
		desired.PasswordSecret = c.secretVersion(root.field("passwordSecret"))
	}
	c.onlyFields(root, known...)
	desired.Preconditions = c.preconditions(root)
	desired.Spec = c.spec(root.field("spec"), ref)
	return desired
}

var preconditionFields = []string{"mode", "allow", "window", "managedBy"}

func (c *checker) preconditions(root value) Preconditions {
	p := Preconditions{Mode: Observe}
	if v := root.field("mode"); !v.IsNull() {
		p.Mode = Mode(c.choice(v, string(Observe), string(Enforce)))
	}
	for _, v := range root.field("allow").list() {
		p.Allow = append(p.Allow, Permission(c.choice(v, Permissions...)))
	}
	slices.Sort(p.Allow)
	p.Allow = slices.Compact(p.Allow)
	c.refuseBare(root.field("window"), "allow restarts at any time")
	p.Window = c.window(root.field("window"))
	c.refuseBare(root.field("managedBy"), "repair anyone's changes")
	p.ManagedBy = c.principals(root.field("managedBy"))
	return p
}

var secretVersionName = regexp.MustCompile(`^projects/(?:` + projectPattern + `|\d+)/secrets/[\w-]+(/versions/[\w-]+)?$`)

// secretVersion never quotes a bad value, which may be the password itself.
func (c *checker) secretVersion(v value) string {
	if v.IsNull() {
		return ""
	}
	parts := secretVersionName.FindStringSubmatch(v.Text)
	if parts == nil {
		c.fail(v, "must name a secret's version, as in projects/PROJECT/secrets/NAME/versions/latest")
		return ""
	}
	if parts[1] == "" {
		return v.Text + "/versions/latest"
	}
	return v.Text
}

// principal drops the prefix that IAM policies give an address, since audit entries have no prefix.
var principal = regexp.MustCompile(`^(?:user:|serviceAccount:)?([^\s@:,]+@[^\s@:,]+)$|^([^\s,]+:[^\s,]+)$`)

func (c *checker) principals(v value) []string {
	var names []string
	for _, item := range v.list() {
		if parts := principal.FindStringSubmatch(item.Text); parts != nil {
			names = append(names, parts[1]+parts[2])
			if strings.ContainsAny(item.Text, "*?") {
				// It is not refused, since a stored Config that turned invalid would stop all writes.
				c.warn(item, "matches no caller, since it is not read as a pattern: list each caller")
			}
		} else {
			c.fail(item, "must be one principal as audit logs name it, such as ci@my-project.iam.gserviceaccount.com")
		}
	}
	return names
}

func (c *checker) window(v value) *Window {
	if v.IsNull() || !c.mapping(v) {
		return nil
	}
	c.onlyFields(v, "days", "start", "hours", "timeZone")
	c.refuseBare(v.field("days"), "allow restarts on every day")
	window := &Window{Days: c.weekdays(v.field("days")), Zone: time.UTC}
	if start, ok := c.require(v, "start", `"02:00"`); ok {
		clock, err := time.Parse("15:04", start.Text)
		if err != nil {
			c.fail(start, "must be a time of day from 00:00 to 23:59")
		}
		window.Hour, window.Minute = clock.Hour(), clock.Minute()
	}
	if hours, ok := c.require(v, "hours", "4"); ok {
		number, ok := c.number(hours)
		if ok && (number < 0.25 || number > 7*24) {
			c.fail(hours, "must be from 0.25 to 168")
		}
		window.Length = time.Duration(number * float64(time.Hour)).Round(time.Minute)
	}
	if name := v.field("timeZone"); !name.IsNull() {
		// "Local" would mean one thing on a laptop and another in a function.
		if zone, err := time.LoadLocation(name.Text); err == nil && name.Text != "" && name.Text != "Local" {
			window.Zone = zone
		} else {
			c.fail(name, "must be an IANA time zone, such as Europe/Paris or UTC")
		}
	}
	return window
}

var dayNames = []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}

func (c *checker) weekdays(v value) []time.Weekday {
	var days []time.Weekday
	for _, item := range v.list() {
		day := time.Sunday
		for day <= time.Saturday && !strings.EqualFold(day.String(), item.Text) {
			day++
		}
		if day > time.Saturday {
			day = time.Weekday(max(slices.Index(dayNames, c.choice(item, dayNames...)), 0))
		}
		days = append(days, day)
	}
	slices.Sort(days)
	return slices.Compact(days)
}

func (c *checker) hold(root value) Hold {
	c.onlyFields(root, "kind", "resource", "until", "reason", "deletion", "by")
	hold := Hold{By: c.principals(root.field("by"))}
	if v, ok := c.require(root, "resource", exampleKind().placeholder().String()); ok {
		hold.Resource = c.refValue(v)
	}
	if v, ok := c.require(root, "until", "2027-03-01T00:00:00Z"); ok {
		hold.Until = c.instant(v)
	}
	if v := root.field("reason"); !v.IsNull() {
		hold.Reason, _ = c.text(v)
	}
	hold.Deletion = c.boolean(root.field("deletion"))
	if by := root.field("by"); hold.Deletion && by.Node != nil && len(by.list()) == 0 && !c.stored {
		// An unset variable in a template must not widen an announcement to every caller.
		c.fail(by, "is empty: name the callers, or leave it out to expect the deletion from anyone")
	}
	return hold
}

func (c *checker) config(root value) Config {
	c.onlyFields(root, slices.Concat([]string{"kind"}, configOnlyFields, []string{"managedBy"})...)
	config := DefaultConfig()
	config.Paused = c.boolean(root.field("paused"))
	if v := root.field("grace"); !v.IsNull() {
		config.Grace = c.duration(v)
	}
	if v := root.field("maxResourcesPerHour"); !v.IsNull() {
		limit, ok := c.integer(v, 32)
		if ok && limit < 1 {
			c.fail(v, "must be at least 1: to stop every write, set paused: true")
		}
		config.MaxResourcesPerHour = int(limit)
	}
	config.Critical, config.Ephemeral = c.patterns(root.field("critical")), c.patterns(root.field("ephemeral"))
	config.Normal = c.patterns(root.field("normal"))
	c.refuseBare(root.field("managedBy"), "repair anyone's changes")
	config.ManagedBy = c.principals(root.field("managedBy"))
	for _, v := range root.field("routine").list() {
		if !c.mapping(v) {
			continue
		}
		c.onlyFields(v, "resources", "by")
		routine := Routine{c.patterns(v.field("resources")), c.principals(v.field("by"))}
		config.Routine = append(config.Routine, routine)
		if len(v.field("resources").list()) == 0 || len(v.field("by").list()) == 0 {
			c.fail(v, "must have both resources and by, such as {resources: [PATTERN], by: [ci@my-project.iam.gserviceaccount.com]}")
		}
	}
	return config
}

// patterns refuses a glob that could match nothing, which would otherwise fail silently.
func (c *checker) patterns(v value) []string {
	var patterns []string
	for _, item := range v.list() {
		_, err := path.Match(item.Text, "")
		if err != nil || !slices.ContainsFunc(definitions, func(d *Definition) bool { return fitsKind(item.Text, d) }) {
			c.fail(item, "must be a pattern of the form %s, with * for any part of a name", refForms())
		}
		patterns = append(patterns, item.Text)
	}
	return patterns
}

// fitsKind reports whether a pattern has the shape of the kind's REFs.
func fitsKind(pattern string, d *Definition) bool {
	parts, given := Ref{Kind: d.Kind}.parts(), strings.Split(pattern, "/")
	hasHost := d.Account && len(given) == len(parts)+2
	if d.Kind == "" || len(given) != len(parts) && !hasHost {
		return false
	}
	matches, _ := path.Match(given[0], parts[0])
	return matches
}
