package mcpserver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/gtp-conform/gtp-conform/internal/child"
	"github.com/gtp-conform/gtp-conform/runner/core"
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

	methodNotFound = -32601
	internalError  = -32603
)

// request is a JSON-RPC request or notification, with what HTTP repeats in its headers.
type request struct {
	version, method, tool string
	params                []byte
}

// text returns the request with an id, or as a notification for the id 0.
func (r request) text(id int64) []byte {
	text := []byte(`{"jsonrpc":"2.0",`)
	if id != 0 {
		text = fmt.Appendf(text, `"id":%d,`, id)
	}
	return fmt.Appendf(text, `"method":%q,"params":%s}`, r.method, r.params)
}

type transport interface {
	ask(ctx context.Context, r request) ([]byte, error)
	tell(ctx context.Context, r request) error
	Log() string
	child.Server
}

type rpcError struct {
	Code    int
	Message string
	Data    json.RawMessage
}

func (e *rpcError) Error() string { return fmt.Sprintf("JSON-RPC error %d: %s", e.Code, e.Message) }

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
	var response struct {
		Result json.RawMessage
		Error  *rpcError
	}
	if json.Unmarshal(line, &response) == nil && response.Error != nil {
		return response.Error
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
	if c.version = agreed.ProtocolVersion; handshake == nil {
		if err := c.tell(ctx, request{version: c.version, method: "notifications/initialized", params: []byte("{}")}); err != nil {
			return err
		}
		return c.listTools(ctx)
	}
	if c.version = statelessVersion; c.Ended() || c.listTools(ctx) != nil {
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
		text, _ := core.Marshal(params) // a string, and JSON of our own
		if err := c.call(ctx, request{method: "tools/list", params: text}, &page); err != nil {
			return fmt.Errorf("tools/list: %w", err)
		}
		for _, tool := range page.Tools {
			c.tools[tool.Name] = newSchema(tool.InputSchema)
		}
		if params.Cursor = page.NextCursor; params.Cursor == "" {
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
	return nil, core.Cannot("in MCP %s, _meta is always an object", statelessVersion)
}

// End implements [core.Conn]. The connection outlives a case.
func (c *client) End() {}

// Send implements [core.Conn].
func (c *client) Send(ctx context.Context, m core.Message) (reply core.Reply, err error) {
	call := *m.Call
	schema := c.tools[call.Name]
	if schema == nil {
		return reply, &core.Skip{Reason: fmt.Sprintf("the server lists no tool %q; --tool names those that it has", call.Name)}
	}
	defer func() {
		if reply.Tool != nil && reply.Tool.Failed {
			reply.Tool.Invalid = schema.objection(call.Arguments, reply.Tool.Text)
		}
	}()
	if call.Meta, err = c.meta(call.Meta); err != nil {
		return reply, err
	}
	var result struct {
		IsError           bool
		StructuredContent json.RawMessage
		Content           []struct{ Type, Text string }
	}
	err = c.call(ctx, request{method: "tools/call", tool: call.Name, params: call.Params()}, &result)
	if refusal, ok := errors.AsType[*rpcError](err); ok && refusal.Code != internalError && refusal.Code != methodNotFound {
		reply.Tool = &core.ToolReply{Failed: true, Code: refusal.Code, Text: refusal.Message, Data: objects(refusal.Data, []byte(refusal.Message))}
		return reply, nil
	} else if ok {
		return core.Reply{Log: c.Log()}, &core.Fault{Err: err}
	} else if err != nil {
		return core.Reply{Log: c.Log()}, err
	}
	reply.Tool = &core.ToolReply{Failed: result.IsError}
	for _, block := range result.Content {
		if block.Type == "text" {
			reply.Tool.Text = block.Text
			break
		}
	}
	reply.Tool.Data = objects(result.StructuredContent, []byte(reply.Tool.Text))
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
