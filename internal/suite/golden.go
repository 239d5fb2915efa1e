package suite

import (
	"encoding/json"
	"time"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

// GoldenKeys are the keys of the golden vectors. Their secret is published: never trust them.
var GoldenKeys = core.KeysFrom("gtp-conform golden vectors: published, for tests only")

// GoldenTime is the frozen clock of golden vectors.
var GoldenTime = time.Unix(1798880400, 0)

// GoldenSalt starts every nonce of the golden vectors, each of which has a nonce store of its own.
const GoldenSalt = "golden"

// Golden returns the context in which a golden vector is made: this environment
// with the published keys, at the frozen clock.
func (e Env) Golden(setup json.RawMessage) *Context {
	e.Keys = GoldenKeys
	return &Context{Env: &e, Setup: setup, Start: GoldenTime, Now: GoldenTime, Frozen: true, Salt: GoldenSalt}
}
