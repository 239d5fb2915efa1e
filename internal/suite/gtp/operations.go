package gtp

import (
	"encoding/json"
	"fmt"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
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
	opParse        = "parse"
	opCanonicalize = "canonicalize"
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

// textRecipe is the recipe that hands a library's parser or canonicalizer one text.
type textRecipe struct {
	// Ask is OpParse for the members of a field, or OpCanonicalize for JSON.
	Ask  string     `json:"ask"`
	Text core.Bytes `json:"text"`
}

// Op implements [suite.Recipe].
func (t textRecipe) Op() string { return t.Ask }

// Build implements [suite.Recipe].
func (t textRecipe) Build(c *suite.Context) (m carrier.Message, err error) {
	if c.Carrier != core.Adapter {
		return m, carrier.Cannot("only a library can be asked to %s", t.Ask)
	}
	m.Lines = []core.Line{{Text: t.Ask + ": " + string(t.Text)}}
	m.Operation, err = c.Operation(t.Ask, textInput{t.Text})
	return m, err
}

// Read implements [suite.Recipe]. The value of members is their canonical JSON.
func (textRecipe) Read(_ *suite.Context, _ carrier.Message, reply carrier.Reply) (suite.Answer, error) {
	return readValue(reply)
}

func readValue(reply carrier.Reply) (a suite.Answer, err error) {
	var out valueOutput
	if err := json.Unmarshal(reply.Body, &out); err != nil {
		return a, fmt.Errorf("not the output of this operation: %w", err)
	}
	a = suite.Answer{Verdict: suite.Accepted, Value: out.Value}
	switch {
	case out.Refused != "":
		return suite.Answer{Verdict: suite.Refused, Detail: out.Refused}, nil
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
