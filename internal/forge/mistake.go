package forge

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/suite"
)

// Mistake is one way in which a signer departs from the usual. The zero Mistake is none.
type Mistake struct {
	// Name completes "the signer". Also lists the other spellings by which steps and stored recipes know it.
	Name string
	Also []string
	// Fix says what is right instead. It is empty for what nobody does by accident, which a diagnosis does not try.
	Fix string

	// How to make it, in the order of signing. Milliseconds puts the signature's times in that unit, Base returns
	// what is signed, Bytes changes the signature, and Text changes its standard base64.
	Milliseconds bool
	Base         func(Base) string
	signer       func(*signer)
	Bytes        func(signature []byte) []byte
	Text         func(encoded string) string
	// Shows, if set, is false for a signature that the mistake would leave as it is.
	Shows func(signature []byte) bool
}

// Base is a right signature base, and what it was made from.
type Base struct {
	// Lines are each a name, which may be in quotes, then ": " and a value.
	Lines []string
	// Label and Message are only needed for [RFC9421].
	Label   string
	Message *Message
	// Cut has the signer read no further than a verifier with a limit would.
	Cut suite.Cut
}

func (b Base) String() string { return strings.Join(b.Lines, "\n") }

// With returns the base with another value in the line of a component that has no parameters.
func (b Base) With(name string, change func(value string) string) Base {
	b.Lines = slices.Clone(b.Lines)
	for i, line := range b.Lines {
		for _, start := range []string{name + ": ", `"` + name + `": `} {
			if value, found := strings.CutPrefix(line, start); found {
				b.Lines[i] = start + change(value)
			}
		}
	}
	return b
}

// OnValue is the [Mistake.Base] that changes the value of one component.
func OnValue(name string, change func(value string) string) func(Base) string {
	return func(b Base) string { return b.With(name, change).String() }
}

// OnLines is the [Mistake.Base] that changes a copy of the lines.
func OnLines(change func(lines []string) []string) func(Base) string {
	return func(b Base) string { return strings.Join(change(slices.Clone(b.Lines)), "\n") }
}

// Signed returns the bytes that are signed under the mistake.
func (m Mistake) Signed(base Base) []byte {
	if m.Base == nil {
		return base.Cut.OfBase([]byte(base.String()))
	}
	return base.Cut.OfBase([]byte(m.Base(base)))
}

// Sign returns a key's signature of a base under the mistake.
func (m Mistake) Sign(key Key, base Base) ([]byte, error) {
	s := newSigner(key)
	if m.signer != nil {
		m.signer(s)
	}
	signature, err := s.sign(m.Signed(base))
	if err == nil && m.Bytes != nil {
		signature = m.Bytes(signature)
	}
	return signature, err
}

// Encode returns the text of a signature under the mistake.
func (m Mistake) Encode(signature []byte) string {
	text := base64.StdEncoding.EncodeToString(signature)
	if m.Text != nil {
		return m.Text(text)
	}
	return text
}

// Mistakes is a table of them.
type Mistakes []Mistake

// Find returns the mistake with a spelling, or the zero one for "".
func (t Mistakes) Find(spelling string) (Mistake, error) {
	if spelling == "" {
		return Mistake{}, nil
	}
	at := slices.IndexFunc(t, func(m Mistake) bool { return m.Name == spelling || slices.Contains(m.Also, spelling) })
	if at < 0 {
		return Mistake{}, fmt.Errorf("no signer's mistake is called %q: choose from %s", spelling, strings.Join(t.Names(), "; "))
	}
	return t[at], nil
}

// Names lists the names.
func (t Mistakes) Names() (names []string) {
	for _, m := range t {
		names = append(names, m.Name)
	}
	return names
}

// Where returns the mistakes that pass a test.
func (t Mistakes) Where(keep func(Mistake) bool) Mistakes {
	return slices.DeleteFunc(slices.Clone(t), func(m Mistake) bool { return !keep(m) })
}

// Usual returns the mistakes that implementations make by accident.
func (t Mistakes) Usual() Mistakes { return t.Where(func(m Mistake) bool { return m.Fix != "" }) }
