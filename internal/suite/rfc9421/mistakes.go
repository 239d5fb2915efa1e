package rfc9421

import (
	"encoding/base64"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
)

// Mistake is a way in which implementations get the signature base wrong.
type Mistake struct {
	// Does completes "the signer".
	Does string
	// Fix says what is right instead.
	Fix string
	// Rewrite returns what is signed in place of the right base.
	Rewrite func(Signing) string
}

// Signing is a right base, and what it was made from.
type Signing struct {
	Base, Label string
	Message     *httpsig.Message
}

// Mistakes lists the usual ones.
var Mistakes = []Mistake{
	{"ends the base with a newline", "the base has no final LF", func(s Signing) string { return s.Base + "\n" }},
	{"ends lines with CRLF", "lines are joined by a single LF", func(s Signing) string { return strings.ReplaceAll(s.Base, "\n", "\r\n") }},
	{"puts the label in the parameters line", "the label is not signed", func(s Signing) string {
		return strings.Replace(s.Base, paramsLine, paramsLine+s.Label+"=", 1)
	}},
	{"leaves out the parameters line", `the base ends with "@signature-params"`, func(s Signing) string {
		lines, _, _ := strings.Cut(s.Base, "\n"+paramsLine)
		return lines
	}},
	{"sorts the lines", "lines are in the order of Signature-Input", func(s Signing) string {
		lines := strings.Split(s.Base, "\n")
		slices.Sort(lines[:len(lines)-1])
		return strings.Join(lines, "\n")
	}},
	{"encodes the base as JWS does a payload", "the base is signed as it is", func(s Signing) string {
		return base64.RawURLEncoding.EncodeToString([]byte(s.Base))
	}},
	{"leaves the quotes off the names", "each line starts with its identifier in quotes", func(s Signing) string {
		return quotedName.ReplaceAllString(s.Base, "$1")
	}},
	{"puts a space after each semicolon", "the parameters are strictly serialized", onValue("@signature-params", func(v string, _ Signing) string {
		return strings.ReplaceAll(v, ";", "; ")
	})},
	{
		"moves keyid to the front of the parameters", "the parameters keep the order of Signature-Input",
		onValue("@signature-params", func(v string, _ Signing) string {
			return laterKeyID.ReplaceAllString(v, ")$2$1")
		}),
	},
	{
		"writes the method in lower case", "@method is as it is sent",
		onValue("@method", func(v string, _ Signing) string { return strings.ToLower(v) }),
	},
	{"puts the query in @path", "@path stops before the ?", onValue("@path", func(_ string, s Signing) string { return s.Message.Target })},
	{"decodes @path", "@path keeps its percent-escapes", onValue("@path", unescaped)},
	{"decodes @query", "@query keeps its percent-escapes", onValue("@query", unescaped)},
	{"leaves the ? out of @query", "@query starts with ?, even when there is no query", onValue("@query", func(v string, _ Signing) string {
		return strings.TrimPrefix(v, "?")
	})},
	{"leaves the query out of @target-uri", "@target-uri is the whole URI", onValue("@target-uri", func(v string, _ Signing) string {
		uri, _, _ := strings.Cut(v, "?")
		return uri
	})},
	{
		"takes @target-uri from the request line", "@target-uri is absolute",
		onValue("@target-uri", func(_ string, s Signing) string { return s.Message.Target }),
	},
	{"puts the method in @request-target", "@request-target is the target alone", onValue("@request-target", func(v string, s Signing) string {
		return strings.ToLower(s.Message.Method) + " " + v
	})},
	{
		"takes @authority from Host as it is", "@authority is in lower case, without a default port",
		onValue("@authority", func(_ string, s Signing) string {
			return strings.Join(s.Message.Header.Values("host"), ", ")
		}),
	},
	{"leaves the port out of @authority", "@authority keeps any port but the default", onValue("@authority", func(v string, _ Signing) string {
		return strings.TrimSuffix(v, ":"+(&url.URL{Host: v}).Port())
	})},
	{"takes http for https or the reverse", "both sides use the scheme that the client did, even behind a proxy", func(s Signing) string {
		swap := func(v string, _ Signing) string {
			if rest, secure := strings.CutPrefix(v, "https"); secure {
				return "http" + rest
			}
			return "https" + strings.TrimPrefix(v, "http")
		}
		s.Base = onValue("@scheme", swap)(s)
		return onValue("@target-uri", swap)(s)
	}},
	{"joins repeated fields without a space", `repeated fields are joined by ", "`, func(s Signing) string {
		for line := range strings.SplitSeq(s.Base, "\n") {
			name, _, _ := strings.Cut(strings.TrimPrefix(line, `"`), `"`)
			if values := s.Message.Header.Values(name); len(values) > 1 {
				s.Base = onValue(name, func(string, Signing) string { return strings.Join(values, ",") })(s)
			}
		}
		return s.Base
	}},
}

var (
	quotedName = regexp.MustCompile(`(?m)^"([^"]*)"`)
	laterKeyID = regexp.MustCompile(`\)(;.*)(;keyid="[^"]*")`)
)

// onValue changes the value of a component that has no parameters.
func onValue(name string, change func(value string, s Signing) string) func(Signing) string {
	return func(s Signing) string {
		lines, start := strings.Split(s.Base, "\n"), `"`+name+`": `
		for i, line := range lines {
			if value, found := strings.CutPrefix(line, start); found {
				lines[i] = start + change(value, s)
			}
		}
		return strings.Join(lines, "\n")
	}
}

func unescaped(value string, _ Signing) string {
	if decoded, err := url.PathUnescape(value); err == nil {
		return decoded
	}
	return value
}
