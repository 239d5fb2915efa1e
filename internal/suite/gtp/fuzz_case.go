package gtp

import (
	"cmp"
	"slices"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/grammar"
	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
)

// fuzzCase is a short sequence of turns. Changes apply to the last.
type fuzzCase struct {
	valid   *Turn
	earlier []suite.Exchange
	turn    Turn
	// at is when the last turn is sent, in milliseconds, and race sends it several times at once.
	at   int64
	race bool
}

// usual holds what each field with members says in a valid turn.
var usual = map[string]string{
	ref.FieldTurn:           `id="t1"; chain="c1"`,
	ref.FieldDriver:         `type=agent; id="clerk"; keyid="ed25519:clerk"`,
	ref.FieldPrincipal:      `sub="owner@shop"; depth=1`,
	ref.FieldSession:        `cred="open"`,
	ref.FieldCapability:     `slug="stock.read"; verb=can_read; bit=1`,
	ref.FieldAuthority:      `budget-left=10`,
	ref.FieldIntent:         `present=true; verdict=pass`,
	ref.FieldReversibility:  `class=reversible`,
	ref.FieldCommit:         `mode=auto`,
	ref.FieldSignatureInput: `created={created}; nonce="{nonce}"; keyid="{keyid}"`,
}

var (
	memberFields = grammar.Keys(usual)
	allFields    = ref.FieldNames()
	turnFields   = allFields[:slices.Index(allFields, ref.FieldDigest)]
	slugs        = grammar.Keys(Catalog)
	keys         = grammar.Keys(Drivers)
)

// get returns a field as it is signed, or what it usually says if the turn lacks it.
func (s *fuzzCase) get(field string) string {
	if field == ref.FieldSignatureInput {
		return cmp.Or(s.turn.Layout, usual[field])
	}
	return cmp.Or(s.turn.Fields[field], usual[field])
}

func (s *fuzzCase) set(field, value string) {
	if field == ref.FieldSignatureInput {
		s.turn.Layout = value
	} else {
		s.turn.Fields[field] = value
	}
}

func (s *fuzzCase) edit(do Change, part, value string) {
	s.turn.After = append(s.turn.After, Edit{Do: do, Part: part, Value: value})
}

// send ends one turn of the case. The next starts as the same envelope.
func (s *fuzzCase) send() {
	s.earlier = append(s.earlier, suite.Exchange{Recipe: s.turn.Clone(), At: s.at})
}
