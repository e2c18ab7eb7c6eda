package resource

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/schema"
)

// maxRules bounds what one policy adds to a status.
const maxRules = 100

var ruleName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]{0,62}$`)

// name reads the name of a policy or a rule.
func (c *checker) name(v value) string {
	if !ruleName.MatchString(v.Text) {
		c.fail(v, "must be a name of up to 63 letters, digits, dots, hyphens and underscores")
		return ""
	}
	return v.Text
}

func (c *checker) requireName(parent value, key, example string) string {
	if v, given := c.require(parent, key, example); given {
		return c.name(v)
	}
	return ""
}

func (c *checker) policy(root value) *Policy {
	c.onlyFields(root, slices.Concat([]string{"kind", "name", "select", "severity", "rules"}, preconditionFields)...)
	p := &Policy{Name: c.requireName(root, "name", "prod-databases"), Preconditions: c.preconditions(root)}
	if slices.Contains(p.Allow, AllowCreate) {
		c.fail(root.field("allow"), "a policy creates nothing: remove create")
	}
	if v := root.field("severity"); !v.IsNull() {
		p.Critical = c.choice(v, "warning", "critical") == "critical"
	}
	if v, given := c.require(root, "select", "{kind: "+string(exampleKind())+"}"); given && c.mapping(v) {
		p.Select = c.selector(v)
	}
	rules, given := c.require(root, "rules", "[{name: NAME, path: FIELD, equals: VALUE}]")
	if n := len(rules.list()); given && (n == 0 || n > maxRules) {
		c.fail(rules, "must have from 1 to %d rules", maxRules)
		return p
	}
	for _, v := range rules.list() {
		if !c.mapping(v) || p.Select.Kind == "" {
			continue
		}
		rule := Rule{Name: c.requireName(v, "name", "protected"), Test: c.test(v, p.Select.Kind, "name", "when")}
		if rule.Name != "" && p.HasRule(rule.Name) {
			c.fail(v.field("name"), "%s is the name of two rules", rule.Name)
		}
		c.refuseBare(v.field("when"), "apply the rule always")
		for _, condition := range v.field("when").list() {
			if c.mapping(condition) {
				rule.When = append(rule.When, c.test(condition, p.Select.Kind))
			}
		}
		p.Rules = append(p.Rules, rule)
	}
	return p
}

func (c *checker) selector(v value) (s Selector) {
	c.onlyFields(v, "kind", "resources", "labels")
	if kind, given := c.require(v, "kind", string(exampleKind())); given {
		s.Kind = c.kindAmong(kind, KindNames(Declarable()...))
	}
	resources := v.field("resources")
	c.refuseBare(resources, "select every resource of the kind")
	c.refuseBare(v.field("labels"), "select resources whatever their labels")
	s.Resources = c.patterns(resources)
	if !resources.IsNull() && s.Resources == nil {
		c.fail(resources, "is empty: leave it out to select every resource of the kind")
	}
	for _, item := range resources.list() {
		if s.Kind != "" && !fitsKind(item.Text, s.Kind.Definition()) && !fitsKind(item.Text, s.Kind.Root().Definition()) {
			c.fail(item, "can match no %s", s.Kind)
		}
	}
	if labels := v.field("labels"); !labels.IsNull() && c.mapping(labels) {
		s.Labels = map[string]string{}
		for key, label := range c.keyed(labels, &schema.Field{Type: schema.String}) {
			if label == nil {
				c.fail(labels.field(key), "has no value")
			}
			s.Labels[key], _ = label.(string)
		}
	}
	return s
}

// test reads a path and the single requirement on it. more are the other fields that may stand beside them.
func (c *checker) test(v value, kind Kind, more ...string) (t Test) {
	var names, given []string
	for _, op := range Ops {
		names = append(names, string(op))
		if v.Fields[string(op)] != nil {
			given = append(given, string(op))
		}
	}
	c.onlyFields(v, slices.Concat(more, []string{"path"}, names)...)
	if len(given) != 1 {
		c.fail(v, "must have exactly one of %s", strings.Join(names, ", "))
	}
	at, ok := c.require(v, "path", "FIELD")
	if !ok {
		return t
	}
	keys, field := c.path(at, kind)
	if field == nil || len(given) != 1 {
		return t
	}
	op := Op(given[0])
	return Test{Path: strings.Join(keys, "."), Keys: keys, Op: op, Value: c.operand(v.field(given[0]), op, field)}
}

// path finds a field that can be both read and set. The field is nil if the path names no such field.
func (c *checker) path(v value, kind Kind) (keys []string, field *schema.Field) {
	field = kind.Schema()
	for rest := strings.Split(v.Text, "."); len(rest) > 0; rest = rest[1:] {
		key, at := rest[0], Shown(strings.Join(keys, "."))
		switch member := field.Fields[key]; {
		case field.Type == schema.Map && key != "":
			field = field.Elem
			if field.Type != schema.Object {
				key, rest = strings.Join(rest, "."), rest[:1]
			}
		case field.Type == schema.List || strings.Contains(key, "["):
			c.fail(v, "goes into a list: name the list itself, and test it with has or lacks")
			return nil, nil
		case field.Type != schema.Object:
			c.fail(v, "%s has no field %s", at, Shown(key))
			return nil, nil
		case member == nil:
			c.fail(v, "a %s has no field %s: %s", kind, Shown(strings.Join(append(keys, key), ".")), suggest(key, settableNames(field)))
			return nil, nil
		case member.Access != schema.ReadWrite || !(Ref{Kind: kind}).DiffTarget().Compares(strings.Join(append(keys, key), ".")):
			c.fail(v, "%s cannot be both set and read back, so no rule can test it", Shown(key))
			return nil, nil
		default:
			field = member
		}
		keys = append(keys, key)
	}
	return keys, field
}

func (c *checker) operand(v value, op Op, field *schema.Field) any {
	is := func(types ...schema.Type) bool { return slices.Contains(types, field.Type) }
	switch {
	case v.IsNull():
		c.fail(v, "has no value: to ask for a field to be absent, write set: false")
	case op == Set:
		return c.boolean(v)
	case is(schema.Object, schema.Map):
		c.fail(v, "cannot test a whole object: name one field of it in path")
	case op == Equals:
		return c.typed(v, field)
	case op == Has || op == Lacks:
		if !is(schema.List) {
			c.fail(v, "is for a list, and this field is none: use equals")
			return nil
		}
		entry := c.typed(v, field.Elem)
		if fields, isObject := entry.(map[string]any); isObject && len(fields) == 0 {
			c.fail(v, "must name a field of the entry")
		}
		return entry
	case is(schema.List):
		c.fail(v, "is for a single value, and this field is a list: use has, lacks or equals")
	case op == OneOf || op == NoneOf:
		values := []any{}
		for _, item := range v.list() {
			values = append(values, c.typed(item, field))
		}
		if len(values) == 0 {
			c.fail(v, "must list at least one value")
		}
		return values
	case op == Matches:
		pattern, _ := c.text(v)
		if _, err := path.Match(pattern, ""); err != nil {
			c.fail(v, "must be a pattern such as POSTGRES_*")
		}
		return pattern
	case is(schema.Int32, schema.Int64, schema.Float):
		return c.typed(v, field)
	default:
		c.fail(v, "is for a number, and this field is none")
	}
	return nil
}

func (c *checker) exemption(root value) *Exemption {
	c.onlyFields(root, "kind", "policy", "rules", "resource", "until", "reason")
	e := &Exemption{Policy: c.requireName(root, "policy", "prod-databases")}
	rules := root.field("rules")
	for _, v := range rules.list() {
		e.Rules = append(e.Rules, c.name(v))
	}
	if !rules.IsNull() && e.Rules == nil {
		c.fail(rules, "is empty: leave it out to exempt from every rule")
	}
	e.Rules = slices.Compact(slices.Sorted(slices.Values(e.Rules)))
	if v, given := c.require(root, "resource", exampleKind().placeholder().String()); given {
		if strings.ContainsAny(v.Text, "*?[") {
			e.Resource = c.patterns(v)[0]
		} else if _, single := c.text(v); single {
			e.Resource = c.refValue(v).String()
		}
	}
	if v, given := c.require(root, "until", "2027-03-01T00:00:00Z"); given {
		e.Until = c.instant(v)
	}
	if v, given := c.require(root, "reason", "why, for whoever finds it"); given {
		e.Reason = v.Text
		if strings.TrimSpace(e.Reason) == "" {
			c.fail(v, "must say why")
		}
	}
	return e
}
