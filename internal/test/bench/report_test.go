//go:build bench

package bench

import (
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"time"
)

// row is one line of the table.
type row struct {
	what, holdfast, baseline, target string
	met                              bool
}

var (
	rows  []row
	notes []string
)

func report(more ...row) { rows = append(rows, more...) }

func note(format string, args ...any) { notes = append(notes, fmt.Sprintf(format, args...)) }

func printReport(out io.Writer) {
	fmt.Fprintf(out, "%s, %s/%s, %d cores.\n\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	fmt.Fprintln(out, "| What | Holdfast | Baseline | Target | Result |\n|---|---|---|---|---|")
	for _, row := range rows {
		fmt.Fprintf(out, "| %s | %s | %s | %s | %s |\n", row.what, row.holdfast, row.baseline, row.target, row.result())
	}
	fmt.Fprintln(out)
	for _, note := range notes {
		fmt.Fprintln(out, "-", note)
	}
}

func (r row) result() string {
	switch {
	case *shrink > 1:
		return "not judged"
	case r.met:
		return "met"
	}
	return "**missed**"
}

// percentile is by nearest rank.
func percentile(samples []time.Duration, p float64) time.Duration {
	return slices.Sorted(slices.Values(samples))[int(math.Ceil(p/100*float64(len(samples))))-1]
}

func ms(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }

func ratio[N ~int | ~int64](a, b N) float64 { return float64(a) / float64(b) }
