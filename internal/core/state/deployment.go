package state

import "github.com/holdfast/holdfast/internal/core/resource"

// Deployment is how the functions say that they are set up. It holds no secret.
type Deployment struct {
	Self       string `json:"self"`
	Sink       string `json:"sink"`
	AuditTopic string `json:"auditTopic"`
	// Projects each have a sink of their own. Those under Parent share its sink.
	Projects  []string          `json:"projects,omitempty"`
	Parent    string            `json:"parent,omitempty"`
	Writable  resource.Writable `json:"writable,omitempty"`
	Receivers []Receiver        `json:"receivers,omitempty"`
}

// Receiver names somewhere that alerts go.
type Receiver struct {
	Name string `json:"name"`
	Type string `json:"type"`
	// Secret is the name, projects/P/secrets/S, of what holds its URL or key.
	Secret string `json:"secret"`
	// Projects and Labels select the resources that it hears of.
	Projects []string            `json:"projects,omitempty"`
	Labels   map[string][]string `json:"labels,omitempty"`
}
