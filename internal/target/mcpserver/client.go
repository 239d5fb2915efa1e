package mcpserver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/target/child"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
)

const (
	// handshakeVersion is the newest version that starts with initialize. A server answers with the one it speaks.
	handshakeVersion = "2025-11-25"
	clientInfo       = `{"name":"gtp-conform","version":"1"}`
	tasksExtension   = "io.modelcontextprotocol/tasks"
	// maxToolPages ends a listing that has no end.
	maxToolPages = 1000
)

// transport carries JSON-RPC to one server.
type transport interface {
	// ask returns the response to a request, and tell sends a notification.
	ask(ctx context.Context, r request) ([]byte, error)
	tell(ctx context.Context, r request) error
	// try sends a text that the server need not answer, and gives the attempt what comes back.
	try(ctx context.Context, t *attempt) error
	// another returns a second connection to the server: a session on HTTP, and a process on stdio.
	another(ctx context.Context, opening carrier.Opening) (transport, error)
	Log() string
	child.Server
}

// client is a connection on which the protocol version is agreed and the tools are known.
type client struct {
	transport
	// agreed is the version, if a handshake gave it.
	version, agreed string
	// usesTasks is true if a stateless server offers the tasks extension.
	usesTasks bool
	tools     map[string]*tool
	// fastestRun is the least time, in nanoseconds, that a tool has taken to give its result.
	fastestRun atomic.Int64
}

func (c *client) stateless() bool { return c.version == carrier.StatelessMCP }

func (c *client) onStdio() bool {
	_, ok := c.transport.(*stdio)
	return ok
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

// begin agrees on a version, with a handshake if the server has one, and lists the tools.
func (c *client) begin(ctx context.Context) error {
	handshake := c.initialize(ctx, handshakeVersion)
	if handshake == nil {
		if err := c.initialized(ctx); err != nil {
			return err
		}
		_, err := c.listTools(ctx)
		return err
	}
	if c.Ended() || c.discover(ctx, true) != nil {
		return fmt.Errorf("initialize: %w", handshake)
	}
	return nil
}

func (c *client) initialize(ctx context.Context, version string) error {
	var agreed struct{ ProtocolVersion string }
	asked := `{"protocolVersion":"` + version + `","capabilities":{},"clientInfo":` + clientInfo + `}`
	c.version = "" // none is agreed yet
	err := c.call(ctx, request{method: "initialize", params: []byte(asked)}, &agreed)
	c.version, c.agreed = agreed.ProtocolVersion, agreed.ProtocolVersion
	return err
}

func (c *client) initialized(ctx context.Context) error {
	return c.tell(ctx, request{version: c.version, method: "notifications/initialized", params: []byte("{}")})
}

var errOnlyHandshakes = errors.New("it does not speak MCP " + carrier.StatelessMCP)

// discover begins in the stateless version, if the server speaks it, and lists the tools.
func (c *client) discover(ctx context.Context, refusedHandshake bool) error {
	c.version = carrier.StatelessMCP
	var found struct {
		SupportedVersions []string
		Capabilities      struct{ Extensions map[string]json.RawMessage }
	}
	err := c.call(ctx, c.request("server/discover", params{}), &found)
	if err != nil && !is[*rpcError](err) && !is[*carrier.Fault](err) {
		return err
	}
	if found.SupportedVersions != nil && !slices.Contains(found.SupportedVersions, c.version) {
		return errOnlyHandshakes
	}
	c.usesTasks = found.Capabilities.Extensions[tasksExtension] != nil
	typed, err := c.listTools(ctx)
	// An old server may list its tools for anyone, but only a stateless one gives the result a type.
	if err == nil && found.SupportedVersions == nil && !typed && !refusedHandshake {
		return errOnlyHandshakes
	}
	return err
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// params are those of the requests other than calls.
type params struct {
	Cursor *string         `json:"cursor,omitempty"`
	TaskID string          `json:"taskId,omitempty"`
	Meta   json.RawMessage `json:"_meta,omitempty"`
}

func (c *client) request(method string, p params) request {
	p.Meta, _ = c.meta(nil)
	text, _ := plainjson.Marshal(p) // strings, and JSON of our own
	return request{version: c.version, method: method, name: p.TaskID, params: text}
}

// listTools reports whether the server gave its result a resultType.
func (c *client) listTools(ctx context.Context) (typed bool, err error) {
	c.tools = map[string]*tool{}
	var cursor *string
	for seen := map[string]bool{}; len(seen) < maxToolPages; seen[*cursor] = true {
		var page struct {
			ResultType string
			Tools      []listedTool
			NextCursor *string
		}
		err := c.call(ctx, c.request("tools/list", params{Cursor: cursor}), &page)
		switch {
		case is[*rpcError](err) && cursor != nil && *cursor == "": // an empty cursor is a cursor, but some servers end their list with one
			return typed, nil
		case err != nil:
			return false, fmt.Errorf("tools/list: %w", err)
		}
		for _, listed := range page.Tools {
			c.tools[listed.Name] = newTool(listed)
		}
		if typed, cursor = page.ResultType != "", page.NextCursor; cursor == nil || seen[*cursor] {
			return typed, nil
		}
	}
	return false, fmt.Errorf("tools/list has more than %d pages", maxToolPages)
}

// meta adds to a request's _meta what the agreed version needs there.
func (c *client) meta(own []byte) ([]byte, error) {
	if !c.stateless() {
		return own, nil
	}
	capabilities := "{}"
	if c.usesTasks {
		capabilities = `{"extensions":{"` + tasksExtension + `":{}}}`
	}
	meta, isObject := carrier.WithMembers(own, `"io.modelcontextprotocol/protocolVersion":"`+c.version+`",`+
		`"io.modelcontextprotocol/clientInfo":`+clientInfo+`,"io.modelcontextprotocol/clientCapabilities":`+capabilities)
	if !isObject {
		return nil, carrier.Cannot("in MCP %s, _meta is always an object", c.version)
	}
	return meta, nil
}
