// Command bench measures Holdfast in the sandbox, each figure beside its baseline. Use it through scripts/bench.
// A missed target is a result. Work that was not really done is an error.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"syscall"
	"time"
)

type benchmark struct {
	name string
	run  func(context.Context, *report) error
}

var benchmarks = []benchmark{
	{"latency", latency},
	{"throughput", throughput},
	{"burst", burst},
	{"emulators", burstOnEmulators},
	{"quiet", quietDay},
	{"terraform", sweepBesideTerraform},
	{"coldstart", coldStart},
	{"scale", scale},
	{"replay", replayBesideJQ},
}

var (
	shrink  = flag.Int("shrink", 1, "divide every size by `N`, from 1 to 50, for a quick run that judges no target")
	profile = flag.String("cpuprofile", "", "write a CPU profile, the sandbox's share included, to `FILE`")
)

// binaries is the folder in which scripts/bench built this program and those that it runs.
var binaries string

func sized(n int) int { return max(n / *shrink, 1) }

func main() {
	flag.Usage = func() {
		fmt.Fprintf(os.Stderr, "usage: scripts/bench [FLAG...] [NAME...]\nnames: %s\n", strings.Join(names(), " "))
		flag.PrintDefaults()
	}
	flag.Parse()
	if err := run(flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func names() (all []string) {
	for _, b := range benchmarks {
		all = append(all, b.name)
	}
	return all
}

func run(chosen []string) error {
	if err := checkUsage(chosen); err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	binaries = filepath.Dir(self)
	if *profile != "" {
		file, err := os.Create(*profile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	var results report
	var failures error
	for _, b := range benchmarks {
		if ctx.Err() != nil || len(chosen) > 0 && !slices.Contains(chosen, b.name) {
			continue
		}
		runtime.GC()
		began := time.Now()
		if err := b.run(ctx, &results); err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", b.name, err))
		}
		fmt.Fprintf(os.Stderr, "%s took %.0f s\n", b.name, time.Since(began).Seconds())
	}
	results.print(os.Stdout)
	return failures
}

func checkUsage(chosen []string) error {
	for _, name := range chosen {
		if !slices.Contains(names(), name) {
			return fmt.Errorf("no benchmark is called %q: flags come first, then any of %s", name, strings.Join(names(), ", "))
		}
	}
	if *shrink < 1 || *shrink > 50 {
		return fmt.Errorf("-shrink is %d: it must be from 1 to 50", *shrink)
	}
	if !strings.HasPrefix(os.Getenv("GCE_METADATA_HOST"), "127.0.0.1:") || !strings.HasPrefix(os.Getenv("HTTPS_PROXY"), "http://127.0.0.1:") {
		return errors.New("run this through scripts/bench, which keeps Terraform from calling out")
	}
	return nil
}
