//go:build bench

package bench

import (
	"fmt"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/sandbox/platform"
)

// List prices in US dollars, in us-central1, with no free tier.
const (
	storeReadPrice  = 0.03 / 100_000
	storeWritePrice = 0.09 / 100_000
	invocationPrice = 0.40 / 1_000_000
	// secondPrice is for the vCPU and memory that the Terraform module gives OnTick. The other functions do next to nothing on a quiet day.
	secondPrice     = 0.12*0.000024 + 0.5*0.0000025
	messagePrice    = 40.0 / (1 << 40) // a byte
	smallestMessage = 1000             // bytes
	schedulerPrice  = 0.10             // a job, for a month
)

// A function is billed while it waits, which loopback cannot show. These times are assumptions.
const (
	invocationTime = 100 * time.Millisecond
	storeCallTime  = 10 * time.Millisecond
	secretCallTime = 30 * time.Millisecond
	apiCallTime    = 200 * time.Millisecond
)

// dayUsage is what the functions used in a day.
type dayUsage struct {
	platform.Stats
	*meter
	messageBytes int64
}

type charge struct {
	name    string
	dollars float64
}

type bill []charge

// monthly is the bill for a month of such days, in each of which the functions wait this long for their calls.
func (u dayUsage) monthly(waited time.Duration) bill {
	const days = 30
	seconds := (invocationTime*time.Duration(u.Invocations) + waited).Seconds()
	return bill{
		{"Firestore reads", days * storeReadPrice * float64(u.StoreReads)},
		{"Firestore writes", days * storeWritePrice * float64(u.StoreWrites)},
		{"invocations", days * invocationPrice * float64(u.Invocations)},
		{"CPU and memory", days * secondPrice * seconds},
		{"Pub/Sub", days * messagePrice * 2 * float64(u.messageBytes)}, // published, then delivered
		{"Cloud Scheduler", schedulerPrice},
	}
}

func (b bill) total() (dollars float64) {
	for _, c := range b {
		dollars += c.dollars
	}
	return dollars
}

func (b bill) String() string {
	parts := make([]string, len(b))
	for i, c := range b {
		parts[i] = fmt.Sprintf("%s $%.2f", c.name, c.dollars)
	}
	return strings.Join(parts, ", ")
}
