package explain_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/cli/explain"
	"github.com/gtp-conform/gtp-conform/internal/e2e/testenv"
	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
)

// The RFC's own messages, written out as text, get the RFC's verdicts and bases.
func TestCorpusRFC9421Examples(t *testing.T) {
	text, err := os.ReadFile(testenv.Corpus(t, "rfc9421", "examples.json"))
	require.NoError(t, err)
	var file struct {
		Keys map[string]struct {
			PEM    string `json:"public_pem"`
			Secret []byte `json:"secret_base64"`
		}
		Cases []struct {
			ID, Kind, Expect, KeyID string
			Now                     int64
			Base                    string `json:"signature_base"`
			Message                 struct {
				Method, Scheme, Target, Body string
				Status                       int
				Headers                      [][2]string
				Request                      json.RawMessage
			}
		}
	}
	require.NoError(t, json.Unmarshal(text, &file))

	checked := 0
	for _, c := range file.Cases {
		m := c.Message
		if c.Kind != "signature" || m.Request != nil {
			continue
		}
		lines := []string{m.Method + " " + m.Target + " HTTP/1.1"}
		if m.Status != 0 {
			lines[0] = fmt.Sprintf("HTTP/1.1 %d", m.Status)
		}
		for _, header := range m.Headers {
			lines = append(lines, header[0]+": "+header[1])
		}
		key := file.Keys[c.KeyID]
		if key.Secret != nil {
			key.PEM = `{"kty":"oct","k":"` + base64.RawURLEncoding.EncodeToString(key.Secret) + `"}`
		}
		keys, err := forge.ParseKeys(c.KeyID, []byte(key.PEM))
		require.NoError(t, err)

		want := map[string]explain.Outcome{"valid": explain.Sound, "invalid": explain.Stopped}[c.Expect]
		shown := explained(t, strings.Join(lines, "\r\n")+"\r\n\r\n"+m.Body, explain.Options{Scheme: m.Scheme, Given: suite.Given{Keys: keys, At: time.Unix(c.Now, 0)}}, want)
		assert.Contains(t, shown, strings.ReplaceAll(c.Base, "\n", "\n  "), c.ID)
		checked++
	}
	assert.Positive(t, checked)
}
