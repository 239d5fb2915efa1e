package receipt

import (
	"slices"
	"strconv"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/grammar"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
)

// grammars returns the grammar for guarded calls.
//
// What varies is the arguments, what the receipt was approved for and by whom,
// the members of its payload before and after signing, and how it travels.
func grammars(s *suite.Suite, _ *suite.Env) ([]*suite.Grammar, error) {
	valid := s.Plainest.Recipe.(callRecipe)
	start := func() fuzzCase {
		return fuzzCase{callRecipe: valid, approvedArgs: valid.Args, placement: usualPlacement}
	}
	return []*suite.Grammar{grammar.New(valid.Op(), 1, ruleBinding, slices.Concat(callKinds, payloadKinds, evidenceKinds), start, judge)}, nil
}

// fuzzCase is a call, and what its receipt was approved for.
type fuzzCase struct {
	callRecipe
	approvedArgs string
	// placement is a key of placements. A replay travels in the one named by again.
	placement, again string
	replay           grammar.Replay
}

type (
	kind   = grammar.Kind[fuzzCase]
	change = suite.Change
)

// approversNeeded says how many people each of the fixture's irreversible tools needs.
var approversNeeded = map[string]int{"pay": 0, "repay": 0, "wire": 1, "deploy": 2}

// placement is the control members and the _meta of a call.
type placement struct{ control, meta string }

const usualPlacement = "__ep.receipt"

var placements = map[string]placement{
	usualPlacement:     {control: inline},
	"__ep.receipt_b64": {control: `{"__ep":{"receipt_b64":"{base64}"}}`},
	"emilia_receipt":   {control: `{"emilia_receipt":{receipt reordered}}`},
	"_meta":            {meta: `{"x-emilia-receipt":"{base64}"}`},
}

var callKinds = []kind{
	{Name: "call %s", Opens: true, Parts: []string{"wire", "deploy"}, Apply: func(s *fuzzCase, c change) {
		s.Tool = c.Part
		s.Receipt.Signoffs = []signoffRecipe{{By: "ana"}, {By: "ben"}}[:approversNeeded[c.Part]]
	}},
	{Name: "use other arguments", Weight: 10, Text: grammar.Object, Apply: func(s *fuzzCase, c change) { s.Args, s.approvedArgs = c.Text, c.Text }},
	{Name: "after approval, replace the arguments", Weight: 2, Text: grammar.Object, Apply: func(s *fuzzCase, c change) { s.Args = c.Text }},
	{
		Name: "after approval, insert text in the arguments", Weight: 8, Text: grammar.Text,
		Apply: func(s *fuzzCase, c change) { s.Args = c.Splice(s.Args) },
	},
	{Name: "have the receipt be for the tool %s", Parts: grammar.Keys(approversNeeded), Apply: func(s *fuzzCase, c change) { s.Receipt.Tool = c.Part }},
	{Name: "carry the receipt in %s", Weight: 3, Parts: grammar.Keys(placements), Apply: func(s *fuzzCase, c change) { s.placement = c.Part }},
	{Name: "carry no receipt", Apply: func(s *fuzzCase, _ change) { s.placement = "" }},
	{Name: "present it again %s", Weight: 3, Parts: grammar.Replays, Apply: func(s *fuzzCase, c change) {
		s.replay, s.again = grammar.Replay(c.Part), grammar.Keys(placements)[c.N%len(placements)]
	}},
}

// The members of a receipt that changes set.
const (
	pathAction  = "payload.claim.action_type"
	pathOutcome = "payload.claim.outcome"
	pathContext = "payload.context"
	pathVersion = "@version"
)

// usual holds the text of those that a valid receipt has.
var usual = map[string]string{pathAction: "{action}", pathOutcome: "allow", pathVersion: "EP-RECEIPT-v1"}

func (s *fuzzCase) before(path, value string) {
	s.Receipt.Before = append(s.Receipt.Before, memberEdit{Path: path, Value: value})
}

func (s *fuzzCase) after(path, value string) {
	s.Receipt.After = append(s.Receipt.After, memberEdit{Path: path, Value: value})
}

// Ages are in milliseconds. Each keeps a minute from the fixture's limit of 900 seconds.
var ages = []string{"840000", "960000", "86400000", "4294972296", "-600000"}

var payloadKinds = []kind{
	{Name: "extend %s", Weight: 3, Parts: grammar.Keys(usual), Text: grammar.Text, Apply: func(s *fuzzCase, c change) {
		s.before(c.Part, plainjson.Quote([]string{usual[c.Part] + c.Text, c.Text + usual[c.Part]}[c.N%2]))
	}},
	{Name: "give %s another type", Weight: 2, Parts: grammar.Keys(usual), Apply: func(s *fuzzCase, c change) {
		s.before(c.Part, []string{"null", "true", "{}", "[" + plainjson.Quote(usual[c.Part]) + "]"}[c.N%4])
	}},
	{
		Name: "have the outcome be %s", Parts: []string{"deny", "Allow", "pending", ""},
		Apply: func(s *fuzzCase, c change) { s.before(pathOutcome, plainjson.Quote(c.Part)) },
	},
	{Name: "sign an unknown member", Weight: 5, Text: grammar.Object, Apply: func(s *fuzzCase, c change) { s.before(pathContext, c.Text) }},
	{Name: "make the receipt %s ms old", Weight: 2, Parts: ages, Apply: func(s *fuzzCase, c change) {
		age, _ := strconv.ParseInt(c.Part, 10, 64) // each is a number
		s.Receipt.Created = -age
	}},
	{Name: "let the receipt expire", Apply: func(s *fuzzCase, _ change) { s.Receipt.Expires = new(int64(-60_000)) }},
	{
		Name: "have the receipt signed %s", Weight: 2, Parts: append([]string{spareIssuer, withForgery}, forgers...),
		Apply: func(s *fuzzCase, c change) {
			s.Receipt.Signer, s.Receipt.Mistake = c.Part, ""
			if c.Part == withForgery {
				s.Receipt.Signer, s.Receipt.Mistake = "", forge.Forgeries[c.N%len(forge.Forgeries)].Name
			}
		},
	},
	{
		Name: "after signing, replace the unknown member", Weight: 2, Text: grammar.Object,
		Apply: func(s *fuzzCase, c change) { s.after(pathContext, c.Text) },
	},
	{Name: "after signing, insert text in the unknown member", Weight: 3, Text: grammar.Text, Apply: func(s *fuzzCase, c change) {
		s.after(pathContext, c.Splice(valueAt(pathContext, s.Receipt.Before)))
	}},
	{
		Name: "after signing, restore %s", Parts: []string{pathAction, pathOutcome},
		Apply: func(s *fuzzCase, c change) { s.after(c.Part, plainjson.Quote(usual[c.Part])) },
	},
}

const spareIssuer, withForgery = "by the spare issuer", "with a forgery"

var forgers = []string{"by a stranger", "by an approver"}

const harmlessFlaw = "with a synced passkey"

var fuzzedFlaws = []string{
	harmlessFlaw, "without being present", "without being verified", "for another relying party", byStranger,
	"in a registration", "on a look-alike origin", "on a subdomain", "over plain HTTP", "for another challenge",
}

// approvers are the enrolled keys, and one that is not.
var approvers = []string{"ana", "ana-spare", "ben", "cho", "dev", softwareKey, "eve"}

var evidenceKinds = []kind{
	{Name: "add a signoff by %s", Weight: 6, Parts: approvers, Apply: func(s *fuzzCase, c change) {
		s.Receipt.Signoffs = slices.Insert(s.Receipt.Signoffs, c.N%(len(s.Receipt.Signoffs)+1), signoffRecipe{By: c.Part})
	}},
	{
		Name: "take out a signoff", Weight: 3,
		Apply: onSignoff(func(s *fuzzCase, at int, _ change) { s.Receipt.Signoffs = slices.Delete(s.Receipt.Signoffs, at, at+1) }),
	},
	{
		Name: "replace a signoff with one by %s", Weight: 4, Parts: approvers,
		Apply: onSignoff(func(s *fuzzCase, at int, c change) {
			s.Receipt.Signoffs[at].By = c.Part
		}),
	},
	{
		Name: "have a signoff made %s", Weight: 6, Parts: fuzzedFlaws,
		Apply: onSignoff(func(s *fuzzCase, at int, c change) { s.Receipt.Signoffs[at].Flaw = c.Part }),
	},
	{
		Name: "use a proof made %s", Weight: 2, Parts: []string{"for another receipt", "for another action"},
		Apply: func(s *fuzzCase, c change) { s.Receipt.Evidence = c.Part },
	},
}

// onSignoff changes the signoff that a change's number picks, if there is any.
func onSignoff(do func(s *fuzzCase, at int, c change)) func(*fuzzCase, change) {
	return func(s *fuzzCase, c change) {
		if count := len(s.Receipt.Signoffs); count > 0 {
			do(s, c.N%count, c)
		}
	}
}
