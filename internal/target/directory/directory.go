// Package directory is the target that is a document of published keys, at a URL or in a file.
//
// It is fetched once, and every message gets that [suite.Capture] as its reply, in JSON.
package directory

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/paste"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/target/wire"
	"github.com/gtp-conform/gtp-conform/internal/text/textfile"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// maxBody is four times the largest key set that verifiers read. No more of a body is read, and what is cut short fails as too large.
const maxBody = 1 << 20

// Remote returns the document at a URL. One GET is sent, and no redirect is followed.
func Remote(endpoint wire.Endpoint, timeout time.Duration) carrier.Target {
	return &target{name: endpoint.String(), get: func(ctx context.Context) (suite.Capture, error) {
		if endpoint.Wait > 0 {
			if err := endpoint.Reach(ctx); err != nil {
				return suite.Capture{}, err
			}
		}
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		c, err := fetch(ctx, endpoint)
		if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
			err = fmt.Errorf("no whole answer in %v; --timeout raises that", timeout)
		}
		return c, err
	}}
}

func fetch(ctx context.Context, endpoint wire.Endpoint) (suite.Capture, error) {
	request := &carrier.Request{Method: http.MethodGet, Target: endpoint.URL.RequestURI()}
	request.Headers = []carrier.Header{
		{Name: "Host", Value: endpoint.URL.Host}, {Name: "Accept", Value: "*/*"}, {Name: "User-Agent", Value: "gtp-conform"},
	}
	for i, usual := range request.Headers {
		if at := slices.IndexFunc(endpoint.Headers, func(h carrier.Header) bool { return h.Is(usual.Name) }); at >= 0 {
			request.Headers[i] = endpoint.Headers[at]
		}
	}
	request.Headers = append(request.Headers, carrier.Header{Name: "Accept-Encoding", Value: "identity"})
	c := suite.Capture{Request: request, Scheme: endpoint.URL.Scheme, Response: new(suite.Response)}
	if name := endpoint.URL.Hostname(); name == "localhost" || net.ParseIP(name).IsLoopback() {
		c.Scheme = "https" // whatever ends TLS in production is not in front of it here
	}
	conn, err := endpoint.Dial(ctx)
	if err != nil {
		return c, err
	}
	defer conn.Close()
	return c, conn.Do(ctx, request, func(response *http.Response) (err error) {
		c.Response.Status, c.Response.Headers = response.StatusCode, wire.Headers(response.Header)
		c.Response.Body, err = io.ReadAll(io.LimitReader(response.Body, maxBody))
		return err
	})
}

// File returns the document in a file: the last response that it records or, if it has none, the file itself.
func File(path string) carrier.Target {
	return &target{name: path, get: func(context.Context) (suite.Capture, error) {
		text, err := textfile.ReadInput(path)
		if err != nil {
			return suite.Capture{}, err
		}
		readings, unreadable := paste.Read(text)
		for _, reading := range readings {
			for _, m := range slices.Backward(reading) {
				if m.Response != nil {
					return m.Capture, nil
				}
			}
		}
		if !json.Valid(text) {
			return suite.Capture{}, fmt.Errorf("%s holds neither a key set nor an HTTP response: %w", textfile.InputName(path), unreadable)
		}
		return suite.Capture{Document: text}, nil
	}}
}

type target struct {
	name  string
	get   func(context.Context) (suite.Capture, error)
	reply carrier.Reply
}

func (t *target) Start(ctx context.Context) (carrier.Info, error) {
	info := carrier.Info{Name: t.name, Carrier: core.Directory}
	c, err := t.get(ctx)
	if err != nil {
		return info, &core.Unreachable{Err: err, Lasting: true}
	}
	t.reply.Body, err = json.Marshal(c)
	return info, err
}

func (t *target) Open(context.Context, carrier.Setup) (carrier.Instance, error) { return t, nil }

func (t *target) Begin(context.Context) (carrier.Conn, error) { return t, nil }

func (t *target) Send(context.Context, carrier.Message) (carrier.Reply, error) { return t.reply, nil }

func (*target) End() {}

func (*target) Close() error { return nil }
