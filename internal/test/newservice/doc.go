// Package newservice tests that one file can add a watch-only service. It is a package of its own, since a service is added to the whole program.
package newservice
