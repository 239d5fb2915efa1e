package httpsig

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// RequestHead converts a received or outgoing request without reading its body, for
// protocols that sign none. A [Verifier] refuses to vouch for a body that it was not shown.
//
// A server's request has the scheme https if it came over TLS. Behind a proxy that
// ends TLS, set the message's Scheme yourself: no forwarding field is trusted.
func RequestHead(r *http.Request) *Message { return requestHead(r, r.RequestURI != "") }

func requestHead(r *http.Request, received bool) *Message {
	m := &Message{Method: cmp.Or(r.Method, http.MethodGet), Scheme: r.URL.Scheme, Target: r.RequestURI}
	switch {
	case received:
		m.unread = r.ContentLength != 0
	case r.Method == http.MethodConnect && r.URL.Path == "":
		m.Target = cmp.Or(r.URL.Opaque, r.Host, r.URL.Host)
	default:
		m.Target, m.unread = r.URL.RequestURI(), r.Body != nil && r.Body != http.NoBody
	}
	if m.Scheme == "" {
		m.Scheme = "http"
		if r.TLS != nil {
			m.Scheme = "https"
		}
	}

	// Package http keeps Host, and an outgoing Content-Length, outside the header.
	m.Header = append(make(Fields, 0, len(r.Header)+2), Field{"Host", cmp.Or(r.Host, r.URL.Host)})
	m.Header = appendFields(m.Header, r.Header, "Host")
	if !received && r.ContentLength > 0 && r.Header["Content-Length"] == nil {
		m.Header.Add("Content-Length", strconv.FormatInt(r.ContentLength, 10))
	}
	return m
}

// FromRequest converts a request as [RequestHead] does, with its body and trailer. The
// request's body can still be read afterwards. Past [MaxBodyBytes] it fails with [ErrTooLarge].
func FromRequest(r *http.Request) (*Message, error) { return RequestHead(r).withBodyOf(r) }

func (m *Message) withBodyOf(r *http.Request) (*Message, error) {
	if r.ContentLength > MaxBodyBytes {
		return m, bodyTooLarge()
	}
	return m, m.readBody(&r.Body, &r.Trailer)
}

func bodyTooLarge() error {
	return refuse(ErrTooLarge, "the body is longer than %d bytes", MaxBodyBytes)
}

// SignRequestWith gives sign the request as a client will send it, and copies to the
// request the header lines that sign adds. It fails as [FromRequest] and sign do.
func SignRequestWith(r *http.Request, sign func(*Message) error) error {
	// A reverse proxy's request still has the RequestURI that it came with, which is not sent.
	m, err := requestHead(r, false).withBodyOf(r)
	if err != nil {
		return err
	}
	unsigned := len(m.Header)
	if err := sign(m); err != nil {
		return err
	}
	r.Header = m.Header[unsigned:].AddTo(r.Header)
	return nil
}

// FromResponse converts a response as [FromRequest] does a request. Its Request is the
// head of the request that it answers.
func FromResponse(r *http.Response) (*Message, error) {
	if r.Uncompressed && r.Header[FieldContentDigest] != nil {
		return nil, refuse(ErrDigest, "the client decompressed the body: set Transport.DisableCompression")
	}
	m := &Message{Status: r.StatusCode, Header: appendFields(nil, r.Header, "")}
	if r.Request != nil {
		m.Request = requestHead(r.Request, r.Request.URL.Host == "")
	}
	return m, m.readBody(&r.Body, &r.Trailer)
}

// readBody fills in the body, and the trailer that is complete only after it.
func (m *Message) readBody(body *io.ReadCloser, trailer *http.Header) error {
	// Package http moves the Trailer field into the keys of this map.
	if len(*trailer) > 0 && m.Header.Values("trailer") == nil {
		m.Header.Add("Trailer", strings.Join(slices.Sorted(maps.Keys(*trailer)), ","))
	}
	if original := *body; original != nil && original != http.NoBody {
		m.unread = true
		content, err := io.ReadAll(io.LimitReader(original, MaxBodyBytes+1))
		*body = struct {
			io.Reader
			io.Closer
		}{io.MultiReader(bytes.NewReader(content), original), original}
		if err != nil {
			return fmt.Errorf("reading the body: %w", err)
		}
		if len(content) > MaxBodyBytes {
			return bodyTooLarge()
		}
		m.Body = content
	}
	m.Trailer, m.unread = appendFields(nil, *trailer, ""), false
	return nil
}

// appendFields adds lines sorted by name, as package http writes them.
func appendFields(fields Fields, header http.Header, except string) Fields {
	names := slices.AppendSeq(make([]string, 0, len(header)), maps.Keys(header))
	slices.Sort(names)
	for _, name := range names {
		for _, value := range header[name] {
			if name != except {
				fields.Add(name, value)
			}
		}
	}
	return fields
}

// AddTo adds the lines to a header, which may be nil, and returns it.
func (f Fields) AddTo(header http.Header) http.Header {
	if header == nil {
		header = make(http.Header, len(f))
	}
	for _, field := range f {
		header.Add(field.Name, field.bareValue())
	}
	return header
}

// ToRequest returns a request for an [http.Client] to send.
func (m *Message) ToRequest(ctx context.Context) (*http.Request, error) {
	target, err := m.parseTarget()
	if err != nil {
		return nil, err
	}
	uri, err := m.targetURI(target)
	if err != nil {
		return nil, err
	}
	r, err := http.NewRequestWithContext(ctx, m.Method, uri, bytes.NewReader(m.Body))
	if err != nil {
		return nil, err
	}
	if m.Target == "*" {
		r.URL.Path = "*"
	}
	r.Header = m.Header.AddTo(nil)
	r.Header.Del("Host")
	if len(m.Trailer) > 0 {
		r.Trailer, r.TransferEncoding = m.Trailer.AddTo(nil), []string{"chunked"}
	}
	return r, nil
}

// WriteResponse sends the message as a handler's response.
func (m *Message) WriteResponse(w http.ResponseWriter) error {
	if _, err := m.status(); err != nil {
		return err
	}
	header := w.Header()
	maps.Copy(header, m.Header.AddTo(nil))
	for name, values := range m.Trailer.AddTo(nil) {
		header[http.TrailerPrefix+name] = values
	}
	w.WriteHeader(m.Status)
	if len(m.Body) == 0 {
		return nil
	}
	_, err := w.Write(m.Body)
	return err
}
