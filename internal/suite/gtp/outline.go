package gtp

import (
	"slices"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
)

// StandIn takes the place of the right signature in an [Outline].
const StandIn = "StandsIn+For/TheRightSignature0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSw=="

// Outline is a turn as a verifier would receive it. It takes no signing, so a
// fuzzer can judge many more turns than it sends.
type Outline struct {
	// Tool is set for a call.
	Method, Path, Tool string
	// Fields are in the order that they are sent. Raw names those whose values are not text.
	Fields []carrier.Header
	Raw    []string
	// Body is nil when there is none.
	Body []byte
	// Signed is what the turn's key signs.
	Signed ref.Base
}

// Outline returns the turn with [StandIn] for its signature, and with no [Mistake].
func (t Turn) Outline(c *suite.Context) (Outline, error) {
	d, err := t.prepare(c)
	if err != nil {
		return Outline{}, err
	}
	o := Outline{Signed: d.base()}
	if err := t.finish(d, StandIn); err != nil {
		return Outline{}, err
	}
	o.Method, o.Path, o.Tool, o.Body = d.method, d.path, d.tool, d.body
	o.Fields = slices.Grow(o.Fields, len(d.fields))
	for _, f := range d.fields {
		o.Fields = append(o.Fields, carrier.Header{Name: f.name, Value: f.value})
		if f.raw {
			o.Raw = append(o.Raw, f.name)
		}
	}
	return o, nil
}
