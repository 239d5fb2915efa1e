package gate

import (
	"context"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/child"
	"github.com/gtp-conform/gtp-conform/internal/wire"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Handler is a gate in process. It is served on a loopback socket, so that it sees what a deployed one would.
type Handler struct {
	// New makes the gate for a set-up, such as a GTP substrate.
	New func(setup []byte) (http.Handler, error)

	child.Scratch
}

// Start implements [core.Target].
func (h *Handler) Start(context.Context) (core.Info, error) {
	return core.Info{Name: "an http.Handler", Carrier: core.Gate}, nil
}

// Open implements [core.Target].
func (h *Handler) Open(_ context.Context, setup core.Setup) (core.Instance, error) {
	handler, err := h.New(setup.Text)
	if err != nil {
		return nil, &core.Unreachable{Err: err}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	go server.Serve(listener) //nolint:errcheck // it ends when it is closed
	h.OnClose(func() { _ = server.Close() })
	return &Remote{Endpoint: wire.Endpoint{URL: &url.URL{Scheme: "http", Host: listener.Addr().String()}}}, nil
}
