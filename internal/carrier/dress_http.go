package carrier

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"compress/zlib"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

// RequestDress changes an HTTP request after signing. In its texts, {method}, {host},
// {path} and {target} stand for what was signed; the target is the path with its query. In a header or trailer,
// {own host} is the host without [OtherSite] at its end, and {sha-256} is the digest of the body as it is sent.
type RequestDress struct {
	Method string `json:"method,omitempty"`
	Target string `json:"target,omitempty"`
	// Host replaces Host and, as a proxy would, X-Forwarded-Host if there is one.
	Host string `json:"host,omitempty"`
	// Headers each replace any of the same name. One with no value only removes them.
	Headers []Header `json:"headers,omitempty"`
	// Body replaces the body. {body} stands for the signed one, and {altered} for that with one character changed.
	Body *string `json:"body,omitempty"`
	// Compress is gzip or deflate. It sets no header.
	Compress string `json:"compress,omitempty"`
	Framing
}

// OtherSite is a name that is reserved, so no server can be reached by it.
const OtherSite = "other.invalid"

// Apply returns a request in this dress. It returns a [*Skip] if the dress is to change a part, and would leave it as it is.
func (d *RequestDress) Apply(signed *Request) (*Request, error) {
	r := *signed
	r.Method = cmp.Or(d.Method, r.Method)
	r.Target = strings.ReplaceAll(retarget(cmp.Or(d.Target, "{target}"), signed.Target), "{target}", signed.Target)
	r.Framing = cmp.Or(d.Framing, r.Framing)
	if d.Body != nil {
		r.Body = []byte(strings.NewReplacer("{body}", string(signed.Body), "{altered}", alter(string(signed.Body))).Replace(*d.Body))
	}
	if d.Method == signed.Method || d.Target != "" && r.Target == signed.Target || d.Body != nil && bytes.Equal(r.Body, signed.Body) {
		return nil, Cannot("the request is like that already")
	}

	var err error
	r.Body, err = compress(d.Compress, r.Body)
	host, digest := cmp.Or(signed.Header("Host"), "localhost"), sha256.Sum256(r.Body)
	fill := strings.NewReplacer("{method}", signed.Method, "{host}", host, "{own host}", strings.TrimSuffix(host, "."+OtherSite),
		"{path}", withoutQuery(signed.Target), "{target}", signed.Target, "{sha-256}", base64.StdEncoding.EncodeToString(digest[:]))
	r.Headers, r.Trailer = d.headers(signed, &r, fill), fill.Replace(r.Trailer)
	return &r, err
}

// headers returns those of a request in this dress, given the rest of it.
func (d *RequestDress) headers(signed, dressed *Request, fill *strings.Replacer) []Header {
	headers := slices.Clone(signed.Headers)
	set := func(lines ...Header) {
		headers = slices.DeleteFunc(headers, func(h Header) bool {
			return slices.ContainsFunc(lines, func(line Header) bool { return h.Is(line.Name) })
		})
		for _, line := range lines {
			if line.Value != "" {
				headers = append(headers, Header{line.Name, fill.Replace(line.Value)})
			}
		}
	}
	if dressed.Chunked || len(dressed.Body) != len(signed.Body) {
		set(Header{Name: "Content-Length"})
	}
	if d.Host != "" {
		set(Header{"Host", d.Host})
		if signed.Header("X-Forwarded-Host") != "" {
			set(Header{"X-Forwarded-Host", d.Host})
		}
	}
	set(d.Headers...)
	return headers
}

// rerouting matches the headers by which a proxy may choose another site or route. [Permit] knows those that no suite sends.
var rerouting = regexp.MustCompile(`(?i)host|server|path|script.name|^forwarded$|forwarded.(proto|scheme|port)`)

// Reroutes reports whether a proxy may take a request in this dress for another site or route.
func (d *RequestDress) Reroutes() bool {
	return d.Host != "" || slices.ContainsFunc(d.Headers, func(h Header) bool { return rerouting.MatchString(h.Name) })
}

// alter changes the last digit of a text or, if it has none, its last letter. JSON mostly stays JSON, with another value.
func alter(text string) string {
	at := strings.LastIndexAny(text, "0123456789")
	if at < 0 {
		at = strings.LastIndexAny(text, "bcdefghijklmnopqrstuvwxy")
	}
	if at < 0 {
		return text
	}
	return text[:at] + string(rune(text[at]^1)) + text[at+1:]
}

func compress(coding string, body []byte) ([]byte, error) {
	var out bytes.Buffer
	var w io.WriteCloser
	switch coding {
	case "":
		return body, nil
	case "gzip":
		w, _ = gzip.NewWriterLevel(&out, gzip.NoCompression) // the level is valid
	case "deflate":
		w, _ = zlib.NewWriterLevel(&out, zlib.NoCompression)
	default:
		return nil, fmt.Errorf("a body is compressed with gzip or deflate, not %q", coding)
	}
	_, _ = w.Write(body) // to memory
	err := w.Close()
	return out.Bytes(), err
}

// headerNames names the headers of a dress: with its value if there is only one, and that is no template.
func (d *RequestDress) headerNames() string {
	switch {
	case d == nil:
		return ""
	case len(d.Headers) == 1 && !strings.Contains(d.Headers[0].Value, "{"):
		return strings.TrimSuffix(d.Headers[0].Name+": "+d.Headers[0].Value, ": ")
	}
	var names []string
	for _, h := range d.Headers {
		names = append(names, h.Name)
	}
	return strings.Join(names, ", ")
}

// differences shows what a dress has made of a request.
func (r *Request) differences(signed *Request) (lines []core.Line) {
	show := func(name, text string) { lines = append(lines, core.Line{Text: name + ": " + text}) }
	if r.Method != signed.Method || r.Target != signed.Target {
		show("(sent as)", r.Method+" "+r.Target)
	}
	for _, h := range r.Headers {
		if !slices.Contains(signed.Headers, h) {
			show(h.Name, h.Value)
		}
	}
	if !bytes.Equal(r.Body, signed.Body) {
		show("(body as sent)", fmt.Sprintf("%.200q", r.Body))
	}
	if r.Framing != signed.Framing {
		show("(framing)", r.describe())
	}
	return lines
}

// turnedAway reports whether a reply is one that a server, a router or a parser gives before any handler.
func (r *Request) turnedAway(reply Reply) bool {
	switch reply.Status {
	case http.StatusSwitchingProtocols: // after an upgrade to HTTP/2 the request has yet to be judged
		return !strings.EqualFold(reply.Header.Get("Upgrade"), "websocket")
	case http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusUnsupportedMediaType:
		return true
	}
	switch r.Method {
	case http.MethodOptions:
		describes := slices.ContainsFunc([]string{"Allow", "Access-Control-Allow-Origin", "Access-Control-Allow-Methods"},
			func(name string) bool { return reply.Header.Get(name) != "" })
		return describes || len(reply.Body) == 0
	case http.MethodTrace:
		return strings.HasPrefix(reply.Header.Get("Content-Type"), "message/http")
	}
	return false
}

// IsCatchAll reports whether a reply to another spelling of a listed route is an HTML page,
// as many sites give for any path that they do not know.
func IsCatchAll(d core.Deployment, r *Request, reply Reply) bool {
	route, _ := RouteOf(d, r.Method, r.Target)
	return route != nil && withoutQuery(r.Target) != withoutQuery(d.BasePath+route.Path) &&
		strings.HasPrefix(reply.Header.Get("Content-Type"), "text/html")
}
