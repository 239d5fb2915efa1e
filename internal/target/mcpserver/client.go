package mcpserver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/target/child"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
)

const (
	// handshakeVersion is the newest version that starts with initialize. A server answers with the one it speaks.
	handshakeVersion = "2025-11-25"
	// statelessVersion has no handshake: each request says who asks, in its _meta.
	statelessVersion = "2026-07-28"
	clientInfo       = `{"name":"gtp-conform","version":"1"}`
	statelessMeta    = `"io.modelcontextprotocol/protocolVersion":"` + statelessVersion + `",` +
		`"io.modelcontextprotocol/clientInfo":` + clientInfo + `,"io.modelcontextprotocol/clientCapabilities":{}`
	// maxToolPages ends a listing that goes round in circles.
	maxToolPages = 1000
)

// transport carries JSON-RPC to one server.
type transport interface {
	// ask returns the response to a request, and tell sends a notification.
	ask(ctx context.Context, r request) ([]byte, error)
	tell(ctx context.Context, r request) error
	Log() string
	child.Server
}

// client is a connection on which the protocol version is agreed and the tools are known.
type client struct {
	transport
	version string
	tools   map[string]*schema
}

// call decodes the result of a request. An error that the server sent is an [*rpcError].
func (c *client) call(ctx context.Context, r request, result any) error {
	r.version = c.version
	line, err := c.ask(ctx, r)
	if err != nil {
		return err
	}
	response := parseIncoming(line)
	if failure := response.failure(); failure != nil {
		return failure
	}
	if !bytes.HasPrefix(response.Result, []byte("{")) || json.Unmarshal(response.Result, result) != nil {
		return fmt.Errorf("not a JSON-RPC response: %.200q", line)
	}
	return nil
}

// begin agrees on a version and lists the tools. It tries the handshake first,
// because an old server may not survive a request that it does not know.
func (c *client) begin(ctx context.Context) error {
	var agreed struct{ ProtocolVersion string }
	params := `{"protocolVersion":"` + handshakeVersion + `","capabilities":{},"clientInfo":` + clientInfo + `}`
	handshake := c.call(ctx, request{method: "initialize", params: []byte(params)}, &agreed)
	if handshake == nil {
		c.version = agreed.ProtocolVersion
		if err := c.tell(ctx, request{version: c.version, method: "notifications/initialized", params: []byte("{}")}); err != nil {
			return err
		}
		return c.listTools(ctx)
	}
	c.version = statelessVersion
	if c.Ended() || c.listTools(ctx) != nil {
		return fmt.Errorf("initialize: %w", handshake)
	}
	return nil
}

func (c *client) listTools(ctx context.Context) error {
	c.tools = map[string]*schema{}
	var params struct {
		Cursor string          `json:"cursor,omitempty"`
		Meta   json.RawMessage `json:"_meta,omitempty"`
	}
	params.Meta, _ = c.meta(nil)
	for range maxToolPages {
		var page struct {
			Tools []struct {
				Name        string
				InputSchema json.RawMessage
			}
			NextCursor string
		}
		text, _ := plainjson.Marshal(params) // a string, and JSON of our own
		if err := c.call(ctx, request{method: "tools/list", params: text}, &page); err != nil {
			return fmt.Errorf("tools/list: %w", err)
		}
		for _, tool := range page.Tools {
			c.tools[tool.Name] = newSchema(tool.InputSchema)
		}
		params.Cursor = page.NextCursor
		if params.Cursor == "" {
			return nil
		}
	}
	return fmt.Errorf("tools/list has more than %d pages", maxToolPages)
}

// meta adds to a request's _meta what the agreed version needs there.
func (c *client) meta(own []byte) ([]byte, error) {
	if c.version != statelessVersion {
		return own, nil
	}
	members, isObject := bytes.CutPrefix(bytes.TrimSpace(own), []byte("{"))
	switch {
	case own == nil || isObject && bytes.HasPrefix(bytes.TrimSpace(members), []byte("}")):
		return []byte("{" + statelessMeta + "}"), nil
	case isObject:
		return append([]byte("{"+statelessMeta+","), members...), nil
	}
	return nil, carrier.Cannot("in MCP %s, _meta is always an object", statelessVersion)
}

// TakeLog implements [carrier.Logged]. A server at a URL has no log.
func (c *client) TakeLog() string {
	if process, ok := c.transport.(carrier.Logged); ok {
		return process.TakeLog()
	}
	return ""
}

// Conn returns the client itself, which all cases share.
func (c *client) Conn() carrier.Conn { return c }

func (c *client) End() {}

func (c *client) Send(ctx context.Context, m carrier.Message) (carrier.Reply, error) {
	schema := c.tools[m.Call.Name]
	if schema == nil {
		return carrier.Reply{}, &carrier.Skip{Reason: fmt.Sprintf("the server lists no tool %q; --tool names those that it has", m.Call.Name)}
	}
	reply, err := c.callTool(ctx, *m.Call)
	if err != nil {
		return carrier.Reply{Log: c.Log()}, err
	}
	if reply.Failed {
		reply.Invalid = schema.objection(m.Call.Arguments, reply.Text)
	}
	return carrier.Reply{Tool: reply}, nil
}

func (c *client) callTool(ctx context.Context, call carrier.ToolCall) (_ *carrier.ToolReply, err error) {
	if call.Meta, err = c.meta(call.Meta); err != nil {
		return nil, err
	}
	var result struct {
		IsError           bool
		StructuredContent json.RawMessage
		Content           []struct{ Type, Text string }
	}
	err = c.call(ctx, request{method: "tools/call", tool: call.Name, params: call.Params()}, &result)
	failure, answered := errors.AsType[*rpcError](err)
	switch {
	case answered && (failure.Code == internalError || failure.Code == methodNotFound):
		return nil, &carrier.Fault{Err: err}
	case answered:
		return &carrier.ToolReply{Failed: true, Code: failure.Code, Text: failure.Message, Data: objects(failure.Data, []byte(failure.Message))}, nil
	case err != nil:
		return nil, err
	}
	reply := &carrier.ToolReply{Failed: result.IsError}
	for _, block := range result.Content {
		if block.Type == "text" {
			reply.Text = block.Text
			break
		}
	}
	reply.Data = objects(result.StructuredContent, []byte(reply.Text))
	return reply, nil
}

// objects keeps the texts that are JSON objects.
func objects(texts ...[]byte) (kept []json.RawMessage) {
	for _, text := range texts {
		if bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) && json.Valid(text) {
			kept = append(kept, text)
		}
	}
	return kept
}
