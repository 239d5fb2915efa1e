package rfc9421

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// answer is the reference's side of the adapter protocol.
func answer(_ context.Context, op core.Operation) (any, error) {
	var (
		input  Input
		output Output
	)
	err := json.Unmarshal(op.Input, &input)
	switch {
	case err != nil:
	case op.Op == OpVerify:
		output.Base, _ = referenceBase(input) // shown if there is one
		err = referenceVerify(input, op.Clock)
	case op.Op == OpBase:
		output.Base, err = referenceBase(input)
	case op.Op == OpSign:
		output, err = referenceSign(input)
	default:
		err = &core.Unsupported{Capability: op.Op}
	}
	output.OK = new(err == nil)
	if refusal, ok := errors.AsType[*httpsig.Error](err); ok {
		output.Reason, err = refusal.Error(), nil
	}
	return output, err
}

func referenceVerify(input Input, now func() time.Time) error {
	keys := httpsig.Keys{}
	for _, key := range input.Keys {
		var err error
		if keys[key.ID], err = key.parsed(); err != nil {
			return err
		}
	}
	required, err := identifiersOf(input.Policy.Coverage)
	if err != nil {
		return err
	}
	// The reference checks expiry and a covered digest whether or not it is asked to.
	verifier := httpsig.Verifier{
		Keys: keys, Types: input.FieldTypes, Now: now, MaxAge: httpsig.AnyAge,
		Tag: input.Policy.Tag, Algorithms: input.Policy.Algorithms, Components: required, AllowPartial: true,
	}
	if !input.Policy.All {
		verifier.Label = input.Label
	}
	if input.Policy.MaxAge != 0 {
		verifier.MaxAge = time.Duration(input.Policy.MaxAge) * time.Second
	}
	_, err = verifier.Verify(input.Message.Parsed())
	return err
}

func referenceBase(input Input) ([]byte, error) {
	signature, err := labelled(input)
	if err != nil {
		return nil, err
	}
	return httpsig.Base(input.Message.Parsed(), signature.Input, input.FieldTypes)
}

// labelled returns the signature that the input's label names.
func labelled(input Input) (httpsig.Signature, error) {
	signatures, err := httpsig.Signatures(input.Message.Parsed())
	if err != nil {
		return httpsig.Signature{}, err
	}
	for _, signature := range signatures {
		if signature.Label == input.Label {
			return signature, nil
		}
	}
	return httpsig.Signature{}, &httpsig.Error{Reason: httpsig.ErrNoSignature, Detail: fmt.Sprintf("none is labelled %q", input.Label)}
}

func referenceSign(input Input) (Output, error) {
	if input.Key == nil || input.Params == nil {
		return Output{}, errors.New("signing needs key and params")
	}
	key, err := input.Key.parsed()
	if err != nil {
		return Output{}, err
	}
	components, err := identifiersOf(input.Components)
	if err != nil {
		return Output{}, err
	}
	signed := httpsig.Input{Components: components, Params: input.Params.list()}
	signature, err := httpsig.Sign(input.Message.Parsed(), input.Label, signed, key, input.FieldTypes)
	if err != nil {
		return Output{}, err
	}
	return Output{
		SignatureInput: input.Label + "=" + signature.String(),
		Signature:      input.Label + "=:" + base64.StdEncoding.EncodeToString(signature.Value) + ":",
	}, nil
}
