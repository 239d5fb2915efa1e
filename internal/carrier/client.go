package carrier

import (
	"encoding/json"
	"time"
)

// ClientSetup is the set-up of a client: who it signs as.
type ClientSetup struct {
	// Key is a private JWK, and Env holds further variables.
	Key json.RawMessage   `json:"key"`
	Env map[string]string `json:"env,omitempty"`
	// Tool, if set, makes it an MCP client, which calls that tool.
	Tool string `json:"tool,omitempty"`
}

// ClientRun asks a client for one request, and says how the listener answers it.
type ClientRun struct {
	Method string `json:"method,omitempty"`
	// Path is all of the URL that follows the port, as it is written.
	Path string `json:"path"`
	// Body is JSON, or empty. In a call it is the arguments.
	Body string `json:"body,omitempty"`
	// Responses are given to the first requests that arrive. Later ones get 200.
	Responses []Response `json:"responses,omitempty"`
	// Copies is how many more of the client are run at the same moment.
	Copies int `json:"copies,omitempty"`
	// TLS makes the URL an https one, and DefaultPort puts the listener on port 80.
	TLS         bool `json:"tls,omitempty"`
	DefaultPort bool `json:"defaultPort,omitempty"`
}

// Response is a redirect, or a status that invites a retry.
type Response struct {
	Status int `json:"status"`
	// Path is where a redirect leads, on the first origin or, with Elsewhere, on a second.
	Path      string `json:"path,omitempty"`
	Elsewhere bool   `json:"elsewhere,omitempty"`
}

// Arrival is a request that a client has sent.
type Arrival struct {
	At time.Time
	// Request is nil for bytes that could not be read as one. Unreadable then says why.
	Request    *Request
	Unreadable string
	// Call is the tools/call that the request carries, if the client is an MCP client.
	Call *ToolCall
	// URL is the one that the client was told to ask for, if that is known.
	URL string
	// After is the status of the redirect or refusal that the request follows, or 0.
	After int
	// Elsewhere is true on the second origin.
	Elsewhere bool
}
