package core

import (
	"encoding/json"
	"time"
)

// Carrier is how messages reach a target.
type Carrier string

// The carriers. Go code in process is carried like an adapter, without the pipes.
const (
	Adapter Carrier = "adapter"
	Hook    Carrier = "hook"
	Gate    Carrier = "gate"
	MCP     Carrier = "mcp"
	// Client is a command that signs a request and sends it to the runner.
	Client Carrier = "client"
	// Directory is the keys that a signer publishes, which the runner fetches.
	Directory Carrier = "directory"
)

// Carriers lists the carriers that take a message to a verifier.
func Carriers() []Carrier { return []Carrier{Adapter, Hook, Gate, MCP} }

// Noun names a target of this carrier, with its article.
func (c Carrier) Noun() string {
	return map[Carrier]string{
		Adapter: "a library", Hook: "a hook", Gate: "an HTTP gate", MCP: "an MCP server", Client: "a client", Directory: "a directory",
	}[c]
}

// IsServer reports whether a target of this carrier runs on between cases, and so keeps its nonces and its clock.
func (c Carrier) IsServer() bool { return c == Gate || c == MCP }

// Line is one line of a message, as a failure shows it.
type Line struct {
	Text string `json:"text"`
	// Role is set by a suite as Essential or Noise, and by the runner as Differs or Missing.
	Role LineRole `json:"role,omitempty"`
}

// LineRole says why a line matters.
type LineRole string

// The roles of a line.
const (
	// Essential lines are shown even where the control has them too.
	Essential LineRole = "essential"
	// Noise lines, such as a signature, differ from the control's for no reason worth showing.
	Noise   LineRole = "noise"
	Differs LineRole = "differs"
	// Missing lines are in the control only.
	Missing LineRole = "missing"
)

// Operation is a request to an adapter or to Go code in process.
type Operation struct {
	Op string
	// Now is the time to act at, or zero for the target's own clock.
	Now   time.Time
	Input json.RawMessage
}
