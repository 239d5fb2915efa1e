package mcpserver

import (
	"encoding/json"
	"fmt"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
)

// The error codes of JSON-RPC.
const (
	parseError     = -32700
	invalidRequest = -32600
	methodNotFound = -32601
	internalError  = -32603
)

// request is a JSON-RPC request or notification, with what HTTP repeats in its headers.
type request struct {
	version, method string
	params          []byte
	// name is that of the tool or task, and mirrored holds the arguments that the tool wants in headers too.
	name     string
	mirrored []carrier.Header
}

// text returns the request with an id, or as a notification for the id 0.
func (r request) text(id int64) []byte {
	text := []byte(`{"jsonrpc":"2.0",`)
	if id != 0 {
		text = fmt.Appendf(text, `"id":%d,`, id)
	}
	return fmt.Appendf(text, `"method":%q,"params":%s}`, r.method, r.params)
}

type rpcError struct {
	Code    int
	Message string
	Data    json.RawMessage
}

func (e *rpcError) Error() string { return fmt.Sprintf("JSON-RPC error %d: %s", e.Code, e.Message) }

// incoming is a message from a server: a response, a request or a notification.
type incoming struct {
	Method            string
	ID, Result, Error json.RawMessage
}

// parseIncoming returns the zero message for text that is no JSON object.
func parseIncoming(text []byte) (m incoming) {
	_ = json.Unmarshal(text, &m)
	return m
}

func (m incoming) hasID() bool { return m.ID != nil && string(m.ID) != "null" }

func (m incoming) isResponse() bool { return m.Method == "" && (m.Result != nil || m.Error != nil) }

// failure returns the error in a response, or nil.
func (m incoming) failure() (e *rpcError) {
	if json.Unmarshal(m.Error, &e) != nil {
		return nil
	}
	return e
}

// reply returns the response that a server's request is owed, or nil for any other
// message. This client declares no capability, so a ping is all that it may be asked.
func (m incoming) reply() []byte {
	switch {
	case m.Method == "" || !m.hasID():
		return nil
	case m.Method == "ping":
		return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"result":{}}`, m.ID)
	default:
		return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":"Method not found"}}`, m.ID, methodNotFound)
	}
}
