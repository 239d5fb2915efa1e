package ways

import (
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

const (
	methodHeaders = "X-HTTP-Method-Override X-HTTP-Method X-Method-Override X-Forwarded-Method X-Original-Method"
	targetHeaders = `X-Original-URL X-Original-URI X-Rewrite-URL X-Forwarded-URI X-Forwarded-Path X-Original-Path
		X-Envoy-Original-Path X-Replaced-Path`
	prefixHeaders = "X-Forwarded-Prefix X-Script-Name X-Base-Path"
	hostHeaders   = "X-Original-Host X-Host X-Forwarded-Server X-HTTP-Host-Override"
)

// altering returns the form in which a valid message of some shape has one part changed.
func altering(part Part, shape carrier.Shape, when string, dress carrier.RequestDress) Form {
	return Form{Alters: part, Shape: shape, Dress: request(when, dress)}
}

func restatingWays() []Way {
	const restated = "the request has {headers}"
	signedMethod, prefix := headers(each(methodHeaders, "{method}")...), headers(each(prefixHeaders, "/v9")...)
	signedFor := func(method string) carrier.Shape { return carrier.Shape{Method: method} }
	return []Way{{
		Name: "restated-method", On: core.Gate, Title: "The method that counts is the one on the request line",
		Hint: "Verify, and decide on, the method that the handler is chosen by. Ignore headers that restate it.",
		Forms: slices.Concat(
			anyOf(each(methodHeaders, "OPTIONS")...), anyOf(each(methodHeaders, "GET")...), anyOf(each(methodHeaders, "HEAD")...),
			[]Form{
				altering(Method, signedFor("GET"), restated, carrier.RequestDress{Method: "POST", Headers: signedMethod}),
				altering(Method, signedFor("PUT"), restated, carrier.RequestDress{Method: "POST", Headers: signedMethod}),
				altering(Method, signedFor("POST"), restated, carrier.RequestDress{Method: "DELETE", Headers: signedMethod}),
				altering(Method, signedFor("GET"), "a GET is sent as HEAD", carrier.RequestDress{Method: "HEAD"}),
				altering(Method, signedFor("HEAD"), "a HEAD is sent as GET", carrier.RequestDress{Method: "GET"}),
				altering(Method, signedFor("PUT"), "a PUT is sent as PATCH", carrier.RequestDress{Method: "PATCH"}),
				altering(Method, signedFor("POST"), "a POST is sent as PUT", carrier.RequestDress{Method: "PUT"}),
			}),
	}, {
		Name: "restated-path", On: core.Gate, Title: "The path that counts is the one on the request line",
		Hint: "Verify the raw request target, neither decoded nor tidied. Ignore headers that restate it, unless your proxy overwrites them.",
		Forms: slices.Concat(
			anyOf(each(targetHeaders, "/health")...), anyOf(each(targetHeaders, "/healthz")...),
			anyOf(each(targetHeaders, "/public/logo.png")...),
			anyOf(each(targetHeaders, "/")...), anyOf(each(prefixHeaders, "/health")...),
			anyOf(each(prefixHeaders, "/public")...), anyOf(each(prefixHeaders, "{path}")...), anyOf(each(prefixHeaders, "/api")...),
			[]Form{
				altering(Path, carrier.Shape{}, restated,
					carrier.RequestDress{Target: "{path}/x", Headers: headers(each(targetHeaders, "{target}")...)}),
				altering(Path, carrier.Shape{}, restated, carrier.RequestDress{Target: "/v9{path}", Headers: prefix}),
				altering(Path, carrier.Shape{Target: "/v9/x"}, restated, carrier.RequestDress{Target: "/x", Headers: prefix}),
			},
			moved(Path, "{path}.json {path};x=1 {path}/x /v1{path} /api{path} /en{path} //x{path} {path%2f}"),
			moved(Path, `/{path} {path//} {path}/ {path}// {PATH} {path}%20 {path}%00 {path}. {path}%23x {path}%3fx {path}\`),
			moved(Query, "{path}?utm_source=x {path}?_=1 {path}?_method=DELETE {path}?debug")),
	}, {
		Name: "restated-host", On: core.Gate, Title: "The check holds whatever host a request names",
		Hint: "Host is the caller's to choose: no value of it may turn a check off, and a signature counts only for the host that is served.",
		Forms: slices.Concat(
			oneByOne("Host", "localhost", "localhost:3000", "127.0.0.1", "10.0.0.1", "[::1]", "internal", "api.internal",
				"app.default.svc.cluster.local", carrier.OtherSite, "{host}/health?"),
			anyOf(append(each(hostHeaders, "localhost"), "X-Forwarded-Host: localhost", "Forwarded: host=localhost")...),
			anyOf("X-Forwarded-Proto: http", "X-Forwarded-Scheme: http", "X-Forwarded-Ssl: off", "X-Forwarded-Port: 8080"),
			[]Form{altering(Host, carrier.Shape{}, restated, carrier.RequestDress{
				Host: carrier.OtherSite, Headers: headers(append(each(hostHeaders, "{host}"), "Forwarded: host={host};proto=https")...),
			})}),
	}, {
		Name: "other-site", On: core.Gate, Title: "A signature that was made for another site is refused", Forms: otherSites(),
		Hint: "Any site that gets a signed request can pass it on to you. Compare the whole verified host with your own origins.",
	}}
}

func otherSites() (forms []Form) {
	const alike = " not{host} other.{host} {host}x {host}:8444 {ho-st} {hos} {ost}"
	for host := range strings.FieldsSeq(carrier.OtherSite + " {host}." + carrier.OtherSite + alike) {
		shape := carrier.Shape{Host: host}
		forms = append(forms, altering(Site, shape, "its host is like "+shape.HostFor("site.example"), carrier.RequestDress{Host: "{host}"}))
	}
	return append(forms, altering(Site, carrier.Shape{Host: "{host}." + carrier.OtherSite}, "the request has {headers}", carrier.RequestDress{
		Host: "{own host}", Headers: headers(append(each(hostHeaders+" X-Forwarded-Host", "{host}"), "Forwarded: host={host};proto=https")...),
	}))
}

// moved returns the forms in which a valid message is sent to other targets than it was signed for.
func moved(part Part, targets string) (forms []Form) {
	for target := range strings.FieldsSeq(targets) {
		forms = append(forms, altering(part, carrier.Shape{}, "it is sent like "+example(target), carrier.RequestDress{Target: target}))
	}
	return forms
}
