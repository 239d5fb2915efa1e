package rfc9421

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// What the reference finds in a target's signature.
const (
	// factSignature is "valid", or the reason that it is not.
	factSignature = "signature"
	// factInput is asAsked if it has the components and parameters that it was asked for.
	factInput, asAsked = "input", "as asked"
	// factCreated is "sent" or "absent". The RFC only recommends the parameter.
	factCreated = "created"
)

// createdTolerance, in seconds, lets a signer read its own clock rather than take the time it is given.
const createdTolerance = 120

// readSignature has the reference check the fields that a target made.
func readSignature(sent core.Message, output Output) (core.Answer, error) {
	var asked Input
	if err := json.Unmarshal(sent.Operation.Input, &asked); err != nil {
		return core.Answer{}, err
	}
	key, err := asked.Key.parsed()
	if err != nil {
		return core.Answer{}, err
	}
	asked.Message.Headers = append(asked.Message.Headers,
		field(httpsig.FieldSignatureInput, output.SignatureInput), field(httpsig.FieldSignature, output.Signature))

	answer := core.Answer{
		Verdict: core.Accepted,
		Facts:   map[string]string{factSignature: "valid"},
		Detail:  "it sent " + output.SignatureInput,
	}
	signature, err := labelled(asked)
	if err == nil {
		err = signature.Verify(asked.Message.parsed(), key, asked.FieldTypes)
	}
	// Section 4.1: the field holds the same text as the last line of the base.
	if err == nil && output.SignatureInput != asked.Label+"="+signature.String() {
		err = &httpsig.Error{Reason: httpsig.ErrMalformed, Detail: "Signature-Input is not strictly serialized"}
	}
	if refusal, ok := errors.AsType[*httpsig.Error](err); ok {
		answer.Facts[factSignature], answer.Detail = string(refusal.Reason), fmt.Sprintf("%v; %s", err, answer.Detail)
		if base, _ := referenceBase(asked); !bytes.Equal(base, output.Base) {
			answer.Value = output.Base
		}
		return answer, nil
	}

	answer.Facts[factInput], answer.Facts[factCreated] = compareInput(asked, signature.Input), "sent"
	if signature.Params.Get("created") == nil {
		answer.Facts[factCreated] = "absent"
	}
	return answer, err
}

// Signs implements [core.Signing].
func (r Recipe) Signs() bool { return r.Operation == OpSign }

// Relay implements [core.Signing].
func (r Recipe) Relay(_ *core.Context, reply core.Reply) (core.Recipe, error) {
	var output Output
	err := json.Unmarshal(reply.Body, &output)
	r.Operation, r.Signed = OpVerify, true
	r.Message.Headers = append(slices.Clip(r.Message.Headers),
		field(httpsig.FieldSignatureInput, output.SignatureInput), field(httpsig.FieldSignature, output.Signature))
	return r, err
}

// compareInput names the first thing asked for that the input lacks. A signer may add to it and reorder it.
func compareInput(asked Input, got httpsig.Input) string {
	components, _ := identifiersOf(asked.Components) // they were written from parsed ones
	for _, component := range components {
		if !got.Covers(component.Name, component.Params...) {
			return "without " + component.String()
		}
	}
	for _, param := range asked.Params.list() {
		if param.Name != "created" && got.Params.Get(param.Name) != param.Value {
			return "without the " + param.Name + " given"
		}
	}
	created, sent := got.Params.Int("created")
	if offset := created - asked.Params.Created; sent && max(offset, -offset) > createdTolerance {
		return "created at another time"
	}
	return asAsked
}
