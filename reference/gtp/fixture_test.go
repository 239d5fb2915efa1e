package gtp_test

import (
	"crypto/ed25519"
	"maps"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/reference/gtp"
)

// The rules themselves are tested by the conformance suite. These tests cover
// what it cannot see: the Go API, failing stores and limits.

var clerk = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))

func newVerifier() *gtp.Verifier {
	all := gtp.MaskOf(1, 4)
	return &gtp.Verifier{Substrate: gtp.Substrate{
		Keys:     map[string]gtp.Key{"k1": {Public: clerk.Public().(ed25519.PublicKey), DriverID: "clerk", DriverType: "agent"}},
		Sessions: gtp.Sessions{"open": {Mask: all, Trust: map[string]gtp.Mask{"clerk": all}}},
		Catalog: gtp.Catalog{
			"stock.read":  {Bit: 1, Verb: gtp.CanRead},
			"refund.send": {Bit: 4, Verb: gtp.CanAct, Reversibility: gtp.Irreversible},
		},
	}}
}

var signer = gtp.Signer{Key: clerk, KeyID: "k1"}

// fieldsWith returns the fields of a valid read, with some replaced.
func fieldsWith(changes map[string]string) map[string]string {
	fields := map[string]string{
		gtp.FieldDriver:     `type=agent; id="clerk"; keyid="k1"`,
		gtp.FieldSession:    `cred="open"`,
		gtp.FieldCapability: `slug="stock.read"; verb=can_read; bit=1`,
	}
	maps.Copy(fields, changes)
	return fields
}

func signed(t testing.TB, changes map[string]string) gtp.Envelope {
	t.Helper()
	e, err := signer.Sign(gtp.Envelope{Method: "POST", Path: "/turn", Fields: fieldsWith(changes)})
	require.NoError(t, err)
	return e
}
