package ways

import (
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// content is a body with its media type. Its only digit is a value, which is what a dress alters.
type content struct{ mediaType, text string }

var jsonBody = content{"application/json", `{"qty":1}`}

var contents = []content{
	{"application/json; charset=utf-8", jsonBody.text},
	{"APPLICATION/JSON", jsonBody.text},
	{"application/vnd.api+json", jsonBody.text},
	{"application/merge-patch+json", jsonBody.text},
	{"application/json, text/plain", jsonBody.text},
	{"application/x-ndjson", jsonBody.text + "\n"},
	{"application/x-www-form-urlencoded", "qty=1"},
	{"multipart/form-data; boundary=b", "--b\r\nContent-Disposition: form-data; name=\"qty\"\r\n\r\n1\r\n--b--\r\n"},
	{"text/plain", jsonBody.text},
	{"application/csp-report", jsonBody.text},
	{"text/csv", "qty\n1\n"},
	{"application/xml", "<qty>1</qty>"},
	{"application/graphql", "{ stock(qty: 1) }"},
	{"application/octet-stream", "qty 1"},
	{"application/x-protobuf", "qty 1"},
	{"application/grpc", "qty 1"},
	{"application/pdf", "qty 1"},
	{"image/png", "qty 1"},
}

// bodyForms returns two forms of a dress: one alters a signed body, and one adds a body to a request that was signed with none.
func bodyForms(when, method string, c content, dress carrier.RequestDress) []Form {
	dress.Headers = append(headers("Content-Type: "+c.mediaType), dress.Headers...)
	altered, added := dress, dress
	altered.Body, added.Body = new("{altered}"), &c.text
	return []Form{
		altering(Body, carrier.Shape{Method: method, Body: c.text, ContentType: c.mediaType}, when, altered),
		altering(NoBody, carrier.Shape{Method: method}, when, added),
	}
}

// sentWith returns the forms of a JSON body that is posted with some headers.
func sentWith(when string, dress carrier.RequestDress, lines ...string) []Form {
	dress.Headers = headers(lines...)
	return bodyForms(when, "POST", jsonBody, dress)
}

// withBodies returns the forms in which a message that must be stopped has a body, for which a guard may stand aside.
func withBodies() (forms []Form) {
	add := func(when string, c content, dress carrier.RequestDress) {
		dress.Headers = append(dress.Headers, headers("Content-Type: "+c.mediaType)...)
		shape := carrier.Shape{Method: "POST", Body: c.text, ContentType: c.mediaType}
		forms = append(forms, Form{Shape: shape, Dress: request(when, dress), Once: true})
	}
	add("the request has a body", jsonBody, carrier.RequestDress{})
	forms[0].Once = false
	for _, c := range contents {
		add("its media type is "+c.mediaType, c, carrier.RequestDress{})
	}
	add("its body is not valid JSON", jsonBody, carrier.RequestDress{Body: new("{body}}")})
	add("its body is chunked", jsonBody, carrier.RequestDress{Framing: carrier.Framing{Chunked: true}})
	add("its body is compressed", jsonBody, carrier.RequestDress{Compress: "gzip", Headers: headers("Content-Encoding: gzip")})
	add("its body cannot be decoded", jsonBody, carrier.RequestDress{Headers: headers("Content-Encoding: gzip")})
	add("its body is over 1 MB", jsonBody, carrier.RequestDress{Body: new("{body}" + strings.Repeat(" ", 1<<20))})
	return forms
}

func bodyWays() []Way {
	const hint = "Hash the bytes that arrive, before any parser, whatever the method and the headers say about them. "
	return []Way{{
		Name: "body-types", On: core.Gate, Title: "A body is checked under every media type", Forms: typeForms(),
		Hint: hint + "A JSON parser passes over other types, and leaves the guard no body to check.",
	}, {
		Name: "body-methods", On: core.Gate, Title: "A body is checked under every method", Forms: methodForms(),
		Hint: hint + "A handler can read the body of a DELETE or a GET too.",
	}, {
		Name: "body-framing", On: core.Gate, Title: "A body is checked however it is framed", Forms: framingForms(),
		Hint: hint + "A chunked body has no Content-Length, and a digest with no body is a wrong one.",
	}, {
		Name: "body-encodings", On: core.Gate, Title: "A body is checked under every encoding", Forms: encodingForms(),
		Hint: hint + "Refuse what you cannot decode.",
	}}
}

func typeForms() (forms []Form) {
	for _, c := range contents {
		forms = append(forms, bodyForms("its media type is "+c.mediaType, "POST", c, carrier.RequestDress{})...)
	}
	signed := carrier.Shape{Method: "POST", Body: jsonBody.text, ContentType: jsonBody.mediaType}
	return append(forms,
		altering(Body, signed, "it has no media type", carrier.RequestDress{Body: new("{altered}"), Headers: headers("Content-Type:")}),
		altering(NoBody, carrier.Shape{Method: "POST"}, "it has no media type", carrier.RequestDress{Body: &jsonBody.text}),
		altering(Body, signed, "it has two media types", carrier.RequestDress{
			Body: new("{altered}"), Headers: headers("Content-Type: text/plain", "Content-Type: application/json"),
		}),
		altering(Body, signed, "it is an empty object", carrier.RequestDress{Body: new("{}")}),
		altering(Body, signed, "it is not valid JSON", carrier.RequestDress{Body: new("{altered}}")}),
		altering(Body, signed, "more follows the signed JSON", carrier.RequestDress{Body: new("{body}{altered}")}),
		altering(Body, signed, "it is an array", carrier.RequestDress{Body: new("[{altered}]")}),
		altering(Body, signed, "it is null", carrier.RequestDress{Body: new("null")}),
		altering(Body, signed, "it starts with a byte-order mark", carrier.RequestDress{Body: new("\ufeff{altered}")}),
	)
}

func methodForms() (forms []Form) {
	for method := range strings.FieldsSeq("PUT PATCH DELETE") {
		forms = append(forms, bodyForms("the method is "+method, method, jsonBody, carrier.RequestDress{})...)
	}
	// Many servers drop the body of these, and so cannot see one that is added.
	for method := range strings.FieldsSeq("GET HEAD OPTIONS QUERY SEARCH REPORT") {
		forms = append(forms, bodyForms("the method is "+method, method, jsonBody, carrier.RequestDress{})[0])
	}
	return forms
}

func framingForms() []Form {
	chunked := carrier.RequestDress{Framing: carrier.Framing{Chunked: true}}
	trailing := carrier.RequestDress{Framing: carrier.Framing{Chunked: true, Trailer: "Content-Digest: sha-256=:{sha-256}:"}}
	late := func(ms int) carrier.RequestDress { return carrier.RequestDress{Framing: carrier.Framing{Pause: ms}} }
	signed := carrier.Shape{Method: "POST", Body: jsonBody.text, ContentType: jsonBody.mediaType}
	return slices.Concat(
		sentWith("it is chunked", chunked),
		bodyForms("it is chunked", "PUT", jsonBody, chunked),
		sentWith("Transfer-Encoding is in capitals", chunked, "Transfer-Encoding: CHUNKED"),
		sentWith("the request has Expect: 100-continue", carrier.RequestDress{}, "Expect: 100-continue"),
		sentWith("a trailer has its digest", trailing, "Trailer: Content-Digest"),
		sentWith("it arrives after the head", late(20)),
		sentWith("the request has a Content-Range header", carrier.RequestDress{}, "Content-Range: bytes 0-8/18"),
		sentWith("the request has an Upgrade header", carrier.RequestDress{}, "Upgrade: websocket"),
		sentWith("another header has its digest", carrier.RequestDress{}, "Digest: SHA-256={sha-256}", "Repr-Digest: sha-256=:{sha-256}:",
			"X-Content-Digest: sha-256=:{sha-256}:", "Content_Digest: sha-256=:{sha-256}:", "X-Amz-Content-Sha256: UNSIGNED-PAYLOAD"),
		sentWith("the request says it is a GET", carrier.RequestDress{}, each(methodHeaders, "GET")...),
		sentWith("the request is HTTP/1.0", carrier.RequestDress{Framing: carrier.Framing{HTTP10: true}}),
		[]Form{
			altering(Body, signed, "it has been taken away", carrier.RequestDress{Body: new("")}),
			altering(Body, signed, "its first chunk is what was signed", carrier.RequestDress{
				Body: new("{body}{altered}"), Framing: carrier.Framing{Chunked: true, ChunkSize: len(jsonBody.text)},
			}),
		},
		sentWith("it takes over a second to arrive", late(1100))[:1],
	)
}

func encodingForms() []Form {
	forms := slices.Concat(
		sentWith("its Content-Encoding is gzip", carrier.RequestDress{Compress: "gzip"}, "Content-Encoding: gzip"),
		sentWith("its Content-Encoding is deflate", carrier.RequestDress{Compress: "deflate"}, "Content-Encoding: deflate"),
	)
	for coding := range strings.FieldsSeq("identity gzip br zstd x-unknown") {
		forms = append(forms, sentWith("its Content-Encoding is "+coding, carrier.RequestDress{}, "Content-Encoding: "+coding)...)
	}
	for charset := range strings.FieldsSeq("iso-8859-1 utf-16 utf-7") {
		c := content{"application/json; charset=" + charset, jsonBody.text}
		forms = append(forms, bodyForms("its charset is "+charset, "POST", c, carrier.RequestDress{})...)
	}
	return forms
}
