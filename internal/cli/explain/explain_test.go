package explain_test

import (
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/cli/explain"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	gtpsuite "github.com/gtp-conform/gtp-conform/internal/suite/gtp"
	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

func isInert(text string) bool {
	return !strings.ContainsFunc(text, func(c rune) bool { return c != '\n' && !unicode.IsPrint(c) })
}

// The checks that explain shows for a case must end in an answer that the case wants.
func TestEveryCaseIsExplained(t *testing.T) {
	all, err := runner.Select(runner.Filter{}, nil)
	require.NoError(t, err)
	for _, s := range all {
		for _, c := range s.Cases {
			e, err := explain.Case(t.Context(), s.Suite, c, "", core.Settings{})
			require.NoError(t, err, c.ID)
			text := e.String()
			assert.Contains(t, text, "\nWanted\n", c.ID)
			assert.True(t, isInert(text), c.ID)

			for i, message := range strings.Split(text, "\nMessage ")[1:] {
				if _, answer, judged := strings.Cut(message, "The reference answers "); judged {
					goesAhead := strings.HasPrefix(answer, "PASS") || strings.Contains(answer, "The level is L0")
					wants := c.Exchanges[i].Want
					assert.True(t, goesAhead == suite.Allows(wants, suite.Accepted) || len(wants) > 1, text)
				}
			}
		}
	}
}

func FuzzCapture(f *testing.F) {
	hostile := gtpsuite.Plainest()
	hostile.Path, hostile.Fields[gtp.FieldTurn] = "/\x1b[2J", "id=\u202e"
	f.Add(wire(f, hostile, core.Hook, gtp.Dialect{}))
	for _, carrier := range core.Carriers() {
		f.Add(wire(f, gtpsuite.Plainest(), carrier, gtp.Dialect{}))
	}
	f.Add(request(make([]byte, 64)))
	f.Add(`{"name":"\u001b[2J"}`)

	h := fields("Host", "a.example", "Content-Digest", "sha-256=:AAAA:", "Signature-Input", `s=("@authority");tag="web-bot-auth"`, "Signature", "s=:AAAA:")
	for _, text := range dumps(h) {
		f.Add(text)
	}
	f.Add("> GET / HTTP/2\n>\n< HTTP/2 200\n" + each(h, "< %s: %s\n", "") + "<\n" + `{"keys":[{"kty":"OKP"}]}`)
	f.Add("curl -XPUT $'http://a/\\x41' -d a " + each(h, "-H '%s: %s'", " "))

	o := plain(f)
	o.Keys = pemKey(f, suite.GoldenKeys.Public("k1"))
	f.Fuzz(func(t *testing.T, text string) {
		if e, err := capture(t, text, o); err == nil {
			assert.True(t, isInert(e.String()), "%q", e)
		}
	})
}
