package receipt

import (
	"crypto"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/gtp"
	"github.com/gtp-conform/gtp-conform/internal/suite/receipt/guardscript"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	ref "github.com/gtp-conform/gtp-conform/reference/receipt"
	"github.com/gtp-conform/gtp-conform/reference/receipt/receipttest"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// A Fixture is the set-up as a target is given it.
type Fixture struct {
	// Suite tells an MCP server that can serve several suites which one this is.
	Suite string             `json:"suite,omitempty"`
	Guard guardscript.Config `json:"guard"`
	// Gateway, if set, replaces the guard's classification with an activation's.
	Gateway *gatewayFixture `json:"gateway,omitempty"`
	// Tools are those that an MCP server offers behind the guard. Each echoes its arguments.
	Tools []string `json:"tools,omitempty"`
	// GTP is the substrate for an MCP server that offers [heldTool].
	GTP json.RawMessage `json:"gtp,omitempty"`
}

// gatewayFixture is a signed activation and what its gateway pins.
type gatewayFixture struct {
	activateInput
	Pins          ref.Pins `json:"pins"`
	ReadOnlyTools []string `json:"readOnlyTools"`
}

// The two tools that an MCP server may offer beside a fixture's Tools.
const (
	// ledgerTool answers {"entries": [...]}, and is not guarded.
	ledgerTool = "read_ledger"
	// heldTool stands behind GTP, which holds every call of it for the guard to release.
	heldTool = "refund.send"
)

const site = "tools.example.com"

var annotations = map[string]guardscript.Annotation{
	"pay":    {Irreversible: new(true), Action: "payment.release"},
	"repay":  {Irreversible: new(true), Action: "payment.release"},
	"wire":   {Irreversible: new(true), Action: "payment.wire", Tier: ref.ClassA},
	"deploy": {Irreversible: new(true), Action: "deploy.production", Tier: ref.Quorum},
	"search": {Irreversible: new(false)},
	"purge":  {Hints: ref.Hints{Destructive: true}},
	"peek":   {Hints: ref.Hints{ReadOnly: true}},
	"muddle": {Hints: ref.Hints{Destructive: true, ReadOnly: true}},
}

// unlistedTool has no annotation.
const unlistedTool = "mystery"

// holders says whose each enrolled key is. Any other name is a key that nobody enrolled.
var holders = map[string]string{
	"ana": "ana", "ana-spare": "ana", "ben": "ben", "cho": "cho", "dev": "dev", softwareKey: "ben",
}

// softwareKey is the one enrolled key that is not in an authenticator.
const softwareKey = "ben-software"

var quorum = ref.QuorumPolicy{Mode: "threshold", Required: 2, Approvers: []ref.Seat{
	{Role: "controller", Approver: "ana"}, {Role: "treasurer", Approver: "ben"}, {Role: "auditor", Approver: "cho"},
}}

// authenticator returns the WebAuthn key of that name.
func authenticator(keys *core.Keys, name string) crypto.Signer {
	return forge.DeriveKey(keys, "authenticator "+name, httpsig.ECDSAP256).Private
}

func encode(key crypto.PublicKey) string {
	text, _ := ref.EncodeKey(key) // it knows both kinds
	return text
}

// issuers returns the keys that a fixture trusts.
func issuers(keys *core.Keys) []string {
	return []string{encode(keys.Public("issuer")), encode(keys.Public("issuer-spare"))}
}

func plainGuard(keys *core.Keys) guardscript.Config {
	approvers := map[string]ref.Approver{}
	for name, holder := range holders {
		approvers[name] = ref.Approver{ID: holder, Class: "A", PublicKey: encode(authenticator(keys, name).Public())}
	}
	approvers[softwareKey] = ref.Approver{ID: holders[softwareKey], Class: "B", PublicKey: encode(keys.Public(softwareKey))}
	return guardscript.Config{Annotations: annotations, Verify: guardscript.VerifyOpts{
		TrustedKeys: issuers(keys), MaxAgeSec: new(900), AllowedOutcomes: []string{"allow", "allow_with_signoff"},
		Tier: ref.Software, ApproverKeys: approvers, RPID: site, AllowedOrigins: []string{"https://" + site}, QuorumPolicy: &quorum,
	}}
}

// caseSetup says how a fixture differs from the plain one.
type caseSetup struct {
	Gateway bool `json:"gateway,omitempty"`
	Live    bool `json:"live,omitempty"`
	// Activation is the gateway's.
	Activation activationRecipe `json:"activation,omitzero"`
	// Edits may hold {issuer}, {ana} and {rsa}, which stand for those public keys.
	Edits []memberEdit `json:"edits,omitempty"`
}

func render(c *suite.Context) (text json.RawMessage, err error) {
	setup, err := suite.SetupOf[caseSetup](c)
	if err != nil {
		return nil, err
	}
	fixture := Fixture{Guard: plainGuard(c.Keys)}
	if setup.Gateway {
		if fixture.Gateway, err = gateway(c, setup.Activation); err != nil {
			return nil, err
		}
		fixture.Guard.Annotations = nil
	}
	if setup.Live {
		fixture.Guard.Live = &plainLiveGuard
	}
	if c.Carrier == core.MCP {
		fixture.Suite = Name
		fixture.Tools = append(slices.Sorted(maps.Keys(annotations)), unlistedTool)
		if fixture.GTP, err = gtp.CallsSuite().Render(&suite.Context{Env: c.Env}); err != nil {
			return nil, err
		}
	}
	keys := forge.Values{"issuer": fixture.Guard.Verify.TrustedKeys[0], "ana": fixture.Guard.Verify.ApproverKeys["ana"].PublicKey}
	if slices.ContainsFunc(setup.Edits, func(e memberEdit) bool { return strings.Contains(e.Value, "{rsa}") }) { // it is slow to make
		keys["rsa"] = encode(rsaAuthenticator(c.Keys).Public())
	}
	return edited(fixture, setup.Edits, keys)
}

// The plan of a gateway is in force for planLife either side of the start of a
// case, and gives receipts for "wire" a shorter life than the guard does.
const (
	planLife      = time.Hour
	planMaxAgeSec = 60
)

func plan(start time.Time) object {
	wire := receipttest.Action("wire", annotations["wire"].Action, string(ref.ClassA))
	wire["max_age_sec"] = planMaxAgeSec
	deploy := receipttest.Action("deploy", annotations["deploy"].Action, string(ref.Quorum))
	return receipttest.Activation(start.Add(-planLife), start.Add(planLife), wire, deploy)
}

func gateway(c *suite.Context, activation activationRecipe) (*gatewayFixture, error) {
	input, err := activation.input(c)
	return &gatewayFixture{input, ref.Pins{
		Digest: receipttest.Hash(input.Artifact), OwnerID: receipttest.OwnerID, OwnerKeyID: receipttest.OwnerKeyID,
		TenantID: receipttest.TenantID, GatewayID: receipttest.GatewayID,
	}, []string{"search"}}, err
}
