package gtp

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
)

// Line is one line of a signature base.
type Line struct{ Name, Value string }

// Base is what a signature covers, line by line.
type Base []Line

// Params are the members of signature-input, as written there.
type Params struct{ Created, Nonce, KeyID string }

// String returns the signature-input field.
func (p Params) String() string {
	return `created=` + p.Created + `; nonce="` + p.Nonce + `"; keyid="` + p.KeyID + `"`
}

// Bytes joins the lines by LF, with none at the end.
func (b Base) Bytes() []byte {
	size := 0
	for _, line := range b {
		size += len(line.Name) + len(line.Value) + len(": \n")
	}
	text := make([]byte, 0, size)
	for i, line := range b {
		if i > 0 {
			text = append(text, '\n')
		}
		text = append(append(append(text, line.Name...), ": "...), line.Value...)
	}
	return text
}

// Base returns what a signature with these parameters covers. It checks
// nothing, so that a test can sign what no honest signer would.
func (d Dialect) Base(e Envelope, p Params) Base {
	known, _ := e.knownFields()
	return d.base(e, known, p)
}

func (d Dialect) base(e Envelope, f fields, p Params) Base {
	base := make(Base, 0, len(fieldNames)+3)
	add := func(name, value string, present bool) {
		if present {
			base = append(base, Line{name, value})
		}
		if name == cmp.Or(d.DigestAfter, FieldCommit) && f.has(FieldDigest) {
			base = append(base, Line{FieldDigest, f[FieldDigest]})
		}
	}
	add("@method", upperASCII(e.Method), true)
	add("@path", e.Path, true)
	for _, name := range turnFields {
		value, present := f[name]
		add(name, value, present)
	}
	add("@created", p.Created, true)
	add("@nonce", p.Nonce, true)
	add("@keyid", p.KeyID, true)
	return base
}

// upperASCII leaves other letters alone: by Unicode's rules "POſT" would pass for "POST".
func upperASCII(text string) string {
	return strings.Map(func(c rune) rune {
		if c > unicode.MaxASCII {
			return c
		}
		return unicode.ToUpper(c)
	}, text)
}

// unambiguous refuses control characters. With an LF, one line could swallow
// the next and leave the base unchanged.
func (b Base) unambiguous() error {
	for _, line := range b {
		if err := printable(line.Name, line.Value); err != nil {
			return err
		}
	}
	return nil
}

func printable(name, value string) error {
	for i := range len(value) {
		if c := value[i]; c < ' ' && c != '\t' || c == unicode.MaxASCII {
			return &fieldError{name, fmt.Sprintf("holds the control character %q", c)}
		}
	}
	return nil
}

// Params reads the envelope's signature-input.
func (e Envelope) Params() (Params, error) {
	known, err := e.knownFields()
	if err != nil {
		return Params{}, err
	}
	return known.params()
}

func (f fields) params() (Params, error) {
	if err := printable(FieldSignatureInput, f[FieldSignatureInput]); err != nil {
		return Params{}, err
	}
	members, err := f.members(FieldSignatureInput)
	if err != nil {
		return Params{}, err
	}
	p := Params{Created: members["created"], Nonce: members["nonce"], KeyID: members["keyid"]}
	switch {
	case !f.has(FieldSignatureInput):
		return p, &fieldError{FieldSignatureInput, "is missing"}
	case !isDigits(p.Created):
		return p, &fieldError{FieldSignatureInput, fmt.Sprintf("needs created in plain decimal digits, not %.40q", p.Created)}
	case p.Nonce == "":
		return p, &fieldError{FieldSignatureInput, "has no nonce"}
	case p.KeyID == "":
		return p, &fieldError{FieldSignatureInput, "has no keyid"}
	}
	return p, nil
}
