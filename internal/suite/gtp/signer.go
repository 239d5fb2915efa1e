package gtp

import (
	"crypto/ed25519"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// buildSigning asks a library to sign the turn.
func (t Turn) buildSigning(c *suite.Context) (m carrier.Message, err error) {
	d, err := t.prepare(c)
	if err != nil {
		return m, err
	}
	in := signInput{Fields: t.Fields, PrivateKeyPem: forge.PrivatePEM(c.Keys.Private(t.Key)), KeyID: d.params.KeyID, Nonce: d.params.Nonce}
	in.Created, _ = strconv.ParseInt(d.params.Created, 10, 64) // a signer is only given a number
	if t.Call {
		in.Name, in.Arguments = d.tool, d.body
	} else {
		in.Method, in.Path, in.body = d.method, d.path, t.bodyOf(d)
	}
	m = t.describe(d, d.base().Bytes())
	m.Operation, err = c.Operation(t.Op(), in)
	return m, err
}

// signatureFact is what a signer's envelope is found to be: signatureRight, or what is wrong with it.
const (
	signatureFact  = "envelope"
	signatureRight = "right"
)

// readSigning checks the bytes that a library signed.
func (t Turn) readSigning(c *suite.Context, reply carrier.Reply) (suite.Answer, error) {
	a, err := readValue(reply)
	if err != nil || a.Verdict != suite.Accepted {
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

// judgeSigning compares a signed envelope with what was asked for, and returns its signatureFact.
func (t Turn) judgeSigning(d *draft, signed ref.Envelope, key ed25519.PublicKey) string {
	asked, given := d.envelope(), map[string]string{}
	for name, value := range signed.Fields {
		given[strings.ToLower(name)] = value
	}
	if !strings.EqualFold(signed.Method, asked.Method) || signed.Path != asked.Path {
		return fmt.Sprintf("for %s %s, not %s %s", signed.Method, signed.Path, asked.Method, asked.Path)
	}
	for _, name := range slices.Sorted(maps.Keys(asked.Fields)) {
		if value, kept := given[strings.ToLower(name)]; slices.Contains(allFields, strings.ToLower(name)) && (!kept || value != asked.Fields[name]) {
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
	evidence := forge.Evidence{Bases: []forge.Base{linesOf(base)}, Signature: given[ref.FieldSignature], Named: []suite.PublicKey{publicKey("", key)}}
	if cause := Mistakes.Prove(evidence).Cause(); cause != nil {
		return "from a signer that " + cause.Name
	}
	return "signed over other bytes than its signature base"
}

// Signs implements [suite.Signing]. A nonce that is always the same would be a replay from the second signer on.
func (t Turn) Signs() bool {
	return t.Ask == opSign && (t.Nonce == nil || strings.Contains(*t.Nonce, "{nonce}") || strings.Contains(*t.Nonce, "{value}"))
}

// Relay implements [suite.Signing].
func (t Turn) Relay(_ *suite.Context, reply carrier.Reply) (suite.Recipe, error) {
	a, err := readValue(reply)
	if err != nil {
		return nil, err
	}
	signed, err := ref.ParseJSON(a.Value)
	t.Ask, t.relayed = "", &signed
	return t, err
}

// relay puts the envelope that a target signed in place of the turn's own.
func (t Turn) relay(c *suite.Context, d *draft) error {
	if t.placed || d.tool != "" && !t.Call {
		return carrier.Cannot("it was signed for another route or tool")
	}
	if t.JSON && c.Carrier == core.Gate {
		d.body = d.hashed // a gate may hash the bytes
	}
	d.method, d.path, d.fields = t.relayed.Method, t.relayed.Path, nil
	for _, name := range slices.Sorted(maps.Keys(t.relayed.Fields)) {
		d.fields = append(d.fields, field{name: name, value: t.relayed.Fields[name]})
	}
	return nil
}
