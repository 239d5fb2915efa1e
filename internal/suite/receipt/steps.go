package receipt

import (
	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite/scenario"
)

const (
	text   = scenario.Quoted
	name   = scenario.Name
	number = scenario.Number
)

// vocabulary lists the steps of the suite.
func vocabulary(s *script) []scenario.Step {
	c, r, a := &s.call, &s.call.Receipt, &s.activation
	edit := func(edits *[]memberEdit) func(path, value string) {
		return func(path, value string) { *edits = append(*edits, memberEdit{path, value}) }
	}
	return []scenario.Step{
		// The guard.
		{Phrase: `the guard's ` + text + ` is ` + text, Do: func(path, value string) { s.option("guard."+path, value) }},
		{Phrase: `the guard has no ` + text, Do: func(path string) { s.option("guard."+path, "") }},
		{Phrase: `the guard can ask for consent, a signoff and a receipt`, Do: s.canAsk},
		{Phrase: `the guard is a gateway on a signed plan`, Do: func() { s.setup.Gateway = true }},
		{Phrase: `the gateway's ` + text + ` is ` + text, Do: func(path, value string) { s.option("gateway."+path, value) }},
		{Phrase: `the guard is a live one`, Do: func() { s.setup.Live = true }},
		{Phrase: `such a guard may refuse to start`, Do: func() { s.misconfigured = true }},

		// The call.
		{Phrase: `a valid call of ` + name, Do: s.begin},
		{Phrase: `that is the valid call`, Do: s.keepAsControl},
		{Phrase: `its arguments are ` + text + `(?:, canonically ` + text + `)?`, Do: s.setArgs},
		{Phrase: `it has no arguments`, Do: func() { c.Args = "" }},
		{Phrase: `its control members are ` + text, Do: func(members string) { c.Control = members }},
		{Phrase: `its _meta is ` + text, Do: func(meta string) { c.Meta = meta }},
		{Phrase: `it carries no receipt`, Do: func() { c.Control, c.Meta = "", "" }},
		{Phrase: `its receipt is left with the guard's issuer`, Do: func() { c.Control, c.Issued = "", true }},
		{Phrase: `it has (a|no) GTP envelope`, Do: s.setEnvelope},

		// Its receipt.
		{Phrase: `its receipt is for the arguments ` + text, Do: func(args string) { r.Args = args }},
		{Phrase: `its receipt is for the tool ` + name, Do: func(tool string) { r.Tool = tool }},
		{Phrase: `its receipt is for the family ` + name, Do: func(family string) { r.Family = family }},
		{Phrase: `its receipt is for the digest of ` + text, Do: func(hashed string) { r.Hashed = hashed }},
		{Phrase: `its receipt was created ` + number + ` ms from now`, Do: func(ms int64) { r.Created = s.At + ms }},
		{Phrase: `its receipt expires ` + number + ` ms from now`, Do: func(ms int64) { r.Expires = new(s.At + ms) }},
		{Phrase: `its receipt's ` + text + ` is ` + text, Do: edit(&r.Before)},
		{Phrase: `its receipt has no ` + text, Do: func(path string) { edit(&r.Before)(path, "") }},
		{Phrase: `its receipt is approved by ` + name + ` ?` + scenario.KeyOf(evidence), Do: s.approve},
		{Phrase: name + ` signs ` + scenario.KeyOf(flaws), Do: s.flaw},
		{Phrase: name + ` signs as ` + name, Do: s.role},
		{Phrase: name + ` signed ` + number + ` seconds earlier`, Do: s.signedEarlier},
		{Phrase: `its receipt is signed ` + scenario.KeyOf(signers), Do: func(signer string) { r.Signer = signer }},
		{Phrase: `the signer ` + scenario.OneOf(forge.OfAnySignature.Names()...), Do: func(mistake string) { r.Mistake = mistake }},
		{Phrase: `after signing, its receipt's ` + text + ` becomes ` + text, Do: edit(&r.After)},
		{Phrase: `after signing, its receipt loses ` + text, Do: func(path string) { edit(&r.After)(path, "") }},

		// An activation.
		{Phrase: `the ` + scenario.KeyOf(planParts) + `'s ` + text + ` is ` + text, Do: s.editPlan},
		{Phrase: `the activation's ` + text + ` is ` + text, Do: edit(&a.Before)},
		{Phrase: `the activation is signed by a stranger`, Do: func() { a.Key = "stranger" }},
		{Phrase: `after signing, the activation's ` + text + ` becomes ` + text, Do: edit(&a.After)},
		{Phrase: `after signing, the activation loses ` + text, Do: func(path string) { edit(&a.After)(path, "") }},
		{Phrase: `the verifier's ` + text + ` is ` + text, Do: edit(&a.Trust)},

		// Sending.
		{Phrase: `the (tool|reservation|append|commit) will fail once`, Do: s.fail},
		{Phrase: `the service's ` + text + ` will be ` + text, Do: edit(&c.Service)},
		{Phrase: `the tool will make the same call while it runs`, Do: func() { c.Reenter = true }},
		{Phrase: `the call is presented(?: again)?`, Do: func() { s.present(1) }},
		{Phrase: `the call is presented ` + number + ` times at once`, Do: s.present},
		{Phrase: number + ` such calls are presented at once, each with its own receipt`, Do: s.presentMany},
		{Phrase: `the call has been presented(?: ` + number + ` times)?, and (.+)`, Do: s.presented},
		{Phrase: number + ` other calls run`, Do: s.others},
		{Phrase: number + ` ms have gone by`, Do: func(ms int64) { s.At += ms }},
		{Phrase: `the call is given to the demand hook`, Do: s.demand},
		{Phrase: `a ledger (?:with )?` + scenario.KeyOf(damages) + ` ?is checked`, Do: func(damage string) { s.check(chainRecipe{damage}, chainRecipe{}) }},
		{Phrase: `the activation is checked`, Do: func() { s.check(*a, activationRecipe{}) }},

		// Outcomes.
		{Phrase: `it ((?:runs|reaches|does not|is (?:refused|held|stopped|accepted|rejected)).*)`, Do: s.expect},
		{Phrase: `they all run`, Do: func() error { return s.expect("runs") }},
		{Phrase: `one runs, and each of the others (.+)`, Do: s.expectOne},
		{Phrase: `the answer has:`, Do: s.expectFacts},
		{Phrase: `the ledger has:`, Do: s.expectLedger},
	}
}
