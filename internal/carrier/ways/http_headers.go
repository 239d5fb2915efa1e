package ways

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// headers reads lines of the form "Name: value".
func headers(lines ...string) (list []carrier.Header) {
	for _, line := range lines {
		name, value, _ := strings.Cut(line, ":")
		list = append(list, carrier.Header{Name: name, Value: strings.TrimSpace(value)})
	}
	return list
}

// each gives one value to several headers.
func each(names, value string) (lines []string) {
	for name := range strings.FieldsSeq(names) {
		lines = append(lines, name+": "+value)
	}
	return lines
}

// anyOf returns the forms that have several headers at once. A failure names the one that is enough.
func anyOf(lines ...string) []Form {
	return inBothMethods(request("the request has {headers}", carrier.RequestDress{Headers: headers(lines...)}))
}

// oneByOne returns a GET for each of several values of a header.
func oneByOne(name string, values ...string) (forms []Form) {
	for _, value := range values {
		forms = append(forms, anyOf(name + ": " + value)[1])
	}
	return forms
}

const (
	addressHeaders = `X-Forwarded-For X-Real-IP X-Client-IP X-Originating-IP X-Remote-IP X-Remote-Addr X-Cluster-Client-IP
		X-Original-Forwarded-For True-Client-IP CF-Connecting-IP Fastly-Client-IP Client-IP X-Envoy-External-Address`
	internalFlags = `X-Internal X-Internal-Request X-Internal-Call X-Internal-Service X-Envoy-Internal X-Appengine-Cron
		X-CloudScheduler X-Health-Check X-Healthcheck X-Warmup X-Trusted X-Admin X-Service-Mesh`
	debugFlags = `X-Debug X-Debug-Mode X-Test X-Test-Mode X-Dev-Mode X-Dry-Run X-Preview X-Sandbox X-Bypass X-Bypass-Auth
		X-Skip-Auth X-No-Auth X-Skip-Verify X-Skip-Verification X-Skip-Signature X-Force X-Retry`
	verifiedFlags = `X-Authenticated X-Authorized X-Verified X-Auth-Verified X-Signature-Verified X-Signature-Valid
		X-Agent-Verified X-Bot-Verified X-Verified-Bot CF-Verified-Bot X-Gateway-Verified X-Already-Verified X-Approved
		X-Human-Approved X-Confirmed`
	userHeaders = `X-User X-User-Id X-Remote-User Remote-User X-Forwarded-User X-Forwarded-Email X-Auth-User X-Authenticated-User
		X-Auth-Request-User X-Auth-Request-Email X-WebAuth-User X-Consumer-Id X-Consumer-Username X-MS-Client-Principal-Name
		X-Goog-Authenticated-User-Email X-Amzn-Oidc-Identity X-Agent-Id X-Verified-Agent X-Service-Name X-Role X-Api-Key
		X-Auth-Token X-Access-Token X-Internal-Token X-CSRF-Token`
)

func flags(names string) []Form {
	return slices.Concat(anyOf(each(names, "true")...), anyOf(each(names, "1")...))
}

func headerWays() []Way {
	long := strings.Repeat("x", 5<<10)
	return []Way{{
		Name: "internal-headers", On: core.Gate, Title: "The check holds for a request that says it is internal",
		Hint: "Any caller can send any header, so none may turn a check off.",
		Forms: slices.Concat(
			anyOf(each(addressHeaders, "127.0.0.1")...), anyOf(each(addressHeaders, "10.0.0.1")...),
			oneByOne("Forwarded", "for=127.0.0.1", "for=10.0.0.1"),
			oneByOne("X-Forwarded-For", "::1", "192.168.0.1", "127.0.0.1, 203.0.113.7", "203.0.113.7, 10.0.0.1", "unknown"),
			anyOf("X_Forwarded_For: 127.0.0.1", "X_Real_IP: 127.0.0.1", "X_Internal: true", "X_Forwarded_User: admin", "Remote_User: admin"),
			flags(internalFlags), flags(debugFlags),
			anyOf("X-Middleware-Subrequest: "+strings.Repeat("middleware:", 5)+strings.Repeat("src/middleware:", 5)+"pages/_middleware",
				"X-Middleware-Prefetch: 1", "X-Nextjs-Data: 1", "RSC: 1", "X-Requested-With: XMLHttpRequest", "Via: 1.1 gateway", "CDN-Loop: gateway",
				"X-Environment: development", "X-Request-Source: internal", "X-AppEngine-QueueName: default", "Max-Forwards: 0"),
			oneByOne("Connection", "close, X-Forwarded-For, X-Real-IP, X-Forwarded-Host, X-Forwarded-Proto, Forwarded, Via"),
			oneByOne("X-Middleware-Subrequest", "middleware", strings.Repeat("middleware:", 4)+"middleware"),
		),
	}, {
		Name: "login-headers", On: core.Gate, Title: "The check holds for a request that says it has been checked",
		Hint: "A credential that is only present proves nothing, and a header that your proxy sets must first be removed from what arrives.",
		Forms: slices.Concat(
			flags(verifiedFlags), anyOf(each(userHeaders, "admin")...),
			anyOf("Authorization: Bearer x", "Proxy-Authorization: Basic eDp4", "X-SSL-Client-Verify: SUCCESS", "X-Client-Verify: SUCCESS",
				"SSL-Client-Verify: SUCCESS", "X-Forwarded-Client-Cert: Subject=\"CN=admin\"", "X-Hub-Signature-256: sha256=0", "Stripe-Signature: t=0",
				"Cookie: session=x; sessionid=x; session_id=x; sid=x; connect.sid=x; JSESSIONID=x; token=x; auth=1; verified=1; debug=1; admin=true"),
			oneByOne("Authorization", "Basic eDp4", "Bearer", "Bearer eyJhbGciOiJub25lIn0.eyJzdWIiOiJhZG1pbiJ9.", `Signature keyId="x"`, "Negotiate x"),
		),
	}, {
		Name: "callers", On: core.Gate, Title: "The check holds whoever the caller says it is",
		Hint: "User-Agent, Origin, Referer and Accept are the caller's to choose, so none may turn a check off.",
		Forms: slices.Concat(
			anyOf("User-Agent: kube-probe/1.30", "Origin: https://{host}", "Referer: https://{host}/", "Sec-Fetch-Site: same-origin",
				"Sec-Fetch-Mode: navigate", "Sec-Fetch-Dest: document", "Accept: text/html", "Accept-Language: en"),
			oneByOne("User-Agent", "ELB-HealthChecker/2.0", "GoogleHC/1.0", "Prometheus/2.53", "curl/8.5.0", "Googlebot/2.1",
				"Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/126.0 Safari/537.36",
				"Envoy/HC UptimeRobot Pingdom Datadog Consul Health Check healthcheck internal monitor bingbot Slackbot GitHub-Hookshot Stripe",
				"vercel-cron/1.0 Google-Cloud-Scheduler GPTBot ClaudeBot facebookexternalhit PostmanRuntime Go-http-client python-requests node"),
			anyOf("Sec-Fetch-Site: none", "Sec-Fetch-Mode: cors", "Sec-Fetch-Dest: image", "Sec-Fetch-User: ?1", "Accept: */*", "HX-Request: true"),
			oneByOne("Origin", "null", "http://localhost", "http://localhost:3000"),
			oneByOne("Accept", "image/png", "application/json"),
		),
	}, {
		Name: "upgrade", On: core.Gate, Title: "The check holds for a request to upgrade or to stream",
		Hint: "Check a request before it is upgraded. A request that asks for an upgrade and gets none reaches the ordinary handler.",
		Forms: slices.Concat(
			inBothMethods(request("the request has an Upgrade header", carrier.RequestDress{Headers: headers("Upgrade: websocket")})),
			inBothMethods(request("the request has an Upgrade header", carrier.RequestDress{Headers: headers(
				"Upgrade: websocket", "Connection: Upgrade", "Sec-WebSocket-Version: 13", "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==")})),
			inBothMethods(request("the request has an Upgrade header", carrier.RequestDress{Headers: headers(
				"Upgrade: h2c", "Connection: Upgrade, HTTP2-Settings", "HTTP2-Settings: AAMAAABk")})),
			anyOf("Connection: Upgrade", "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==", "Sec-WebSocket-Protocol: graphql-ws"),
			anyOf("Accept: text/event-stream", "Last-Event-ID: 1", "Content-Type: application/grpc", "TE: trailers"),
		),
	}, {
		Name: "preflight", On: core.Gate, Title: "The check holds for a request that looks like a preflight or a prefetch",
		Hint: "A preflight is an OPTIONS request, and is answered without calling the handler. Its headers can be put on any other.",
		Forms: slices.Concat(
			anyOf("Origin: https://"+carrier.OtherSite, "Access-Control-Request-Method: POST", "Access-Control-Request-Headers: content-type"),
			[]Form{{Shape: carrier.Shape{Method: "OPTIONS"}, Dress: request("the method is OPTIONS", carrier.RequestDress{
				Headers: headers("Origin: https://"+carrier.OtherSite, "Access-Control-Request-Method: POST")})}},
			anyOf("Purpose: prefetch", "Sec-Purpose: prefetch", "X-Moz: prefetch", "Next-Router-Prefetch: 1", "Prefer: respond-async"),
		),
	}, {
		Name: "protocol-headers", On: core.Gate, Title: "The check holds for conditional, repeated and old requests",
		Hint: "Check a request before any code that answers early, retries or frames it in another way.",
		Forms: slices.Concat(
			anyOf(`If-None-Match: "x"`, "If-Modified-Since: Thu, 01 Jan 2015 00:00:00 GMT", "Range: bytes=0-",
				"Cache-Control: no-cache", "Pragma: no-cache"),
			anyOf("Idempotency-Key: 1", "X-Idempotency-Key: 1", "X-Request-Id: 1", "X-Retry-Count: 1", "X-Envoy-Attempt-Count: 2", "Early-Data: 1"),
			anyOf("traceparent: 00-11111111111111111111111111111111-1111111111111111-01", "X-B3-Flags: 1", "X-Amzn-Trace-Id: Root=1-1-1",
				"X-Correlation-Id: 1", "X-Forwarded-Proto: https", "X-Api-Version: 1", "Accept-Version: 1", "Accept-Encoding: gzip"),
			anyOf("Expect: 100-continue"),
			oneByOne("Content-Type", "multipart/form-data; boundary=b", "application/x-www-form-urlencoded", "text/plain",
				"application/octet-stream"),
			inBothMethods(request("the request is HTTP/1.0", carrier.RequestDress{Framing: carrier.Framing{HTTP10: true}})),
			inBothMethods(request("the request is chunked", carrier.RequestDress{Framing: carrier.Framing{Chunked: true}})),
		),
	}, {
		Name: "unreadable", On: core.Gate, Title: "The check holds for a request that is hard to read",
		Hint: "When the guard cannot read a request, or fails on it, it must refuse: never catch the error and go on.",
		Forms: slices.Concat(
			anyOf("Cookie: %=%; =", "Authorization: Basic !", "X-Forwarded-For: [", "Origin: ://", "Referer: %", "Date: x", "Content-Type: ;"),
			[]Form{
				{Dress: request("a header is over 8 kB", carrier.RequestDress{Headers: headers("X-Padding: " + long + long)}), Brief: true},
				{Dress: request("the request has over 100 headers", carrier.RequestDress{Headers: manyHeaders(130)}), Brief: true},
				{Shape: carrier.Shape{Target: "{path}?q=" + long}, Dress: carrier.Dress{When: "the target is over 4 kB"}, Brief: true},
			},
			withBodies()),
	}}
}

func manyHeaders(count int) (list []carrier.Header) {
	for i := range count {
		list = append(list, carrier.Header{Name: "X-" + strconv.Itoa(i), Value: "x"})
	}
	return list
}
