package rfc9421_test

import (
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/testenv"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// deviations maps each fault that has been confirmed against the RFC to patterns for the
// cases that show it. The table in docs/rfc9421.md says the same for people.
type deviations map[string]string

const (
	repeatedComponent = "base/*-twice signing/twice"
	unknownParameter  = "base/unknown-parameter base/unknown-parameter-derived base/*-on-derived"
	wrongAlg          = "algorithms/alg-other algorithms/alg-unregistered algorithms/alg-empty algorithms/alg-uppercase algorithms/alg-jose"
	repeatedQueryName = "query-param/repeated-two-lines signing/repeated-query-name"
	parameterTypes    = "parameters/created-string parameters/created-decimal parameters/nonce-integer parameters/*-token"
	strayLabels       = "labels/repeated-value labels/repeated-input labels/spare-*"
	methodUppercased  = "derived/method-case derived/method-uppercased signing/method-case"
	targetRewritten   = "derived/query-apostrophe derived/path-dot-segments"
	originFormOnly    = "examples/2.2.5-absolute-form examples/2.2.5-authority-form"
	bareMark          = "corners/bare-mark-target corners/bare-mark-dropped"
	trailersIgnored   = "fields/tr-* signing/tr examples/2.1.4-expires labels/in-trailer"
)

func TestPeerYaronfHTTPSign(t *testing.T) {
	program := filepath.Join(t.TempDir(), "httpsign.exe")
	inInterop := func(args ...string) ([]byte, error) {
		command := exec.CommandContext(t.Context(), testenv.Need(t, "go"), args...)
		command.Dir = testenv.Path(t, "interop")
		return command.CombinedOutput()
	}
	if log, err := inInterop("list", "-deps", "./adapters/httpsign"); err != nil {
		testenv.Missing(t, "the modules in interop/go.mod are not available: "+string(log))
	}
	log, err := inInterop("build", "-buildvcs=false", "-o", program, "./adapters/httpsign")
	require.NoError(t, err, "%s", log)

	checkPeer(t, []string{program}, "", deviations{
		"repeated component":      repeatedComponent + " response/req-reordered-twice structured/key-twice*",
		"unknown parameter":       unknownParameter + " base/key-over-bs",
		"repeated query name":     repeatedQueryName,
		"PSS salt":                "algorithms/rsa-pss-salt-32 algorithms/rsa-pss-salt-190",
		"wrong alg":               wrongAlg,
		"@authority":              "derived/authority-case derived/authority-https-443 derived/authority-http-80 derived/authority-empty-port signing/authority",
		"empty @path":             "derived/path-empty",
		"@request-target":         originFormOnly + " derived/target-escapes derived/target-decoded signing/request-target",
		"bare question mark":      bareMark,
		"minus zero":              "corners/negative-zero*",
		"query parsing":           "derived/query-semicolon query-param/semicolon query-param/stray-percent corners/uncovered-semicolon",
		"@query-param escaping":   "query-param/punctuation query-param/asterisk",
		"host and trailer unseen": "derived/host-field examples/2.1-field-host examples/2.1.4-trailer",
		"not ASCII":               "*/non-ascii",
		"parameter types":         parameterTypes + " parameters/expires-string",
		"stray labels":            strayLabels,
		"all is a Dictionary":     "corners/unpadded-bytes structured/sf-list* structured/sf-item structured/sf-*-type structured/key-on-list",
		"15-digit Integer":        "structured/sf-long-integer",
		"flag with a value":       "structured/flag-with-value",
		"forbidden request":       "corners/no-host",
		"query not UTF-8":         "query-param/bad-utf-8*",
		"uncovered digest":        "policy/digest-member-uncovered policy/digest-trailer-wrong",
		"nonce escaped twice":     "signing/escaped-string",
	})
}

func TestPeerHTTPMessageSignatures(t *testing.T) {
	checkPeer(t, node(t, "http-message-signatures"), "", deviations{
		"repeated component":    repeatedComponent + " response/req-reordered-twice structured/key-twice*",
		"unknown parameter":     unknownParameter + " base/name-on-* signing/unknown-parameter",
		"uppercase names":       "fields/uppercase-name signing/uppercase-name base/uppercase-derived",
		"repeated query name":   repeatedQueryName,
		"PSS salt":              "algorithms/rsa-pss-salt-32 algorithms/rsa-pss-salt-190 signing/rsa-pss",
		"bare question mark":    bareMark,
		"bad, then good":        "policy/bad-then-good",
		"trailers":              trailersIgnored,
		"@request-target":       originFormOnly + " examples/2.2.5-asterisk-form",
		"@query-param escaping": "query-param/punctuation",
		"URL parsing":           targetRewritten,
		"@method":               methodUppercased,
		"whole Decimal":         "structured/*-whole-decimal structured/sf-decimal-as-integer corners/negative-zero* parameters/unknown-decimal",
		"not ASCII":             "*/non-ascii",
		"parameter types":       parameterTypes + " parameters/expires-string */token-name structured/key-token",
		"stray labels":          strayLabels,
		"guessed type":          "structured/sf-*-type structured/key-bare-parameters",
		"@signature-params":     "base/parameters-listed",
		"flag with a value":     "structured/flag-with-value",
		"forbidden request":     "corners/path-in-host fields/delete",
		"signs a wrong alg":     "signing/other-algorithm",
		"loose policy":          "policy/ageless policy/member-covered",
	})
}

func TestPeerHTTPMessageSig(t *testing.T) {
	checkPeer(t, node(t, "http-message-sig"), "examples/b.2.2 examples/2.1.1-sf examples/2.1.3-bs-* examples/2.1.4-expires", deviations{
		"whole Decimal":       "structured/key-whole-decimal parameters/unknown-decimal",
		"uncovered non-ASCII": "fields/uncovered-field",
		"trailer signature":   "labels/in-trailer",
		"forbidden request":   "corners/path-in-host corners/tab-in-target",
		"key on a List":       "structured/key-on-list",
	})
}

func TestPeerWebBotAuth(t *testing.T) {
	checkPeer(t, node(t, "web-bot-auth"), "labels/chosen-first query-param/several", deviations{
		"absent field":       "fields/absent-as-empty signing/absent-*",
		"repeated component": repeatedComponent,
		"unknown parameter":  unknownParameter + " base/name-on-* base/sf-over-bs signing/unknown-parameter",
		"wrong alg":          wrongAlg,
		"sf ignored":         "structured/sf-* corners/negative-zero* corners/unpadded-bytes",
		"bare question mark": bareMark,
		"key ignored":        "structured/key-* examples/2.1.2-* response/req-key response/req-first signing/key",
		"bs ignored":         "fields/bs-* examples/2.1.3-bs-* signing/bs",
		"trailers":           trailersIgnored,
		"inner whitespace":   "fields/inner-* fields/spaces-collapsed examples/2.1*-example-dict examples/2.1.1-plain parameters/delimiters signing/lines",
		"ports 80 and 443":   "derived/authority-http-443 derived/authority-https-80 derived/authority-port-80-added signing/other-port",
		"absent @query":      "examples/2.2.7-absent derived/query-empty derived/query-absent-as-empty signing/no-query",
		"input copied":       "parameters/text-copied parameters/*-spaces parameters/leading-zero",
		"@request-target":    originFormOnly + " examples/2.2.5-asterisk-form",
		"URL parsing":        targetRewritten,
		"@method":            methodUppercased,
		"not ASCII":          "*/non-ascii",
		"parameter types":    parameterTypes,
		"uppercase names":    "fields/uppercase-name-lowered",
		"label characters":   "labels/label-characters",
		"flag with a value":  "structured/flag-with-value",
		"forbidden request":  "corners/path-in-host fields/delete fields/bare-crlf",
		"signs a wrong alg":  "signing/other-algorithm",
		"String not escaped": "signing/escaped-string",
	})
}

func node(t *testing.T, library string) []string {
	return []string{testenv.NeedNPM(t, library), testenv.Path(t, "interop", "adapters", library+".mjs")}
}

// checkPeer requires each deviation to show, and nothing else to be held against the library.
// The cases in unsupported must be skipped.
func checkPeer(t *testing.T, command []string, unsupported string, confirmed deviations) {
	t.Parallel()
	target, opts, err := runner.Spec{Adapter: shellquote.Join(command...)}.Open()
	require.NoError(t, err)
	_, results := run(t, target, runner.Options{Options: opts})
	matching := func(pattern string, outcomes ...core.Outcome) (ids []string) {
		for id, result := range results {
			if matched, _ := path.Match(pattern, id); matched && slices.Contains(outcomes, result.Outcome) {
				ids = append(ids, id)
			}
		}
		return ids
	}

	var explained []string
	for name, patterns := range confirmed {
		for pattern := range strings.FieldsSeq(patterns) {
			shown := matching(pattern, core.Fail, core.Warn)
			assert.NotEmpty(t, shown, "%s no longer shows in %s", name, pattern)
			explained = append(explained, shown...)
		}
	}
	for _, id := range matching("*/*", core.Fail, core.Warn, core.Error, core.Blocked) {
		assert.True(t, slices.Contains(explained, id), "%s: confirm the %s against the RFC, or correct the case", id, results[id].Outcome)
	}
	for pattern := range strings.FieldsSeq(unsupported) {
		assert.NotEmpty(t, matching(pattern, core.Skipped), "%s is no longer unsupported", pattern)
	}
}
