package mcpserver

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/target/child"
	"github.com/gtp-conform/gtp-conform/internal/target/wire"
	"github.com/gtp-conform/gtp-conform/internal/text/clip"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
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

// Stop tells the server that it can forget the session.
func (s *streamable) Stop() {
	if s.session.Load() != nil && !s.Ended() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = s.do(ctx, http.MethodDelete, request{}, nil, ignore) // the server expires it otherwise
	}
}

func (s *streamable) tell(ctx context.Context, r request) error {
	return s.do(ctx, http.MethodPost, r, r.text(0), ignore)
}

func ignore(*http.Response) error { return nil }

func (s *streamable) ask(ctx context.Context, r request) (answer []byte, err error) {
	id := s.lastID.Add(1)
	err = s.do(ctx, http.MethodPost, r, r.text(id), func(response *http.Response) error {
		if session := response.Header.Get(sessionHeader); session != "" {
			s.session.CompareAndSwap(nil, &session)
		}
		if strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
			answer, err = s.awaitResponse(ctx, r.version, response.Body)
			return err
		}
		if answer, err = wire.ReadBody(response); err != nil {
			return err
		}
		if response.StatusCode == http.StatusNotFound && s.session.Load() != nil {
			s.lost.Store(true)
			return errors.New("the server lost the session")
		}
		answer, err = asResponse(response.StatusCode, answer)
		return err
	})
	return answer, err
}

// asResponse returns the JSON-RPC response in a body. A server may also turn a
// call away at the HTTP level, which is read as an error with the body as its data.
func asResponse(status int, body []byte) ([]byte, error) {
	notAboutTheCall := []int{http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusTooManyRequests}
	switch {
	case status >= http.StatusInternalServerError || slices.Contains(notAboutTheCall, status):
		return nil, &carrier.Fault{Err: fmt.Errorf("HTTP %d: %.200q", status, body)}
	case status < http.StatusBadRequest || isJSONRPC(body):
		return body, nil
	}
	refusal := &rpcError{Code: status, Message: clip.Text(string(body), 200)}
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

// awaitResponse returns the first server-sent event that is a response, and answers the requests that come before it.
func (s *streamable) awaitResponse(ctx context.Context, version string, stream io.Reader) ([]byte, error) {
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, child.MaxLine)
	var data []byte
	for more := true; more; {
		more = lines.Scan()
		if piece, ok := bytes.CutPrefix(lines.Bytes(), []byte("data:")); ok {
			data = append(append(data, piece...), '\n')
		} else if len(lines.Bytes()) == 0 {
			message := parseIncoming(data)
			if message.isResponse() {
				return data, nil
			}
			if reply := message.reply(); reply != nil {
				_ = s.do(ctx, http.MethodPost, request{version: version}, reply, ignore) // without this reply the server sends no response, and that is reported
			}
			data = nil
		}
	}
	return nil, errors.Join(errors.New("the event stream ended without a response"), lines.Err())
}

func (s *streamable) do(ctx context.Context, method string, r request, body []byte, read func(*http.Response) error) error {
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
	if r.version == statelessVersion {
		add("Mcp-Method", r.method)
		add("Mcp-Name", r.tool)
	}
	conn, err := s.endpoint.Dial(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Do(ctx, message, read)
}
