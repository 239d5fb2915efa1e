package httpsig_test

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha512"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
)

var rsaKey = sync.OnceValue(func() *rsa.PrivateKey { return must(rsa.GenerateKey(rand.Reader, 2048)) })

func TestEveryAlgorithm(t *testing.T) {
	materials := map[httpsig.Algorithm]any{
		httpsig.RSAPSS:     rsaKey(),
		httpsig.RSAPKCS1:   rsaKey(),
		httpsig.HMACSHA256: bytes.Repeat([]byte("s"), 32),
		httpsig.ECDSAP256:  must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)),
		httpsig.ECDSAP384:  must(ecdsa.GenerateKey(elliptic.P384(), rand.Reader)),
		httpsig.Ed25519:    ed25519.NewKeyFromSeed(bytes.Repeat([]byte("s"), 32)),
	}
	base := []byte("base")
	for _, algorithm := range httpsig.Algorithms() {
		t.Run(string(algorithm), func(t *testing.T) {
			key := must(httpsig.NewKey(algorithm, materials[algorithm]))
			signature := must(key.Sign(base))
			assert.True(t, key.Verify(base, signature))
			assert.False(t, key.Verify([]byte("bass"), signature))
			assert.False(t, key.Verify(base, signature[:len(signature)-1]))
			assert.False(t, key.Verify(base, append(signature, 0)))
			assert.False(t, httpsig.Key{}.Verify(base, signature))
			assert.NotContains(t, fmt.Sprintf("%v", key), "115 115 115", "printing shows the secret")
			if algorithm == httpsig.HMACSHA256 {
				return
			}

			jwk := must(json.Marshal(must(key.JWK())))
			assert.True(t, must(httpsig.ParseJWK(algorithm, jwk)).Verify(base, signature))
			text := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(materials[algorithm]))})
			savedOnWindows := "\uFEFF" + strings.ReplaceAll(string(text), "\n", "\r\n")
			assert.True(t, must(httpsig.ParsePEM(algorithm, []byte(savedOnWindows))).Verify(base, signature))
		})
	}
}

func TestPSSSaltIs64Bytes(t *testing.T) {
	digest := sha512.Sum512(nil)
	for salt, want := range map[int]bool{32: false, 64: true, 190: false} {
		signature := must(rsa.SignPSS(rand.Reader, rsaKey(), crypto.SHA512, digest[:], &rsa.PSSOptions{SaltLength: salt}))
		assert.Equal(t, want, must(httpsig.NewKey(httpsig.RSAPSS, rsaKey())).Verify(nil, signature), salt)
	}
}

func TestUnsuitableKeys(t *testing.T) {
	failure := func(_ httpsig.Key, err error) error { return err }
	jwk := func(members string) error { return failure(httpsig.ParseJWK("", []byte("{"+members+"}"))) }
	const x = `"kty":"OKP","crv":"Ed25519","x":"11qYAYKxCrfVS_7TyWQHOg7hcvPapiMlrwIaaPcHURo`
	for want, err := range map[string]error{
		"needs an algorithm":   failure(httpsig.NewKey("", rsaKey())),
		`not "hmac-sha256"`:    failure(httpsig.NewKey(httpsig.HMACSHA256, testKey.Public())),
		"at least 32 bytes":    failure(httpsig.NewKey(httpsig.HMACSHA256, []byte("short"))),
		"P-256 or P-384":       failure(httpsig.NewKey("", must(ecdsa.GenerateKey(elliptic.P224(), rand.Reader)))),
		"has 64 bytes":         failure(httpsig.NewKey("", ed25519.PrivateKey{1})),
		"small order":          failure(httpsig.NewKey("", make(ed25519.PublicKey, ed25519.PublicKeySize))),
		"not a point":          failure(httpsig.NewKey("", append(ed25519.PublicKey{2}, make([]byte, 31)...))),
		"is encrypted":         failure(httpsig.ParsePEM("", pem.EncodeToMemory(&pem.Block{Type: "ENCRYPTED PRIVATE KEY"}))),
		"takes a string":       failure(httpsig.NewKey("", "key")),
		"not PEM":              failure(httpsig.ParsePEM("", []byte("key"))),
		`"CERTIFICATE"`:        failure(httpsig.ParsePEM("", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE"}))),
		"2048 to 8192 bits":    jwk(`"kty":"RSA","n":"AQAB","e":"AQAB"`),
		"has 32 bytes":         jwk(`"kty":"OKP","crv":"Ed25519","x":"AQAB"`),
		`crv "X25519"`:         jwk(`"kty":"OKP","crv":"X25519"`),
		"unpadded base64url":   jwk(x + `\n"`),
		"not the private key":  jwk(x + `","d":"` + strings.Repeat("A", 43) + `"`),
		"rules out signatures": jwk(x + `","use":"enc"`),
		`not "none"`:           jwk(x + `","alg":"none"`),
	} {
		assert.ErrorContains(t, err, want)
	}
}

// The key and its thumbprint are those of RFC 8037, appendix A.3.
func TestThumbprint(t *testing.T) {
	jwk := httpsig.JWK{Kty: "OKP", Crv: "Ed25519", X: "11qYAYKxCrfVS_7TyWQHOg7hcvPapiMlrwIaaPcHURo", Kid: "ignored"}
	assert.Equal(t, "kPrK_qmxVWaYVA9wwBF6Iuo3vVzz7TxHCTwXBygrS4k", must(jwk.Thumbprint()))
	_, err := httpsig.JWK{Kty: "EC", Crv: "P-256", X: jwk.X}.Thumbprint()
	require.Error(t, err)
}
