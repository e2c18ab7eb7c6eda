// Package bench measures Holdfast in the sandbox, each figure beside its baseline. Run it through scripts/bench.
// A missed target is a result. Work that was not really done is a failure.
package bench
