package mcpserver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
)

// result is that of a tools/call, or of a question about its task.
type result struct {
	ResultType        string
	IsError           bool
	StructuredContent json.RawMessage
	Content           []struct{ Type, Text string }
	// With a handshake a new task is in Task. Otherwise its members are the result's own.
	Task *task
	task
}

// callRequest returns a call as the agreed version and the tool want it.
func (c *client) callRequest(t *tool, call carrier.ToolCall) (_ request, err error) {
	if call.Meta, err = c.meta(call.Meta); err != nil {
		return request{}, err
	}
	r := request{version: c.version, method: "tools/call", params: call.Params(), name: call.Name}
	if c.stateless() {
		r.mirrored = t.properties.mirror(call.Arguments)
	} else if t.needsTask {
		r.params, _ = carrier.WithMembers(r.params, `"task":{}`)
	}
	return r, nil
}

func (c *client) callTool(ctx context.Context, t *tool, call carrier.ToolCall) (*carrier.ToolReply, error) {
	r, err := c.callRequest(t, call)
	if err != nil {
		return nil, err
	}
	began := time.Now()
	var got result
	if err = c.call(ctx, r, &got); err == nil {
		got, err = c.awaitTask(ctx, got)
	}
	var reply *carrier.ToolReply
	switch failure, answered := errors.AsType[*rpcError](err); {
	case answered && (failure.Code == internalError || failure.Code == methodNotFound):
		return nil, &carrier.Fault{Err: err}
	case answered:
		reply = failure.reply()
	case err != nil:
		return nil, err
	default:
		reply = got.reply()
		reply.Untyped = c.stateless() && got.ResultType == ""
		reply.Misfit = t.output.misfit(got.StructuredContent) != "" || t.output() != nil && got.StructuredContent == nil && !reply.Failed
	}
	if reply.Failed {
		reply.Invalid = t.objection(call.Arguments, reply.Text)
	} else if took, fastest := int64(time.Since(began)), c.fastestRun.Load(); fastest == 0 || took < fastest {
		c.fastestRun.Store(took)
	}
	return reply, nil
}

func (e *rpcError) reply() *carrier.ToolReply {
	return &carrier.ToolReply{Failed: true, Code: e.Code, Text: e.Message, Data: objects(e.Data, []byte(e.Message))}
}

func (r result) reply() *carrier.ToolReply {
	switch {
	case r.ResultType == inputRequired:
		return &carrier.ToolReply{Failed: true, Waiting: true, Undecided: true, Text: "the result asks for more input"}
	case r.TaskID != "":
		return &carrier.ToolReply{Failed: true, Waiting: true, Undecided: true, Text: "its task has the status " + r.Status}
	}
	reply := &carrier.ToolReply{Failed: r.IsError}
	for _, block := range r.Content {
		if block.Type == "text" {
			reply.Text = block.Text
			break
		}
	}
	reply.Data = objects(r.StructuredContent, []byte(reply.Text))
	return reply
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
