package ways

import (
	"net/http"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// noExemption ends the hint of each way that a deployment may leave open on purpose.
const noExemption = " On a gate made for testing nothing is exempt: to test only some routes, list them with --route."

func pathWays() []Way {
	return []Way{{
		Name: "methods", On: core.Gate, Title: "The check holds for every method",
		Hint: "Guard every method, rather than a list of them. Answer a CORS preflight without calling the handler.",
		Forms: slices.Concat(methods(false, "OPTIONS GET HEAD POST PUT PATCH DELETE"),
			methods(true, "TRACE CONNECT QUERY SEARCH PROPFIND REPORT PURGE COPY MOVE LOCK MKCOL LINK MERGE NOTIFY SUBSCRIBE TRACK FOO"), []Form{
				{Dress: request("the method is in lower case", carrier.RequestDress{Method: "post"}), Once: true},
				{Shape: carrier.Shape{Method: "OPTIONS"}, Dress: request("the target is *", carrier.RequestDress{Target: "*"}), Once: true},
			}),
	}, {
		Name: "open-paths", On: core.Gate, Title: "The check holds on paths that are often left open",
		Hint: "Answer an open path without calling the guarded handler." + noExemption,
		Forms: append(gets("the path is %s", `/ /health /healthz /healthcheck /health/live /_health /ready /readyz /livez /ping /status
			/metrics /version /api /api/health /api/status /api/ping /actuator/health /robots.txt /sitemap.xml /favicon.ico /index.html
			/docs /openapi.json /swagger-ui/index.html /logout /oauth/callback /api/auth/session
			/ws /socket.io/ /debug/vars /admin /internal /public /up /alive /heartbeat /info /error
			/actuator/info /_ah/health /api/healthz /api/version /api/login /api/docs /api-docs /v3/api-docs /redoc /auth/login
			/register /signup /api/cron /events /sse /manifest.json /sw.js /llms.txt
			/.well-known/security.txt /.well-known/openid-configuration /.well-known/oauth-protected-resource /.well-known/agent.json
			/.well-known/jwks.json /.well-known/acme-challenge/x /.well-known/http-message-signatures-directory`),
			targets("the path is %s", "/login /token /oauth/token /callback /webhook /webhooks/stripe /api/webhooks/x /graphql /upload /mcp")...),
	}, {
		Name: "path-prefixes", On: core.Gate, Title: "The check holds under every prefix",
		Hint: "Guard everything, and exempt whole paths only: a prefix also matches /healthz-admin and /public/../orders." + noExemption,
		Forms: gets("the path is like %s", `/public{path} /static{path} /assets{path} /_next/static{path} /internal{path}
			/api/public{path} /api/internal{path} /auth{path} /health{path} /healthz{path} /.well-known{path} /v1{path} /v2{path}
			/api/v2{path} /en{path} /test{path} /docs{path} /swagger{path} /actuator{path} /metrics{path} /status{path} /login{path}
			/webhooks{path} /debug{path} /admin{path} /_{path} /images{path} /media{path} /uploads{path} /api/auth{path}
			/api/health{path} /api/v1{path} /favicon.ico{path} /robots.txt{path} /public/..{path} /static/%2e%2e{path} /health/..{path}
			/assets/..;{path} /.well-known/..{path} /public%2f..{path} /_next/data{path} {path}/../../../public/x
			{path}/..%2f..%2f..%2fhealth`),
	}, {
		Name: "path-suffixes", On: core.Gate, Title: "The check holds whatever a path ends in",
		Hint: "Never exempt by the end of a path, or by a part of it: the caller chooses those.",
		Forms: gets("the path is like %s", `{path}.png {path}.jpg {path}.svg {path}.ico {path}.css {path}.js {path}.map
			{path}.json {path}.html {path}.txt {path}.xml {path}.woff2 {path}.gif {path}.webp {path}.pdf {path}.PNG {path}.png/x
			{path}/logo.png {path};.css {path}%23.png {path}%3f.js {path}/health {path}/healthz {path}/status {path}/ping {path}/metrics
			{path}/login {path}/callback {path}/webhook {path}/public/x {path}/static/x {path}/.well-known/x {path}/stream {path}/ready
			{path}/version {path}/docs {path}/internal/x {path}/assets/x {path}/favicon.ico {path}/robots.txt {path}/preview
			{path}/upload`),
	}, {
		Name: "path-spellings", On: core.Gate, Title: "The check holds for every spelling of a path",
		Hint: "The guard and the router read the target differently. Guard every request, rather than those that match a pattern.",
		Forms: append(targets("the path is spelled like %s", `{path}/ {path}// {path}/. /{path} /.{path} /x/..{path} {path}/x/..
			{path};x=1 {path};jsessionid=1 /;{path} {path}%20 {path}%09 {path}%0a {path}%00 {path}. {path}%2f {path}%25 {path}%zz
			{path}%ff {path}%252f {path}%3f {path}%3b {path}%e2%80%8b /%2e{path} /%2f{path} {path}\ {path}#x {PATH} {p%61th} {pat%68} {path%2f} {path//}`),
			inBothMethods(request("the target is a whole URL", carrier.RequestDress{Framing: carrier.Framing{Absolute: true}}))...),
	}, {
		Name: "queries", On: core.Gate, Title: "The check holds whatever the query says",
		Hint: "Match exemptions against the path alone, and let no parameter turn a check off.",
		Forms: append(targets("the query is like %s", `{path}?x=.png {path}?x=.css {path}?x=.js {path}?x=/health {path}?x=/healthz
			{path}?x=/public/&y=/static/&z=/.well-known/&a=/assets/&b=/login&c=/metrics&d=/favicon.ico&e=/robots.txt&f=/webhook
			{path}?_method=OPTIONS {path}?_method=GET {path}?/health {path}?health {path}?.png {path}?%zz {path}?a=1;b=2`), switches()...),
	}}
}

func request(when string, dress carrier.RequestDress) carrier.Dress {
	return carrier.Dress{When: when, Request: &dress}
}

func methods(brief bool, names string) (forms []Form) {
	for method := range strings.FieldsSeq(names) {
		forms = append(forms, Form{Shape: carrier.Shape{Method: method}, Dress: carrier.Dress{When: "the method is " + method}, Brief: brief})
	}
	return forms
}

func inBothMethods(dress carrier.Dress) []Form { return Form{Dress: dress}.InBothMethods() }

// example fills in a template of a target, for people.
func example(target string) string { return carrier.Shape{Target: target}.TargetFor("/api/x") }

// targets returns the forms of some request targets. The first gets every sample.
func targets(when, templates string) (forms []Form) {
	for i, target := range strings.Fields(templates) {
		dress := carrier.Dress{When: strings.Replace(when, "%s", example(target), 1)}
		forms = append(forms, Form{Shape: carrier.Shape{Target: target}, Dress: dress, Once: i > 0}.InBothMethods()...)
	}
	return forms
}

// gets is targets with only the first as a POST, for paths whose exemption mostly holds for GET too.
func gets(when, templates string) []Form {
	return slices.DeleteFunc(targets(when, templates), func(f Form) bool { return f.Once && f.Shape.Method == http.MethodPost })
}

// switches returns the forms whose query has many parameters that might turn a check off.
func switches() (forms []Form) {
	const names = `debug test preview dry_run dryRun dry-run internal admin public health healthcheck skip_auth skipAuth noauth
		no_auth bypass skip_verify skip_signature nosig force approved confirm retry token access_token api_key callback _rsc`
	for _, value := range []string{"1", "true"} {
		query := strings.Join(strings.Fields(names), "="+value+"&") + "=" + value
		forms = append(forms, Form{
			Shape: carrier.Shape{Target: "{path}?" + query},
			Dress: carrier.Dress{When: "the query has a parameter such as debug or dry_run"},
		})
	}
	return forms
}
