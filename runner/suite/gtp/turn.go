package gtp

import (
	"cmp"
	"crypto/ed25519"
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gtp-conform/gtp-conform/reference/canon"
	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Turn is the recipe for one envelope: what is signed, and what is done to it afterwards.
//
// Created, Nonce, Layout and the values of edits may hold {created}, {created+1},
// {created-hex}, {nonce} and {keyid}, which stand for what the turn has when it is signed.
type Turn struct {
	// Ask is what the target is asked to do with the turn: "sign", "base", or by default to verify it.
	Ask string `json:"ask,omitempty"`
	// Key names the fixture key that signs.
	Key string `json:"key"`
	// Method and Path are the carrier's usual ones if empty.
	Method string            `json:"method,omitempty"`
	Path   string            `json:"path,omitempty"`
	Fields map[string]string `json:"fields"`

	// Offset is when the turn was created, in seconds after the case began.
	Offset int64 `json:"offset,omitempty"`
	// NonceName tells the nonces of a case apart.
	NonceName string `json:"nonceName,omitempty"`
	// Created, Nonce and KeyID, if set, replace those parameters. Layout replaces the form of signature-input.
	Created *string `json:"created,omitempty"`
	Nonce   *string `json:"nonce,omitempty"`
	KeyID   *string `json:"keyid,omitempty"`
	Layout  string  `json:"layout,omitempty"`
	// Mistake names one of [Mistakes] to sign with.
	Mistake string `json:"mistake,omitempty"`
	// Symbols extends the nonce until the signature holds both "+" and "/", which tell one base64 from another.
	Symbols bool `json:"symbols,omitempty"`

	// Body goes with the turn, as bytes or, with JSON, as a value. In a call it is the arguments.
	Body *core.Bytes `json:"body,omitempty"`
	JSON bool        `json:"json,omitempty"`
	// Padding is how many bytes {padding} stands for in a body.
	Padding int `json:"padding,omitempty"`
	// Hashed, if set, is what the digest is made of, rather than the body or its canonical form.
	Hashed   *core.Bytes `json:"hashed,omitempty"`
	NoDigest bool        `json:"noDigest,omitempty"`
	// Call makes the turn an MCP call on any carrier. Tool is its capability's slug if empty.
	Call bool   `json:"call,omitempty"`
	Tool string `json:"tool,omitempty"`
	// Via names the user's own route or tool that the turn is for. If it is empty, one is chosen.
	Via string `json:"via,omitempty"`

	After []Edit `json:"after,omitempty"`
	Carry Carry  `json:"carry,omitzero"`
	// Inspect keeps every member of the answer as a fact, not only its verdict.
	Inspect bool `json:"inspect,omitempty"`

	// dialect, if set, replaces the target's. A diagnosis tries others.
	dialect *ref.Dialect
	// relayed, if set, is the envelope that a target signed for the turn, which is sent as it is.
	relayed *ref.Envelope
	// placed is true once the turn is in the terms of a deployment, and action is where it then goes.
	placed bool
	action action
}

// Valid returns a turn in the open session, from the driver of a fixture key,
// with all that the capability needs.
func Valid(key, slug string) (Turn, error) {
	driver, registered := Drivers[key]
	if !registered {
		return Turn{}, fmt.Errorf("there is no driver %q: choose from %s", key, strings.Join(slices.Sorted(maps.Keys(Drivers)), ", "))
	}
	t := Turn{Key: key, NonceName: "1", Fields: map[string]string{
		ref.FieldVersion: ref.Version,
		ref.FieldTurn:    `id="t1"`,
		ref.FieldDriver:  fmt.Sprintf(`type=%s; id="%s"; keyid="%s"`, driver.Type, driver.ID, driver.KeyID),
		ref.FieldSession: `cred="open"`,
	}}
	return t, t.Use(slug)
}

// Use makes the turn use a capability of the catalog, with an intent if it is a write.
func (t *Turn) Use(slug string) error {
	entry := entryOf(slug)
	if entry.Verb == "" {
		return fmt.Errorf("there is no capability %q: choose from %s", slug, strings.Join(slices.Sorted(maps.Keys(Catalog)), ", "))
	}
	t.Fields[ref.FieldCapability] = fmt.Sprintf(`service=shop; slug="%s"; verb=%s; bit=%d`, slug, entry.Verb, entry.Bit)
	if entry.Verb == ref.CanAct {
		t.Fields[ref.FieldIntent] = `present=true; digest="d1"`
	}
	return nil
}

// Clone returns a turn that can be changed without changing t.
func (t Turn) Clone() Turn {
	t.Fields, t.After = maps.Clone(t.Fields), slices.Clone(t.After)
	return t
}

// Op implements [core.Recipe].
func (t Turn) Op() string {
	if t.Call {
		return cmp.Or(t.Ask, opVerify) + "-call"
	}
	return cmp.Or(t.Ask, opVerify)
}

// defaultArguments are those of a turn that was not written as a call but travels as one.
const defaultArguments = `{"sku":"A-1"}`

// draft is a turn on its way to the wire.
type draft struct {
	method, path string
	fields       []field
	// tool is set for a call. body is nil when there is none.
	tool         string
	body, hashed []byte
	dialect      ref.Dialect
	params       ref.Params
	// base is the signature base that a verifier should build, if there is one.
	base []byte
	// action is the user's own route or tool that it goes to, if any.
	action action
}

type field struct {
	name, value string
	// raw is true if value is JSON that is not a string.
	raw bool
}

var slugPattern = regexp.MustCompile(`slug[ \t]*=[ \t]*"?([^"; \t]*)`)

var errNoRequest = core.Cannot("an MCP call has no method, path or body of its own")

// prepare settles everything that the signature will cover.
func (t Turn) prepare(c *core.Context) (*draft, error) {
	d := &draft{method: cmp.Or(t.Method, usualMethod), path: cmp.Or(t.Path, usualPath), action: t.action, dialect: *cmp.Or(t.dialect, &c.Settings.GTP)}
	if t.Body != nil {
		d.body = t.pad(string(*t.Body))
	}
	isCall := t.Call || c.Carrier == core.MCP
	if isCall {
		if !t.Call && (t.Method != "" || t.Path != "" || t.Body != nil) {
			return nil, errNoRequest
		} else if !t.Call {
			d.body = []byte(defaultArguments)
		}
		d.tool = cmp.Or(t.Tool, toolFor(t.Fields[ref.FieldCapability]))
		method, path := d.dialect.CallTarget(d.tool)
		d.method, d.path = d.expand(cmp.Or(t.Method, method), method), d.expand(cmp.Or(t.Path, path), path)
	}

	switch {
	case t.Hashed != nil:
		d.hashed = t.pad(string(*t.Hashed))
	case d.body == nil && isCall:
		d.hashed, _ = d.dialect.AbsentBody()
	case d.body != nil && (isCall || t.JSON):
		if d.hashed, _ = canon.JSON(d.body); d.hashed == nil {
			d.hashed = d.body // it has no canonical form, and no verifier should accept it
		}
	default:
		d.hashed = d.body
	}
	fields := maps.Clone(t.Fields)
	if _, own := fields[ref.FieldDigest]; !own && !t.NoDigest && d.hashed != nil && fields != nil {
		fields[ref.FieldDigest] = ref.Digest(d.hashed)
	}
	order := ref.FieldNames()
	for _, name := range slices.SortedFunc(maps.Keys(fields), func(a, b string) int {
		return cmp.Or(cmp.Compare(slices.Index(order, a), slices.Index(order, b)), cmp.Compare(a, b))
	}) {
		d.fields = append(d.fields, field{name: name, value: fields[name]})
	}

	d.params = ref.Params{
		Created: strconv.FormatInt(c.Start.Unix()+t.Offset, 10),
		Nonce:   c.Nonce(t.NonceName),
		KeyID:   cmp.Or(Drivers[t.Key].KeyID, "ed25519:"+t.Key),
	}
	written := func(text *string, usual string) string { return d.expand(*cmp.Or(text, &usual), usual) }
	d.params = ref.Params{Created: written(t.Created, d.params.Created), Nonce: written(t.Nonce, d.params.Nonce), KeyID: written(t.KeyID, d.params.KeyID)}
	return d, nil
}

// toolFor returns the tool that a capability names, or any tool if it names none.
func toolFor(capability string) string {
	if match := slugPattern.FindStringSubmatch(capability); match != nil && entryOf(match[1]).Verb != "" {
		return match[1]
	}
	return "stock.read"
}

// maxPadding keeps a case file from asking for more than any carrier takes.
const maxPadding = 8 << 20

func (t Turn) pad(body string) []byte {
	return append([]byte{}, strings.Replace(body, "{padding}", strings.Repeat("x", max(0, min(t.Padding, maxPadding))), 1)...)
}

// expand fills in a template. {value} stands for what is being replaced.
func (d *draft) expand(template, value string) string {
	if !strings.Contains(template, "{") {
		return template
	}
	created, _ := strconv.ParseInt(d.params.Created, 10, 64) // 0 if it is no number
	return strings.NewReplacer(
		"{value}", value, "{created}", d.params.Created, "{nonce}", d.params.Nonce, "{keyid}", d.params.KeyID,
		"{created+1}", strconv.FormatInt(created+1, 10), "{created-hex}", "0x"+strconv.FormatInt(created, 16),
	).Replace(template)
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

// maxTries ends the search for symbols under a mistake that leaves the nonce unsigned. Otherwise every other try finds them.
const maxTries = 64

// sign adds the two signature fields.
func (t Turn) sign(c *core.Context, d *draft) error {
	at := slices.IndexFunc(Mistakes, func(m Mistake) bool { return m.Name == t.Mistake })
	mistake := Mistake{}
	if at >= 0 {
		mistake = Mistakes[at]
	} else if t.Mistake != "" {
		return fmt.Errorf("there is no mistake %q", t.Mistake)
	}
	if mistake.Milliseconds {
		d.params.Created += "000"
	}
	for nonce, tries := d.params.Nonce, 0; ; tries++ {
		base := d.dialect.Base(d.envelope(), d.params)
		d.base = base.Bytes()
		signature := ed25519.Sign(c.Keys.Private(t.Key), mistake.Signed(base))
		standard := base64.StdEncoding.EncodeToString(signature)
		if t.Symbols && tries < maxTries && (!strings.Contains(standard, "+") || !strings.Contains(standard, "/")) {
			d.params.Nonce = nonce + "s" + strconv.Itoa(tries)
			continue
		}
		input := d.params.String()
		d.fields = append(d.fields,
			field{name: ref.FieldSignatureInput, value: d.expand(cmp.Or(t.Layout, "{value}"), input)},
			field{name: ref.FieldSignature, value: mistake.Encode(signature)})
		return nil
	}
}

// draft signs the turn and applies its edits.
func (t Turn) draft(c *core.Context) (*draft, error) {
	t, err := t.place(c)
	if err != nil {
		return nil, err
	}
	d, err := t.prepare(c)
	if err != nil {
		return nil, err
	}
	if t.relayed != nil {
		return t.relay(c, d)
	}
	if err := t.sign(c, d); err != nil {
		return nil, err
	}
	for _, edit := range t.After {
		if err := edit.apply(t, d); err != nil {
			return nil, err
		}
	}
	if len(t.After) > 0 {
		e := d.envelope()
		d.base = nil
		if params, err := e.Params(); err == nil {
			d.base = d.dialect.Base(e, params).Bytes()
		}
	}
	return d, nil
}
