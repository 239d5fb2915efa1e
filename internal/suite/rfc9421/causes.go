package rfc9421

import (
	"path"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// A cause is one fault of a library that fails several cases. Cases are named by
// patterns for their ids, without the suite and separated by spaces.
type cause struct {
	says string
	// proof, if set, must have a failure for the library to have the fault.
	proof string
	// cases are those whose failures it explains.
	cases string
	// uses, which needs a proof, adds every case whose signature input holds this text.
	uses string
}

// causes lists the faults of published libraries. A failure goes to the first that
// explains it, so a feature that fails as a whole comes before its details.
var causes = []cause{
	{says: "even the plainest base is wrong", proof: "base/plain", uses: "("},
	{
		says: "responses are refused", proof: "response/status",
		cases: "response/* signing/response examples/2.1.4-* examples/2.2.9-* examples/2.4-re* examples/7.2.8-* examples/b.2.4",
	},
	{
		says:  "an unknown, misplaced or contradictory component parameter is accepted",
		cases: "base/*-over-* */unknown-parameter* base/*-on-* base/parameter-dropped",
	},
	{says: "sf is ignored", proof: "structured/sf-ignored", uses: ";sf"},
	{says: "key is ignored", proof: "structured/key-ignored", uses: ";key="},
	{says: "bs is ignored", proof: "fields/bs-ignored", uses: ";bs"},
	{says: "tr is ignored", proof: "fields/tr-ignored", uses: ";tr"},
	{says: "req is ignored", proof: "response/req-ignored", uses: ";req"},
	{
		says: "runs of whitespace inside a value are collapsed", proof: "fields/inner-spaces",
		cases: "fields/inner-* fields/spaces-collapsed examples/2.1-field-example-dict examples/2.1.1-plain aliases/*field aliases/parameter",
	},
	{
		says: "a field of several lines is not joined", proof: "fields/unsorted-lines",
		cases: "fields/*-lines fields/*-line fields/each-line-* fields/line-* fields/bare-comma " +
			"signing/lines examples/*-cache-control examples/*-two-lines examples/b.4-*",
	},
	{says: "the plainest use of sf fails", proof: "examples/2.1.1-sf", uses: ";sf"},
	{says: "the plainest use of key fails", proof: "examples/2.1.2-key-a", uses: ";key="},
	{says: "the plainest use of bs fails", proof: "examples/2.1.3-bs-one-line", uses: ";bs"},
	{says: "the plainest use of tr fails", proof: "fields/tr-both", uses: ";tr"},
	{says: "the plainest use of req fails", proof: "examples/2.4-req-method", uses: ";req"},
	{says: "the plainest use of @target-uri fails", proof: "examples/2.2.2-target-uri", uses: `"@target-uri"`},
	{says: "the plainest use of @authority fails", proof: "examples/2.2.3-authority", uses: `"@authority"`},
	{says: "the plainest use of @scheme fails", proof: "examples/2.2.4-scheme", uses: `"@scheme"`},
	{says: "the plainest use of @request-target fails", proof: "examples/2.2.5-origin-form", uses: `"@request-target"`},
	{says: "the plainest use of @path fails", proof: "examples/2.2.6-path", uses: `"@path"`},
	{says: "the plainest use of @query fails", proof: "derived/query-order", uses: `"@query"`},
	{says: "the plainest use of @query-param fails", proof: "query-param/several", uses: `"@query-param"`},

	{says: "a component that is covered twice is accepted", cases: "*/*-twice signing/twice structured/key-twice-with-sf"},
	{says: "an uppercase component name is accepted", cases: "*/uppercase-*"},
	{
		says:  "a Token or a String is taken for another type in a component identifier",
		cases: "base/token-name* query-param/token-name structured/key-token structured/flag-with-value",
	},
	{says: "an absent field counts as empty", cases: "fields/absent-* */*absent-field"},
	{
		says:  "a value is not checked to be printable ASCII",
		cases: "*/non-ascii fields/newline fields/delete fields/bare-crlf fields/empty-line-fold corners/tab-in-target",
	},
	{says: "the Host field cannot be covered", cases: "derived/host-field examples/2.1-field-host"},
	{
		says: "bs wraps the joined lines", proof: "examples/2.1.3-bs-two-lines",
		cases: "examples/2.1.3-bs-two-lines fields/bs-empty fields/bs-joined fields/tr-bs signing/bs",
	},
	{says: "bs changes a line before wrapping it", cases: "fields/bs-trimmed fields/bs-inner-comma"},
	{
		says:  "the type of a Structured Field is guessed",
		cases: "structured/sf-*-type structured/sf-list-repeats structured/key-bare-parameters structured/key-on-list",
	},
	{
		says: "a whole Decimal is written as an Integer", proof: "structured/*-whole-decimal",
		cases: "structured/*-whole-decimal structured/sf-decimal-as-integer parameters/unknown-decimal corners/negative-zero*",
	},
	{says: "minus zero keeps its sign", cases: "corners/negative-zero*"},

	{says: "@method is uppercased", cases: "*/method-case derived/method-uppercased"},
	{
		says: "@authority is not normalized", proof: "derived/authority-case derived/authority-https-443",
		cases: "derived/authority-ipv6-443 derived/authority-case derived/authority-https-443 derived/authority-http-80 " +
			"derived/authority-empty-port signing/authority",
	},
	{
		says:  "ports 80 and 443 are dropped under either scheme",
		cases: "derived/authority-http-443 derived/authority-https-80 derived/authority-port-80-added signing/other-port",
	},
	{
		says:  "@request-target is rebuilt from a parsed URL",
		cases: "examples/2.2.5-* derived/target-* corners/bare-mark-target corners/bare-mark-dropped signing/request-target",
	},
	{says: "@path is decoded", cases: "derived/path-escape* derived/path-decoded"},
	{says: "a URL parser rewrites the target", cases: "derived/path-dot-segments derived/path-leading-slashes derived/query-apostrophe"},
	{
		says:  "@query has no ? when there is no query",
		cases: "examples/2.2.7-absent derived/query-empty derived/query-absent-as-empty signing/no-query",
	},
	{says: "the query is not parsed as form data", cases: "*/*semicolon query-param/stray-percent"},
	{says: "a repeated query parameter can be covered", cases: "query-param/repeated-* signing/repeated-query-name"},
	{says: "an empty query parameter counts as absent", cases: "query-param/no-value examples/2.2.8-simple-qux"},
	{
		says: "@query-param is not percent-encoded as the RFC says",
		cases: "query-param/*escape* query-param/*decoded* query-param/delimiters query-param/alphabet query-param/equals-sign query-param/encoded-name " +
			"query-param/space-as-plus query-param/punctuation query-param/asterisk query-param/bad-utf-8* examples/2.2.8-encoded-* signing/query-param",
	},

	{
		says:  "the types of signature parameters are not checked",
		cases: "parameters/created-string parameters/created-decimal parameters/expires-string parameters/nonce-integer parameters/*-token",
	},
	{says: "unknown signature parameters are refused", cases: "parameters/unknown parameters/unknown-types parameters/unknown-decimal"},
	{says: "Signature-Input is copied into the base, not serialized", cases: "parameters/text-copied parameters/*-spaces parameters/leading-zero"},
	{says: "an alg that contradicts the key is accepted", cases: "algorithms/alg-* signing/other-algorithm parity/*-misnamed parity/*-other-alg"},
	{says: "the RSA-PSS salt is not held to 64 bytes", proof: "algorithms/rsa-pss-salt-*", cases: "algorithms/rsa-pss-salt-* signing/rsa-pss"},
	{
		says: "only the first line of a signature field is read", proof: "labels/separate-lines",
		cases: "labels/separate-lines labels/repeated-first-good",
	},
	{says: "repeated and unpaired labels are accepted", cases: "labels/repeated-* labels/spare-*"},
	{says: "the body is checked against a digest that is not the covered one", cases: "policy/digest-member-uncovered policy/digest-trailer-wrong"},
}

// review names the cause of failures that share a known one.
func review(_ *suite.Env, results []core.Result, _ suite.Try) []string {
	var unexplained []*core.Result
	for i, result := range results {
		if result.Failure != nil && result.Outcome != core.Blocked {
			unexplained = append(unexplained, &results[i])
		}
	}
	for _, c := range causes {
		if explained := c.explains(unexplained); len(explained) > 1 {
			for _, failure := range explained {
				failure.Cause = c.says
			}
			unexplained = slices.DeleteFunc(unexplained, func(r *core.Result) bool { return r.Cause != "" })
		}
	}
	return nil
}

func (c cause) explains(failures []*core.Result) (explained []*core.Result) {
	proof := slices.IndexFunc(failures, func(r *core.Result) bool { return isAmong(r.ID, c.proof) })
	if c.proof != "" && proof < 0 {
		return nil
	}
	for _, r := range failures {
		// A feature that fails in valid messages does not explain why a misuse of it is let through.
		byUse := c.uses != "" && lists(r.Failure, c.uses) && (failures[proof].LetThrough || !r.LetThrough)
		if byUse || isAmong(r.ID, c.cases) {
			explained = append(explained, r)
		}
	}
	return explained
}

func isAmong(id, patterns string) bool {
	return slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
		matched, _ := path.Match(Name+"/"+pattern, id) // a test checks the patterns
		return matched
	})
}

// lists reports whether the signature input that was sent, or asked for, holds a text.
func lists(failure *core.Failure, text string) bool {
	return slices.ContainsFunc(failure.Sent, func(line core.Line) bool {
		name, value, _ := strings.Cut(line.Text, ": ")
		return (strings.EqualFold(name, "Signature-Input") || name == toSign) && line.Role != core.Missing && strings.Contains(value, text)
	})
}
