// Package simulation tests the production loop under faults. One seed fixes every choice: what people do,
// what fails, and how the functions interleave. The loop, store, adapters and Google's clients are the real ones,
// joined to the sandbox's servers without sockets. The checker works out what was owed from the cloud's record and its own
// account of the documents, and holds what receivers were sent against that. It also watches for writes to a record that
// has been corrupted. What it lets pass for want of evidence is in limits_test.go.
package simulation
