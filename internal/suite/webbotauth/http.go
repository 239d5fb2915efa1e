package webbotauth

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	ref "github.com/gtp-conform/gtp-conform/reference/webbotauth"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// HTTP is a request as an adapter is given it.
type HTTP struct {
	Method string `json:"method"`
	URL    string `json:"url"`
	// Headers are names and values, in order.
	Headers [][2]string `json:"headers,omitzero"`
	Body    string      `json:"body,omitempty"`
}

// Edit changes the method, the URL, the body or a field.
type Edit struct {
	Part string `json:"part"`
	// Old, if set, is the text in the part that Value replaces. Otherwise Value
	// replaces all of it, or with Again is one more line. A nil Value removes the part.
	Old   string  `json:"old,omitempty"`
	Value *string `json:"value"`
	Again bool    `json:"again,omitempty"`
}

const (
	partMethod = "method"
	partURL    = "URL"
	partBody   = "body"
)

func (h *HTTP) apply(e Edit, f filler) error {
	old, oldErr := f.fill(e.Old)
	value, valueErr := f.fill(*cmp.Or(e.Value, new("")))
	if err := errors.Join(oldErr, valueErr); err != nil {
		return err
	}
	switch e.Part {
	case partMethod:
		return e.replace(&h.Method, old, value)
	case partURL:
		return e.replace(&h.URL, old, value)
	case partBody:
		return e.replace(&h.Body, old, value)
	}

	line := slices.IndexFunc(h.Headers, func(field [2]string) bool { return field[0] == e.Part })
	isNew := line < 0 && e.Value != nil && old == ""
	switch {
	case e.Again || isNew:
		h.Headers = append(h.Headers, [2]string{e.Part, value})
	case line < 0:
		return fmt.Errorf("the request has no %s", e.Part)
	case e.Value == nil:
		h.Headers = slices.Delete(h.Headers, line, line+1)
	default:
		return e.replace(&h.Headers[line][1], old, value)
	}
	return nil
}

// replace puts value in place of the first old in part, or of all of it if old is empty.
func (e Edit) replace(part *string, old, value string) error {
	switch {
	case old == "":
		*part = value
	case strings.Contains(*part, old):
		*part = strings.Replace(*part, old, value, 1)
	default:
		return fmt.Errorf("the %s %q does not hold %q", e.Part, *part, old)
	}
	return nil
}

// message returns the request as a server receives it: the authority is in Host,
// and the target, which "@request-target" covers, is the path and the query.
func (h HTTP) message() *httpsig.Message {
	scheme, rest, _ := strings.Cut(h.URL, "://")
	host, path, _ := strings.Cut(rest, "/")
	m := &httpsig.Message{Method: h.Method, Scheme: scheme, Target: "/" + path, Header: fields(h.Headers), Body: []byte(h.Body)}
	if m.Header.Values("Host") == nil {
		m.Header = slices.Insert(m.Header, 0, httpsig.Field{Name: "Host", Value: host})
	}
	return m
}

func fields(headers [][2]string) (section httpsig.Fields) {
	for _, field := range headers {
		section.Add(field[0], field[1])
	}
	return section
}

// forGate sends the request as a proxy that has ended TLS would pass it on.
func (h HTTP) forGate(env *suite.Env) *carrier.Request {
	m := h.message()
	if !env.Has(isCleartext) {
		m.Header.Add("X-Forwarded-Host", m.Header.Values("Host")[0])
		m.Header.Add("X-Forwarded-Proto", m.Scheme)
	}
	r := &carrier.Request{Method: m.Method, Target: m.Target, Body: m.Body}
	for _, field := range m.Header {
		r.Headers = append(r.Headers, carrier.Header{Name: field.Name, Value: field.Value})
	}
	return r
}

func (h HTTP) lines() []core.Line {
	lines := []core.Line{{Text: "request: " + h.Method + " " + h.URL, Role: core.Essential}}
	roles := map[string]core.LineRole{ref.FieldAgent: core.Essential, httpsig.FieldSignatureInput: core.Essential, httpsig.FieldSignature: core.Noise}
	for _, field := range h.Headers {
		lines = append(lines, core.Line{Text: field[0] + ": " + field[1], Role: roles[field[0]]})
	}
	if h.Body != "" {
		lines = append(lines, core.Line{Text: "body: " + h.Body})
	}
	return lines
}
