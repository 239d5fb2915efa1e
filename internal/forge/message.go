// Package forge makes the signed messages, right and wrong, that the suites send.
//
// It holds what protocols share: an HTTP [Message], a run's [Key]s, the placeholders of recipes ([Values]),
// a signer for RFC 9421 ([Signature]), and the table of [Mistakes] that scenarios, the fuzzer, [Diagnose] and
// explain all read.
//
// It takes types and names from the reference and no logic, so that a fault there cannot hide by being made twice.
package forge

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Message is a request or, if it has a status, a response.
type Message struct {
	Method string `json:"method,omitempty"`
	Scheme string `json:"scheme,omitempty"`
	// Target is as on the request line. URI is set only for an adapter, to [Message.AbsoluteURI].
	Target string `json:"target,omitempty"`
	URI    string `json:"uri,omitempty"`

	Status  int      `json:"status,omitempty"`
	Request *Message `json:"request,omitempty"`

	Headers  Fields     `json:"headers,omitzero"`
	Trailers Fields     `json:"trailers,omitzero"`
	Body     core.Bytes `json:"body,omitzero"`
}

// NewRequest returns a request for an absolute URL, as a server receives it: the
// target is the path and the query, and the authority is in Host, unless the headers have one.
func NewRequest(method, url string, headers ...Field) Message {
	scheme, rest, _ := strings.Cut(url, "://")
	host, path, _ := strings.Cut(rest, "/")
	m := Message{Method: method, Scheme: scheme, Target: "/" + path, Headers: slices.Clone(headers)}
	if m.Headers.Values("Host") == nil {
		m.Headers = slices.Insert(m.Headers, 0, Field{"Host", host})
	}
	return m
}

// AbsoluteURI returns the target of a request as an absolute URI, with nothing normalized.
func (m *Message) AbsoluteURI() string {
	// A slash in a bad Host must not become part of the path, or the fault would be ours.
	origin := m.Scheme + "://" + strings.ReplaceAll(m.Headers.Get("Host"), "/", "%2F")
	switch {
	case strings.HasPrefix(m.Target, "/"):
		return origin + m.Target
	case m.Target == "*":
		return origin
	case m.Method == http.MethodConnect:
		return m.Scheme + "://" + m.Target
	}
	return m.Target
}

// Wire returns a request as a gate is sent it.
func (m *Message) Wire() *carrier.Request {
	r := &carrier.Request{Method: m.Method, Target: m.Target, Body: m.Body}
	for _, f := range m.Headers {
		r.Headers = append(r.Headers, carrier.Header{Name: f.Name, Value: f.Value})
	}
	return r
}

// Parsed returns the message, which may be nil, in the reference's terms.
func (m *Message) Parsed() *httpsig.Message {
	if m == nil {
		return nil
	}
	return &httpsig.Message{
		Method: m.Method, Scheme: m.Scheme, Target: m.Target, Status: m.Status, Request: m.Request.Parsed(),
		Header: m.Headers.Parsed(), Trailer: m.Trailers.Parsed(), Body: m.Body,
	}
}

// Field is one field line. In JSON it is a pair of [core.Bytes].
type Field struct{ Name, Value string }

// MarshalJSON implements [json.Marshaler].
func (f Field) MarshalJSON() ([]byte, error) {
	return plainjson.Marshal([2]core.Bytes{core.Bytes(f.Name), core.Bytes(f.Value)})
}

// UnmarshalJSON implements [json.Unmarshaler].
func (f *Field) UnmarshalJSON(text []byte) error {
	var pair [2]core.Bytes
	err := json.Unmarshal(text, &pair)
	f.Name, f.Value = string(pair[0]), string(pair[1])
	return err
}

// Fields is a header or trailer section, in order. Names match in any letter case.
type Fields []Field

// Values returns the value of each line with a name, without outer whitespace.
func (f Fields) Values(name string) (values []string) {
	for _, line := range f {
		if strings.EqualFold(line.Name, name) {
			values = append(values, strings.Trim(line.Value, " \t"))
		}
	}
	return values
}

// Get returns those values as one.
func (f Fields) Get(name string) string { return strings.Join(f.Values(name), ", ") }

// Add appends a line. Like Remove and Set, it changes no other copy of the section.
func (f *Fields) Add(name, value string) { *f = append(slices.Clip(*f), Field{name, value}) }

// Remove takes out each line with a name.
func (f *Fields) Remove(name string) {
	*f = slices.DeleteFunc(slices.Clone(*f), func(line Field) bool { return strings.EqualFold(line.Name, name) })
}

// Set leaves one line with a name, at the end.
func (f *Fields) Set(name, value string) {
	f.Remove(name)
	f.Add(name, value)
}

// Parsed returns the section in the reference's terms.
func (f Fields) Parsed() httpsig.Fields {
	fields := make(httpsig.Fields, len(f))
	for i, line := range f {
		fields[i] = httpsig.Field(line)
	}
	return fields
}

// ContentType returns the media type under which a body is sent, if nothing says otherwise.
func ContentType(body []byte) string {
	if json.Valid(body) {
		return "application/json"
	}
	return "application/octet-stream"
}

// FieldsOf returns header lines that have arrived.
func FieldsOf(headers []carrier.Header) (fields Fields) {
	for _, h := range headers {
		fields = append(fields, Field(h))
	}
	return fields
}
