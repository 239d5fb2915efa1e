package forge_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
)

// request gives every mistake something to get wrong.
var request = forge.NewRequest("POST", "https://Shop.example:8443/a%20b/../c?q=x+y%7E&r=%41",
	forge.Field{Name: "Accept", Value: " a "}, forge.Field{Name: "accept", Value: "b"}, forge.Field{Name: "Priority", Value: "u=1,   i"})

const everything = `"@method" "@target-uri" "@authority" "@scheme" "@request-target" "@path" "@query" "@query-param";name="q" ` +
	`"accept" "accept";bs "priority";sf "priority";key="u"`

func sign(t *testing.T, key forge.Key, mistake string) forge.Signature {
	s := forge.Signature{Label: "sig1", Key: key, Covers: everything, Params: `;created=1;keyid="a"`, Mistake: mistake}
	require.NoError(t, s.Sign(&request), mistake)
	return s
}

func verifies(s forge.Signature) bool {
	m := request
	m.Headers = slices.Concat(m.Headers, forge.SignatureFields(s))
	signatures, err := httpsig.Signatures(m.Parsed())
	return err == nil && signatures[0].Verify(m.Parsed(), s.Key.Parsed(), httpsig.FieldTypes{"priority": httpsig.Dictionary}) == nil
}

func TestTheReferenceAcceptsASignatureWithNoMistake(t *testing.T) {
	for _, key := range everyKey() {
		assert.True(t, verifies(sign(t, key, "")), key.Alg)
	}
}

func TestAComponentWithNoValueGetsTheCarelessOne(t *testing.T) {
	lines, err := request.Lines(`"absent" "@status" "priority";key="absent" "@method";req`)
	require.NoError(t, err)
	assert.Equal(t, []string{`"absent": `, `"@status": `, `"priority";key="absent": u=1,   i`, `"@method";req: POST`}, lines)

	for _, broken := range []string{`"open`, `"a"), ("b"`} {
		_, err = request.Lines(broken)
		assert.ErrorContains(t, err, "not a list of components")
	}
}

// The fuzzer's oracles take this for granted.
func TestAForgeryNeverVerifies(t *testing.T) {
	for _, key := range everyKey() {
		for _, name := range forge.Forgeries.Names() {
			assert.False(t, verifies(sign(t, key, name)), "%s: %s", key.Alg, name)
		}
	}
}

func TestASpellingNamesOneMistake(t *testing.T) {
	for _, mistake := range forge.RFC9421 {
		for _, spelling := range append([]string{mistake.Name}, mistake.Also...) {
			found, err := forge.RFC9421.Find(spelling)
			require.NoError(t, err)
			assert.Equal(t, mistake.Name, found.Name)
		}
	}
	_, err := forge.RFC9421.Find("sneezes")
	assert.ErrorContains(t, err, "choose from signs other bytes; ")
}
