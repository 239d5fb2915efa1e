package webbotauth

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	ref "github.com/gtp-conform/gtp-conform/reference/webbotauth"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// HTTP is a request as an adapter is given it.
type HTTP struct {
	Method  string       `json:"method"`
	URL     string       `json:"url"`
	Headers forge.Fields `json:"headers,omitzero"`
	Body    string       `json:"body,omitempty"`
}

// requestEdit changes the method, the URL, the body or a field.
type requestEdit struct {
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

func (h *HTTP) apply(e requestEdit, f filler) error {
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

	line := slices.IndexFunc(h.Headers, func(field forge.Field) bool { return field.Name == e.Part })
	isNew := line < 0 && e.Value != nil && old == ""
	switch {
	case e.Again || isNew:
		h.Headers.Add(e.Part, value)
	case line < 0:
		return fmt.Errorf("the request has no %s", e.Part)
	case e.Value == nil:
		h.Headers = slices.Delete(h.Headers, line, line+1)
	default:
		return e.replace(&h.Headers[line].Value, old, value)
	}
	return nil
}

// replace puts value in place of the first old in part, or of all of it if old is empty.
func (e requestEdit) replace(part *string, old, value string) error {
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

// message returns the request as a server receives it.
func (h HTTP) message() *forge.Message {
	m := forge.NewRequest(h.Method, h.URL, h.Headers...)
	m.Body = []byte(h.Body)
	return &m
}

// forGate sends the request as a proxy that has ended TLS would pass it on.
func (h HTTP) forGate(env *suite.Env) *carrier.Request {
	m := h.message()
	if !env.Has(isCleartext) {
		m.Headers.Add("X-Forwarded-Host", m.Headers.Values("Host")[0])
		m.Headers.Add("X-Forwarded-Proto", m.Scheme)
	}
	return m.Wire()
}

func (h HTTP) lines() []core.Line {
	lines := []core.Line{{Text: "request: " + h.Method + " " + h.URL, Role: core.Essential}}
	roles := map[string]core.LineRole{ref.FieldAgent: core.Essential, httpsig.FieldSignatureInput: core.Essential, httpsig.FieldSignature: core.Noise}
	for _, field := range h.Headers {
		lines = append(lines, core.Line{Text: field.Name + ": " + field.Value, Role: roles[field.Name]})
	}
	if h.Body != "" {
		lines = append(lines, core.Line{Text: "body: " + h.Body})
	}
	return lines
}
