// Package wire sends HTTP/1.1 requests exactly as they are given, once, to one
// address. net/http's client would trim them, refuse some and retry others.
package wire

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

const (
	// maxResponse bounds a whole response. A verdict is under 1 KiB, and an echoed body a little over its own size.
	maxResponse = 16 << 20
	// maxSkew is how far a server's clock may be from ours. Cases keep a wider margin from every limit.
	maxSkew = 5 * time.Second
	// chunkSize makes a small body span several chunks.
	chunkSize = 7
)

// Endpoint is where requests go.
type Endpoint struct {
	URL *url.URL
	// TLS is used for an https URL. If nil, the system's roots are trusted.
	TLS *tls.Config
	// Headers are added to each request that has none of the same name.
	Headers []core.Header
	// Wait is how long it may take to come up.
	Wait time.Duration
}

// IsURL tells a URL from a command.
func IsURL(target string) bool {
	target = strings.ToLower(target)
	return strings.HasPrefix(target, "http://") || strings.HasPrefix(target, "https://")
}

// Parse reads an http or https URL.
func Parse(address string) (Endpoint, error) {
	u, err := url.Parse(address)
	switch {
	case err != nil:
		return Endpoint{}, err
	case u.Hostname() == "":
		return Endpoint{}, fmt.Errorf("the URL %q has no host", address)
	case u.User != nil:
		return Endpoint{}, errors.New("the URL has a user name, which would appear in reports")
	}
	return Endpoint{URL: u}, nil
}

// Conn is one connection.
type Conn struct {
	net.Conn
	endpoint Endpoint
	limit    io.LimitedReader
	reader   *bufio.Reader
}

// Dial connects. No proxy is ever used.
func (e Endpoint) Dial(ctx context.Context) (*Conn, error) {
	dialer := &net.Dialer{KeepAlive: -1}
	dial, port := dialer.DialContext, "80"
	if e.URL.Scheme == "https" {
		dial, port = (&tls.Dialer{NetDialer: dialer, Config: e.TLS}).DialContext, "443"
	}
	if e.URL.Port() != "" {
		port = e.URL.Port()
	}
	conn, err := dial(ctx, "tcp", net.JoinHostPort(e.URL.Hostname(), port))
	if err != nil {
		return nil, fmt.Errorf("no connection: %w", err)
	}
	c := &Conn{Conn: conn, endpoint: e, limit: io.LimitedReader{R: conn}}
	c.reader = bufio.NewReader(&c.limit)
	return c, nil
}

// Do sends a request and hands the response to read. It gives up when ctx ends.
func (c *Conn) Do(ctx context.Context, r *core.Request, read func(*http.Response) error) error {
	text, err := c.endpoint.frame(r)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = c.Close() })()
	sent := time.Now()
	go c.Write(text) //nolint:errcheck // a server may answer before it has read everything, and then hang up or not
	c.limit.N = maxResponse
	for {
		response, err := http.ReadResponse(c.reader, &http.Request{Method: r.Method}) //nolint:bodyclose // closing would drain a stream; the connection is closed instead
		if hint := tlsHint(err); hint != "" {                                         // in TLS 1.3 a client certificate is refused after the handshake
			return &core.Unreachable{Err: fmt.Errorf("no HTTP response: %w", err), Hint: hint}
		} else if err != nil {
			return cmp.Or(c.flooded(), context.Cause(ctx), fmt.Errorf("no HTTP response: %w", err))
		}
		if response.StatusCode < http.StatusOK {
			continue
		}
		if date, err := http.ParseTime(response.Header.Get("Date")); err == nil && (date.Before(sent.Add(-maxSkew)) || time.Until(date) > maxSkew) {
			return &core.Unreachable{
				Err:  fmt.Errorf("the server's clock is %v from ours", time.Until(date).Abs().Round(time.Second)),
				Hint: "Signed messages are only good for minutes. Set both clocks right.",
			}
		}
		err = read(response)
		return cmp.Or(c.flooded(), err)
	}
}

func (c *Conn) flooded() error {
	if c.limit.N > 0 {
		return nil
	}
	return fmt.Errorf("flooded the connection: the response is larger than %d MiB", maxResponse>>20)
}

// frame returns the bytes of a request, or a [*core.Skip] if a server would read them as another request.
func (e Endpoint) frame(r *core.Request) ([]byte, error) {
	if err := Check(r); err != nil {
		return nil, err
	}
	has := func(headers []core.Header, name string) bool {
		return slices.ContainsFunc(headers, func(h core.Header) bool { return strings.EqualFold(h.Name, name) })
	}
	text := r.Head()
	for _, h := range e.Headers {
		if !has(r.Headers, h.Name) {
			text = fmt.Appendf(text, "%s: %s\r\n", h.Name, h.Value)
		}
	}
	if !has(r.Headers, "Host") && !has(e.Headers, "Host") {
		text = fmt.Appendf(text, "Host: %s\r\n", e.URL.Host)
	}
	if !r.KeepAlive {
		text = append(text, "Connection: close\r\n"...)
	}
	if r.Chunked {
		text = append(text, "Transfer-Encoding: chunked\r\n\r\n"...)
		for chunk := range slices.Chunk(r.Body, max(chunkSize, len(r.Body)/chunkSize)) {
			text = fmt.Appendf(text, "%x\r\n%s\r\n", len(chunk), chunk)
		}
		return append(text, "0\r\n\r\n"...), nil
	}
	if len(r.Body) > 0 || r.Method == http.MethodPost || r.Method == http.MethodPut || r.Method == http.MethodPatch {
		text = fmt.Appendf(text, "Content-Length: %d\r\n", len(r.Body))
	}
	return append(append(text, "\r\n"...), r.Body...), nil
}

// Check returns a [*core.Skip] for a request that HTTP cannot carry unchanged.
func Check(r *core.Request) error {
	if !httpguts.ValidHeaderFieldName(r.Method) {
		return core.Cannot("HTTP cannot carry this method")
	}
	if r.Target == "" || strings.ContainsFunc(r.Target, func(c rune) bool { return c <= ' ' || c > '~' }) {
		return core.Cannot("HTTP cannot carry this path")
	}
	for _, h := range r.Headers {
		if !httpguts.ValidHeaderFieldName(h.Name) || !httpguts.ValidHeaderFieldValue(h.Value) {
			return core.Cannot("an HTTP header cannot carry control characters")
		}
	}
	return nil
}
