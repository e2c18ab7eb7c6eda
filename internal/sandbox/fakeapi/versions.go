package fakeapi

import (
	"regexp"
	"slices"
	"strconv"
)

var digits = regexp.MustCompile(`\d+`)

// VersionParts returns the numbers in a version, such as 1.34.9-gke.1065000 or MYSQL_8_0_40.
func VersionParts(version string) (parts []int) {
	for _, text := range digits.FindAllString(version, -1) {
		n, _ := strconv.Atoi(text) // too large a number counts as the largest
		parts = append(parts, n)
	}
	return parts
}

// Older compares two versions by the numbers in them.
func Older(a, b string) bool { return slices.Compare(VersionParts(a), VersionParts(b)) < 0 }
