package gtp_test

import (
	"crypto/ed25519"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/reference/gtp"
)

var substrateText = fmt.Sprintf(`{
"keyRegistry": {"k1": {"publicKey": %q, "driverId": "clerk", "driverType": "agent"}},
"sessions": {"open": {"sessionMask": 2, "trustByDriver": {"clerk": 2.0}, "sealedBudgetLeft": 5}},
"catalog": {"stock.read": {"bit": 1, "verb": "can_read", "reversibility": "reversible"}},
"level": "L1"
}`, forge.PublicPEM(clerk.Public().(ed25519.PublicKey)))

func pemBody(key ed25519.PublicKey) string { return strings.Split(forge.PublicPEM(key), "\n")[1] }

func TestSubstrateErrorsNameTheEntry(t *testing.T) {
	for _, c := range []struct{ good, bad, want string }{
		{`"sessionMask": 2`, `"sessionMask": -2`, `sessions["open"]: the mask -2 is not a whole non-negative number`},
		{`"sessionMask": 2`, `"sessionMask": "+2"`, `sessions["open"]: the mask "+2"`},
		{`"sessionMask": 2`, `"sessionMask": 1e30`, `sessions["open"]: the mask 1e30`},
		{`"sessionMask": 2`, `"sessionMask": ` + strings.Repeat("9", 70000), `sessions["open"]: a mask has more than 65536 digits`},
		{`"sessionMask": 2,`, ``, `sessions["open"]: sessionMask is missing`},
		{`2.0`, `2.5`, `sessions["open"]: the mask 2.5`},
		{`: 5`, `: "5"`, `sessions["open"]: sealedBudgetLeft is "5", not a number`},
		{`BEGIN PUBLIC`, `BEGIN SECRET`, `keyRegistry["k1"]: publicKey is not a PEM block`},
		{`"driverId": "clerk"`, `"driverId": 7`, `keyRegistry["k1"]: driverId cannot be a JSON number`},
		{`"bit": 1,`, ``, `catalog["stock.read"]: bit is missing or negative`},
		{`can_read`, `read`, `catalog["stock.read"]: verb is "read"`},
		{`"reversible"`, `"final"`, `catalog["stock.read"]: reversibility is "final"`},
		{`"catalog"`, `"catalogue"`, `catalog is missing`},
		{`"reversible"`, `""`, `catalog["stock.read"]: reversibility is ""`},
		{`"reversibility"`, `"reversability"`, `catalog["stock.read"]: "reversability" is not known: did you mean "reversibility"?`},
		{`"verb"`, `"Reversibility": "irreversible", "verb"`, `catalog["stock.read"]: "Reversibility" is not known`},
		{`"catalog": {`, `"catalog": {"stock.read": {"bit": 1, "verb": "can_act"}, `, `catalog: "stock.read" is given twice`},
		{`"sealedBudgetLeft"`, `"budgetLeft"`, `sessions["open"]: "budgetLeft" is not known: did you mean "sealedBudgetLeft"?`},
		{`2.0`, `2, "clerk": 6`, `sessions["open"]: trustByDriver: "clerk" is given twice`},
		{`2.0`, `2, "parentMask": 0`, `sessions["open"]: trustByDriver: "parentMask" is in the wrong object`},
		{`"driverId"`, `"driverID"`, `keyRegistry["k1"]: "driverID" is not known`},
		{`"level": "L1"`, `"level": "L1", "level": "L0"`, `"level" is given twice`},
		{pemBody(clerk.Public().(ed25519.PublicKey)), pemBody(make([]byte, 32)), `keyRegistry["k1"]: publicKey is unusable`},
		{`"L1"`, `"l0"`, `level is "l0", not one of L0 to L4`},
		{`"level": "L1"`, `"windowMs": -1`, `windowMs is -1`},
		{`"level": "L1"`, `"level": "L1",`, `not JSON, at line 6`},
	} {
		_, err := gtp.ParseSubstrate([]byte(strings.Replace(substrateText, c.good, c.bad, 1)))
		require.ErrorContains(t, err, c.want)
	}
}

func TestWindowOfZeroIsNotTheDefault(t *testing.T) {
	created := time.Unix(1798880400, 0)
	punctual := signer
	punctual.Clock = func() time.Time { return created }
	for late, want := range map[int64]gtp.Step{0: gtp.StepPassed, 1: gtp.StepFresh} {
		settings := fmt.Sprintf(`"windowMs": 0, "now": %d`, created.UnixMilli()+late)
		substrate, err := gtp.ParseSubstrate([]byte(strings.Replace(substrateText, `"level": "L1"`, settings, 1)))
		require.NoError(t, err)
		envelope, err := punctual.Sign(gtp.Envelope{Method: "GET", Path: "/", Fields: fieldsWith(nil)})
		require.NoError(t, err)
		assert.Equal(t, want, stepOf(t, &gtp.Verifier{Substrate: substrate}, envelope))
	}
}

func TestSubstrateFilesAsPeopleSaveThem(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(substrateText)
	require.NoError(t, err)
	for name, text := range map[string]string{
		"plain": substrateText, "utf-16": utf16,
		"bom and crlf": "\uFEFF" + strings.NewReplacer("\n", "\r\n", `\n`, `\r\n`).Replace(substrateText) + "\r\n\r\n",
	} {
		path := filepath.Join(t.TempDir(), "substrate.json")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		substrate, err := gtp.LoadSubstrate(path)
		require.NoError(t, err, name)
		assert.Equal(t, gtp.StepPassed, stepOf(t, &gtp.Verifier{Substrate: substrate}, signed(t, nil)), name)
	}
}
