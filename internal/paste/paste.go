// Package paste finds HTTP messages in text as people have it in hand: raw, in a curl command or its
// output, in a HAR file, or as the headers that a log, a program or a browser prints. It runs and fetches nothing.
package paste

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/text/textfile"
)

// maxCaptureBytes is twice the largest body that the reference gate takes.
const maxCaptureBytes = 16 << 20

// Message is a capture as it was read from a text.
type Message struct{ suite.Capture }

// Reading is one way to read a text. It gives several messages if the text records several.
type Reading []Message

// fence is a Markdown block of code, at the start of the text or after one line.
var fence = regexp.MustCompile("\\A\\s*(?:.*\\n\\s*)?```\\w*\\r?\\n((?s).*?)\\r?\\n```")

// Read returns the ways to read a text, the strictest first, and what is wrong with it if none of them is of use.
func Read(text []byte) ([]Reading, error) {
	if len(text) > maxCaptureBytes {
		return nil, fmt.Errorf("it is larger than %d MiB", maxCaptureBytes>>20)
	}
	if match := fence.FindSubmatch(text); match != nil {
		text = match[1]
	}
	trimmed := bytes.TrimSpace(text)
	if len(trimmed) == 0 {
		return nil, errors.New("it is empty")
	}
	first, _, _ := bytes.Cut(trimmed, []byte("\n"))
	if bytes.ContainsRune(bytes.TrimSpace(first), '\r') && !meter.Match(trimmed) && !json.Valid(text) {
		return nil, errors.New("a line ends in CR alone: save it with LF or CRLF")
	}
	return readText(string(text), maxNesting)
}

// maxNesting is how often a message may have been quoted inside a log's string.
const maxNesting = 3

func readText(text string, nesting int) (readings []Reading, err error) {
	var strict Reading
	var value json.RawMessage
	switch syntax, malformed := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), &value)); {
	case !malformed:
		readings = []Reading{{{Capture: suite.Capture{Document: []byte(text)}}}, inJSON(text)}
		err = errors.New(`it is JSON, but neither an envelope, an MCP call, a key set, a HAR file nor the headers of a signed message`)
	case curlCommand.MatchString(text) && !startLine.MatchString(text):
		strict, err = inCurlCommand(text)
	case startLine.MatchString(text):
		if strict, err = inHTTP(text); errors.Is(err, errFraming) {
			return nil, err
		}
	case strings.ContainsAny(strings.TrimSpace(text)[:1], "{["):
		line := textfile.LineAt([]byte(text), syntax.Offset)
		err = fmt.Errorf("neither the headers of a signed message nor one JSON value, at line %d: %w", line, syntax)
	}
	readings = append(readings, strict)
	if len(text) <= maxDumpBytes && anchor.MatchString(text) {
		readings = append(readings, inDump(text, nesting)...)
	}
	return readings, cmp.Or(err, errors.New(`neither JSON nor an HTTP request, which starts with a line such as "POST /path HTTP/1.1", `+
		"nor the headers of a signed message"))
}

// wholeURL has the scheme, the host and the target of a URL, without any user or fragment.
var wholeURL = regexp.MustCompile(`(?i)\A(https?)://(?:[^/?#@]*@)?([^/?#]+)/?([^#]*)`)

// request returns a request for a target or a whole URL, as a client sends it to that server.
func request(method, target string, headers []carrier.Header) (p Message) {
	p.Request = &carrier.Request{Method: method, Target: target, Headers: headers}
	if parts := wholeURL.FindStringSubmatch(target); parts != nil {
		p.Scheme, p.Request.Target = strings.ToLower(parts[1]), "/"+parts[3]
		if p.Request.Header("Host") == "" {
			host := strings.TrimSuffix(parts[2], map[string]string{"http": ":80", "https": ":443"}[p.Scheme])
			p.Request.Headers = append(p.Request.Headers, carrier.Header{Name: "Host", Value: host})
		}
	}
	return p
}

// normalised has the request sent as HTTP clients send one for the URL that was written: without its dot segments.
func (p *Message) normalised(written string) {
	p.Asked = &carrier.Request{Method: p.Request.Method, Target: written}
	path, _, _ := strings.Cut(p.Request.Target, "?")
	p.Request.Target = (&url.URL{Path: "/"}).ResolveReference(&url.URL{Path: path}).Path + p.Request.Target[len(path):]
}

// answered returns the capture of the response to a request, which may be the zero one.
func (p Message) answered(status int, headers []carrier.Header) Message {
	return Message{Capture: suite.Capture{Request: p.Request, Scheme: p.Scheme, Response: &suite.Response{Status: status, Headers: headers}}}
}

func (p Message) header(name string) string {
	if p.Response != nil {
		return (&carrier.Request{Headers: p.Response.Headers}).Header(name)
	}
	return p.Request.Header(name)
}

// WithBody returns the capture with another body, and changes no other copy of it.
func (p Message) WithBody(body []byte) Message {
	switch p.BodyLeftOut = false; {
	case p.Response != nil:
		p.Response = new(*p.Response)
		p.Response.Body = body
	case p.Request != nil:
		p.Request = new(*p.Request)
		p.Request.Body = body
	default:
		p.Body = body
	}
	return p
}

// withShownBody is WithBody for one that a tool has shown, and so may have decompressed or left out.
func (p Message) withShownBody(body string) Message {
	// Only the digest can tell which of its final blanks and line ends were sent.
	bare := strings.TrimRight(body, "\r\n")
	forms := []string{bare, body, bare + "\n", strings.TrimSpace(body), strings.ReplaceAll(bare, "\r\n", "\n")}
	body = forms[max(0, slices.IndexFunc(forms, func(form string) bool {
		return forge.IsDigestOf(p.header("Content-Digest"), []byte(form))
	}))]
	p = p.WithBody([]byte(body))
	p.BodyLeftOut = body == "" || p.header("Content-Encoding") != "" && p.header("Content-Length") != fmt.Sprint(len(body))
	return p
}
