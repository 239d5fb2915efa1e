package gtp

import (
	"cmp"
	"encoding/base64"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/gtp/internal/deploy"
	"github.com/gtp-conform/gtp-conform/reference/canon"
	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// usualMethod is that of a turn that names none.
const usualMethod = http.MethodPost

// draft is a turn on its way to the wire.
type draft struct {
	method, path string
	// fields are in the order that they are sent.
	fields []field
	// tool is set for a call.
	tool string
	// body is nil when there is none, and hashed is what its digest is made of.
	body, hashed []byte
	dialect      ref.Dialect
	params       ref.Params
	// action is the user's own route or tool that it goes to, if any.
	action deploy.Action
}

type field struct {
	name, value string
	// raw is true if value is JSON that is not a string.
	raw bool
}

// draft puts the turn in the terms of the deployment, signs it and applies its edits.
func (t Turn) draft(c *suite.Context) (*draft, error) {
	t, err := t.place(c)
	if err != nil {
		return nil, err
	}
	d, err := t.prepare(c)
	if err != nil {
		return nil, err
	}
	if t.relayed != nil {
		return d, t.relay(c, d)
	}
	signature, err := t.sign(c, d)
	if err != nil {
		return nil, err
	}
	return d, t.finish(d, signature)
}

// prepare settles everything that the signature will cover.
func (t Turn) prepare(c *suite.Context) (d *draft, err error) {
	if c.Carrier == core.MCP {
		if t, err = t.asCall(); err != nil {
			return nil, err
		}
	}
	d = &draft{method: cmp.Or(t.Method, usualMethod), path: cmp.Or(t.Path, deploy.UsualPath), action: t.action, dialect: t.dialectIn(c)}
	if t.Call {
		d.tool = t.tool()
		method, path := d.dialect.CallTarget(d.tool)
		d.method, d.path = d.expand(cmp.Or(t.Method, method), method), d.expand(cmp.Or(t.Path, path), path)
	}
	if t.Body != nil {
		d.body = t.pad(string(*t.Body))
	}
	d.hashed = c.Cut.OfHashed(t.hashed(d))

	fields := maps.Clone(t.Fields)
	if _, own := fields[ref.FieldDigest]; !own && !t.NoDigest && d.hashed != nil && fields != nil {
		fields[ref.FieldDigest] = ref.Digest(d.hashed)
	}
	for _, name := range slices.SortedFunc(maps.Keys(fields), compareFieldNames) {
		d.fields = append(d.fields, field{name: name, value: string(t.pad(fields[name]))})
	}

	d.params = ref.Params{
		Created: strconv.FormatInt(c.Start.Unix()+t.Offset, 10),
		Nonce:   c.Nonce(t.NonceName),
		KeyID:   cmp.Or(Drivers[t.Key].KeyID, "ed25519:"+t.Key),
	}
	written := func(text *string, usual string) string { return d.expand(*cmp.Or(text, &usual), usual) }
	d.params = ref.Params{
		Created: written(t.Created, d.params.Created), Nonce: written(t.Nonce, d.params.Nonce),
		KeyID: written(t.KeyID, d.params.KeyID),
	}
	return d, nil
}

// compareFieldNames puts unknown fields first, by name, and then the known ones in signing order.
func compareFieldNames(a, b string) int {
	return cmp.Or(cmp.Compare(slices.Index(allFields, a), slices.Index(allFields, b)), cmp.Compare(a, b))
}

// hashed returns what the turn's digest is made of, or nil if it has none.
func (t Turn) hashed(d *draft) []byte {
	switch {
	case t.Hashed != nil:
		return t.pad(string(*t.Hashed))
	case d.body == nil && t.Call:
		absent, _ := d.dialect.AbsentBody()
		return absent
	case d.body != nil && (t.Call || t.JSON):
		// A value with no canonical form is hashed as it is. No verifier should accept it.
		if form, err := canon.JSON(d.body); err == nil {
			return form
		}
	}
	return d.body
}

// maxPadding keeps a case file from asking for more than any carrier takes.
const maxPadding = 8 << 20

// pad fills in {padding}. It never returns nil, which would be no body.
func (t Turn) pad(body string) []byte {
	padding := strings.Repeat("x", max(0, min(t.Padding, maxPadding)))
	return append([]byte{}, strings.Replace(body, "{padding}", padding, 1)...)
}

// maxTries ends the search for symbols under a mistake that leaves the nonce unsigned. Otherwise every other try finds them.
const maxTries = 64

// sign returns the signature field. To get symbols into it, it may change the draft's nonce.
func (t Turn) sign(c *suite.Context, d *draft) (string, error) {
	mistake, err := Mistakes.Find(t.Mistake)
	if err != nil {
		return "", err
	}
	if mistake.Milliseconds {
		d.params.Created += "000"
	}
	nonce, key := d.params.Nonce, forge.DeriveKey(c.Keys, t.Key, httpsig.Ed25519)
	for tries := 0; ; tries++ {
		base := linesOf(d.base())
		base.Cut = c.Cut
		signature, err := mistake.Sign(key, base)
		if err != nil || !t.Symbols || tries == maxTries || hasSymbols(signature) {
			return mistake.Encode(signature), err
		}
		d.params.Nonce = nonce + "s" + strconv.Itoa(tries)
	}
}

func hasSymbols(signature []byte) bool {
	text := base64.StdEncoding.EncodeToString(signature)
	return strings.Contains(text, "+") && strings.Contains(text, "/")
}

// finish adds the two signature fields, and then applies the turn's edits.
func (t Turn) finish(d *draft, signature string) error {
	d.fields = append(d.fields,
		field{name: ref.FieldSignatureInput, value: d.expand(cmp.Or(t.Layout, "{value}"), d.params.String())},
		field{name: ref.FieldSignature, value: signature})
	for _, edit := range t.After {
		if err := edit.apply(t, d); err != nil {
			return err
		}
	}
	return nil
}

// base returns what the turn's key signs.
func (d *draft) base() ref.Base { return d.dialect.Base(d.envelope(), d.params) }

// verifiersBase returns the signature base that a verifier should build from a
// finished draft, or nil if an edit has left it none.
func (t Turn) verifiersBase(d *draft) []byte {
	if len(t.After) == 0 && t.relayed == nil {
		return d.base().Bytes()
	}
	e := d.envelope()
	params, err := e.Params()
	if err != nil {
		return nil
	}
	return d.dialect.Base(e, params).Bytes()
}

// expand fills in a template. {value} stands for what is being replaced.
func (d *draft) expand(template, value string) string {
	if !strings.Contains(template, "{") {
		return template
	}
	created, _ := strconv.ParseInt(d.params.Created, 10, 64) // 0 if it is no number
	return forge.Values{
		"value": value, "created": d.params.Created, "created-hex": "0x" + strconv.FormatInt(created, 16),
		"nonce": d.params.Nonce, "keyid": d.params.KeyID,
	}.Fill(template)
}

func (d *draft) envelope() ref.Envelope {
	e := ref.Envelope{Method: d.method, Path: d.path, Fields: make(map[string]string, len(d.fields))}
	for _, f := range d.fields {
		if !f.raw {
			e.Fields[f.name] = f.value
		}
	}
	return e
}
