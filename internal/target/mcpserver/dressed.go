package mcpserver

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/text/clip"
)

const (
	// firstDressedID is above the ids of plain requests, and twice it is below what 32 bits hold.
	firstDressedID = 1_000_000_000
	// A server on stdio may answer a call after it has answered a later request. briefGrace is for a
	// call that must not run, which the witness shows in any case. fullGrace is for one that may.
	briefGrace, fullGrace = 10 * time.Millisecond, 150 * time.Millisecond
)

var (
	dressedCount atomic.Int64
	errStopped   = errors.New("the target was stopped: another case had timed out")
	// unknownTool matches how dispatchers say that they have no such tool.
	unknownTool = regexp.MustCompile(`(?i)unknown tool|no such tool|tool\b.*\b(not found|does not exist)`)
)

// attempt is a dressed call in flight.
type attempt struct {
	dress *carrier.Dress
	id    int64
	text  []byte
	fill  *strings.Replacer
	// plain is the call as it would have been sent, and after is a request that is always answered.
	plain, after request
	// grace is how long to wait for an answer once after has its own.
	grace, timeout time.Duration
	// answered is closed at the first answer to the call.
	answered chan struct{}

	mu      sync.Mutex
	answers []incoming
}

// limit returns how long to wait for the server. A call that may run is given all of its time, since the witness counts runs.
func (a *attempt) limit(usual time.Duration) time.Duration {
	if a.dress.Call.MayRun || a.dress.Call.Opening == carrier.Unopened {
		return max(usual, a.timeout)
	}
	return usual + a.grace
}

// isPlainID reports whether an id is of the kind that plain requests have.
func isPlainID(id json.RawMessage) bool {
	number, err := strconv.ParseFloat(string(id), 64)
	return err == nil && number >= 1 && number < firstDressedID
}

// isAnothers reports whether an id is that of an earlier attempt, or of a request that this one sent beside its call.
func (a *attempt) isAnothers(id json.RawMessage) bool {
	number, err := strconv.ParseFloat(strings.Trim(string(id), `"-`), 64)
	return err == nil && number >= firstDressedID && number < 2*firstDressedID && int64(number) != a.id
}

// take keeps the answers in a message or a batch, and reports whether the call is still without one.
func (a *attempt) take(text []byte) (more bool) {
	var batch []json.RawMessage
	if json.Unmarshal(text, &batch) != nil {
		batch = []json.RawMessage{text}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	before := len(a.answers)
	for _, item := range batch {
		if m := parseIncoming(item); m.isResponse() && !a.isAnothers(m.ID) && (m.Error != nil || isToolResult(m.Result)) {
			a.answers = append(a.answers, m)
		}
	}
	if before == 0 && len(a.answers) > 0 {
		close(a.answered)
	}
	return len(a.answers) == 0
}

// isToolResult tells the result of a call from that of any other request.
func isToolResult(text json.RawMessage) bool {
	var r result
	return json.Unmarshal(text, &r) == nil && (r.Content != nil || r.StructuredContent != nil || r.IsError || r.Task != nil || r.ResultType == "task")
}

// sendDressed sends a call that the server may refuse in any way, or ignore. All that counts is whether the tool ran.
func (c *conn) sendDressed(ctx context.Context, t *tool, call carrier.ToolCall) (reply carrier.Reply, err error) {
	// A spare has to be waited for, and may have to start. Each step has a limit of its own.
	ctx, cancel := withoutDeadline(ctx)
	defer cancel()
	dress, era := call.Dress.Call, c.client
	send := func(over *client) error {
		reply.Version = cmp.Or(over.agreed, era.version)
		reply.Tool, err = c.try(ctx, over, t, call)
		return err
	}
	onStdio := era.onStdio()
	ownConnection := dress.Version != "" || dress.Opening != carrier.Initialized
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

func (c *conn) try(ctx context.Context, over *client, t *tool, call carrier.ToolCall) (*carrier.ToolReply, error) {
	a, err := c.newAttempt(over, t, call)
	if err != nil {
		return nil, err
	}
	witnessed := fileSize(c.server.witness)
	if err := over.try(ctx, a); err != nil {
		return nil, err
	}
	a.mu.Lock()
	answers := a.answers
	a.mu.Unlock()

	reply := &carrier.ToolReply{Failed: true, Undecided: call.Dress.Call.MayRun}
	for _, m := range answers {
		var got result
		if failure := m.failure(); failure != nil {
			reply = failure.reply()
		} else if json.Unmarshal(m.Result, &got) == nil {
			limited, cancel := context.WithTimeout(ctx, c.server.timeout)
			if got, err = over.awaitTask(limited, got); err == nil {
				reply = got.reply()
			}
			cancel()
		}
		// Some servers say that they have no such tool in a result without isError.
		if reply.Failed = reply.Failed || reply.Data == nil && unknownTool.MatchString(reply.Text); !reply.Failed {
			reply.Swapped = call.Dress.Call.MayRun && showsSwap(a.id, m.Result, fileFrom(c.server.witness, witnessed))
			return reply, nil
		}
	}
	return c.readFailure(call.Dress, reply), nil
}

func (c *conn) newAttempt(over *client, t *tool, call carrier.ToolCall) (a *attempt, err error) {
	a = &attempt{
		dress: call.Dress, id: firstDressedID + 2*dressedCount.Add(1), answered: make(chan struct{}),
		after: over.request("tools/list", params{}), grace: briefGrace, timeout: c.server.timeout,
	}
	if call.Dress.Call.MayRun {
		a.grace = fullGrace
		call.Meta, _ = carrier.WithMembers(call.Meta, `"gtp-conform/note":"`+note(a.id)+`"`)
	}
	a.grace += 2 * time.Duration(c.client.fastestRun.Load())
	if a.plain, err = over.callRequest(t, call); err != nil {
		return nil, err
	}
	if isControl(call.Dress) {
		a.plain.name = carrier.Decoy(a.id)
	}
	call.Meta, _ = over.meta(call.Meta)
	a.fill = call.Placeholders(a.id, a.plain.params, a.after.params)
	a.text = call.Dress.Call.Write(a.fill)
	return a, nil
}

// note is put where a guard ignores it. A server that shows it has shown the whole request.
func note(id int64) string { return "note-" + strconv.FormatInt(id, 10) }

// showsSwap reports whether any text shows the part of a call that nobody signed.
func showsSwap(id int64, texts ...[]byte) bool {
	for _, text := range texts {
		if bytes.Contains(text, []byte(carrier.Decoy(id))) && !bytes.Contains(text, []byte(note(id))) {
			return true
		}
	}
	return false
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
