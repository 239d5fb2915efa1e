package forge

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
)

// Signature says how to sign a message by RFC 9421. It checks nothing, so it signs what no honest signer would.
type Signature struct {
	Label string
	Key   Key
	// Covers is the text between the parentheses of Signature-Input, and Params is all that follows them.
	Covers, Params string
	// Lines are those of the base before the last. If nil, they are the message's [Message.Lines].
	Lines []string
	// Mistake names one of [RFC9421], if any.
	Mistake string
	// Cut is that of the case's [suite.Context].
	Cut suite.Cut
	// Value is the signature in base64, once it is made.
	Value string
}

// Input returns the signature's member of Signature-Input, without the label.
func (s Signature) Input() string { return "(" + s.Covers + ")" + s.Params }

// Base returns what a signer that makes no mistake signs, once Lines is set.
func (s Signature) Base() Base {
	return Base{Lines: append(slices.Clip(s.Lines), `"@signature-params": `+s.Input()), Label: s.Label, Cut: s.Cut}
}

// maxTries makes it all but certain that a one-in-256 signature is found.
const maxTries = 10_000

var timeParam = regexp.MustCompile(`;(created|expires)=\d+`)

// Sign sets Value, and Lines if it is nil. Where a mistake would not show in the signature, it tries other nonces.
func (s *Signature) Sign(m *Message) error {
	mistake, err := RFC9421.Find(s.Mistake)
	if err == nil && s.Lines == nil {
		s.Lines, err = m.Lines(s.Covers)
	}
	if err != nil {
		return err
	}
	if mistake.Milliseconds {
		s.Params = timeParam.ReplaceAllString(s.Params, "${0}000")
	}
	params := s.Params
	for try := range maxTries {
		base := s.Base()
		base.Message = m
		value, err := mistake.Sign(s.Key, base)
		if err != nil || mistake.Shows == nil || mistake.Shows(value) {
			s.Value = mistake.Encode(value)
			return err
		}
		s.Params = withOtherNonce(params, try)
	}
	return errors.New("no signature shows that the signer " + mistake.Name)
}

func withOtherNonce(params string, try int) string {
	const start = `;nonce="`
	if !strings.Contains(params, start) {
		params += start + `"`
	}
	return strings.Replace(params, start, start+strconv.Itoa(try), 1)
}

// SignatureFields returns the two field lines that carry some signatures.
func SignatureFields(signatures ...Signature) Fields {
	var inputs, values []string
	for _, s := range signatures {
		inputs = append(inputs, s.Label+"="+s.Input())
		values = append(values, s.Label+"=:"+s.Value+":")
	}
	return Fields{{httpsig.FieldSignatureInput, strings.Join(inputs, ", ")}, {httpsig.FieldSignature, strings.Join(values, ", ")}}
}

// Params are the parameters of a signature in a recipe, each written as name=value.
type Params []string

// String returns them as they follow the components.
func (p Params) String() string { return strings.Join(append([]string{""}, p...), ";") }

func named(name string) func(param string) bool {
	return func(param string) bool { return strings.HasPrefix(param+"=", name+"=") }
}

// Get returns a parameter's value as it is written, or "" if there is none.
func (p Params) Get(name string) (value string) {
	if at := slices.IndexFunc(p, named(name)); at >= 0 {
		_, value, _ = strings.Cut(p[at], "=")
	}
	return value
}

// Set replaces a parameter where it stands, adds it or, given no value, removes it. It changes no other copy.
func (p *Params) Set(name, value string) {
	*p = slices.Clone(*p)
	switch at := slices.IndexFunc(*p, named(name)); {
	case value == "":
		*p = slices.DeleteFunc(*p, named(name))
	case at < 0:
		*p = append(*p, name+"="+value)
	default:
		(*p)[at] = name + "=" + value
	}
}
