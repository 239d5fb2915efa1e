package gtp

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/pemkey"
	"github.com/gtp-conform/gtp-conform/reference/canon"
	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// The operations of an adapter, and the one capability that is neither an operation nor the clock.
const (
	opVerify       = "verify"
	opSign         = "sign"
	opBase         = "base"
	opVerifyCall   = "verify-call"
	opSignCall     = "sign-call"
	OpParse        = "parse"
	OpCanonicalize = "canonicalize"
	capabilityBody = "body"
)

// body is bytes, the text of a JSON value, or neither.
type body struct {
	Body *core.Bytes `json:"body,omitempty"`
	JSON *core.Bytes `json:"json,omitempty"`
}

type verifyInput struct {
	Envelope json.RawMessage `json:"envelope"`
	body
}

// callInput holds the params of a tools/call as text, so that their spelling survives.
type callInput struct {
	Params core.Bytes `json:"params"`
}

type signInput struct {
	// Method, Path and the body are for "sign". Name and Arguments are for "sign-call".
	Method string `json:"method,omitempty"`
	Path   string `json:"path,omitempty"`
	body
	Name      string     `json:"name,omitempty"`
	Arguments core.Bytes `json:"arguments,omitempty"`

	Fields        map[string]string `json:"fields"`
	PrivateKeyPem string            `json:"privateKeyPem"`
	KeyID         string            `json:"keyid"`
	Created       int64             `json:"created"`
	Nonce         string            `json:"nonce"`
}

type textInput struct {
	Text core.Bytes `json:"text"`
}

// valueOutput answers every operation but verifying: one member is set.
type valueOutput struct {
	Envelope json.RawMessage `json:"envelope,omitempty"`
	Members  ref.Members     `json:"members,omitzero"`
	Value    core.Bytes      `json:"value,omitzero"`
	// Refused says why the library would not do it.
	Refused string `json:"refused,omitempty"`
}

// Text is the recipe that hands a library's parser or canonicalizer one text.
type Text struct {
	// Ask is OpParse for the members of a field, or OpCanonicalize for JSON.
	Ask  string     `json:"ask"`
	Text core.Bytes `json:"text"`
}

// Op implements [core.Recipe].
func (t Text) Op() string { return t.Ask }

// Build implements [core.Recipe].
func (t Text) Build(c *core.Context) (m core.Message, err error) {
	if c.Carrier != core.Adapter {
		return m, core.Cannot("only a library can be asked to %s", t.Ask)
	}
	m.Lines = []core.Line{{Text: t.Ask + ": " + string(t.Text)}}
	m.Operation, err = c.Operation(t.Ask, textInput{t.Text})
	return m, err
}

// Read implements [core.Recipe]. The value of members is their canonical JSON.
func (Text) Read(_ *core.Context, _ core.Message, reply core.Reply) (core.Answer, error) {
	return readValue(reply)
}

func readValue(reply core.Reply) (a core.Answer, err error) {
	var out valueOutput
	if err := json.Unmarshal(reply.Body, &out); err != nil {
		return a, fmt.Errorf("not the output of this operation: %w", err)
	}
	a = core.Answer{Verdict: core.Accepted, Value: out.Value}
	switch {
	case out.Refused != "":
		return core.Answer{Verdict: core.Refused, Detail: out.Refused}, nil
	case out.Members != nil:
		text, _ := json.Marshal(out.Members) // strings always encode
		a.Value, err = canon.JSON(text)
	case out.Envelope != nil:
		a.Value = core.Bytes(out.Envelope)
	case out.Value == nil:
		err = fmt.Errorf("not the output of this operation: %.200q", reply.Body)
	}
	return a, err
}

// buildSigning asks a library to sign the turn.
func (t Turn) buildSigning(c *core.Context) (m core.Message, err error) {
	d, err := t.prepare(c)
	if err != nil {
		return m, err
	}
	in := signInput{Fields: t.Fields, PrivateKeyPem: pemkey.Private(c.Keys.Private(t.Key)), KeyID: d.params.KeyID, Nonce: d.params.Nonce}
	in.Created, _ = strconv.ParseInt(d.params.Created, 10, 64) // a signer is only given a number
	if t.Call {
		in.Name, in.Arguments = d.tool, d.body
	} else {
		in.Method, in.Path, in.body = d.method, d.path, t.bodyOf(d)
	}
	m = core.Message{Lines: t.lines(d), Base: d.dialect.Base(d.envelope(), d.params).Bytes()}
	if t.Call || t.JSON {
		m.Hashed = d.hashed
	}
	m.Operation, err = c.Operation(t.Op(), in)
	return m, err
}

// signatureFact is what a signer's envelope is found to be: signatureRight, or what is wrong with it.
const (
	signatureFact  = "envelope"
	signatureRight = "right"
)

// readSigning checks the bytes that a library signed.
func (t Turn) readSigning(c *core.Context, reply core.Reply) (core.Answer, error) {
	a, err := readValue(reply)
	if err != nil || a.Verdict != core.Accepted {
		return a, err
	}
	signed, err := ref.ParseJSON(a.Value)
	if err != nil {
		return a, fmt.Errorf("not an envelope: %w", err)
	}
	d, err := t.prepare(c)
	if err != nil {
		return a, err
	}
	a.Detail, a.Value = string(a.Value), nil
	a.Facts = map[string]string{signatureFact: t.judgeSigning(d, signed, c.Keys.Public(t.Key))}
	return a, nil
}

func (t Turn) judgeSigning(d *draft, signed ref.Envelope, key ed25519.PublicKey) string {
	asked, given := d.envelope(), map[string]string{}
	for name, value := range signed.Fields {
		given[strings.ToLower(name)] = value
	}
	if !strings.EqualFold(signed.Method, asked.Method) || signed.Path != asked.Path {
		return fmt.Sprintf("for %s %s, not %s %s", signed.Method, signed.Path, asked.Method, asked.Path)
	}
	for _, name := range slices.Sorted(maps.Keys(asked.Fields)) {
		if value, kept := given[strings.ToLower(name)]; slices.Contains(ref.FieldNames(), strings.ToLower(name)) && (!kept || value != asked.Fields[name]) {
			return "wrong in its " + name
		}
	}
	if digest, has := given[ref.FieldDigest]; has && !t.Call && asked.Fields[ref.FieldDigest] == "" && digest != ref.Digest(nil) {
		return "given a content-digest, though there is no body"
	}
	params, err := signed.Params()
	// The original's way to sign a call takes no time and no nonce.
	if err != nil || params.KeyID != d.params.KeyID || !t.Call && params != d.params {
		return "wrong in its signature-input"
	}
	base := d.dialect.Base(signed, params)
	signature, err := base64.StdEncoding.DecodeString(given[ref.FieldSignature])
	if err != nil || len(signature) != ed25519.SignatureSize {
		return "signed in something other than standard base64"
	}
	if ed25519.Verify(key, base.Bytes(), signature) {
		return signatureRight
	}
	for _, mistake := range Mistakes {
		if ed25519.Verify(key, mistake.Signed(base), signature) {
			return "signed with " + mistake.Name
		}
	}
	return "signed over other bytes than its signature base"
}
