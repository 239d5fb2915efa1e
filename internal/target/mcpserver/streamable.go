package mcpserver

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/target/wire"
	"github.com/gtp-conform/gtp-conform/internal/text/clip"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// streamable is the streamable HTTP transport. Each request has a connection of its own.
type streamable struct {
	endpoint wire.Endpoint
	lastID   atomic.Int64
	session  atomic.Pointer[string]
	// lost is set when the server no longer knows the session, as after a restart.
	lost atomic.Bool
}

const sessionHeader = "Mcp-Session-Id"

func (s *streamable) Log() string { return "" }

func (s *streamable) Ended() bool { return s.lost.Load() }

func (s *streamable) Crash() *carrier.Crash { return nil }

func (s *streamable) another(ctx context.Context, opening carrier.Opening) (transport, error) {
	if opening == carrier.OldTransport {
		return openOldSSE(ctx, s)
	}
	return &streamable{endpoint: s.endpoint}, nil
}

// Stop tells the server that it can forget the session.
func (s *streamable) Stop() {
	if s.session.Load() != nil && !s.Ended() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = s.do(ctx, s.message(http.MethodDelete, request{}, nil), ignore) // the server expires it otherwise
	}
}

func (s *streamable) tell(ctx context.Context, r request) error {
	return s.do(ctx, s.message(http.MethodPost, r, r.text(0)), ignore)
}

func ignore(*http.Response) error { return nil }

func (s *streamable) ask(ctx context.Context, r request) (answer []byte, err error) {
	var events eventStream
	read := func(response *http.Response) error {
		if session := response.Header.Get(sessionHeader); session != "" && r.version != carrier.StatelessMCP {
			s.session.CompareAndSwap(nil, &session)
		}
		if isEventStream(response) {
			answer, err = s.awaitResponse(ctx, r.version, &events, response)
		} else {
			answer, err = s.readResponse(response)
		}
		return err
	}
	err = s.do(ctx, s.message(http.MethodPost, r, r.text(s.lastID.Add(1))), read)
	for errors.Is(err, errStreamEnded) && events.lastID != "" && r.version != carrier.StatelessMCP {
		select {
		case <-time.After(max(events.retry, time.Millisecond)):
		case <-ctx.Done():
			return nil, err
		}
		resume := s.message(http.MethodGet, r, nil)
		resume.Headers = append(resume.Headers, carrier.Header{Name: "Last-Event-ID", Value: events.lastID})
		err = s.do(ctx, resume, read)
	}
	return answer, err
}

// redirect is the error for an endpoint that is somewhere else.
type redirect struct {
	status   int
	location string
}

func (r *redirect) Error() string {
	return fmt.Sprintf("the server answers HTTP %d, with the location %.200q", r.status, r.location)
}

// readResponse returns the JSON-RPC response in a body. A server may also turn a
// call away at the HTTP level, which is read as an error with the body as its data.
func (s *streamable) readResponse(response *http.Response) ([]byte, error) {
	body, err := wire.ReadBody(response)
	notAboutTheCall := []int{http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusTooManyRequests}
	switch status, location := response.StatusCode, response.Header.Get("Location"); {
	case err != nil:
		return nil, err
	case status/100 == 3 && location != "":
		return nil, &core.Unreachable{
			Err: &redirect{status, location}, Lasting: true,
			Hint: "Give the URL of the endpoint itself: signed calls are not sent on to another.",
		}
	case status == http.StatusNotFound && s.session.Load() != nil:
		s.lost.Store(true)
		return nil, errors.New("the server lost the session")
	case status >= http.StatusInternalServerError || slices.Contains(notAboutTheCall, status):
		return nil, &carrier.Fault{Err: fmt.Errorf("HTTP %d: %.200q", status, body)}
	case status < http.StatusBadRequest || isJSONRPC(body):
		return body, nil
	}
	refusal := &rpcError{Code: response.StatusCode, Message: clip.Text(string(body), 200)}
	if json.Valid(body) {
		refusal.Data = body
	}
	return plainjson.Marshal(struct{ Error *rpcError }{refusal})
}

// isJSONRPC tells a response from an error page that also has a member "error".
func isJSONRPC(text []byte) bool {
	var message struct{ JSONRPC, Method string }
	return json.Unmarshal(text, &message) == nil && message.JSONRPC != "" && message.Method == ""
}

var errStreamEnded = errors.New("the event stream ended without a response")

// awaitResponse returns the first event that is a response, and answers the requests that come before it.
func (s *streamable) awaitResponse(ctx context.Context, version string, events *eventStream, response *http.Response) (answer []byte, err error) {
	err = events.read(response.Body, func(data []byte) bool {
		if message := parseIncoming(data); message.isResponse() {
			answer = data
		} else if reply := message.reply(); reply != nil {
			// Without this reply the server sends no response, and that is reported.
			_ = s.do(ctx, s.message(http.MethodPost, request{version: version}, reply), ignore)
		}
		return answer == nil
	})
	if answer == nil {
		return nil, errors.Join(errStreamEnded, err)
	}
	return answer, nil
}

// maxOpen is how long a request that the server need not answer may stay open.
const maxOpen = time.Second

// try gives an error only if the request cannot be sent. A crash is seen in the process, or by the next call.
func (s *streamable) try(ctx context.Context, a *attempt) error {
	message, err := a.dress.Carry(s.message(http.MethodPost, a.plain, a.text), a.fill)
	if is[*carrier.Skip](err) {
		return nil // the endpoint's own path is like that
	} else if err != nil {
		return err
	}
	conn, err := s.endpoint.Dial(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	ctx, cancel := context.WithTimeout(ctx, a.limit(maxOpen))
	defer cancel()
	_ = conn.Do(ctx, message, func(response *http.Response) error {
		if isEventStream(response) {
			return new(eventStream).read(response.Body, a.take)
		}
		body, err := wire.ReadBody(response)
		a.take(body)
		return err
	})
	return nil
}

// message returns an HTTP request with the headers that go with a JSON-RPC one.
func (s *streamable) message(method string, r request, body []byte) *carrier.Request {
	message := &carrier.Request{Method: method, Target: s.endpoint.URL.RequestURI(), Body: body}
	add := func(name, value string) {
		if value != "" {
			message.Headers = append(message.Headers, carrier.Header{Name: name, Value: value})
		}
	}
	add("Content-Type", "application/json")
	add("Accept", "application/json, text/event-stream")
	add("Mcp-Protocol-Version", r.version)
	if session := s.session.Load(); session != nil {
		add(sessionHeader, *session)
	}
	if r.version == carrier.StatelessMCP {
		add("Mcp-Method", r.method)
		add("Mcp-Name", headerValue(r.name))
		message.Headers = append(message.Headers, r.mirrored...)
	}
	return message
}

// headerValue returns a text as it is if a header can carry it so, and otherwise in base64.
func headerValue(text string) string {
	const prefix, suffix = "=?base64?", "?="
	looksEncoded := strings.HasPrefix(text, prefix) && strings.HasSuffix(text, suffix)
	if looksEncoded || text != strings.TrimSpace(text) || strings.ContainsFunc(text, func(c rune) bool { return c < ' ' || c > '~' }) {
		return prefix + base64.StdEncoding.EncodeToString([]byte(text)) + suffix
	}
	return text
}

func (s *streamable) do(ctx context.Context, message *carrier.Request, read func(*http.Response) error) error {
	conn, err := s.endpoint.Dial(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Do(ctx, message, read)
}
