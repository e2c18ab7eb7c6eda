// Package layout tests that each folder imports only what its place in the layout allows.
package layout
