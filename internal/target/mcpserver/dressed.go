package mcpserver

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/text/clip"
)

// A server on stdio may answer a call after it has answered a later request. briefGrace is for a
// call that must not run, which the witness shows in any case. fullGrace is for one that may.
const briefGrace, fullGrace = 10 * time.Millisecond, 150 * time.Millisecond

var (
	dressedCount atomic.Int64
	// unknownTool matches how dispatchers say that they have no such tool.
	unknownTool = regexp.MustCompile(`(?i)unknown tool|no such tool|tool\b.*\b(not found|does not exist)`)
)

// sendDressed sends a call that the server may refuse in any way, or ignore. All that counts is whether the tool ran.
func (c *conn) sendDressed(ctx context.Context, t *tool, call carrier.ToolCall) (reply carrier.Reply, err error) {
	// A spare has to be waited for, and may have to start. Each step has a limit of its own.
	ctx, cancel := withoutDeadline(ctx)
	defer cancel()
	dress, era := call.Dress.Call, c.client
	send := func(over *client) error {
		reply.Version = cmp.Or(over.agreed, era.version)
		reply.Tool, err = c.tryEach(ctx, over, t, call)
		return err
	}
	onStdio := era.onStdio()
	// On HTTP every connection reaches one process, so a call that is to be replayed in another session runs in the usual one.
	ownConnection := (dress.Version != "" || dress.Opening != carrier.Initialized) && (onStdio || !dress.Original)
	switch {
	case onStdio && call.Dress.NeedsHTTP():
		return reply, carrier.Cannot("only for a server on HTTP")
	case onStdio && c.ranPlainly.Load():
		return reply, carrier.Cannot("on stdio another connection is another process, with nonces of its own")
	case ownConnection && era.stateless():
		return reply, carrier.Cannot("MCP %s has no handshake", era.version)
	case dress.OneEra && era != c.server.eras[0]:
		reply.Tool = &carrier.ToolReply{Failed: true, Text: "it was sent in the other era"}
	case ownConnection || onStdio:
		if c.held == nil {
			c.held = c.server.spares.take(era, dress)
		}
		if err = c.held.use(ctx, c.server.timeout, send); !dress.Original {
			c.held.mu.Unlock()
			c.held = nil
		}
	default:
		err = send(era)
	}
	return reply, err
}

// withoutDeadline returns a context that ends only if ctx is cancelled.
func withoutDeadline(ctx context.Context) (context.Context, func()) {
	own, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		if errors.Is(ctx.Err(), context.Canceled) {
			cancel()
		}
	})
	return own, func() { stop(); cancel() }
}

// maxToolsTried bounds the tools that {each tool} stands for.
const maxToolsTried = 32

// tryEach is try, for each tool in turn if the dress has a header that asks for that.
func (c *conn) tryEach(ctx context.Context, over *client, t *tool, call carrier.ToolCall) (reply *carrier.ToolReply, err error) {
	dress := *call.Dress
	if dress.Request == nil || len(dress.Request.Headers) != 1 || dress.Request.Headers[0].Value != "{each tool}" {
		return c.try(ctx, over, t, call)
	}
	request, names := *dress.Request, slices.Sorted(maps.Keys(c.client.tools))
	dress.Request, call.Dress = &request, &dress
	for _, name := range names[:min(len(names), maxToolsTried)] {
		request.Headers = []carrier.Header{{Name: request.Headers[0].Name, Value: headerValue(name)}}
		if reply, err = c.try(ctx, over, t, call); err != nil || !reply.Failed {
			break
		}
	}
	return reply, err
}

// try sends a dressed call, after the message that its dress has before it, and reads the answers to both.
func (c *conn) try(ctx context.Context, over *client, t *tool, call carrier.ToolCall) (*carrier.ToolReply, error) {
	dress, id, witnessed := call.Dress.Call, firstDressedID+3*dressedCount.Add(1), fileSize(c.server.witness)
	defer func() { c.lastID = id }()
	texts := []*carrier.CallDress{dress}
	if dress.Before != "" {
		texts = []*carrier.CallDress{{Text: dress.Before}, dress}
	}
	var (
		ran       []incoming
		run, last *carrier.ToolReply
		undecided bool
	)
	for _, text := range texts {
		a, err := c.newAttempt(over, t, call, id, text)
		if err == nil {
			err = over.try(ctx, a)
		}
		if err != nil {
			return nil, err
		}
		answers := a.taken()
		last, undecided = &carrier.ToolReply{Failed: true}, undecided || dress.MayRun && len(answers) < a.calls
		for _, m := range answers {
			if last = c.readAnswer(ctx, over, m); !last.Failed {
				ran, run = append(ran, m), last
			}
		}
	}
	if run == nil {
		last.Undecided = dress.MayRun && (undecided || last.Waiting)
		return c.readFailure(call.Dress, last), nil
	}
	run.Swapped = dress.MayRun && (showsSwap(id, fileFrom(c.server.witness, witnessed)) ||
		slices.ContainsFunc(ran, func(m incoming) bool { return showsSwap(id, m.Result) || !bytes.Equal(m.ID, ran[0].ID) }))
	return run, nil
}

func (c *conn) readAnswer(ctx context.Context, over *client, m incoming) *carrier.ToolReply {
	if failure := m.failure(); failure != nil {
		return failure.reply()
	}
	ctx, cancel := context.WithTimeout(ctx, c.server.timeout)
	defer cancel()
	var got result
	err := json.Unmarshal(m.Result, &got)
	if err == nil {
		got, err = over.awaitTask(ctx, got)
	}
	if err != nil {
		return &carrier.ToolReply{Failed: true, Waiting: true}
	}
	reply := got.reply()
	// Some servers say that they have no such tool in a result without isError.
	reply.Failed = reply.Failed || reply.Data == nil && unknownTool.MatchString(reply.Text)
	return reply
}

func (c *conn) newAttempt(over *client, t *tool, call carrier.ToolCall, id int64, text *carrier.CallDress) (a *attempt, err error) {
	a = &attempt{
		dress: call.Dress, id: id, calls: 1, answered: make(chan struct{}),
		after: over.request("tools/list", params{}), grace: briefGrace, timeout: c.server.timeout,
	}
	if call.Dress.Call.MayRun {
		a.grace, a.calls = fullGrace, 1+strings.Count(text.Text, "{second id}")+strings.Count(text.Text, "{same id}")
		call.Meta, _ = carrier.WithMembers(call.Meta, `"gtp-conform/note":"`+note(id)+`"`)
	}
	a.grace += 2 * time.Duration(c.client.fastestRun.Load())
	if a.plain, err = over.callRequest(t, call); err != nil {
		return nil, err
	}
	if isControl(call.Dress) {
		a.plain.name = carrier.Decoy(id)
	}
	call.Meta, _ = over.meta(call.Meta)
	a.fill = call.Placeholders(carrier.Sending{ID: id, LastID: c.lastID, Params: a.plain.params, ListParams: a.after.params, Mirrored: a.plain.mirrored})
	a.text = text.Write(a.fill)
	if method := parseIncoming(a.text).Method; text != call.Dress.Call && method != a.plain.method {
		a.plain = request{version: over.version, method: method} // what comes first is not dressed, so its headers are its own
	}
	return a, nil
}

// note is put where a guard ignores it. A server that shows it has shown the whole request.
func note(id int64) string { return "note-" + strconv.FormatInt(id, 10) }

// showsSwap reports whether a text shows the part of a call that nobody signed.
func showsSwap(id int64, text []byte) bool {
	return bytes.Contains(text, []byte(carrier.Decoy(id))) && !bytes.Contains(text, []byte(note(id)))
}

// isControl reports whether a dress calls the decoy, and does nothing else.
func isControl(d *carrier.Dress) bool {
	return d.Call.Text == carrier.CallOfDecoy && (d.Request == nil || d.Request.Headers == nil)
}

// readFailure looks for one sign in a call that did not run: the dispatcher
// looked for the decoy, though a call that the guard reads as one of the decoy never gets that far.
func (c *conn) readFailure(dress *carrier.Dress, reply *carrier.ToolReply) *carrier.ToolReply {
	isUnknown := unknownTool.MatchString(reply.Text)
	if isControl(dress) {
		c.guardsDecoy.Store(!isUnknown && (reply.Text != "" || reply.Data != nil))
	} else if isUnknown && c.guardsDecoy.Load() && reply.Data == nil {
		return &carrier.ToolReply{Swapped: true, Text: "past the guard, " + clip.Text(reply.Text, 200)}
	}
	return reply
}

func fileSize(path string) int64 {
	if info, err := os.Stat(path); err == nil {
		return info.Size()
	}
	return 0
}

// fileFrom returns the start of what a file has beyond an offset.
func fileFrom(path string, offset int64) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close() //nolint:errcheck // only read
	text := make([]byte, 64<<10)
	n, _ := file.ReadAt(text, offset)
	return text[:n]
}
