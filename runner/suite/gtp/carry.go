package gtp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/gtp-conform/gtp-conform/internal/wire"
	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Carry holds what only some carriers can vary.
type Carry struct {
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
	Env       map[string]string `json:"env,omitempty"`
	Chunked   bool              `json:"chunked,omitempty"`
	KeepAlive bool              `json:"keepAlive,omitempty"`
}

// Build implements [core.Recipe].
func (t Turn) Build(c *core.Context) (m core.Message, err error) {
	if t.Ask != "" && c.Carrier != core.Adapter {
		return m, core.Cannot("only a library can be asked to %s", t.Ask)
	}
	if t.Ask == opSign {
		return t.buildSigning(c)
	}
	d, err := t.draft(c)
	if err != nil {
		return m, err
	}
	m = core.Message{Lines: t.lines(d), Base: d.base}
	if t.Call || t.JSON {
		m.Hashed = d.hashed
	}
	switch {
	case d.tool != "":
		call := &core.ToolCall{Name: d.tool, Arguments: d.body, Meta: t.wrap(d, `{"`+ref.MetaKey+`":{envelope}}`)}
		if m.Call = call; c.Carrier != core.MCP {
			m.Call = nil
			m.Operation, err = c.Operation(t.Op(), callInput{Params: call.Params()})
		}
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
	return m, c.Settings.Permit(m)
}

// json writes the envelope with its fields in the order that they are sent.
func (d *draft) json() json.RawMessage {
	text := append([]byte(`{"method":`), quote(d.method)...)
	text = append(append(append(text, `,"path":`...), quote(d.path)...), `,"fields":{`...)
	for i, f := range d.fields {
		if i > 0 {
			text = append(text, ',')
		}
		if text = append(append(text, quote(f.name)...), ':'); f.raw {
			text = append(text, f.value...)
		} else {
			text = append(text, quote(f.value)...)
		}
	}
	return append(text, "}}"...)
}

func quote(s string) []byte {
	text, _ := core.Marshal(s) // a string always encodes
	return text
}

func (t Turn) wrap(d *draft, usual string) []byte {
	wrapper := *cmp.Or(t.Carry.Wrapper, &usual)
	if wrapper == "" {
		return nil
	} else if t.Carry.NoEnvelope {
		return []byte("{}")
	}
	return bytes.ReplaceAll(t.pad(wrapper), []byte("{envelope}"), d.json())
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

func (t Turn) hookRun(c *core.Context, d *draft) (*core.HookRun, error) {
	if d.body != nil {
		return nil, core.Cannot("a hook is given no body")
	}
	run := &core.HookRun{Stdin: t.wrap(d, `{"gtp":{envelope}}`), Env: t.Carry.Env}
	if t.Carry.Nonces != nil {
		run.Nonces = append([]byte{}, *t.Carry.Nonces...)
	}
	if t.Carry.Substrate == nil && t.Carry.Spoil == nil && (!c.Frozen || c.Now.Equal(c.Start)) {
		return run, nil
	}
	usual, err := render(c)
	text := string(usual)
	if t.Carry.Substrate != nil {
		text = strings.Replace(*t.Carry.Substrate, "{value}", text, 1)
	}
	if spoil := t.Carry.Spoil; len(spoil) == 2 && strings.Contains(text, spoil[0]) {
		text = strings.Replace(text, spoil[0], spoil[1], 1)
	} else if spoil != nil {
		return nil, fmt.Errorf("the substrate cannot be spoiled by %q", spoil)
	}
	run.Substrate = append([]byte{}, text...)
	return run, err
}

func (t Turn) request(d *draft) (*core.Request, error) {
	r := &core.Request{Method: d.method, Target: d.path, Body: d.body, Chunked: t.Carry.Chunked, KeepAlive: t.Carry.KeepAlive}
	if d.method != strings.ToUpper(d.method) || !strings.HasPrefix(d.path, "/") {
		return nil, core.Cannot("an HTTP server would not take this method or path")
	}
	for _, f := range d.fields {
		switch {
		case f.raw:
			return nil, core.Cannot("a header is always text")
		case strings.Trim(f.value, " \t") != f.value:
			return nil, core.Cannot("HTTP trims the ends of a header")
		case strings.ContainsFunc(f.value, func(c rune) bool { return c > unicode.MaxASCII }):
			return nil, core.Cannot("the protocol does not say how a header carries text beyond ASCII")
		}
		r.Headers = append(r.Headers, core.Header{Name: f.name, Value: f.value})
	}
	if len(d.body) > 0 {
		r.Headers = append(r.Headers, core.Header{Name: "Content-Type", Value: d.contentType()})
	}
	return r, wire.Check(r)
}

// lines shows the turn to people.
func (t Turn) lines(d *draft) []core.Line {
	lines := []core.Line{{Text: "@method: " + d.method}, {Text: "@path: " + d.path}}
	add := func(name, value string, role core.LineRole) {
		lines = append(lines, core.Line{Text: name + ": " + value, Role: role})
	}
	for _, f := range d.fields {
		var role core.LineRole
		switch {
		case f.name == ref.FieldCapability:
			role = core.Essential
		case f.name != ref.FieldSignature && f.name != ref.FieldSignatureInput && f.name != ref.FieldDigest:
		case slices.ContainsFunc(t.After, func(e Edit) bool { return e.Part == f.name }):
		case f.name == ref.FieldSignatureInput && (t.Created != nil || t.Nonce != nil || t.KeyID != nil || t.Layout != ""):
		case f.name == ref.FieldDigest && t.Fields[ref.FieldDigest] != "":
		default:
			role = core.Noise
		}
		add(f.name, f.value, role)
	}
	if d.action.name != "" {
		lines = append(lines, d.action.line())
	}
	if d.tool != "" {
		add("(tool)", d.tool, "")
	}
	if d.body != nil {
		add("(body)", string(d.body[:min(len(d.body), 400)]), "")
	}
	if d.hashed != nil && !bytes.Equal(d.hashed, d.body) {
		add("(digest is of)", string(d.hashed[:min(len(d.hashed), 400)]), "")
	}
	add("(signed by)", strings.TrimSuffix(t.Key+", with "+t.Mistake, ", with "), "")
	if t.Offset != 0 {
		add("(created)", strconv.FormatInt(t.Offset, 10)+" s from the start of the case", "")
	}
	for _, e := range t.After {
		add("(after signing)", strings.TrimSpace(string(e.Do)+" "+cmp.Or(e.Part, e.Value)), "")
	}
	if carry, _ := core.Marshal(t.Carry); string(carry) != "{}" {
		add("(carried with)", string(carry), "")
	}
	return lines
}
