package httpsig

import (
	"github.com/dunglas/httpsfv"

	"github.com/gtp-conform/gtp-conform/reference/internal/sfv"
)

// The fields that carry signatures.
const (
	FieldSignatureInput = "Signature-Input"
	FieldSignature      = "Signature"
)

// Signature is one signature of a message: the two field members that share a label.
type Signature struct {
	Label string
	Input
	Value []byte
	// RepeatedParam says that a list of parameters in the message's signature fields
	// names one twice. RFC 9421 lets the last value stand; a stricter protocol may refuse.
	RepeatedParam bool
}

// Signatures parses every signature in a message's header and trailer, in the order
// of Signature-Input. It verifies nothing.
//
// It fails with [ErrNoSignature] if the message has neither field, [ErrRepeatedLabel]
// if a field uses a label twice, [ErrTooLarge] past a limit, and [ErrMalformed] if a
// field is empty or does not parse, a member or a registered parameter has the wrong
// type, or a label is in only one of the fields.
func Signatures(m *Message) ([]Signature, error) {
	if err := m.checkSize(); err != nil {
		return nil, err
	}
	return m.signatures()
}

func (m *Message) signatures() ([]Signature, error) {
	inputLines, valueLines := m.signatureLines(FieldSignatureInput), m.signatureLines(FieldSignature)
	if inputLines == nil && valueLines == nil {
		return nil, refuse(ErrNoSignature, "the message is not signed")
	}
	inputs, inputRepeats, err := parseLabelled(FieldSignatureInput, inputLines)
	if err != nil {
		return nil, err
	}
	values, valueRepeats, err := parseLabelled(FieldSignature, valueLines)
	if err != nil {
		return nil, err
	}
	for _, label := range values.Names() {
		if _, ok := inputs.Get(label); !ok {
			return nil, refuse(ErrMalformed, "label %q is in Signature but not in Signature-Input", label)
		}
	}

	signatures := make([]Signature, len(inputs.Names()))
	for i, label := range inputs.Names() {
		member, _ := inputs.Get(label)
		input, err := inputOf(member)
		if err != nil {
			return nil, err
		}
		member, _ = values.Get(label)
		item, _ := member.(httpsfv.Item)
		value, ok := item.Value.([]byte)
		if !ok {
			return nil, refuse(ErrMalformed, "Signature has no Byte Sequence labelled %q", label)
		}
		signatures[i] = Signature{label, input, value, inputRepeats.Param || valueRepeats.Param}
	}
	return signatures, nil
}

func (m *Message) signatureLines(field string) []string {
	return append(m.Header.Values(field), m.Trailer.Values(field)...)
}

// parseLabelled parses one of the two signature fields (section 4).
func parseLabelled(field string, lines []string) (*httpsfv.Dictionary, sfv.Repeats, error) {
	members, repeats, err := sfv.ParseDictionary(lines)
	switch {
	case err != nil:
		err = refuse(ErrMalformed, "%s is not a Dictionary: %v", field, err)
	case len(members.Names()) == 0:
		err = refuse(ErrMalformed, "%s is absent or empty", field)
	case len(members.Names()) > MaxSignatures:
		err = refuse(ErrTooLarge, "%s has %d members, and the limit is %d", field, len(members.Names()), MaxSignatures)
	case repeats.Member:
		err = refuse(ErrRepeatedLabel, "%s uses a label twice", field)
	}
	return members, repeats, err
}

// Verify checks that the signature is key's signature of m, and applies no policy:
// a signature that is years old or covers nothing passes. [Verifier] adds those checks.
//
// It fails with [ErrAlgorithm] if the alg parameter is not the key's algorithm, with
// an error of [Base], or with [ErrMismatch].
func (s Signature) Verify(m *Message, key Key, types FieldTypes) error {
	v, err := newView(m, types)
	if err != nil {
		return err
	}
	return v.verify(s, key)
}

func (v *view) verify(s Signature, key Key) error {
	if err := key.checkAlg(s.Params); err != nil {
		return err
	}
	base, err := v.base(s.Input)
	if err != nil {
		return err
	}
	if !key.Verify(base, s.Value) {
		return refuse(ErrMismatch, "signature %q is not this key's %s signature of the base", s.Label, key.algorithm)
	}
	return nil
}
