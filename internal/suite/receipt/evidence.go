package receipt

import (
	"cmp"
	"crypto/ed25519"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/gtp-conform/gtp-conform/reference/receipt/receipttest"
)

// signoffRecipe is one person's approval.
type signoffRecipe struct {
	// By names a fixture key.
	By string `json:"by"`
	// Flaw is one of the keys of flaws.
	Flaw string `json:"flaw,omitempty"`
	// Role and Earlier, if set, are stated beside the signature. Earlier is in seconds before the receipt was created.
	Role    string `json:"role,omitempty"`
	Earlier int    `json:"earlier,omitempty"`
}

func (s signoffRecipe) String() string {
	text := strings.TrimSpace(s.By + " " + s.Flaw)
	if s.Role != "" {
		text += " as " + s.Role
	}
	if s.Earlier != 0 {
		text += fmt.Sprintf(" %d s earlier", s.Earlier)
	}
	return text
}

// ceremony is a WebAuthn ceremony, and the name of the key that will sign it, unless the RSA key will.
type ceremony struct {
	receipttest.Ceremony
	key string
	rsa bool
}

func clientSays(name string, value any) func(*ceremony) {
	return func(c *ceremony) { c.ClientData[name] = value }
}

// byStranger is the one flaw that a software key can have too.
const byStranger = "with a stranger's key"

// flaws holds the ways in which a ceremony can differ from the plain one, by the phrase for each.
var flaws = map[string]func(*ceremony){
	"":                           func(*ceremony) {},
	"with a synced passkey":      func(c *ceremony) { c.Flags |= 0x18; c.ClientData["crossOrigin"], c.ClientData["hint"] = false, "new" },
	"without being present":      func(c *ceremony) { c.Flags = receipttest.UserVerified },
	"without being verified":     func(c *ceremony) { c.Flags = receipttest.UserPresent },
	"for another relying party":  func(c *ceremony) { c.RPID = "example.com" },
	"with the key of ana":        func(c *ceremony) { c.key = "ana" },
	byStranger:                   func(c *ceremony) { c.key = "stranger" },
	"with the RSA key":           func(c *ceremony) { c.rsa = true },
	"for no relying party":       func(c *ceremony) { c.RPID = "" },
	"with its counter cut short": func(c *ceremony) { c.Counter = c.Counter[1:] },
	"on no origin":               clientSays("origin", ""),
	"in a registration":          clientSays("type", "webauthn.create"),
	"on a look-alike origin":     clientSays("origin", "https://"+site+".evil.example"),
	"on a subdomain":             clientSays("origin", "https://uploads."+site),
	"over plain HTTP":            clientSays("origin", "http://"+site),
	"in another site's frame":    clientSays("crossOrigin", true),
	"for another challenge":      clientSays("challenge", receipttest.Encode(make([]byte, sha256.Size))),
}

func (d *draft) assert(s signoffRecipe, context object) (object, error) {
	flaw, known := flaws[s.Flaw]
	if !known {
		return nil, fmt.Errorf("nobody can sign %q", s.Flaw)
	}
	c := ceremony{Ceremony: receipttest.NewCeremony(site, context), key: s.By}
	flaw(&c)
	if c.rsa {
		return c.Assert(rsaAuthenticator(d.keys)), nil
	}
	return c.Assert(authenticator(d.keys, c.key)), nil
}

// evidence holds the forms that signoffs can take, by the phrase for each.
var evidence = map[string]func(*draft) error{
	"":                   func(d *draft) error { return d.addProof(d.payload, d.payload["claim"], d.payload["receipt_id"]) },
	"beside the payload": func(d *draft) error { return d.addProof(d.document, d.payload["claim"], d.payload["receipt_id"]) },
	"for another receipt": func(d *draft) error {
		return d.addProof(d.payload, d.payload["claim"], d.id+"-other")
	},
	"for another action": func(d *draft) error {
		return d.addProof(d.payload, object{"action_type": d.Family, "outcome": "allow"}, d.payload["receipt_id"])
	},
	"in an embedded signoff":                    embed("decision", "approved"),
	"in an embedded signoff that denies":        embed("decision", "denied"),
	"in an embedded signoff that has expired":   embed("expires_at", receipttest.Instant(time.Unix(0, 0))),
	"in an embedded signoff for another action": embed("action_hash", receipttest.Hash("another")),
	"in an embedded signoff that names ben":     embed("approver", "ben"),
}

func (d *draft) addProof(to object, claim, id any) error {
	context := receipttest.ProofContext(claim, id)
	signoffs := make([]object, len(d.Signoffs))
	for i, s := range d.Signoffs {
		// Every signoff calls itself class A. Only the enrolment can say so.
		signoffs[i] = object{"approver_key_id": s.By, "key_class": "A"}
		if s.Role != "" {
			signoffs[i]["role"] = s.Role
		}
		if s.Earlier != 0 {
			signoffs[i]["signed_at"] = receipttest.Instant(d.created.Add(-time.Duration(s.Earlier) * time.Second))
		}
		if s.By == softwareKey {
			digest := sha256.Sum256(receipttest.Canonical(context))
			signer := s.By
			if s.Flaw == byStranger {
				signer = "stranger"
			}
			signoffs[i]["signature"] = receipttest.Encode(ed25519.Sign(d.keys.Private(signer), digest[:]))
			continue
		}
		var err error
		if signoffs[i]["webauthn"], err = d.assert(s, context); err != nil {
			return err
		}
	}
	to["assurance_proof"] = object{"@version": "EP-ASSURANCE-PROOF-v1", "context_hash": receipttest.Hash(context), "signoffs": signoffs}
	return nil
}

// embed makes the first signoff an embedded one, whose context has a given member.
func embed(name, value string) func(*draft) error {
	return func(d *draft) error {
		claim, isObject := d.payload["claim"].(object)
		if !isObject {
			return fmt.Errorf("a signoff cannot be embedded beside the claim %v", d.payload["claim"])
		}
		s := d.Signoffs[0]
		source := cmp.Or[any](claim["source_receipt_action_hash"], receipttest.Hash(d.action))
		claim["approver"] = cmp.Or[any](claim["approver"], holders[s.By])
		claim["source_receipt_action_hash"] = source
		context := object{"approver": holders[s.By], "action_hash": source, "nonce": d.id, "decision": "approved"}
		context[name] = value
		assertion, err := d.assert(s, context)
		d.payload["approver_key_id"] = s.By
		d.payload["signoff"] = object{"context": context, "webauthn": assertion}
		return err
	}
}
