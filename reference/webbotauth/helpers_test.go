package webbotauth_test

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/reference/webbotauth"
)

const agentURL = "https://agent.example"

var (
	epoch    = time.Unix(1800000000, 0)
	agentKey = seededKey(1)
	otherKey = seededKey(2)
)

func frozen() time.Time { return epoch }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func seededKey(seed byte) httpsig.Key {
	return must(httpsig.NewKey("", ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, ed25519.SeedSize))))
}

func request() *httpsig.Message {
	return &httpsig.Message{Method: "GET", Target: "https://shop.example/items?sku=42"}
}

func signerConfig() webbotauth.SignerConfig {
	return webbotauth.SignerConfig{Key: agentKey, Agent: agentURL, Now: frozen}
}

// signed returns m after a signer with that configuration has signed it.
func signed(t testing.TB, c webbotauth.SignerConfig, m *httpsig.Message) *httpsig.Message {
	t.Helper()
	require.NoError(t, must(webbotauth.NewSigner(c)).Sign(m))
	return m
}

func config(policy webbotauth.Policy) webbotauth.Config {
	return webbotauth.Config{Policy: policy, Now: frozen, Keys: must(webbotauth.NewAgents(map[string]*webbotauth.KeySet{
		agentURL:                must(webbotauth.NewKeySet(agentKey)),
		"https://other.example": must(webbotauth.NewKeySet(otherKey)),
	}))}
}

func newVerifier(policy webbotauth.Policy) *webbotauth.Verifier {
	return must(webbotauth.NewVerifier(config(policy)))
}

// valid is the text of a good signature: its agent field, then its input.
const valid = `sig1="https://agent.example" | ("@method" "@target-uri" "signature-agent";key="sig1")` +
	`;created=1800000000;expires=1800000060;keyid="KEYID";alg="ed25519";nonce="n";tag="web-bot-auth"`

// sign signs valid after replacing each old text in edits with the new one after it.
func sign(t testing.TB, m *httpsig.Message, label string, key httpsig.Key, edits ...string) *httpsig.Message {
	t.Helper()
	text := valid
	for i := 0; i < len(edits); i += 2 {
		require.Contains(t, text, edits[i])
		text = strings.ReplaceAll(text, edits[i], edits[i+1])
	}
	agent, input, _ := strings.Cut(strings.ReplaceAll(text, "KEYID", must(webbotauth.Thumbprint(key))), " | ")
	if agent != "" {
		m.Header.Add(webbotauth.FieldAgent, agent)
	}
	// Where RFC 9421 gives no base, any signature will do.
	parsed, _ := httpsig.ParseInput(input)
	base, _ := httpsig.Base(m, parsed, nil)
	m.Header.Add(httpsig.FieldSignatureInput, label+"="+input)
	m.Header.Add(httpsig.FieldSignature, label+"=:"+base64.StdEncoding.EncodeToString(must(key.Sign(base)))+":")
	return m
}
