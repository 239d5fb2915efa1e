// Package casefile reads and writes cases as JSON: golden vectors, and what the fuzzer finds.
//
// Each exchange has a recipe, from which it is signed afresh for any target, and
// may have a transcript: the input, signature base and time that the recipe gives
// with the golden keys at a frozen clock. A target that takes its set-up and
// clock from the runner is sent the transcript as it stands.
package casefile

import (
	"encoding/json"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Format is the version of the file.
const Format = 1

// File is the cases of one suite.
type File struct {
	Format int    `json:"format"`
	Suite  string `json:"suite"`
	// Credit says where values came from, if not from this project.
	Credit string `json:"credit,omitempty"`
	// Setups holds each set-up that a transcript was made in.
	Setups map[string]json.RawMessage `json:"setups,omitempty"`
	Cases  []Case                     `json:"cases"`
}

// Case is a case as it is stored.
type Case struct {
	suite.Case
	// Uses names the entry of Setups that the transcript was made in.
	Uses      string     `json:"uses,omitempty"`
	Control   *Exchange  `json:"control,omitempty"`
	Exchanges []Exchange `json:"exchanges"`
}

// Exchange is an exchange as it is stored.
type Exchange struct {
	Op     string          `json:"op"`
	Recipe json.RawMessage `json:"recipe"`
	// Now is in Unix milliseconds.
	Now    int64      `json:"now,omitempty"`
	Base   core.Bytes `json:"base,omitempty"`
	Hashed core.Bytes `json:"hashed,omitempty"`
	suite.Exchange
}
