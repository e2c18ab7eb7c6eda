package resource

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/humantext"
)

// checker reads the values of one document and collects what is wrong with them.
type checker struct {
	file string
	// stored is set for a Firestore document, whose identity must be in exactly the form that queries use.
	stored bool
	opts   ReadOptions

	problems []error
	// unlisted counts the unknown fields that came after too many other problems to be listed.
	unlisted int
	warnings []string
	ignored  []string
}

// value is a node with the path that leads to it. Its Node is nil if the field was not given.
type value struct {
	*Node
	path string
}

func (v value) field(key string) value {
	return value{v.Fields[key], diff.Join(v.path, Shown(key))}
}

func (v value) item(i int) value { return value{v.Items[i], fmt.Sprintf("%s[%d]", v.path, i)} }

func (c *checker) problem(v value, format string, args ...any) *Problem {
	return &Problem{File: c.file, Line: v.Line, Field: v.path, Message: fmt.Sprintf(format, args...)}
}

// refuseBare fails a key that has nothing under it, as when its lines are commented out, where to leave the key out would allow more writes.
func (c *checker) refuseBare(v value, toLeaveOut string) {
	if v.Node != nil && v.bare {
		c.fail(v, "is empty: leave it out to %s", toLeaveOut)
	}
}

func (c *checker) fail(v value, format string, args ...any) {
	problem := c.problem(v, format, args...)
	problem.Field, problem.Message = humantext.Cut(problem.Field, maxProblemText), humantext.Cut(problem.Message, maxProblemText)
	c.problems = append(c.problems, problem)
}

func (c *checker) warn(v value, format string, args ...any) {
	c.warnings = append(c.warnings, c.problem(v, format, args...).Error())
}

// require returns a field that must be given.
func (c *checker) require(parent value, key, example string) (value, bool) {
	v := parent.field(key)
	if v.IsNull() {
		c.fail(value{parent.Node, v.path}, "is required: add %s: %s", key, example)
	}
	return v, !v.IsNull()
}

func (c *checker) mapping(v value) bool {
	if v.Fields == nil {
		c.fail(v, "must be a mapping of names to values")
	}
	return v.Fields != nil
}

// onlyFields reports every field of a mapping that is not among the known fields.
func (c *checker) onlyFields(v value, known ...string) {
	for _, key := range v.Keys() {
		if !slices.Contains(known, key) {
			c.unknownField(v, key, func() []string { return known })
		}
	}
}

func (c *checker) unknownField(parent value, key string, known func() []string) {
	if len(c.problems) > maxProblems && !isPassword(key) {
		c.unlisted++
		return
	}
	switch v := parent.field(key); {
	case isPassword(key):
		c.refuseSecret(v)
	case v.IsNull() && slices.ContainsFunc(slices.Collect(maps.Keys(parent.Fields)), isPassword):
		// Between braces, what follows a comma in an unquoted password becomes a key.
		c.fail(value{v.Node, parent.path}, "has an unknown field with no value: quote a value that holds a comma")
	default:
		c.fail(v, "unknown field: %s", suggest(key, known()))
	}
}

func isPassword(key string) bool {
	key = strings.ToLower(separators.Replace(key))
	return key == "password" || key == "rootpassword"
}

func (c *checker) refuseSecret(v value) {
	if c.opts.IgnorePasswords {
		c.warn(v, "is a secret, and is ignored")
		return
	}
	c.fail(v, "is a secret, which no document may hold: remove it, and name a Secret Manager version in passwordSecret")
}

// text returns any scalar as it was typed.
func (c *checker) text(v value) (string, bool) {
	if v.Value == nil {
		c.fail(v, "must be a single value")
	}
	return v.Text, v.Value != nil
}

// list returns a list's entries. A single value counts as a list of one entry, and an absent value as an empty list.
func (v value) list() []value {
	if v.IsNull() {
		return nil
	}
	if v.Items == nil {
		return []value{v}
	}
	items := make([]value, len(v.Items))
	for i := range items {
		items[i] = v.item(i)
	}
	return items
}

// choice returns the choice that equals v, ignoring case, or "".
func (c *checker) choice(v value, choices ...string) string {
	text, ok := c.text(v)
	if !ok {
		return ""
	}
	if i := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, text) }); i >= 0 {
		return choices[i]
	}
	if Shown(text) == "…" {
		c.fail(v, "starts with a space or an odd character: %s", suggest(strings.TrimSpace(text), choices))
	} else {
		c.fail(v, "unknown value %q: %s", Shown(text), suggest(text, choices))
	}
	return ""
}

// boolean is false for a value that is not given.
func (c *checker) boolean(v value) bool {
	if v.IsNull() {
		return false
	}
	switch strings.ToLower(v.Text) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off":
	default:
		c.fail(v, "must be true or false")
	}
	return false
}

// decimal leaves out 010, which is eight to some YAML readers and ten to others.
var decimal = regexp.MustCompile(`^[-+]?(0?\d|[1-9]\d+)(\.\d*)?([eE][-+]?\d+)?$|^[-+]?\.\d+$`)

func parseDecimal(text string) (float64, bool) {
	number, err := strconv.ParseFloat(text, 64)
	isPlainInteger := strconv.Itoa(int(number)) == text // Most numbers are, and the pattern is slow.
	return number, err == nil && (isPlainInteger || decimal.MatchString(text))
}

// numberNode keeps as text a number that is not a plain decimal.
func numberNode(line int, text string) *Node {
	if number, ok := parseDecimal(text); ok {
		return &Node{Line: line, Value: number, Text: text}
	}
	return TextNode(line, text)
}

func (c *checker) number(v value) (float64, bool) {
	number, ok := parseDecimal(v.Text)
	if !ok {
		c.fail(v, "must be a decimal number, with no unit and no leading zero")
	}
	return number, ok
}

func (c *checker) integer(v value, bits int) (int64, bool) {
	number, ok := c.number(v)
	if !ok {
		return 0, false
	}
	if exact, err := strconv.ParseInt(v.Text, 10, bits); err == nil {
		return exact, true
	}
	const exactBits = 53
	if number != math.Trunc(number) || math.Abs(number) >= math.Ldexp(1, min(bits-1, exactBits)) {
		c.fail(v, "must be a whole number that fits in %d bits", bits)
		return 0, false
	}
	return int64(number), true
}

func (c *checker) instant(v value) time.Time {
	t, ok := humantext.Time(v.Text)
	if !ok {
		c.fail(v, "must be a time with its zone, such as 2027-03-01T00:00:00Z")
	}
	return t
}

func (c *checker) duration(v value) time.Duration {
	d, err := time.ParseDuration(v.Text)
	if err != nil || d < 0 {
		c.fail(v, "must be a length of time with its unit, such as 90s, 15m or 24h")
	}
	return d
}
