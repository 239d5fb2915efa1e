package gtp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/reference/replay"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// captured is the envelope in a capture, with what came with it.
type captured struct {
	// kind says what it was read as.
	kind     string
	envelope ref.Envelope
	call     *ref.Call
	// body is nil when there is none. isJSON says that its canonical form is hashed.
	body   []byte
	isJSON bool
}

func fits(c suite.Capture, _ suite.Given) suite.Fit {
	_, fit := capturedIn(c)
	return fit
}

func capturedIn(c suite.Capture) (captured, suite.Fit) {
	switch {
	case c.Response != nil:
		return captured{}, suite.FitsNot
	case c.Call != nil:
		return unwrap(c.Call.Params())
	case c.Request != nil:
		return inRequest(c)
	}
	var outer struct {
		// Input is a member of an adapter's request, and of a vector's exchange.
		Input json.RawMessage
	}
	_ = json.Unmarshal(c.Document, &outer) // a value of another type has none
	found, fit := unwrap(c.Document)
	if fit == suite.FitsNot {
		found, fit = unwrap(outer.Input)
	}
	if c.Body != nil && found.call == nil {
		found.body = c.Body
	}
	return found, fit
}

func inRequest(c suite.Capture) (captured, suite.Fit) {
	r := &http.Request{Method: c.Request.Method, RequestURI: cmp.Or(c.Request.Target, "/"), Header: http.Header{}}
	for _, h := range c.Request.Headers {
		r.Header.Add(h.Name, h.Value)
	}
	found := captured{kind: "an HTTP request", envelope: ref.FromRequest(r)}
	if found.hasDigest() && !c.BodyLeftOut || len(c.Request.Body) > 0 {
		found.body = append([]byte{}, c.Request.Body...)
	}
	for name := range found.envelope.Fields {
		if strings.HasPrefix(name, "gtp-") {
			found.kind += " with a GTP envelope"
			return found, suite.FitsProtocol
		}
	}
	if inner, fit := unwrap(c.Request.Body); inner.call != nil && inner.envelope.Fields != nil {
		return inner, fit
	}
	if c.Request.Method == "" {
		return found, suite.FitsNot
	}
	return found, suite.FitsUnsigned
}

// unwrap reads an envelope or a call, bare or in any of the wrappers that carry one.
func unwrap(text []byte) (captured, suite.Fit) {
	if envelope, _ := ref.ParseJSON(text); envelope.Fields != nil {
		return captured{kind: "a GTP envelope", envelope: envelope}, suite.FitsProtocol
	}
	var wrapper struct {
		Params, Envelope json.RawMessage
		Body, JSON       *core.Bytes
	}
	_ = json.Unmarshal(text, &wrapper) // a member of another type is as good as absent
	if envelope, _ := ref.ParseJSON(wrapper.Envelope); envelope.Fields != nil {
		return captured{
			kind: "the input of an adapter's verify, which a hook would not take", envelope: envelope,
			body: *cmp.Or(wrapper.JSON, wrapper.Body, new(core.Bytes)), isJSON: wrapper.JSON != nil,
		}, suite.FitsProtocol
	}
	var quoted core.Bytes // an adapter is given the params as text
	_ = json.Unmarshal(wrapper.Params, &quoted)
	for _, params := range [][]byte{wrapper.Params, quoted, text} {
		if call, err := ref.ParseCall(params); err == nil {
			found := captured{kind: fmt.Sprintf("an MCP call of the tool %.80q", call.Tool), envelope: call.Envelope, call: &call}
			if call.Envelope.Fields == nil {
				return found, suite.FitsUnsigned
			}
			return found, suite.FitsProtocol
		}
	}
	return captured{}, suite.FitsNot
}

// field returns a field of the envelope, whose name may be in any letter case.
func (c captured) field(name string) string {
	for given, value := range c.envelope.Fields {
		if strings.EqualFold(given, name) {
			return value
		}
	}
	return ""
}

func (c captured) hasDigest() bool {
	for given := range c.envelope.Fields {
		if strings.EqualFold(given, ref.FieldDigest) {
			return true
		}
	}
	return false
}

// arguments returns those of a call, or nil if it has none.
func (c captured) arguments() []byte {
	if string(c.call.Arguments) == "null" {
		return nil
	}
	return c.call.Arguments
}

// traceCase is the suites' [suite.Judging.Trace].
func traceCase() suite.Trace {
	nonces := replay.NewMemory(0)
	return func(ctx context.Context, m carrier.Message, c *suite.Context) (j suite.Judgement) {
		sent, isTurn := capturedFrom(m, c)
		if !isTurn {
			return j
		}
		t := &judged{captured: sent, dialect: c.Settings.GTP, now: c.Now, nonces: nonces}
		setup, err := render(c)
		if j.Err = cmp.Or(err, t.load(&suite.File{Text: setup})); j.Err == nil {
			t.check(ctx, &j)
		}
		return j
	}
}

// capturedFrom reads a message of a case, unless the case is about something other than a turn.
func capturedFrom(m carrier.Message, c *suite.Context) (sent captured, isTurn bool) {
	switch {
	case m.Operation != nil && !strings.HasPrefix(m.Operation.Op, opVerify):
		return sent, false
	// A hook is also given a new substrate to move its clock on, and that is no case about its files.
	case m.Hook != nil && (m.Hook.Env != nil || m.Hook.Nonces != nil || m.Hook.Substrate != nil && c.Now.Equal(c.Start)):
		return sent, false
	case m.Hook != nil: // it takes none of the wrappers
		envelope, err := ref.ParseJSON(m.Hook.Stdin)
		return captured{envelope: envelope}, err == nil
	}
	sent, fit := capturedIn(suite.Capture{Request: m.Request, Call: m.Call, Document: m.Wire()})
	return sent, fit != suite.FitsNot && len(sent.envelope.Method)+len(sent.envelope.Path) <= maxTargetBytes
}
