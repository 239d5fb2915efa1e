// Package wire sends HTTP/1.1 requests exactly as they are given, once, to one
// address. net/http's client would trim them, refuse some and retry others.
//
// [Endpoint.Dial] gives a [Conn], and [Conn.Do] sends one request on it. [Check]
// tells beforehand which requests HTTP cannot carry unchanged.
package wire

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/text/secret"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

const (
	// maxResponse bounds a whole response. A verdict is under 1 KiB, and an echoed body a little over its own size.
	maxResponse = 16 << 20
	// maxSkew is how far a server's clock may be from ours. Cases keep a wider margin from every limit.
	maxSkew = 5 * time.Second
	// backlogPause is how long to wait for a connection on loopback before asking again. Only a server
	// whose backlog is full takes that long, and the system would ask again after 1, 3, 7 and 15 s.
	backlogPause = 100 * time.Millisecond
)

// Endpoint is where requests go.
type Endpoint struct {
	URL *url.URL
	// TLS is used for an https URL. If nil, the system's roots are trusted.
	TLS *tls.Config
	// Headers are added to each request that has none of the same name.
	Headers []carrier.Header
	// Wait is how long it may take to come up.
	Wait time.Duration
}

// String returns the URL without the values of its query, which may be secret.
func (e Endpoint) String() string {
	masked, _ := secret.InURL(e.URL.String())
	return masked
}

// IsURL tells a URL from a command.
func IsURL(target string) bool {
	target = strings.ToLower(target)
	return strings.HasPrefix(target, "http://") || strings.HasPrefix(target, "https://")
}

// Parse reads an http or https URL.
func Parse(address string) (Endpoint, error) {
	u, err := url.Parse(address)
	masked, _ := secret.InURL(address)
	switch {
	case err != nil:
		return Endpoint{}, fmt.Errorf("the URL %q: %w", masked, errors.Unwrap(err)) // err itself quotes all of it
	case u.Hostname() == "":
		return Endpoint{}, fmt.Errorf("the URL %q has no host", masked)
	case u.User != nil:
		return Endpoint{}, errors.New("the URL has a user name, which would appear in reports")
	}
	return Endpoint{URL: u}, nil
}

// Conn is one connection.
type Conn struct {
	socket   net.Conn
	endpoint Endpoint
	limit    io.LimitedReader
	reader   *bufio.Reader
}

// Dial connects. No proxy is ever used.
func (e Endpoint) Dial(ctx context.Context) (*Conn, error) {
	conn, err := e.connect(ctx)
	if err != nil {
		return nil, fmt.Errorf("no connection: %w", err)
	}
	c := &Conn{socket: conn, endpoint: e, limit: io.LimitedReader{R: conn}}
	c.reader = bufio.NewReader(&c.limit)
	return c, nil
}

func (e Endpoint) connect(ctx context.Context) (net.Conn, error) {
	dialer, host := &net.Dialer{KeepAlive: -1}, e.URL.Hostname()
	if e.URL.Scheme == "https" {
		secure := &tls.Dialer{NetDialer: dialer, Config: e.TLS}
		return secure.DialContext(ctx, "tcp", net.JoinHostPort(host, cmp.Or(e.URL.Port(), "443")))
	}
	if net.ParseIP(host).IsLoopback() {
		dialer.Timeout = backlogPause
	}
	for {
		conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(host, cmp.Or(e.URL.Port(), "80")))
		if dialer.Timeout == 0 || !os.IsTimeout(err) || ctx.Err() != nil {
			return conn, err
		}
	}
}

// Close closes the connection, if there is one. Nothing more is wanted from it, so that cannot fail.
func (c *Conn) Close() {
	if c != nil {
		_ = c.socket.Close()
	}
}

// Do sends a request and hands the response to read. It gives up when ctx ends.
func (c *Conn) Do(ctx context.Context, r *carrier.Request, read func(*http.Response) error) error {
	text, err := c.endpoint.frame(r)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, c.Close)()
	sent := time.Now()
	go c.write(text, time.Duration(r.Pause)*time.Millisecond)
	c.limit.N = maxResponse
	response, err := c.finalResponse(r.Method) //nolint:bodyclose // closing would drain a stream; the connection is closed instead
	if err != nil {
		return cmp.Or(c.flooded(), context.Cause(ctx), c.unanswered(err))
	}
	if err := checkDate(response, sent); err != nil {
		return err
	}
	err = read(response)
	return cmp.Or(c.flooded(), err)
}

// write sends a request, with a pause after its head. It reports no error, as
// a server may answer before it has read everything, and then hang up or not.
func (c *Conn) write(text []byte, pause time.Duration) {
	if pause > 0 {
		const blankLine = "\r\n\r\n"
		head := bytes.Index(text, []byte(blankLine)) + len(blankLine)
		_, _ = c.socket.Write(text[:head])
		time.Sleep(pause)
		text = text[head:]
	}
	_, _ = c.socket.Write(text)
}

// finalResponse passes over interim responses, such as 100 Continue.
func (c *Conn) finalResponse(method string) (*http.Response, error) {
	for {
		response, err := http.ReadResponse(c.reader, &http.Request{Method: method})
		if err != nil || response.StatusCode >= http.StatusOK || response.StatusCode == http.StatusSwitchingProtocols {
			return response, err
		}
	}
}

// unanswered explains an error in reading the head of a response.
func (c *Conn) unanswered(err error) error {
	if hint := tlsHint(err); hint != "" { // in TLS 1.3 a client certificate is refused after the handshake
		return &core.Unreachable{Err: fmt.Errorf("no HTTP response: %w", err), Hint: hint}
	}
	if c.limit.N == maxResponse {
		err = carrier.ErrHungUp
	}
	return fmt.Errorf("no HTTP response: %w", err)
}

func checkDate(response *http.Response, sent time.Time) error {
	date, err := http.ParseTime(response.Header.Get("Date"))
	if skewed := err == nil && (sent.Sub(date) > maxSkew || time.Until(date) > maxSkew); !skewed {
		return nil
	}
	return &core.Unreachable{
		Err:  fmt.Errorf("the server's clock is %v from ours", time.Until(date).Abs().Round(time.Second)),
		Hint: "Signed messages are only good for minutes. Set both clocks right.",
	}
}

// ReadBody returns the whole body of a response, unzipped: a request that names no encoding accepts any.
func ReadBody(response *http.Response) ([]byte, error) {
	body, err := io.ReadAll(response.Body)
	// A body with no stated length ends with its connection, which a server resets if it has left the request unread.
	_, reset := errors.AsType[*os.SyscallError](err)
	endsWithConnection := response.ContentLength < 0 && response.TransferEncoding == nil
	if err != nil && (!reset || !endsWithConnection) {
		return body, fmt.Errorf("the response was cut short: %w", err)
	}
	if len(body) == 0 || !strings.EqualFold(response.Header.Get("Content-Encoding"), "gzip") {
		return body, nil
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(body))
	if err == nil {
		body, err = io.ReadAll(http.MaxBytesReader(nil, unzipped, maxResponse))
	}
	if err != nil {
		return nil, fmt.Errorf("the response cannot be unzipped: %w", err)
	}
	return body, nil
}

func (c *Conn) flooded() error {
	if c.limit.N > 0 {
		return nil
	}
	return fmt.Errorf("flooded the connection: the response is larger than %d MiB", maxResponse>>20)
}
