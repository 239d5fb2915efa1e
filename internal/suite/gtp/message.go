package gtp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/target/wire"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// carrierOptions holds what only some carriers can vary.
type carrierOptions struct {
	// Wrapper is the JSON around the envelope, with {envelope} in its place:
	// a hook's stdin, or a call's _meta. If it is empty, there is none.
	Wrapper *string `json:"wrapper,omitempty"`
	// NoEnvelope leaves the envelope out of a call's _meta and a hook's stdin.
	NoEnvelope bool `json:"noEnvelope,omitempty"`
	// Substrate replaces the substrate file of a hook, with {value} for the usual text.
	Substrate *string `json:"substrate,omitempty"`
	// Spoil replaces its first text with its second in the substrate file of a hook.
	Spoil []string `json:"spoil,omitempty"`
	// Nonces replaces the nonce file of a hook.
	Nonces *string `json:"nonces,omitempty"`
	// Env overrides a hook's variables.
	Env map[string]string `json:"env,omitempty"`
	carrier.Framing
}

// Build implements [suite.Recipe].
func (t Turn) Build(c *suite.Context) (m carrier.Message, err error) {
	if t.Ask != "" && c.Carrier != core.Adapter {
		return m, carrier.Cannot("only a library can be asked to %s", t.Ask)
	}
	if t.Carry.Nonces != nil && c.Carrier != core.Hook {
		return m, carrier.Cannot("only a hook has a nonce file")
	}
	if t.Ask == opSign {
		return t.buildSigning(c)
	}
	d, err := t.draft(c)
	if err != nil {
		return m, err
	}
	m = t.describe(d, t.verifiersBase(d))
	switch {
	case c.Carrier == core.MCP:
		m.Call = t.toolCall(d)
	case t.Call:
		m.Operation, err = c.Operation(t.Op(), callInput{Params: t.toolCall(d).Params()})
	case c.Carrier == core.Adapter:
		m.Operation, err = c.Operation(t.Op(), verifyInput{Envelope: d.json(), body: t.bodyOf(d)})
	case c.Carrier == core.Hook:
		m.Hook, err = t.hookRun(c, d)
	default:
		m.Request, err = t.request(d)
	}
	if err != nil {
		return m, err
	}
	return m, carrier.Permit(c.Settings.Deployment, m)
}

// json writes the envelope with its fields in the order that they are sent.
func (d *draft) json() json.RawMessage {
	members := make([]string, len(d.fields))
	for i, f := range d.fields {
		value := f.value
		if !f.raw {
			value = plainjson.Quote(value)
		}
		members[i] = plainjson.Quote(f.name) + ":" + value
	}
	return fmt.Appendf(nil, `{"method":%s,"path":%s,"fields":{%s}}`, plainjson.Quote(d.method), plainjson.Quote(d.path), strings.Join(members, ","))
}

// wrap returns the envelope within the turn's wrapper, or else the usual one.
func (t Turn) wrap(d *draft, usual string) []byte {
	switch wrapper := *cmp.Or(t.Carry.Wrapper, &usual); {
	case wrapper == "":
		return nil
	case t.Carry.NoEnvelope:
		return []byte("{}")
	default:
		return bytes.ReplaceAll(t.pad(wrapper), []byte("{envelope}"), d.json())
	}
}

func (t Turn) toolCall(d *draft) *carrier.ToolCall {
	return &carrier.ToolCall{Name: d.tool, Arguments: d.body, Meta: t.wrap(d, `{"`+ref.MetaKey+`":{envelope}}`)}
}

func (t Turn) bodyOf(d *draft) body {
	switch {
	case d.body == nil:
		return body{}
	case t.JSON:
		return body{JSON: (*core.Bytes)(&d.body)}
	default:
		return body{Body: (*core.Bytes)(&d.body)}
	}
}

func (t Turn) hookRun(c *suite.Context, d *draft) (*carrier.HookRun, error) {
	if d.body != nil {
		return nil, carrier.Cannot("a hook is given no body")
	}
	run := &carrier.HookRun{Stdin: t.wrap(d, `{"gtp":{envelope}}`), Env: t.Carry.Env}
	if t.Carry.Nonces != nil {
		run.Nonces = append([]byte{}, *t.Carry.Nonces...)
	}
	clockMoved := c.Frozen && !c.Now.Equal(c.Start)
	if t.Carry.Substrate == nil && t.Carry.Spoil == nil && !clockMoved {
		return run, nil
	}
	usual, err := render(c)
	if err != nil {
		return nil, err
	}
	run.Substrate, err = t.Carry.substrate(string(usual))
	return run, err
}

// substrate returns what a hook's substrate file holds in place of the usual text.
func (c carrierOptions) substrate(text string) ([]byte, error) {
	if c.Substrate != nil {
		text = strings.Replace(*c.Substrate, "{value}", text, 1)
	}
	if c.Spoil != nil {
		if len(c.Spoil) != 2 || !strings.Contains(text, c.Spoil[0]) {
			return nil, fmt.Errorf("the substrate cannot be spoiled by %q", c.Spoil)
		}
		text = strings.Replace(text, c.Spoil[0], c.Spoil[1], 1)
	}
	return append([]byte{}, text...), nil
}

func (t Turn) request(d *draft) (*carrier.Request, error) {
	r := &carrier.Request{Method: d.method, Target: d.path, Body: d.body, Framing: t.Carry.Framing}
	if d.method != strings.ToUpper(d.method) || !strings.HasPrefix(d.path, "/") {
		return nil, carrier.Cannot("an HTTP server would not take this method or path")
	}
	for _, f := range d.fields {
		switch {
		case f.raw:
			return nil, carrier.Cannot("a header is always text")
		case strings.Trim(f.value, " \t") != f.value:
			return nil, carrier.Cannot("HTTP trims the ends of a header")
		case strings.ContainsFunc(f.value, func(c rune) bool { return c > unicode.MaxASCII }):
			return nil, carrier.Cannot("the protocol does not say how a header carries text beyond ASCII")
		}
		r.Headers = append(r.Headers, carrier.Header{Name: f.name, Value: f.value})
	}
	if len(d.body) > 0 {
		r.Headers = append(r.Headers, carrier.Header{Name: "Content-Type", Value: d.action.ContentType(d.body)})
	}
	return r, wire.Check(r)
}
