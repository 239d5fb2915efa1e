package receipt

import (
	"cmp"
	"crypto"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/reference/canon"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/reference/receipt/receipttest"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// receiptRecipe is the recipe for one receipt: what it is for, who approved it, and
// what is done to it before and after signing.
//
// The values of edits may hold {id}, {action}, {family}, {digest}, {signature},
// the public keys {issuer}, {spare} and {stranger}, and {created in India}.
type receiptRecipe struct {
	// ID tells the receipts of a case apart.
	ID string `json:"id"`
	// Tool, Args and Family are those of the call unless they are given. Args is
	// hashed as it stands. Hashed replaces the whole text that is hashed.
	Tool   string `json:"tool,omitempty"`
	Args   string `json:"args,omitempty"`
	Family string `json:"family,omitempty"`
	Hashed string `json:"hashed,omitempty"`

	// Created and Expires are in milliseconds after the case began.
	Created int64  `json:"created"`
	Expires *int64 `json:"expires,omitempty"`

	Signoffs []signoffRecipe `json:"signoffs,omitempty"`
	// Evidence is the form that the signoffs take: one of the keys of evidence.
	Evidence string `json:"evidence,omitempty"`
	// Signer is one of the keys of signers.
	Signer string `json:"signer,omitempty"`
	// Mistake names one of [forge.OfAnySignature].
	Mistake string `json:"mistake,omitempty"`

	Before []memberEdit `json:"before,omitempty"`
	After  []memberEdit `json:"after,omitempty"`
}

func (r receiptRecipe) clone() receiptRecipe {
	r.Signoffs = slices.Clone(r.Signoffs)
	r.Before = slices.Clone(r.Before)
	r.After = slices.Clone(r.After)
	return r
}

// A draft is a receipt on its way to the wire.
type draft struct {
	receiptRecipe
	keys              *core.Keys
	document, payload object
	created           time.Time
	id, action        string
	// hashed is the text that the action is a digest of, and signed the text that the issuer should sign.
	hashed, signed []byte
}

// sign makes the receipt for a call of tool with args.
func (r receiptRecipe) sign(c *suite.Context, tool, args string) (*draft, error) {
	d := &draft{receiptRecipe: r, keys: c.Keys, id: c.Nonce(r.ID), created: c.Start.Add(time.Duration(r.Created) * time.Millisecond)}
	if err := d.bind(cmp.Or(r.Tool, tool), args, c.Cut); err != nil {
		return nil, err
	}
	d.payload = object{
		"receipt_id": d.id, "subject": "agent:clerk", "created_at": receipttest.Instant(d.created),
		"claim": object{"action_type": d.action, "outcome": "allow"},
	}
	if r.Expires != nil {
		d.payload["expires_at"] = receipttest.Instant(c.Start.Add(time.Duration(*r.Expires) * time.Millisecond))
	}
	d.document = object{"@version": "EP-RECEIPT-v1", "payload": d.payload}

	addEvidence, knownForm := evidence[r.Evidence]
	_, knownSigner := signers[r.Signer]
	if !knownForm || !knownSigner {
		return nil, fmt.Errorf("a receipt cannot be approved %q and signed %q", r.Evidence, r.Signer)
	}
	// Approvers see the claim as it has been edited, and then their proof can be edited in turn.
	ofProof := func(e memberEdit) bool { return strings.Contains(e.Path, "assurance_proof.") }
	if err := d.edit(slices.DeleteFunc(slices.Clone(r.Before), ofProof), ""); err != nil {
		return nil, err
	}
	if len(r.Signoffs) > 0 {
		if err := addEvidence(d); err != nil {
			return nil, err
		}
	}
	if err := d.edit(slices.DeleteFunc(slices.Clone(r.Before), func(e memberEdit) bool { return !ofProof(e) }), ""); err != nil {
		return nil, err
	}
	d.signed = c.Cut.OfBase(receipttest.Canonical(d.payload))
	algorithm, signature, err := d.signature()
	if err != nil {
		return nil, err
	}
	d.document["signature"] = object{"algorithm": algorithm, "value": receipttest.Encode(signature)}
	return d, d.edit(r.After, receipttest.Encode(signature))
}

func (d *draft) bind(tool, args string, cut suite.Cut) error {
	if d.Args == "" && d.Hashed == "" {
		canonical, err := canon.JSON([]byte(args))
		if err != nil {
			return fmt.Errorf("say what the receipt is for, as the arguments have %w", err)
		}
		args = string(canonical)
	}
	d.hashed = []byte(cmp.Or(d.Hashed, `{"args":`+cmp.Or(d.Args, args)+`,"tool":`+string(receipttest.Canonical(tool))+`}`))
	d.hashed = cut.OfHashed(d.hashed)
	d.Family = cmp.Or(d.Family, annotations[tool].Action, tool)
	d.action = fmt.Sprintf("%s:sha256:%x", d.Family, sha256.Sum256(d.hashed))
	return nil
}

var india = time.FixedZone("", (5*60+30)*60)

func (d *draft) edit(edits []memberEdit, signature string) error {
	if len(edits) == 0 {
		return nil
	}
	return apply(d.document, edits, forge.Values{
		"id": d.id, "action": d.action, "family": d.Family, "digest": d.action[len(d.Family)+len(":sha256:"):],
		"issuer": encode(d.keys.Public("issuer")), "spare": encode(d.keys.Public("issuer-spare")), "stranger": encode(d.keys.Public("stranger")),
		"signature": signature, "created in India": d.created.In(india).Format(time.RFC3339),
	})
}

// byECDSA is the one signer that does not use Ed25519.
const byECDSA = "with ECDSA, by ana"

// signers holds the keys that can sign a receipt, by the phrase for each.
var signers = map[string]string{
	"": "issuer", "by the spare issuer": "issuer-spare", "by a stranger": "stranger", "by an approver": softwareKey, byECDSA: "ana",
}

// signature returns the name of the signer's algorithm, and its signature.
func (d *draft) signature() (algorithm string, signature []byte, err error) {
	key := signers[d.Signer]
	if d.Signer == byECDSA {
		digest := sha256.Sum256(d.signed)
		signature, err = authenticator(d.keys, key).Sign(nil, digest[:], crypto.SHA256) // it needs no randomness
		return "ES256", signature, err
	}
	mistake, err := forge.OfAnySignature.Find(d.Mistake)
	if err == nil {
		signature, err = mistake.Sign(forge.DeriveKey(d.keys, key, httpsig.Ed25519), forge.Base{Lines: []string{string(d.signed)}})
	}
	return "Ed25519", signature, err
}

// lines shows the receipt to people.
func (d *draft) lines() []core.Line {
	lines := []core.Line{
		{Text: "(receipt is for): " + d.Family + " " + string(d.hashed)},
		{Text: "(receipt is signed): " + cmp.Or(d.Signer, "by the issuer")},
		{Text: fmt.Sprintf("(receipt was created): %d ms from the start of the case", d.Created)},
	}
	if d.Mistake != "" {
		lines = append(lines, core.Line{Text: "(the signer): " + d.Mistake})
	}
	if d.Expires != nil {
		lines = append(lines, core.Line{Text: fmt.Sprintf("(receipt expires): %d ms from the start of the case", *d.Expires)})
	}
	var approvers []string
	for _, s := range d.Signoffs {
		approvers = append(approvers, s.String())
	}
	if approvers != nil {
		lines = append(lines, core.Line{Text: strings.TrimSpace("(approved by): " + strings.Join(approvers, ", ") + " " + d.Evidence)})
	}
	return slices.Concat(lines, describe("(receipt) ", d.Before), describe("(after signing) ", d.After))
}
