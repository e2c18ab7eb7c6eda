// Package simulation tests the production loop under faults. One seed fixes every choice: what people do,
// what fails, and how the functions interleave. The loop, store, adapters and Google's clients are the real ones,
// joined to the sandbox's servers without sockets. The checker reads the cloud's record and what receivers were sent,
// and watches for writes to a record that has been damaged.
package simulation
