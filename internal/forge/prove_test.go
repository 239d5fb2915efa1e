package forge_test

import (
	"crypto/ecdsa"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
)

// awkward holds requests that between them give every mistake something to get wrong.
var awkward = []forge.Message{
	request,
	forge.NewRequest("GET", "https://shop.example/", forge.Field{Name: "Accept", Value: `"A"`}),
	forge.NewRequest("GET", "https://shop.example:443/A//b/%7e%c3%A9/|/?"),
	forge.NewRequest("PUT", "https://shop.example/a/./b/?z=%20+&a=/%2F", forge.Field{Name: "Content-Type", Value: "text/plain;charset=x"}),
}

// A proof may name another mistake than the one that was made, but only one that gives the very same signature.
func TestEveryUsualMistakeIsProved(t *testing.T) {
	keys := everyKey()
	slices.SortStableFunc(keys, func(a, b forge.Key) int { return len(a.Alg) - len(b.Alg) }) // the quickest first
	for _, mistake := range forge.RFC9421.Usual() {
		shown := mistake.Milliseconds // which is in the message, and not in how it is signed
		for _, key := range keys {
			for _, m := range awkward {
				if shown && (mistake.Base != nil || mistake.Text != nil || m.Method != request.Method) {
					break
				}
				sign := func(mistake string) forge.Signature {
					s := forge.Signature{Label: "s", Key: key, Covers: everything + ` "content-type"`, Params: `;created=1;keyid="a"`, Mistake: mistake}
					require.NoError(t, s.Sign(&m))
					return s
				}
				wrong := sign(mistake.Name)
				_, isECDSA := key.Private.(*ecdsa.PrivateKey)
				if mistake.Milliseconds || wrong.Value == sign("").Value || mistake.Bytes != nil && !isECDSA {
					continue
				}
				base := wrong.Base()
				base.Message, shown = &m, true
				public := suite.PublicKey{Key: key.Parsed(), Secret: key.Secret}
				proof := forge.RFC9421.Prove(forge.Evidence{Bases: []forge.Base{base}, Signature: wrong.Value, Named: []suite.PublicKey{public}})
				require.NotNil(t, proof, "%s: %s", key.Alg, mistake.Name)
				if names := proof.Mistakes.Names(); names != nil && names[0] != mistake.Name && names[0] != "uses another salt length" {
					assert.Equal(t, wrong.Value, sign(names[0]).Value, "%s is taken for %q", mistake.Name, names)
				}
				assert.True(t, proof.Mistakes != nil || mistake.Name == "leaves out the padding", mistake.Name)
			}
		}
		assert.True(t, shown, "%s changes no signature", mistake.Name)
	}
}

func TestAForgeryHasNoProof(t *testing.T) {
	key := forge.DeriveKey(suite.GoldenKeys, "a", httpsig.Ed25519)
	s := sign(t, key, forge.OtherBytes)
	base := s.Base()
	base.Message = &request
	assert.Nil(t, forge.RFC9421.Prove(forge.Evidence{Bases: []forge.Base{base}, Signature: s.Value, Named: []suite.PublicKey{{Key: key.Parsed()}}}))
}
