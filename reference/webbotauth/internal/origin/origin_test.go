package origin_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/reference/webbotauth/internal/origin"
)

func TestParseGivesOneSpelling(t *testing.T) {
	for text, want := range map[string]string{
		"HTTPS://Agent.Example:443/": "https://agent.example",
		"https://agent.example:80":   "https://agent.example:80",
		"http://agent.example:80":    "http://agent.example",
		"http://localhost:08080":     "http://localhost:8080",
		"https://[::1]:8443":         "https://[::1]:8443",
		"https://[::1]":              "https://[::1]",
		"https://1.a-b.0xg":          "https://1.a-b.0xg",
		"http://127.0.0.1":           "http://127.0.0.1",
	} {
		got, err := origin.Parse(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got.String())
	}
}

func TestParseRefusesWhatParsersDisagreeOn(t *testing.T) {
	for _, text := range []string{
		"", "agent.example", "ftp://agent.example", "https://", "https://agent.example.", "https://a..example",
		"https://user@agent.example", `https://agent.example\@other.example`, "https://agent%2Eexample",
		"https://agent.example:", "https://agent.example:0", "https://agent.example:65536", "https://agent.example:+1",
		"https://agent.example/a", "https://agent.example?", "https://agent.example#", "https://\u212Aey.example",
		"https://0x7f.1", "https://2130706433", "https://127.1", "https://127.0.0.01", "https://::1", "https://[::1",
		"https://[127.0.0.1]", "https://[::1%25lo]", "https://-a.example", "https://a-.example", "https://a.0x", "https://a_b.example",
		"https://" + strings.Repeat("a", 64) + ".example", "https://" + strings.Repeat("a.", 127) + "a",
	} {
		_, err := origin.Parse(text)
		assert.Error(t, err, text)
	}
}

func TestValidTarget(t *testing.T) {
	for target, want := range map[string]bool{
		"": true, "//a/%2f%2F?b[]=~!$&'()*+,;:@": true,
		"/%": false, "/%2": false, "/%2g": false, "/%20 a": false, "/a#b": false, `/a\b`: false, "/é": false,
	} {
		assert.Equal(t, want, origin.ValidTarget(target), target)
	}
}
