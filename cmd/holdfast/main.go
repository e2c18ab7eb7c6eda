// Holdfast keeps Cloud SQL and GKE as their owners declared them. This is its command line.
package main

import (
	"context"
	"os"

	"github.com/holdfast/holdfast/internal/cli"
)

func main() {
	process := cli.Process{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv}
	os.Exit(cli.Run(context.Background(), os.Args[1:], process))
}
