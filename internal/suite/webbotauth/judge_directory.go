package webbotauth

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/rfc9421/examine"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	ref "github.com/gtp-conform/gtp-conform/reference/webbotauth"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// isDirectory reports whether a capture is a key set, or the response to a request for one.
func isDirectory(c suite.Capture) bool {
	if c.Response == nil {
		return gjson.GetBytes(c.Document, "keys").IsArray() || gjson.GetBytes(c.Document, "kty").Exists()
	}
	headers := examine.MessageOf(c).Headers
	inputs := headers.Get(httpsig.FieldSignatureInput)
	return strings.Contains(headers.Get("Content-Type")+inputs, ref.DirectoryTag) ||
		c.Request != nil && forge.WithoutQuery(c.Request.Target) == ref.DirectoryPath ||
		inputs == "" && gjson.GetBytes(c.Response.Body, "keys.0.kty").Exists()
}

// capturedDirectory is a directory that somebody else serves.
type capturedDirectory struct {
	published
	capture suite.Capture
}

func directoryIn(c suite.Capture, env *suite.Env, now time.Time) capturedDirectory {
	response := &httpsig.Message{Body: c.Document}
	if c.Response != nil {
		response = examine.MessageOf(c).Parsed()
	}
	return capturedDirectory{newPublished(&suite.Context{Env: env, Now: now}, response, nil), c}
}

// check makes one check. It cannot tell if the capture shows too little, and has no outcome if it does not apply.
func (d capturedDirectory) check(demand directoryCheck) suite.Check {
	check := suite.Check{Name: "it " + demand.claim, Outcome: suite.CheckCannotTell}
	if demand.fault == nil {
		check.Name = "each signature on it " + demand.claim
	}
	c := d.capture
	switch {
	case c.Response == nil && demand.needs != needsSet:
		check.Outcome, check.Detail = "", "a bare key set does not show how it is served"
	case c.Response != nil && c.Response.Status != http.StatusOK && demand.id != "status":
		check.Outcome, check.Detail = "", "the response is not the directory"
	case demand.fault == nil && d.signatures == nil:
		check.Outcome, check.Detail = "", "the directory has no signature that can be read"
	case c.BodyLeftOut && d.listed == nil && !slices.Contains(ofHeadAlone, demand.id),
		c.BodyLeftOut && demand.id == "digest" && all(d.signatures, signed.listsDigest) && d.fault(demand) != nil:
		check.Detail = "the capture lacks the body as it was sent: see --body"
	case c.Request == nil && (demand.needs == needsRequest || demand.needs == needsRequestIfSigned):
		check.Detail = "the capture lacks the request that it answers, as curl -v or a HAR file shows it"
	default:
		if check = suite.Require(check.Name, d.fault(demand)); check.Outcome == suite.CheckFails {
			d.blame(demand, &check)
		}
	}
	return check
}

// ofHeadAlone lists the checks that need no body.
var ofHeadAlone = []string{"status", "https", "media-type", "signature-fields", "tag", "authority", "in-force", "cacheable", "cached-signature"}

func (d capturedDirectory) fault(demand directoryCheck) error {
	if demand.fault != nil {
		return demand.fault(d.published)
	}
	return firstFault(d.signatures, func(s signed) error {
		return unless(demand.holdsOfEach(s), "it has %s=%.300s", s.Label, s.Input)
	})
}

// blame gives a failed check its level, and any mistake in signing that the listed keys prove.
func (d capturedDirectory) blame(demand directoryCheck, check *suite.Check) {
	if demand.level == core.Should {
		check.Outcome = suite.CheckWarns
	}
	names := map[string][]string{
		"signature-fields": {examine.Readable}, "verifies": {examine.HasBase, examine.Verifies}, "digest": {examine.Digested},
	}[demand.id]
	if names == nil {
		return
	}
	for _, own := range d.examined().Checks {
		if slices.Contains(names, own.Name) && own.Outcome != suite.CheckHolds {
			check.Detail, check.Mistake = own.Detail, own.Mistake
			return
		}
	}
}

// examined judges the signatures by the listed keys.
func (d capturedDirectory) examined() suite.Judgement {
	given := suite.Given{At: d.Now}
	for _, key := range d.keys {
		given.Keys = append(given.Keys, suite.PublicKey{Thumbprint: thumbprintOf(key), Source: "the directory", Key: key})
	}
	return examine.Message(d.capture, given, examine.Rules{Demands: func(examine.Signed) []suite.Check { return nil }})
}

// judgeDirectory is the [suite.Judge] of a key set.
func judgeDirectory(c suite.Capture, g suite.Given) suite.Judgement {
	d := directoryIn(c, new(suite.Env), cmp.Or(g.At, time.Now()))
	j := suite.Judgement{Kind: "an agent's directory, as it is served"}
	if c.Response == nil {
		j.Kind = "a bare key set"
	} else if d.signatures != nil {
		signatures := d.examined()
		j.Signature, j.Verified, j.Base, j.Bases = signatures.Signature, signatures.Verified, signatures.Base, signatures.Bases
	}
	var fixes, keys []string
	for _, demand := range directoryChecks {
		check := d.check(demand)
		switch check.Outcome {
		case "":
			continue
		case suite.CheckCannotTell:
			if demand.needs != needsRequest {
				j.Missing = cmp.Or(j.Missing, check.Detail)
			}
		case suite.CheckFails, suite.CheckWarns:
			if check.Mistake == nil {
				fixes = append(fixes, demand.fix)
			}
		}
		j.Checks = append(j.Checks, check)
	}
	for _, jwk := range d.listed {
		keys = append(keys, fmt.Sprintf("%s  %s %s", cmp.Or(thumbprint(jwk), "none"), jwk.Kty, jwk.Crv))
	}
	j.Remarks = []suite.Remark{{Heading: "Its keys, by the thumbprint that keyid must be", Lines: keys}, {Heading: "To fix", Lines: fixes}}
	if c.Response == nil && !j.Stopped() {
		j.Verdict = "VALID as a key set. To check how it is served: gtp-conform run --directory URL"
	}
	return j
}

const opFetch = "fetch"

// fetchRecipe makes one check of a directory that is the target. With none, it only has the directory fetched.
type fetchRecipe struct {
	Check string `json:"check,omitempty"`
}

// Op implements [suite.Recipe].
func (fetchRecipe) Op() string { return opFetch }

// Build implements [suite.Recipe].
func (fetchRecipe) Build(c *suite.Context) (carrier.Message, error) {
	if c.Carrier != core.Directory {
		return carrier.Message{}, carrier.Cannot("only a directory is fetched")
	}
	return carrier.Message{Lines: []core.Line{{Text: "a GET of the directory's URL"}}}, nil
}

// Read implements [suite.Recipe].
func (r fetchRecipe) Read(c *suite.Context, _ carrier.Message, reply carrier.Reply) (suite.Answer, error) {
	var captured suite.Capture
	err := json.Unmarshal(reply.Body, &captured)
	at := slices.IndexFunc(directoryChecks, func(check directoryCheck) bool { return check.id == r.Check })
	if err != nil || at < 0 {
		return suite.Answer{Verdict: suite.Accepted}, err
	}
	demand := directoryChecks[at]
	check := directoryIn(captured, c.Env, time.Now()).check(demand)
	switch check.Outcome {
	case suite.CheckHolds:
		return suite.Answer{Verdict: suite.Accepted}, nil
	case "", suite.CheckCannotTell:
		return suite.Answer{}, &carrier.Skip{Reason: check.Detail, Inapplicable: check.Outcome == "" && captured.Response != nil}
	}
	// The body is never shown, as it may hold a secret.
	finding := &suite.Finding{Cause: demand.cause, Fix: demand.fix, Failure: core.Failure{
		Message: 1, Messages: 1, Kind: core.WrongAnswer, Wanted: check.Name, Got: demand.cause, Detail: check.Detail,
	}}
	if m := check.Mistake; m != nil {
		finding.Cause, finding.Fix, finding.Got = "the signer "+m.Name, "Fix that: "+m.Fix+".", "the signer "+m.Name
		if finding.Diff = core.FirstDiff(m.Sent, m.Signed); demand.id == "digest" {
			finding.Diff = nil
		} else if finding.Diff != nil {
			finding.Diff.Signed = true
		}
	}
	finding.Answer = finding.Cause
	return suite.Answer{Verdict: suite.Refused, Finding: finding}, nil
}

// directories returns the part of the suite that tests a published directory.
func directories() *suite.Suite {
	exchange := func(check string) suite.Exchange {
		return suite.Exchange{Recipe: fetchRecipe{check}, Want: []suite.Want{{Verdict: suite.Accepted}}}
	}
	only := []core.Carrier{core.Directory}
	part := &suite.Suite{
		Name: Name, Carriers: only, ByDefault: true, Rules: rules, Recipe: decodeRecipe, Plainest: exchange(""),
		Render: func(*suite.Context) (json.RawMessage, error) { return plainjson.Marshal(struct{}{}) },
		Capabilities: []suite.Capability{
			{Name: isDraft00, Means: "be held to draft -00 alone", Variant: true}, {Name: isDraft01, Means: "be held to draft -01 alone", Variant: true},
		},
	}
	var cases []suite.Case
	for _, check := range directoryChecks {
		about := core.About{
			ID: Name + "/published/" + check.id, Suite: Name, Title: "The directory " + check.claim,
			Rules: []string{"WBA-DIRECTORY"}, Level: check.level, Basis: core.Promised,
		}
		if check.fault == nil {
			about.Title = "Each signature on the directory " + check.claim
		}
		if check.level == core.Should && check.id != "signed" {
			about.Basis = core.Hardening
		}
		cases = append(cases, suite.Case{About: about, On: only, Exchanges: []suite.Exchange{exchange(check.id)}})
	}
	part.Cases = func() ([]suite.Case, error) { return slices.Clone(cases), nil }
	return part
}
