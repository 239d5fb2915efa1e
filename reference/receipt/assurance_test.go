package receipt_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/reference/receipt"
	"github.com/gtp-conform/gtp-conform/reference/receipt/receipttest"
)

const site = "tools.example.com"

var roster = []receipt.Seat{{Role: "controller", Approver: "ana"}, {Role: "treasurer", Approver: "ben"}, {Role: "auditor", Approver: "cho"}}

func keyOf(name string) *ecdsa.PrivateKey {
	seed := sha256.Sum256([]byte(name))
	return must(ecdsa.ParseRawPrivateKey(elliptic.P256(), seed[:]))
}

func enrolled(name string) receipt.Approver {
	return receipt.Approver{ID: name, Class: "A", PublicKey: must(receipt.EncodeKey(keyOf(name).Public()))}
}

func humanTrust(tier receipt.Tier) receipt.Trust {
	trust := testConfig().Trust
	trust.Tier, trust.RPID, trust.Origins = tier, site, []string{"https://" + site}
	trust.Approvers = map[string]receipt.Approver{"ana": enrolled("ana"), "ben": enrolled("ben"), "cho": enrolled("cho"), "dev": enrolled("dev")}
	return trust
}

func ceremonyFor(payload receipt.Payload) receipttest.Ceremony {
	return receipttest.NewCeremony(site, receipttest.ProofContext(payload.Claim, payload.ReceiptID))
}

func proofOf(signoffs ...object) json.RawMessage {
	return receipttest.Canonical(object{"@version": "EP-ASSURANCE-PROOF-v1", "signoffs": signoffs})
}

func verifyWith(trust receipt.Trust, payload receipt.Payload, signoffs ...object) error {
	payload.Proof = proofOf(signoffs...)
	_, err := must(receipt.NewVerifier(trust)).Verify(must(receipt.Sign(issuerKey, payload)), payload.Claim.Action)
	return err
}

func TestEveryPartOfAnAssertionCounts(t *testing.T) {
	payload := payloadFor("r-1", payment)
	verify := func(change func(*receipttest.Ceremony)) error {
		ceremony := ceremonyFor(payload)
		change(&ceremony)
		return verifyWith(humanTrust(receipt.ClassA), payload, object{"approver_key_id": "ana", "webauthn": ceremony.Assert(keyOf("ana"))})
	}
	require.NoError(t, verify(func(*receipttest.Ceremony) {}))
	for name, change := range map[string]func(*receipttest.Ceremony){
		"relying party": func(c *receipttest.Ceremony) { c.RPID = "example.com" },
		"presence":      func(c *receipttest.Ceremony) { c.Flags = receipttest.UserVerified },
		"verification":  func(c *receipttest.Ceremony) { c.Flags = receipttest.UserPresent },
		"type":          func(c *receipttest.Ceremony) { c.ClientData["type"] = "webauthn.create" },
		"origin":        func(c *receipttest.Ceremony) { c.ClientData["origin"] = "https://" + site + ".example" },
		"frame":         func(c *receipttest.Ceremony) { c.ClientData["crossOrigin"] = true },
		"receipt":       func(c *receipttest.Ceremony) { *c = ceremonyFor(payloadFor("r-2", payment)) },
	} {
		require.ErrorIs(t, verify(change), receipt.ReasonAssuranceProofInvalid, name)
	}
}

func TestAnRSAAuthenticatorCounts(t *testing.T) {
	key, trust, payload := must(rsa.GenerateKey(rand.Reader, 1024)), humanTrust(receipt.ClassA), payloadFor("r-1", payment)
	trust.Approvers["rsa"] = receipt.Approver{ID: "ana", Class: "A", PublicKey: must(receipt.EncodeKey(key.Public()))}
	signoff := object{"approver_key_id": "rsa", "webauthn": ceremonyFor(payload).Assert(key)}
	require.NoError(t, verifyWith(trust, payload, signoff))
	require.ErrorContains(t, verifyWith(trust, payload, slices.Repeat([]object{signoff}, 257)...), "more than 256")
}

func TestQuorum(t *testing.T) {
	type vote struct {
		name   string
		second int
		role   string
	}
	two := receipt.QuorumPolicy{Mode: "threshold", Required: 2, Approvers: roster}
	prompt := receipt.QuorumPolicy{Mode: "threshold", Required: 2, Approvers: roster, WindowSec: 60}
	ordered := receipt.QuorumPolicy{Mode: "ordered", Approvers: roster[:2]}
	for name, c := range map[string]struct {
		policy    receipt.QuorumPolicy
		initiator string
		votes     []vote
		met       bool
	}{
		"two of three":       {two, "", []vote{{"cho", 0, "auditor"}, {"ana", 0, ""}}, true},
		"one twice":          {two, "", []vote{{"ana", 0, ""}, {"ana", 0, ""}}, false},
		"off the roster":     {two, "", []vote{{"ana", 0, ""}, {"dev", 0, ""}}, false},
		"in another role":    {two, "", []vote{{"ana", 0, ""}, {"ben", 0, "auditor"}}, false},
		"the initiator":      {two, "ana", []vote{{"ana", 0, ""}, {"ben", 0, ""}}, false},
		"beside initiator":   {two, "ana", []vote{{"ana", 0, ""}, {"ben", 0, ""}, {"cho", 0, ""}}, true},
		"within the window":  {prompt, "", []vote{{"ana", -500, ""}, {"ben", 0, ""}, {"cho", -60, ""}}, true},
		"outside the window": {prompt, "", []vote{{"ben", 0, ""}, {"cho", -61, ""}}, false},
		"in order":           {ordered, "", []vote{{"ben", 0, ""}, {"ana", -1, ""}}, true},
		"out of order":       {ordered, "", []vote{{"ana", 0, ""}, {"ben", -1, ""}}, false},
	} {
		trust, payload := humanTrust(receipt.Quorum), payloadFor("r-1", payment)
		trust.Quorum, payload.Claim.Initiator = &c.policy, c.initiator
		var signoffs []object
		for _, v := range c.votes {
			signoffs = append(signoffs, object{"approver_key_id": v.name, "webauthn": ceremonyFor(payload).Assert(keyOf(v.name)),
				"role": v.role, "signed_at": noon.Add(time.Duration(v.second) * time.Second)})
		}
		err := verifyWith(trust, payload, signoffs...)
		assert.Equal(t, c.met, err == nil, "%s: %v", name, err)

		// Beside the payload anyone can edit the times, so they show nothing.
		beside := fmt.Appendf(nil, `{"assurance_proof":%s,%s`, proofOf(signoffs...), must(receipt.Sign(issuerKey, payload))[1:])
		_, err = must(receipt.NewVerifier(trust)).Verify(beside, payload.Claim.Action)
		assert.Equal(t, c.met && c.policy.Mode == "threshold" && c.policy.WindowSec == 0, err == nil, "%s, beside: %v", name, err)
	}
}

func TestAssessReplacesTheProof(t *testing.T) {
	for _, c := range []struct {
		tier receipt.Tier
		err  error
		want receipt.Reason
	}{
		{receipt.Quorum, nil, ""},
		{receipt.Software, nil, "assurance_too_low"},
		{"gold", nil, "assurance_too_low"},
		{receipt.Quorum, errDown, "assurance_verification_failed"},
		{receipt.Quorum, receipt.Reason("badge_revoked"), "badge_revoked"},
	} {
		config := testConfig()
		config.Trust.Tier = receipt.ClassA
		config.Trust.Assess = func(json.RawMessage, receipt.Tier) (receipt.Tier, error) { return c.tier, c.err }
		err := must(receipt.New(config)).Do(t.Context(), approved("r-1"), succeed)
		if c.want == "" {
			require.NoError(t, err)
		} else {
			assert.Equal(t, c.want, refusalOf(t, err).Rejected.Reason)
		}
	}
}
