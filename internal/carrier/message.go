// Package carrier holds what travels between the harness and a target, whatever the protocol:
// a [Message], its [Reply], and the [Target] that carries them. [Permit] says what a real deployment may be sent.
package carrier

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Message is what a target is sent. Only the member for its carrier is set.
type Message struct {
	Operation *core.Operation
	Hook      *HookRun
	Request   *Request
	Call      *ToolCall
	Client    *ClientRun
	// Race is set by the engine on each of the messages that it sends at the same moment.
	Race *Race

	// Lines show the message to people. A failure marks those that the control lacks.
	Lines []core.Line
	// Base is the signature base that a verifier should build, if there is one.
	Base core.Bytes
	// Hashed is the canonical text that a digest was made of, if any.
	Hashed core.Bytes
}

// Race is a group of messages that should reach a target together.
type Race struct {
	Size  int
	Began time.Time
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
	Framing
}

// Framing is how a request is laid out on its connection.
type Framing struct {
	// Chunked sends the body in chunks rather than with its length.
	Chunked bool `json:"chunked,omitempty"`
	// ChunkSize is the length of each chunk, if it matters.
	ChunkSize int `json:"chunkSize,omitempty"`
	// Filler is how many meaningless header lines go before the last one.
	Filler int `json:"filler,omitempty"`
	// KeepAlive uses the connection of the case's last such request, and leaves it open.
	KeepAlive bool `json:"keepAlive,omitempty"`
	// Absolute writes the target as a whole URL, of the host that the request is for.
	Absolute bool `json:"absolute,omitempty"`
	// HTTP10 sends it as HTTP/1.0.
	HTTP10 bool `json:"http10,omitempty"`
	// Trailer is a field line that follows a chunked body.
	Trailer string `json:"trailer,omitempty"`
	// Pause is how many milliseconds pass between the head and the body.
	Pause int `json:"pause,omitempty"`
}

func (f Framing) describe() string {
	text, _ := plainjson.Marshal(f) // only flags, numbers and text
	return string(text)
}

// Header is one header line.
type Header struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Is reports whether the header has a name, in any letter case.
func (h Header) Is(name string) bool { return strings.EqualFold(h.Name, name) }

// Header returns the value of the first header of a name, or "".
func (r *Request) Header(name string) string {
	for _, h := range r.Headers {
		if h.Is(name) {
			return h.Value
		}
	}
	return ""
}

// ToolCall is an MCP tools/call. Arguments and Meta are JSON text, sent exactly
// as they are, or nil to leave the member out.
type ToolCall struct {
	Name            string
	Arguments, Meta []byte
	// Dress, if set, sends the call as no SDK would.
	Dress *Dress
}

// Params returns the params of the JSON-RPC request.
func (c ToolCall) Params() []byte {
	params := []byte(`{"name":` + plainjson.Quote(c.Name))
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
	case m.Call != nil && m.Call.Dress != nil:
		return m.Call.Dress.Call.Write(m.Call.showingPlaceholders())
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
	version := "1.1"
	if r.HTTP10 {
		version = "1.0"
	}
	fmt.Fprintf(&head, "%s %s HTTP/%s\r\n", r.Method, r.Target, version)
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
	// Version is that of the carrier's protocol in which the message was sent, if it has versions.
	Version string
	// Arrivals are the requests that a client sent.
	Arrivals []Arrival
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
	// Waiting marks a failed call that has neither run to its end nor been refused: it wants more input, or is a task that has not finished.
	Waiting bool
	// Undecided marks a failed call that may have run all the same, and rightly so.
	Undecided bool
	// Untyped marks a result that lacks the resultType which its version needs.
	Untyped bool
	// Misfit marks a result that a client holds to the tool's output schema, and that does not fit it.
	Misfit bool
	// Swapped is true if the decoy of a dressed call reached the tool or the dispatcher.
	Swapped bool
}

// Versioned is a [Conn] to a target that may speak its carrier's protocol as of several eras. A case is sent in each.
type Versioned interface {
	Eras() int
	// Use chooses one of them, before anything is sent, and returns its version.
	Use(era int) string
}
