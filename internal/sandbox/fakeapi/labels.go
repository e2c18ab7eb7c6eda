package fakeapi

import (
	"regexp"
	"sync"
)

// labelPair is compiled on first use, since Unicode classes would slow the start of every command.
var labelPair = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[\p{Ll}\p{Lo}][-_\p{Ll}\p{Lo}\p{N}]{0,62}=[-_\p{Ll}\p{Lo}\p{N}]{0,63}$`)
})

// ValidLabel reports whether Google accepts a resource label.
func ValidLabel(key, value string) bool { return labelPair().MatchString(key + "=" + value) }
