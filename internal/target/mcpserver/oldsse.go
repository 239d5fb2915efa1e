package mcpserver

import (
	"bytes"
	"context"
	"net/http"
	"net/url"
	"strconv"
	"sync/atomic"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
)

// oldSSE is the HTTP+SSE transport of 2024-11-05: requests are posted to a path that an event stream names, and answered on that stream.
// It takes one request at a time.
type oldSSE struct {
	*streamable
	close context.CancelFunc
	// events is closed when the stream ends.
	events chan []byte
	closed atomic.Bool
}

var errNoOldSSE = carrier.Cannot("the server offers no HTTP+SSE transport at /sse")

// openOldSSE looks for the stream beside an endpoint, where the SDKs put it.
func openOldSSE(ctx context.Context, beside *streamable) (transport, error) {
	s := &oldSSE{streamable: &streamable{endpoint: beside.endpoint}, events: make(chan []byte)}
	s.endpoint.URL = s.endpoint.URL.ResolveReference(&url.URL{Path: "sse"})
	var streaming context.Context
	streaming, s.close = context.WithCancel(context.WithoutCancel(ctx))
	go s.follow(streaming, s.message(http.MethodGet, request{}, nil))

	ctx, cancel := context.WithTimeout(ctx, maxOpen)
	defer cancel()
	first, err := s.next(ctx)
	named, unparsed := url.Parse(string(bytes.TrimSpace(first)))
	if err != nil || unparsed != nil {
		s.Stop()
		return nil, errNoOldSSE
	}
	// Whatever host it names, requests go only to the server under test.
	s.endpoint.URL = s.endpoint.URL.ResolveReference(&url.URL{Path: named.Path, RawQuery: named.RawQuery})
	return s, nil
}

func (s *oldSSE) follow(ctx context.Context, get *carrier.Request) {
	defer close(s.events)
	defer s.closed.Store(true)
	_ = s.do(ctx, get, func(response *http.Response) error { // however it ends, there are no more events
		if !isEventStream(response) {
			return nil
		}
		return new(eventStream).read(response.Body, func(data []byte) bool {
			select {
			case s.events <- data:
				return true
			case <-ctx.Done():
				return false
			}
		})
	})
}

func (s *oldSSE) next(ctx context.Context) ([]byte, error) {
	select {
	case data, open := <-s.events:
		if !open {
			return nil, errStreamEnded
		}
		return data, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (s *oldSSE) Ended() bool { return s.closed.Load() }

func (s *oldSSE) Stop() { s.close() }

// post reports whether the server took a message, to answer it on the stream.
func (s *oldSSE) post(ctx context.Context, r request, text []byte) error {
	return s.do(ctx, s.message(http.MethodPost, r, text), func(response *http.Response) error {
		if response.StatusCode >= http.StatusMultipleChoices {
			return errNoOldSSE
		}
		return nil
	})
}

func (s *oldSSE) ask(ctx context.Context, r request) (data []byte, err error) {
	id := s.lastID.Add(1)
	for err = s.post(ctx, r, r.text(id)); err == nil; {
		data, err = s.next(ctx)
		if m := parseIncoming(data); m.isResponse() && string(m.ID) == strconv.FormatInt(id, 10) {
			break
		}
	}
	return data, err
}

func (s *oldSSE) try(ctx context.Context, a *attempt) error {
	ctx, cancel := context.WithTimeout(ctx, a.limit(maxOpen))
	defer cancel()
	for err := s.post(ctx, a.plain, a.text); err == nil; {
		var data []byte
		if data, err = s.next(ctx); !a.take(data) {
			break
		}
	}
	return nil
}
