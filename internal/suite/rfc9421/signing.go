package rfc9421

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
)

// What the reference finds in a target's signature.
const (
	// factSignature is sound, or the reason that the signature is not.
	factSignature, sound = "signature", "valid"
	// factInput is asAsked if it has the components and parameters that it was asked for.
	factInput, asAsked = "input", "as asked"
	// factLabel is asAsked or "its own". The RFC leaves the label to the signer.
	factLabel = "label"
	// factCreated is sent or "absent". The RFC only recommends the parameter.
	factCreated, sent = "created", "sent"
)

// clockTolerance, in seconds, lets a signer read its own clock rather than take the time it is given.
const clockTolerance = 120

// signed returns the headers of a message once a signer has added its own.
func (o Output) signed(headers forge.Fields) forge.Fields {
	for _, added := range o.Headers {
		headers.Remove(added.Name)
	}
	return slices.Concat(headers, o.Headers, signatureFields(o.SignatureInput, o.Signature))
}

// labelIn returns the first label of a Signature-Input.
func labelIn(input string) string {
	label, _, _ := strings.Cut(input, "=")
	return label
}

// readSignature has the reference check the fields that a target made.
func readSignature(input json.RawMessage, output Output) (suite.Answer, error) {
	var asked Input
	if err := json.Unmarshal(input, &asked); err != nil {
		return suite.Answer{}, err
	}
	signed := asked
	signed.Label = labelIn(output.SignatureInput)
	signed.Message.Headers = output.signed(asked.Message.Headers)

	answer := suite.Answer{Verdict: suite.Accepted, Detail: "it sent " + output.SignatureInput}
	signature, err := checkSignature(signed, output.SignatureInput)
	if refusal, ok := errors.AsType[*httpsig.Error](err); ok {
		answer.Facts = map[string]string{factSignature: string(refusal.Reason)}
		answer.Detail = fmt.Sprintf("%v; %s", err, answer.Detail)
		if refusal.Reason == httpsig.ErrMissingComponent {
			answer.Hint = `If the library adds a header and covers it, return that in "headers".`
		}
		// A right base may order the parameters otherwise than the scenario does, which is no difference to show.
		if base, _ := referenceBase(signed); base != nil && !bytes.Equal(base, output.Base) {
			answer.Value = output.Base
		}
		return answer, nil
	}

	answer.Facts = map[string]string{factSignature: sound, factInput: compareInput(asked, signature.Input), factLabel: asAsked, factCreated: sent}
	if signed.Label != asked.Label {
		answer.Facts[factLabel] = "its own"
	}
	if signature.Params.Get("created") == nil {
		answer.Facts[factCreated] = "absent"
	}
	return answer, err
}

func checkSignature(signed Input, inputField string) (httpsig.Signature, error) {
	key, err := signed.Key.parsed()
	if err != nil {
		return httpsig.Signature{}, err
	}
	signature, err := labelled(signed)
	if err != nil {
		return signature, err
	}
	// Section 4.1: the field holds the same text as the last line of the base.
	if inputField != signed.Label+"="+signature.String() {
		return signature, &httpsig.Error{Reason: httpsig.ErrMalformed, Detail: "Signature-Input is not strictly serialized"}
	}
	m := signed.Message.Parsed()
	return signature, cmp.Or(signature.Verify(m, key, signed.FieldTypes), signature.CheckBody(m))
}

// Signs implements [suite.Signing].
func (r Recipe) Signs() bool { return r.Operation == OpSign }

// Relay implements [suite.Signing].
func (r Recipe) Relay(c *suite.Context, reply carrier.Reply) (suite.Recipe, error) {
	var output Output
	err := json.Unmarshal(reply.Body, &output)
	r.Key = r.keyName(c.Env)
	r.Operation, r.Signed, r.Label = OpVerify, true, labelIn(output.SignatureInput)
	r.Message.Headers = output.signed(r.Message.Headers)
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
		given, isTime := param.Value.(int64)
		actual, present := got.Params.Int(param.Name)
		switch {
		case !isTime && got.Params.Get(param.Name) != param.Value, !present && param.Name == "expires":
			return "without the " + param.Name + " given"
		case present && !onTime(actual, given, asked.Params.Created):
			return "with another time for " + param.Name
		}
	}
	return asAsked
}

// onTime reports whether a signer's time is the one given, by the run's clock, which
// stood at start, or by the real one.
func onTime(actual, given, start int64) bool {
	near := func(a, b int64) bool { return max(a-b, b-a) <= clockTolerance }
	return near(actual, given) || near(actual, given-start+time.Now().Unix())
}
