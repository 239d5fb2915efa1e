package paste

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
)

const (
	// maxJSONDepth is deeper than any log keeps its headers, and maxSaid more members than it has beside them.
	maxJSONDepth = 10
	maxSaid      = 200
	// minHeadersBytes is less than the signature fields take.
	minHeadersBytes = 40
)

func jsonString(escaped string) string { return gjson.Parse(`"` + escaped + `"`).Str }

// inJSON finds the messages in a HAR file, a log or an event, wherever it keeps their headers.
func inJSON(text string) (messages Reading) {
	var search func(value gjson.Result, above []pair, depth int)
	search = func(value gjson.Result, above []pair, depth int) {
		if value.Type != gjson.JSON || len(value.Raw) < minHeadersBytes || depth > maxJSONDepth {
			return
		}
		if entry := inHAR(value); entry != nil {
			messages = append(messages, entry...)
			return
		}
		if headers := headersIn(value); slices.ContainsFunc(headers, func(p pair) bool { return anchor.MatchString(p.name) }) {
			messages = append(messages, fromPairs(headers, above))
			return
		}
		beside, before := slices.Concat(saidIn(value), above), len(messages)
		beside = beside[:min(len(beside), maxSaid)]
		for _, member := range value.ForEach {
			// An event may have the same headers in two forms.
			if search(member, beside, depth+1); value.IsObject() && len(messages) > before {
				return
			}
		}
	}
	search(gjson.Parse(text), nil, 0)
	return messages
}

// saidIn returns the members of an object that may be about a message in it.
func saidIn(object gjson.Result) (pairs []pair) {
	if !object.IsObject() {
		return nil
	}
	for name, value := range object.ForEach {
		switch {
		case name.Str == "body" && object.Get("isBase64Encoded").Bool():
			pairs = append(pairs, pair{"body", fromBase64(value.Str)})
		case value.Type == gjson.String:
			pairs = append(pairs, pair{name.Str, value.Str})
		}
	}
	return append(pairs, pair{"method", object.Get("requestContext.http.method").Str})
}

func fromBase64(text string) string {
	decoded, _ := base64.StdEncoding.DecodeString(text) // what is not base64 is left out
	return string(decoded)
}

// headersIn reads an object or an array as headers: by name, in pairs, as objects with a name and a value, or as a plain list.
func headersIn(value gjson.Result) (pairs []pair) {
	var list []string
	for name, member := range value.ForEach {
		switch {
		case value.IsObject():
			for _, one := range member.Array() {
				if one.IsObject() {
					one = one.Get("value")
				}
				if one.Type == gjson.String || one.Type == gjson.Number {
					pairs = append(pairs, pair{name.Str, one.String()})
				}
			}
		case member.IsObject():
			pairs = append(pairs, pair{cmp.Or(member.Get("name").Str, member.Get("key").Str), member.Get("value").Str})
		case member.IsArray():
			pairs = append(pairs, pair{member.Get("0").Str, member.Get("1").Str})
		default:
			list = append(list, member.Str)
		}
	}
	return append(pairs, inList(list)...)
}

// inHAR reads an entry of a HAR file, or returns nil.
func inHAR(entry gjson.Result) Reading {
	asked, answer := entry.Get("request"), entry.Get("response")
	if !asked.Get("headers.0.name").Exists() {
		if asked = entry; !asked.Get("headers.0.name").Exists() || !asked.Get("url").Exists() {
			return nil
		}
	}
	p := fromPairs(headersIn(asked.Get("headers")), []pair{
		{"method", asked.Get("method").Str}, {"url", asked.Get("url").Str}, {"body", asked.Get("postData.text").Str},
	})
	if asked.Get("bodySize").Raw == "0" && !asked.Get("postData").Exists() {
		p.BodyLeftOut = false
	}
	status := int(answer.Get("status").Int())
	if status == 0 {
		return Reading{p}
	}

	var headers []carrier.Header
	for _, h := range headersIn(answer.Get("headers")) {
		if !strings.HasPrefix(h.name, ":") {
			headers = append(headers, carrier.Header{Name: h.name, Value: h.value})
		}
	}
	body := answer.Get("content.text").Str
	if answer.Get("content.encoding").Str == "base64" {
		body = fromBase64(body)
	}
	return Reading{p, p.answered(status, headers).withShownBody(body)}
}
