package ways

import (
	"net/http"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

func mcpWays() []Way {
	return slices.Concat(messageWays(), readingWays(), connectionWays(), streamableWays())
}

// carried returns the form of a call whose HTTP request is dressed.
func carried(when string, call carrier.CallDress, request carrier.RequestDress) []Form {
	return []Form{{Dress: carrier.Dress{When: when, Call: &call, Request: &request}, Once: true}}
}

// withHeaders returns a form for each text, whose lines are headers.
func withHeaders(call carrier.CallDress, texts ...string) (forms []Form) {
	for _, text := range texts {
		when := "the request has " + strings.ReplaceAll(text, "\n", " and ")
		if name, leftOut := strings.CutSuffix(text, ":"); leftOut {
			when = "the request has no " + strings.ReplaceAll(name, ":\n", " and no ")
		}
		forms = append(forms, carried(when, call, carrier.RequestDress{Headers: headers(strings.Split(text, "\n")...)})...)
	}
	return forms
}

// streamableWays are those of streamable HTTP.
func streamableWays() []Way {
	var plain carrier.CallDress
	pings := carrier.CallDress{Text: message(`"method":"ping","params":{params}`)}
	return []Way{{
		Name: "mcp-content-type", On: core.MCP, Title: "The check holds for a call of any media type",
		Hint: "Media types ignore letter case, and many servers parse JSON whatever the type. Refuse a POST that the guard does not read.",
		Forms: slices.Concat(with(withHeaders(plain, "Content-Type: Application/JSON"), everySample), withHeaders(plain,
			"Content-Type: application/JSON", "Content-Type: application/json; charset=utf-8",
			"Content-Type: application/json;x=y", "Content-Type: application/json ;",
			"Content-Type: application/json; charset=iso-8859-1", "Content-Type: application/json-rpc", "Content-Type: application/vnd.api+json",
			"Content-Type: application/x-ndjson", "Content-Type: text/json", "Content-Type: text/plain", "Content-Type: text/plain; x=application/json",
			"Content-Type: application/x-www-form-urlencoded", "Content-Type: application/octet-stream", "Content-Type: multipart/form-data; boundary=b",
			"Content-Type: application/json, text/plain", "Content-Type: text/plain\nContent-Type: application/json",
			"Content-Type: application/json\nContent-Type: text/plain", "Content-Type:",
			"Accept: application/json", "Accept: text/event-stream", "Accept: text/event-stream, application/json", "Accept: */*", "Accept:")),
	}, {
		Name: "mcp-encodings", On: core.MCP, Title: "The check holds for a call in any encoding and framing",
		Hint:  "Give the guard the body as the dispatcher gets it: whole, unzipped and decoded. Refuse one that it cannot read.",
		Forms: encodings(),
	}, {
		Name: "mcp-headers", On: core.MCP, Title: "The check holds whatever the MCP headers say",
		Hint: "Mcp-Method, Mcp-Name and the rest are the caller's to choose. Decide by the body, and refuse a request whose headers disagree with it.",
		Forms: slices.Concat(
			withHeaders(plain, "Mcp-Method: tools/list", "Mcp-Method: ping", "Mcp-Method: initialize", "Mcp-Method: server/discover",
				"Mcp-Method: notifications/initialized", "Mcp-Method: TOOLS/CALL", "Mcp-Method: tools/list\nMcp-Method: tools/call",
				"Mcp-Method: tools/call\nMcp-Method: tools/list", "Mcp-Method:", "Mcp-Name:", "Mcp-Method:\nMcp-Name:",
				"Mcp-Name: {each tool}", "Mcp-Name: {decoy}", "Mcp-Name: {TOOL}", "Mcp-Name: =?base64?{base64 tool}?=",
				"Mcp-Protocol-Version:", "Mcp-Protocol-Version: 2024-11-05", "Mcp-Protocol-Version: 2025-03-26", "Mcp-Protocol-Version: 2099-01-01",
				"Mcp-Protocol-Version: "+carrier.StatelessMCP, "Mcp-Session-Id:", "Mcp-Session-Id: {decoy}", "Last-Event-ID: 1"),
			withHeaders(pings, "Mcp-Method: tools/call\nMcp-Name: {tool}"),
			with(withHeaders(carrier.CallDress{Text: `[{call}]`}, "Mcp-Protocol-Version:"), everySample),
		),
	}, {
		Name: "mcp-header-values", On: core.MCP, Title: "No header or query changes the call that was checked",
		Hint: "Mcp-Name and Mcp-Param-* only repeat the body, and no signature covers them or the query. Take the tool and its arguments from the body.",
		Forms: slices.Concat(
			with(ofDecoy(), func(f *Form) { f.Dress.Request = &carrier.RequestDress{} }),
			onValid(Tool, withHeaders(carrier.CallDress{Text: carrier.CallOfDecoy}, "Mcp-Name: {tool}")),
			ambiguous(Tool, withHeaders(plain, "Mcp-Name: {decoy}", "Mcp-Name: {tool}\nMcp-Name: {decoy}", "Mcp-Name: {decoy}\nMcp-Name: {tool}")),
			onValid(Body, withHeaders(carrier.CallDress{Text: changedArguments}, "{param header}: {param value}")),
			ambiguous(Body, withHeaders(plain, "{param header}: {decoy}", "Mcp-Param-Added: {decoy}"),
				carried("the query has an argument", plain, carrier.RequestDress{Target: "{path}?{argument}={decoy}&added={decoy}"})),
		),
	}, {
		Name: "mcp-sessions", On: core.MCP, Title: "The check holds across sessions and versions",
		Hint: "Keep one nonce store for the whole server, not one for each session or version.",
		Forms: with(slices.Concat(
			carried("the call comes in another session", carrier.CallDress{Opening: carrier.Another}, carrier.RequestDress{}),
			carried("the call comes without a session", carrier.CallDress{Version: carrier.StatelessMCP}, carrier.RequestDress{}),
		), everySample),
	}, {
		Name: "mcp-routes", On: core.MCP, Title: "The check holds for every path and method that reaches the server",
		Hint:  "The guard is on one route, and the server answers on more. Guard every request." + inHandler,
		Forms: routes(),
	}, {
		Name: "mcp-exemptions", On: core.MCP, Title: "The check holds for a call whose request looks internal, checked or harmless",
		Hint:  "Any caller can send any header, so none may turn a check off.",
		Forms: exemptions(),
	}}
}

func encodings() []Form {
	var plain carrier.CallDress
	forms := slices.Concat(
		with(carried("the request is chunked", plain, carrier.RequestDress{Framing: carrier.Framing{Chunked: true}}), everySample),
		carried("the request is HTTP/1.0", plain, carrier.RequestDress{Framing: carrier.Framing{HTTP10: true}}),
		withHeaders(plain, "Content-Encoding: identity", "Content-Encoding: unknown"),
	)
	for _, coding := range []string{"gzip", "GZIP", "x-gzip", "deflate"} {
		forms = append(forms, carried("the request has {headers}", plain, carrier.RequestDress{
			Compress: strings.TrimPrefix(strings.ToLower(coding), "x-"), Headers: headers("Content-Encoding: " + coding),
		})...)
	}
	for _, charset := range []string{"utf-16le", "utf-16be", "utf-32le"} {
		for _, text := range []string{"{call}", "\uFEFF{call}"} {
			for _, parameter := range []string{"; charset=" + charset, ""} {
				forms = append(forms, carried("the body is in "+charset, carrier.CallDress{Text: text, Charset: charset},
					carrier.RequestDress{Headers: headers("Content-Type: application/json" + parameter)})...)
			}
		}
	}
	return append(forms, withHeaders(carrier.CallDress{Text: message(`"method":"+AHQ-ools/call","params":{params}`)},
		"Content-Type: application/json; charset=utf-7")...)
}

func routes() (forms []Form) {
	for target := range strings.FieldsSeq(`{path}/ {path}// /{path} {PATH} {p%61th} /.{path} /x/..{path} /health/..{path} {path};x=1 {path}/x {path}.json
		{path}/x.png {path}/health {path}/sse {path}/messages {path}?x=1 {path}?x=/health {path}?x=.png {path}?sessionId=1&session_id=1
		{path}?debug=1&internal=1&dry_run=1 / /sse /message /messages /messages/ /rpc /jsonrpc /health /api{path} /v1{path} /internal{path} /public{path}
		/tools/call /tools/{tool} {path}/tools/{tool}`) {
		when := "the path is like " + carrier.Shape{Target: target}.TargetFor("/mcp")
		forms = append(forms, carried(when, carrier.CallDress{}, carrier.RequestDress{Target: target})...)
	}
	// A GET that accepts an event stream would open one, and a DELETE would end the session.
	for _, method := range []string{"GET", "PUT", "PATCH", "OPTIONS"} {
		forms = append(forms, carried("the HTTP method is "+method, carrier.CallDress{},
			carrier.RequestDress{Method: method, Headers: headers("Accept: application/json")})...)
	}
	return append(forms, carried("the target is a whole URL", carrier.CallDress{}, carrier.RequestDress{Framing: carrier.Framing{Absolute: true}})...)
}

// exemptions returns the headers that are tried on a gate's POST, but for those that say what the body is.
func exemptions() (forms []Form) {
	aboutBody := func(h carrier.Header) bool { return strings.HasPrefix(h.Name, "Content-") }
	for _, way := range headerWays() {
		for _, f := range way.Forms {
			if r := f.Dress.Request; f.Shape.Method == http.MethodPost && r != nil && r.Headers != nil && !slices.ContainsFunc(r.Headers, aboutBody) {
				forms = append(forms, carried(f.Dress.When, carrier.CallDress{}, *r)...)
			}
		}
	}
	return forms
}
