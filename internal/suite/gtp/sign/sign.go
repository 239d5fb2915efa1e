// Package sign makes one GTP turn from what a user says on the command line,
// and writes it as JSON or as a curl command.
//
// [Turn.Sign] and [Turn.Curl] fill in from the substrate whatever the user has left out.
package sign

import (
	"cmp"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/text/httpfield"
	"github.com/gtp-conform/gtp-conform/internal/text/near"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	"github.com/gtp-conform/gtp-conform/reference/canon"
	"github.com/gtp-conform/gtp-conform/reference/gtp"
)

// Turn says what to sign. A substrate fills in what it can of the rest.
type Turn struct {
	Key       ed25519.PrivateKey
	Substrate gtp.Substrate
	Driver    gtp.Driver
	Session   string
	Slug      string
	// Verb is the catalog's if empty, and Bit if negative.
	Verb gtp.Verb
	Bit  int
	// Fields are lines such as "gtp-commit: mode=pause". Each replaces the field of its name.
	Fields []string

	// Method and Path are POST and /api/turn if empty.
	Method, Path string
	// Body is nil for none. With JSON, its canonical form is signed and sent.
	Body []byte
	JSON bool
	// Call makes the turn an MCP call of the tool Slug, with Body as its arguments.
	Call bool

	// Created is the present if zero, and Nonce is random if empty.
	Created time.Time
	Nonce   string
	Dialect gtp.Dialect
}

// Signed is a signed turn.
type Signed struct {
	Envelope gtp.Envelope
	// body is nil for none. That of a call is the whole JSON-RPC request.
	body   []byte
	isCall bool
}

// Sign signs the turn, or says what is missing from it.
func (t Turn) Sign() (s Signed, err error) {
	t.identify()
	fields, err := t.fields()
	if err = cmp.Or(err, t.Dialect.Validate()); err != nil {
		return s, err
	}
	signer := gtp.Signer{Key: t.Key, KeyID: t.Driver.KeyID, Dialect: t.Dialect}
	if !t.Created.IsZero() {
		signer.Clock = func() time.Time { return t.Created }
	}
	if t.Nonce != "" {
		signer.Nonce = func() string { return t.Nonce }
	}
	if t.Call {
		return t.signCall(signer, fields)
	}

	envelope := gtp.Envelope{Method: strings.ToUpper(cmp.Or(t.Method, "POST")), Path: cmp.Or(t.Path, "/api/turn"), Fields: fields}
	s.body = t.Body
	if t.JSON {
		if s.body, err = canon.Lossless(t.Body); err != nil {
			return s, fmt.Errorf("the JSON body cannot be signed: %w", err)
		}
	}
	if s.body == nil {
		s.Envelope, err = signer.Sign(envelope)
	} else {
		s.Envelope, err = signer.SignBody(envelope, s.body)
	}
	return s, err
}

func (t Turn) signCall(signer gtp.Signer, fields map[string]string) (Signed, error) {
	call, err := signer.SignCall(gtp.Call{Tool: t.Slug, Arguments: t.Body}, fields)
	if err != nil {
		return Signed{}, err
	}
	meta, _ := plainjson.Marshal(map[string]gtp.Envelope{gtp.MetaKey: call.Envelope}) // strings always encode
	request, err := plainjson.Marshal(struct {
		JSONRPC string          `json:"jsonrpc"`
		ID      int             `json:"id"`
		Method  string          `json:"method"`
		Params  json.RawMessage `json:"params"`
	}{"2.0", 1, "tools/call", carrier.ToolCall{Name: t.Slug, Arguments: t.Body, Meta: meta}.Params()})
	return Signed{Envelope: call.Envelope, body: request, isCall: true}, err
}

// identify completes the driver from the registry's entry for the key, or else with the usual values.
func (t *Turn) identify() {
	for _, keyID := range slices.Sorted(maps.Keys(t.Substrate.Keys)) {
		if entry := t.Substrate.Keys[keyID]; entry.Public.Equal(t.Key.Public()) && cmp.Or(entry.DriverID, t.Driver.ID) == t.Driver.ID {
			t.Driver.KeyID = cmp.Or(t.Driver.KeyID, keyID)
			t.Driver.Type = cmp.Or(t.Driver.Type, entry.DriverType)
		}
	}
	t.Driver.KeyID = cmp.Or(t.Driver.KeyID, "ed25519:"+t.Driver.ID)
	t.Driver.Type = cmp.Or(t.Driver.Type, "agent")
}

func (t Turn) fields() (map[string]string, error) {
	if entry, listed := t.Substrate.Catalog[t.Slug]; listed {
		t.Verb = cmp.Or(t.Verb, entry.Verb)
		if t.Bit < 0 {
			t.Bit = entry.Bit
		}
	}
	switch incomplete := t.Verb == "" || t.Bit < 0; {
	case incomplete && t.Substrate.Catalog != nil:
		return nil, fmt.Errorf("the catalog has no %q%s\nTo sign for it all the same, give --verb and --bit",
			t.Slug, near.Suggest(t.Slug, slices.Collect(maps.Keys(t.Substrate.Catalog))))
	case incomplete:
		return nil, errors.New("give the capability's --verb and --bit, or a --substrate whose catalog has them")
	case !slices.Contains([]gtp.Verb{gtp.CanRead, gtp.CanAct, gtp.CanModel}, t.Verb):
		return nil, fmt.Errorf("the verb %q is not can_read, can_act or can_model; --field can replace gtp-capability with any text", t.Verb)
	case t.Session == "":
		return nil, errors.New("give the session's credential with --session")
	}
	if err := quotable(t.Driver.Type, t.Driver.ID, t.Driver.KeyID, t.Session, t.Slug, string(t.Verb)); err != nil {
		return nil, err
	}

	fields := map[string]string{
		gtp.FieldVersion:    gtp.Version,
		gtp.FieldDriver:     fmt.Sprintf(`type=%s; id="%s"; keyid="%s"`, t.Driver.Type, t.Driver.ID, t.Driver.KeyID),
		gtp.FieldSession:    fmt.Sprintf(`cred="%s"`, t.Session),
		gtp.FieldCapability: fmt.Sprintf(`slug="%s"; verb=%s; bit=%d`, t.Slug, t.Verb, t.Bit),
	}
	if t.Verb == gtp.CanAct {
		fields[gtp.FieldIntent] = "present=true"
	}
	for _, line := range t.Fields {
		name, value, found := strings.Cut(line, ":")
		if !found || !httpfield.IsToken(name) {
			return nil, fmt.Errorf("--field takes a header line such as 'gtp-commit: mode=pause', not %q", line)
		}
		fields[strings.ToLower(name)] = strings.Trim(value, " \t")
	}
	for _, text := range append(slices.Collect(maps.Values(fields)), t.Method, t.Path, t.Nonce) {
		if !utf8.ValidString(text) {
			return nil, fmt.Errorf("%q is not UTF-8", text)
		}
	}
	return fields, nil
}

// quotable refuses values that would end their member and start another.
func quotable(values ...string) error {
	for _, value := range values {
		if strings.ContainsAny(value, `";`) {
			return fmt.Errorf("%q holds a quote or a semicolon, and GTP has no way to escape them", value)
		}
	}
	return nil
}

// JSON returns the envelope, which is a hook's stdin, or the JSON-RPC request of a call.
func (s Signed) JSON() []byte {
	if s.isCall {
		return s.body
	}
	text, _ := plainjson.Marshal(s.Envelope) // strings always encode
	return text
}
