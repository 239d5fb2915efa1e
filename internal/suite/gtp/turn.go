package gtp

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/gtp/internal/deploy"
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
	// Padding is how many bytes {padding} stands for in a body or a field.
	Padding int `json:"padding,omitempty"`
	// Hashed, if set, is what the digest is made of, rather than the body or its canonical form.
	Hashed   *core.Bytes `json:"hashed,omitempty"`
	NoDigest bool        `json:"noDigest,omitempty"`
	// Call makes the turn an MCP call on any carrier. Tool is its capability's slug if empty.
	Call bool   `json:"call,omitempty"`
	Tool string `json:"tool,omitempty"`
	// Via names the user's own route or tool that the turn is for. If it is empty, one is chosen.
	Via string `json:"via,omitempty"`

	After []Edit         `json:"after,omitempty"`
	Carry carrierOptions `json:"carry,omitzero"`
	// Inspect keeps every member of the answer as a fact, not only its verdict.
	Inspect bool `json:"inspect,omitempty"`

	// dialect, if set, replaces the target's. A diagnosis tries others.
	dialect *ref.Dialect
	// relayed, if set, is the envelope that a target signed for the turn, which is sent as it is.
	relayed *ref.Envelope
	// placed is true once the turn is in the terms of a deployment, and action is where it then goes.
	placed bool
	action deploy.Action
}

// Valid returns a turn in the open session, from the driver of a fixture key,
// with all that the capability needs.
func Valid(key, slug string) (Turn, error) { return validAmong(nil, key, slug) }

// validAmong is [Valid] where a scenario has added fixtures of its own.
func validAmong(own *ownFixtures, key, slug string) (Turn, error) {
	driver, err := own.driver(key)
	if err != nil {
		return Turn{}, err
	}
	t := Turn{Key: key, NonceName: "1", Fields: map[string]string{
		ref.FieldVersion: ref.Version,
		ref.FieldTurn:    `id="t1"`,
		ref.FieldDriver:  fmt.Sprintf(`type=%s; id="%s"; keyid="%s"`, driver.Type, driver.ID, driver.KeyID),
		ref.FieldSession: `cred="open"`,
	}}
	return t, t.useAmong(own, slug)
}

// use makes the turn use a capability of the catalog, with an intent if it is a write.
func (t *Turn) use(slug string) error { return t.useAmong(nil, slug) }

func (t *Turn) useAmong(own *ownFixtures, slug string) error {
	entry, listed := own.entry(slug)
	if !listed {
		return own.errNoCapability(slug)
	}
	if !fixtures.Has(slug) { // a call finds its tool by itself only among the fixtures
		t.Tool = slug
	} else if _, stale := own.catalog()[t.Tool]; stale {
		t.Tool = ""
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

// Backdated implements [suite.Dated].
func (t Turn) Backdated() bool { return t.Offset < 0 }

// Op implements [suite.Recipe].
func (t Turn) Op() string {
	if t.Call {
		return cmp.Or(t.Ask, opVerify) + "-call"
	}
	return cmp.Or(t.Ask, opVerify)
}

func (t Turn) dialectIn(c *suite.Context) ref.Dialect { return *cmp.Or(t.dialect, &c.Settings.GTP) }

// after returns the turn with one more edit.
func (t Turn) after(e Edit) Turn {
	t = t.Clone()
	t.After = append(t.After, e)
	return t
}

// unsigned returns the turn with no envelope at all.
func (t Turn) unsigned() Turn {
	t.Carry.NoEnvelope = true
	return t.after(Edit{Do: Remove, Part: PartEvery})
}

// forged returns the turn with a wrong signature.
func (t Turn) forged() Turn {
	return t.after(Edit{Do: Mangle, Part: ref.FieldSignature, Value: "changed in its first bit"})
}

// mangle spoils the signature after signing, with a mistake that is sure to show.
func (t *Turn) mangle(how string) error {
	mistake, err := afterSigning.Find(how)
	t.Symbols = t.Symbols || mistake.Shows != nil
	t.After = append(t.After, Edit{Do: Mangle, Part: ref.FieldSignature, Value: how})
	return err
}

// asCall returns the turn as an MCP call. One that was not written as a call gets the usual arguments.
func (t Turn) asCall() (Turn, error) {
	if t.Call {
		return t, nil
	}
	if t.Method != "" || t.Path != "" || t.Body != nil {
		return t, carrier.Cannot("an MCP call has no method, path or body of its own")
	}
	t.Call, t.Body = true, new(core.Bytes(deploy.UsualBody))
	return t, nil
}

var slugPattern = regexp.MustCompile(`(?:^|;)[ \t]*slug[ \t]*=[ \t]*"?([^"; \t]*)`)

// tool returns the tool that the turn is signed for: by default the one that
// its capability names, or any tool if that names none.
func (t Turn) tool() string {
	if t.Tool != "" {
		return t.Tool
	}
	if match := slugPattern.FindStringSubmatch(t.Fields[ref.FieldCapability]); match != nil && fixtures.Has(match[1]) {
		return match[1]
	}
	return "stock.read"
}
