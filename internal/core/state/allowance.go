package state

import (
	"time"

	"github.com/holdfast/holdfast/internal/core/resource"
)

// Allowance is a hold or an exemption, as it is listed for people.
type Allowance struct {
	Kind     resource.Kind `json:"kind"`
	Resource string        `json:"resource"`
	Until    time.Time     `json:"until"`
	Reason   string        `json:"reason"`
	Deletion bool          `json:"deletion"`
	By       []string      `json:"by"`
	Policy   string        `json:"policy,omitempty"`
	Rules    []string      `json:"rules,omitempty"`
	StoredAt time.Time     `json:"storedAt"`
	StoredBy string        `json:"storedBy,omitempty"`
	Ended    bool          `json:"ended"`
	// Used is set once a deletion has used up an announcement that has not expired.
	Used bool `json:"used,omitempty"`
}
