package gtp

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/grammar"
	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

const (
	ruleIdentity = "GTP-011"
	ruleFresh    = "GTP-YK-003"
	ruleSyntax   = "GTP-004"
	ruleCarrier  = "GTP-013"
	ruleCanon    = "GTP-CANON"

	// margin is how far a target's own clock may be from the time of signing, with a slow start.
	margin = time.Minute
	// longField and longNonce are where a verifier may have limits of its own.
	longField = 1024
	longNonce = 128
)

// fault returns the note for a check that fails, with its outcome as a scenario would write it.
func fault(rule, outcome string) grammar.Note {
	want, err := parseOutcome(outcome + " under " + rule)
	if err != nil {
		panic(err)
	}
	return grammar.Note{Force: grammar.Fault, Rule: rule, Want: want}
}

// either returns a fault that a verifier may also report as another.
func either(n, other grammar.Note) grammar.Note {
	n.Want = slices.Concat(n.Want, other.Want)
	return n
}

var (
	noEnvelope   = fault("GTP-INV-3", "is refused with 428")
	unidentified = fault(ruleIdentity, "is refused with 401")
	stale        = fault(ruleFresh, "is refused with 401")
	incomplete   = either(unidentified, malformed)
	wrongDigest  = fault(ruleSyntax, "is refused")
	anyRefusal   = grammar.Note{Force: grammar.Fault, Rule: ruleSyntax}
)

// contextAt is for previews. Nothing that the oracle concludes depends on its time or its salt.
func contextAt(env *suite.Env, ms int64) *suite.Context {
	return &suite.Context{Env: env, Start: suite.GoldenTime, Now: suite.GoldenTime.Add(time.Duration(ms) * time.Millisecond), Salt: salt}
}

const salt = "SALT"

// rightSignature takes the place of that in a preview.
const rightSignature = "StandsIn+For/TheRightSignature0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSw=="

// preview returns the turn as a verifier would receive it, and what its key signs.
// It does no signing, so the fuzzer can judge many more turns than it sends.
func (t Turn) preview(c *suite.Context) (sent *draft, signed ref.Base, err error) {
	if sent, err = t.prepare(c); err != nil {
		return nil, nil, err
	}
	signed = sent.base()
	return sent, signed, t.finish(sent, rightSignature)
}

// oracle reads one turn of a case. Whatever verifiers may read in more than one
// way is nil or empty here, and no check that depends on it is made.
type oracle struct {
	grammar.Ruling
	*suite.Context
	substrate *ref.Substrate
	turn      Turn
	// sent is the turn as it arrives, and signed is what its key signed.
	sent   *draft
	signed ref.Base
	draft  *grammar.Draft

	fields  map[string]string
	members map[string]ref.Members
	params  ref.Params
	created time.Time
	// forged is true if the signature does not verify.
	forged bool
}

// use is what became of a nonce earlier in a case.
type use struct {
	key string
	// until is when the verifier may forget it. It is zero if the verifier may not have recorded it.
	until  time.Time
	forged bool
}

func judgeCase(env *suite.Env, substrate *ref.Substrate, s *fuzzCase) (p grammar.Draft, ok bool) {
	exchanges := append(slices.Clone(s.earlier), suite.Exchange{Recipe: s.turn, At: s.at})
	if s.race {
		for range grammar.Racers - 1 {
			exchanges = append(exchanges, suite.Exchange{Recipe: s.turn, At: s.at, Together: true})
		}
	}
	if s.at > 0 {
		p.Case.Needs = []string{suite.Clock}
	}
	nonces := map[string][]use{}
	for _, x := range exchanges {
		o := oracle{Context: contextAt(env, x.At), substrate: substrate, turn: x.Recipe.(Turn), draft: &p}
		var err error
		o.sent, o.signed, err = o.turn.preview(o.Context)
		if err != nil || !o.sendable() {
			return p, false
		}
		if o.turn.Symbols && (o.turn.Nonce != nil || len(exchanges) > 1) {
			return p, false // the nonce would be extended, in a way that a preview does not show
		}
		if o.turn.Carry.Nonces != nil {
			o.judge(nonces)
			p.Add(x, grammar.Ruling{{Force: grammar.Hardening, Rule: "GTP-023", Reason: "the nonce file is damaged"}}, nil)
			p.Case.Exchanges[0].Want = []suite.Want{{Verdict: suite.NoVerdict}, {Verdict: suite.Stopped}}
			return p, len(exchanges) == 1 && len(o.Ruling) == 0
		}
		o.judge(nonces)
		if s.race && len(s.earlier) == 0 && !x.Together {
			p.Case.Races = len(o.Ruling) == 0 // only a turn that passes can pass twice
		}
		if x.Together {
			o.Add(grammar.Context, "", grammar.CopiesAtOnce)
		}
		p.Add(x, o.Ruling, passes)
	}
	return p, s.race == p.Case.Races
}

// sendable is false where JSON is so spoiled that the turn would not reach a verifier at all.
func (o *oracle) sendable() bool {
	for _, f := range o.sent.fields {
		if f.raw && (!json.Valid([]byte(f.value)) || hasControl(f.value)) {
			return false
		}
	}
	body := o.sent.body
	if body == nil || o.sent.tool == "" && !o.turn.JSON {
		return true
	}
	return json.Valid(body) && body[0] == '{' && !bytes.ContainsAny(body, "\r\n")
}

func (o *oracle) note(n grammar.Note, reason string) {
	n.Reason = reason
	o.Ruling = append(o.Ruling, n)
}

// judge notes all that the protocol has against the turn.
func (o *oracle) judge(nonces map[string][]use) {
	if !o.readFields() {
		nonces[unread] = append(nonces[unread], use{})
		return
	}
	_, hasDigest := o.fields[ref.FieldDigest]
	switch {
	case slices.ContainsFunc(turnFields, func(name string) bool { return o.fields[name] != "" }):
	case hasDigest || slices.ContainsFunc(turnFields, func(name string) bool { _, has := o.fields[name]; return has }):
		o.Add(grammar.Hardening, noEnvelope.Rule, "there is only a digest or an empty field")
		return
	default:
		o.note(noEnvelope, "there is no envelope")
		if o.sent.body == nil {
			return
		}
	}
	o.checkText()
	o.checkSignature()
	o.checkDriver()
	o.checkBody()
	o.checkAge()
	o.checkAuthority()
	o.checkNonce(nonces)
}

// readFields reports false if verifiers may differ on what the fields are.
func (o *oracle) readFields() bool {
	o.fields = make(map[string]string, len(o.sent.fields))
	hasRaw := slices.ContainsFunc(o.sent.fields, func(f field) bool { return f.raw })
	spellings := make(map[string]string, len(o.sent.fields))
	for _, f := range o.sent.fields {
		name := strings.ToLower(f.name)
		earlier, repeated := spellings[name]
		spellings[name] = f.name
		switch {
		case repeated && o.Carrier == core.Gate:
			o.fields[name] += ", " + f.value
			o.Add(grammar.Open, ruleCarrier, "a header is repeated")
			continue
		case repeated:
			if earlier != f.name && !hasRaw && slices.Contains(allFields, name) && !repeatsExactly(o.sent.fields) {
				o.Add(grammar.Hardening, ruleSyntax, "two field names differ only in letter case")
			} else {
				o.Add(grammar.Open, ruleCarrier, "a JSON object gives a field twice")
			}
			return false
		case name != f.name && (o.Carrier == core.Adapter || o.Carrier == core.MCP):
			o.Add(grammar.Open, ruleCarrier, "a library is given a field name in capitals")
			return false
		}
		if !f.raw {
			o.fields[name] = f.value
		}
	}
	if hasRaw {
		o.Add(grammar.Open, ruleCarrier, "a field is not text")
	}
	return !hasRaw || o.Carrier == core.Hook
}

func repeatsExactly(fields []field) bool {
	seen := map[string]bool{}
	for _, f := range fields {
		seen[f.name] = true
	}
	return len(seen) < len(fields)
}
