package httpsig

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"github.com/dunglas/httpsfv"
)

// Sign signs exactly the given input and adds a Signature-Input and a Signature line
// to the message's header. [Signer] chooses a sound input for you.
//
// It fails, and leaves the message as it was, with an error of [Base] or of [Signatures],
// with [ErrAlgorithm] if the alg parameter is not the key's algorithm, and with
// [ErrMalformed] or [ErrRepeatedLabel] if the label is not a Dictionary key or is taken.
func Sign(m *Message, label string, input Input, key Key, types FieldTypes) (Signature, error) {
	if err := cmp.Or(key.checkAlg(input.Params), m.checkRoomFor(label), input.checkSurvivesSigning()); err != nil {
		return Signature{}, err
	}
	base, err := Base(m, input, types)
	if err != nil {
		return Signature{}, err
	}
	value, err := key.Sign(base)
	if err != nil {
		return Signature{}, err
	}
	field := httpsfv.NewDictionary()
	field.Add(label, httpsfv.NewItem(value))
	valueLine, err := httpsfv.Marshal(field)
	if err != nil {
		return Signature{}, refuse(ErrMalformed, "label %q: %v", label, err)
	}
	// Section 4.1: the field holds the very text that ends the base.
	inputLine := label + "=" + string(base[bytes.LastIndexByte(base, '\n')+1+len(paramsLine):])
	m.Header = slices.Concat(m.Header, Fields{{FieldSignatureInput, inputLine}, {FieldSignature, valueLine}})
	return Signature{Label: label, Input: input, Value: value}, nil
}

// checkRoomFor checks that the message can take one more signature under a label.
func (m *Message) checkRoomFor(label string) error {
	signatures, err := Signatures(m)
	switch {
	case errors.Is(err, ErrNoSignature):
		return nil
	case len(signatures) == MaxSignatures:
		return refuse(ErrTooLarge, "the message has %d signatures already, which is the limit", MaxSignatures)
	case slices.ContainsFunc(signatures, func(s Signature) bool { return s.Label == label }):
		return refuse(ErrRepeatedLabel, "the message has a signature labelled %q already", label)
	}
	return err
}

// checkSurvivesSigning refuses to cover the whole of a field that signing adds a line to.
func (in Input) checkSurvivesSigning() error {
	for _, name := range [...]string{"signature", "signature-input"} {
		for s := range in.selectors(name) {
			if !s.hasMember && !s.req && !s.tr {
				return refuse(ErrInvalidComponent, "signing changes the %s field: cover its members with key", name)
			}
		}
	}
	return nil
}
