package resource

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// nameRule is what one part of a resource's identity may be. No rule lets a name alter a URL's path.
type nameRule struct {
	matches       func(string) bool
	want, example string
}

const projectPattern = `(?:[a-z0-9][a-z0-9.-]*:)?[a-z][a-z0-9-]*`

var (
	projectID = nameRule{regexp.MustCompile(`^` + projectPattern + `$`).MatchString,
		"a project id (not its number or display name) of lower-case letters, digits and hyphens", "my-project"}
	plainName = nameRule{regexp.MustCompile(`^[a-z0-9][a-z0-9-]*$`).MatchString, "made of lower-case letters, digits and hyphens", "NAME"}
	// The engines allow almost anything in the name of a database or user, so these are escaped when sent.
	freeName = nameRule{isPrintable, "printable text with no space at either end", "NAME"}
)

func isPrintable(text string) bool {
	return text != "" && text == strings.TrimSpace(text) && !strings.ContainsFunc(text, func(c rune) bool { return unicode.Is(unicode.C, c) })
}

func (r nameRule) allows(text string) bool {
	const maxLength = 255
	return len(text) <= maxLength && text != "." && text != ".." && r.matches(text)
}

// ruleFor returns what the name at one of the kind's Levels may be.
func (k Kind) ruleFor(level string) nameRule {
	switch {
	case level == "project":
		return projectID
	case level == "name" && k.Definition().FreeName:
		return freeName
	}
	return plainName
}

// IsProjectID reports whether text has the form of a project's id.
func IsProjectID(text string) bool { return projectID.allows(text) }

// Check refuses a name that no resource can have. The parts of a name that passes are safe in a URL.
func (r Ref) Check() error {
	for i, name := range r.Path() {
		level := r.Kind.Levels()[i]
		if rule := r.Kind.ruleFor(level); !rule.allows(name) {
			return fmt.Errorf("its %s must be %s", level, rule.want)
		}
	}
	if r.Host != "" && !freeName.allows(r.Host) {
		return fmt.Errorf("its host must be %s", freeName.want)
	}
	return nil
}

// ref reads a document's identity, and reports whether all of it could be read.
func (c *checker) ref(root value, kind Kind) (Ref, bool) {
	path, complete := make([]string, len(kind.Levels())), true
	for i, level := range kind.Levels() {
		rule := kind.ruleFor(level)
		v, given := c.require(root, level, rule.example)
		if given && rule.allows(v.Text) {
			path[i] = v.Text
			c.exact(v, v.Text)
			continue
		}
		complete = false
		if tidy := strings.ToLower(strings.TrimSpace(v.TextAt())); rule.allows(tidy) {
			c.fail(v, "must be %s: did you mean %s?", rule.want, Shown(tidy))
		} else if given {
			c.fail(v, "must be %s", rule.want)
		}
	}
	ref := NewRef(kind, path...)
	if kind.Definition().Account && !root.field("spec").IsNull() {
		host := root.field("spec").field("host")
		if text := host.TextAt(); text == "" || freeName.allows(text) {
			ref.Host = UserHost(text)
		} else {
			complete = false
			c.fail(host, "must be %s", freeName.want)
		}
	}
	return ref, complete
}

// exact refuses a stored value that a query for the wanted string would not find.
func (c *checker) exact(v value, want string) {
	if c.stored && v.Value != want {
		c.fail(v, "must be exactly the string %q, because documents are looked up by it", want)
	}
}

// refValue reads a value that holds a REF, such as sql/P/I.
func (c *checker) refValue(v value) Ref {
	ref, err := ParseRef(v.Text)
	if err != nil {
		c.fail(v, "names no resource: write %s", refForms())
		return Ref{}
	}
	if err := ref.Check(); err != nil {
		c.fail(v, "%v", err)
		return Ref{}
	}
	c.exact(v, ref.String())
	return ref
}
