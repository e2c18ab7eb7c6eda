package audit

import (
	"strings"
	"unicode/utf8"
)

// An operation is copied into statuses and alerts. These limits, in bytes of JSON, keep it near 4 KiB at worst.
const (
	maxAddress   = 64
	maxChildName = 256
	maxUserAgent = 384
	maxChain     = 1024
)

// Bound cuts each text of the operation to its limit. A delegation chain keeps its start, the original caller.
func (o *Operation) Bound() {
	o.ID, o.Method, o.Error = Cut(o.ID, MaxName), Cut(o.Method, MaxName), Cut(o.Error, MaxText)
	o.Location, o.Cluster = Cut(o.Location, MaxName), Cut(o.Cluster, MaxName)
	o.Parents, o.Backup = Cut(o.Parents, maxChildName), Cut(o.Backup, maxChildName)
	o.Name, o.Host = Cut(o.Name, maxChildName), Cut(o.Host, maxChildName)
	o.Principal, o.Address, o.UserAgent = Cut(o.Principal, MaxText), Cut(o.Address, maxAddress), Cut(o.UserAgent, maxUserAgent)
	chain := o.Delegation
	o.Delegation = nil
	room := maxChain
	for _, link := range chain {
		link, size := cut(link, MaxText)
		room -= size
		if room < 0 {
			break
		}
		o.Delegation = append(o.Delegation, link)
	}
}

// maxEscaped is the most bytes that one byte takes in JSON.
const maxEscaped = 6

// Cut returns as much of text as takes limit bytes in JSON, where one escaped character may take six.
func Cut(text string, limit int) string {
	if len(text) <= limit/maxEscaped {
		return text
	}
	text, _ = cut(text, limit)
	return text
}

// asciiWidths has the most bytes that each ASCII character takes in JSON. Testing each character of a random id is several times slower.
var asciiWidths = func() (widths [utf8.RuneSelf]uint8) {
	for c := range widths {
		switch {
		case c == '"', c == '\\', c == '\n':
			widths[c] = 2
		case c < ' ', c == '<', c == '>', c == '&':
			widths[c] = maxEscaped
		default:
			widths[c] = 1
		}
	}
	return widths
}()

func cut(text string, limit int) (kept string, size int) {
	for i, c := range text {
		width := maxEscaped
		if c < utf8.RuneSelf {
			width = int(asciiWidths[c])
		} else if c != '\u2028' && c != '\u2029' && c != utf8.RuneError {
			width = utf8.RuneLen(c)
		}
		if size+width > limit {
			return strings.Clone(text[:i]), size
		}
		size += width
	}
	return text, size
}
