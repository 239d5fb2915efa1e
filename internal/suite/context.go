package suite

import (
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Env is what stays the same for all cases of one suite in a run.
type Env struct {
	Carrier  core.Carrier
	Keys     *core.Keys
	Settings core.Settings
	// Capabilities were declared or found by a probe.
	Capabilities []string
	// Thorough asks for what takes minutes too. UserStarted is true for a server that the user started, which outlives the run.
	Thorough, UserStarted bool
	// FloodTime is how long the suite's flood may take, unless the run is thorough.
	FloodTime time.Duration
}

// Has reports whether the target has a capability.
func (e *Env) Has(capability string) bool { return slices.Contains(e.Capabilities, capability) }

// Context is what a recipe needs to build its message.
type Context struct {
	*Env
	// Setup is the case's description of its set-up.
	Setup json.RawMessage
	// Start is when the case began, and Now is when this message is sent.
	Start, Now time.Time
	// Frozen is true when the target judges at Now rather than by its own clock.
	Frozen bool
	// Salt is different for every run of every case, except in golden vectors.
	Salt string
	// Cut has the signer read no further than a verifier with a limit would.
	Cut Cut
}

// Cut says how many bytes are signed of a signature base, and hashed of a canonical text. Zero is all of them.
type Cut struct {
	Base   int `json:"base,omitempty"`
	Hashed int `json:"hashed,omitempty"`
}

// OfBase returns the part of a base that is signed.
func (c Cut) OfBase(base []byte) []byte { return first(c.Base, base) }

// OfHashed returns the part of a text that is hashed.
func (c Cut) OfHashed(text []byte) []byte { return first(c.Hashed, text) }

func first(count int, text []byte) []byte {
	if count == 0 || count > len(text) {
		return text
	}
	return text[:count]
}

// SetupOf decodes a case's description of its set-up. The plain one is the zero T.
func SetupOf[T any](c *Context) (setup T, err error) {
	if c.Setup == nil {
		return setup, nil
	}
	return plainjson.Decode[T](c.Setup)
}

// Nonce returns the same text for the same name within a case, and is new in each run of it.
func (c *Context) Nonce(name string) string { return c.Salt + "-" + name }

// Operation returns the message that asks an adapter for op.
func (c *Context) Operation(op string, input any) (*core.Operation, error) {
	text, err := plainjson.Marshal(input)
	operation := &core.Operation{Op: op, Input: text}
	if c.Frozen {
		operation.Now = c.Now
	}
	return operation, err
}

// Contexts returns the context of each sending of an exchange, in a case whose context is c.
func (c *Context) Contexts(x Exchange) []*Context {
	contexts := make([]*Context, max(1, x.Repeat))
	for i := range contexts {
		own := *c
		own.Salt, own.Cut = c.Salt+x.Salt, x.Cut
		own.Now = c.Start.Add(time.Duration(x.At) * time.Millisecond)
		if x.Repeat > 0 {
			own.Salt += "r" + strconv.Itoa(i)
		}
		contexts[i] = &own
	}
	return contexts
}
