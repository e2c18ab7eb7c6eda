// Package scenario holds the tests that play whole scenarios in the sandbox, over the wire, and count the writes.
package scenario
