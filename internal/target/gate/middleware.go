package gate

import (
	"context"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/target"
	"github.com/gtp-conform/gtp-conform/internal/target/child"
	"github.com/gtp-conform/gtp-conform/internal/target/wire"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Middleware returns a gate in process, which guard makes for each set-up in front
// of an application. It is served on a loopback socket, so that it sees what a deployed one would.
func Middleware(guard func(setup []byte, app http.Handler) (http.Handler, error)) carrier.Target {
	return &middleware{guard: guard}
}

type middleware struct {
	guard func(setup []byte, app http.Handler) (http.Handler, error)
	child.Scratch
}

func (m *middleware) Start(context.Context) (carrier.Info, error) {
	return carrier.Info{
		Name: "an http.Handler", Carrier: core.Gate, InProcess: true, WitnessHint: "To check that, test the gate with runner.Middleware.",
	}, nil
}

func (m *middleware) Open(_ context.Context, setup carrier.Setup) (carrier.Instance, error) {
	path, err := m.File("witness", nil)
	if err != nil {
		return nil, err
	}
	witness, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return nil, err
	}
	m.OnClose(func() { _ = witness.Close() })
	handler, err := m.guard(setup.Text, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		_, _ = witness.WriteString("ran\n") // a witness that does not grow is noted in the report
	}))
	if err != nil {
		return nil, &core.Unreachable{Err: err}
	}

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, &carrier.Trouble{Err: err}
	}
	host := &inProcess{handler: handler}
	server := &http.Server{Handler: host, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(&host.log, "", 0)}
	go server.Serve(listener) //nolint:errcheck // it ends when it is closed
	m.OnClose(func() { _ = server.Close() })
	endpoint := wire.Endpoint{URL: &url.URL{Scheme: "http", Host: listener.Addr().String()}}
	return logged{&listening{endpoint: endpoint, witness: path, host: host}, &host.log}, nil
}

// logged is a gate whose log the runner can see.
type logged struct {
	*listening
	log *child.Log
}

func (l logged) TakeLog() string { return l.log.Take() }

// inProcess is the host of a handler. Its log has the handler's panics, and what net/http says of it.
type inProcess struct {
	elsewhere
	handler http.Handler
	log     child.Log
}

func (h *inProcess) Log() string { return h.log.String() }

func (h *inProcess) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	defer func() {
		if cause := recover(); cause != nil {
			fmt.Fprintf(&h.log, "panic: %v\n%s", cause, target.PanicStack())
			panic(http.ErrAbortHandler) // net/http hangs up as it would have, and logs no stack of its own
		}
	}()
	h.handler.ServeHTTP(w, r)
}
