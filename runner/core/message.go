package core

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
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
)

// Carriers lists every carrier.
func Carriers() []Carrier { return []Carrier{Adapter, Hook, Gate, MCP} }

// Noun names a target of this carrier, with its article.
func (c Carrier) Noun() string {
	return map[Carrier]string{Adapter: "a library", Hook: "a hook", Gate: "an HTTP gate", MCP: "an MCP server"}[c]
}

// IsServer reports whether a target of this carrier runs on between cases, and so keeps its nonces and its clock.
func (c Carrier) IsServer() bool { return c == Gate || c == MCP }

// Message is what a target is sent. Only the member for its carrier is set.
type Message struct {
	Operation *Operation
	Hook      *HookRun
	Request   *Request
	Call      *ToolCall
	// Race is set by the engine on each of the messages that it sends at the same moment.
	Race *Race

	// Lines show the message to people. A failure marks those that the control lacks.
	Lines []Line
	// Base is the signature base that a verifier should build, if there is one.
	Base Bytes
	// Hashed is the canonical text that a digest was made of, if any.
	Hashed Bytes
}

// Race is a group of messages that should reach a target together.
type Race struct {
	Size  int
	Began time.Time
}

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

// HookRun is one run of a hook command.
type HookRun struct {
	Stdin []byte
	// Substrate and Nonces, if not nil, replace the contents of those files for this run.
	Substrate, Nonces []byte
	// Env overrides variables. An empty value unsets one.
	Env map[string]string
}

// Request is an HTTP/1.1 request, sent exactly as it is. The runner adds the
// framing, and Host unless there is one.
type Request struct {
	Method, Target string
	Headers        []Header
	Body           []byte
	// Chunked sends the body in chunks rather than with its length.
	Chunked bool
	// KeepAlive uses the connection of the case's last such request, and leaves it open.
	KeepAlive bool
}

// Header is one header line.
type Header struct{ Name, Value string }

// ToolCall is an MCP tools/call. Arguments and Meta are JSON text, sent exactly
// as they are, or nil to leave the member out.
type ToolCall struct {
	Name            string
	Arguments, Meta []byte
}

// Params returns the params of the JSON-RPC request.
func (c ToolCall) Params() []byte {
	params := []byte(`{"name":` + Quote(c.Name))
	if c.Arguments != nil {
		params = append(append(params, `,"arguments":`...), c.Arguments...)
	}
	if c.Meta != nil {
		params = append(append(params, `,"_meta":`...), c.Meta...)
	}
	return append(params, '}')
}

// Wire returns the part of the message that the case decides, as it is sent.
func (m Message) Wire() []byte {
	switch {
	case m.Operation != nil:
		return m.Operation.Input
	case m.Hook != nil:
		return m.Hook.Stdin
	case m.Call != nil:
		return m.Call.Params()
	case m.Request != nil:
		return append(append(m.Request.Head(), "\r\n"...), m.Request.Body...)
	}
	return nil
}

// Head returns the request line and the header lines, each ending in CRLF.
func (r *Request) Head() []byte {
	var head bytes.Buffer
	fmt.Fprintf(&head, "%s %s HTTP/1.1\r\n", r.Method, r.Target)
	for _, h := range r.Headers {
		head.WriteString(h.Name + ": " + h.Value + "\r\n")
	}
	return head.Bytes()
}

// Reply is what came back, before any suite has read it.
type Reply struct {
	// Status is an HTTP status, or a hook's exit code.
	Status int
	Header http.Header
	// Body is an operation's output, a hook's stdout or an HTTP body.
	Body []byte
	// Tool is the reply to a ToolCall.
	Tool *ToolReply
	// Log is the end of the target's stderr.
	Log string
}

// ToolReply is an MCP server's reply to a call of a tool that it lists.
type ToolReply struct {
	// Failed is true for a result with isError and for a JSON-RPC error.
	Failed bool
	// Code is that of a JSON-RPC error, or 0 for a result.
	Code int
	// Text is the first text block, or the error's message.
	Text string
	// Data holds the JSON objects in which a server may explain itself:
	// structuredContent, error.data and the first text block.
	Data []json.RawMessage
	// Invalid says why the tool's schema does not take the arguments of a failed call, if it does not.
	Invalid string
}
