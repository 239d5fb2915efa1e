package client

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/target/wire"
)

const (
	// maxBody is twice what the reference gates take.
	maxBody = 16 << 20
	// readLimit is how long one request may take to arrive.
	readLimit = time.Minute
	// maxOpening is how much is kept of bytes that are not HTTP.
	maxOpening = 200
)

// Response is what a [Listener] answers.
type Response struct {
	// Status is 200 if zero.
	Status   int
	Location string
	// Problem, if set, is told to the client: in the body or, for a call, as the tool's error.
	Problem string
}

// Listener takes requests from clients.
type Listener struct {
	// Tool, if set, makes it an MCP server that lists this tool and answers a call of any. Only calls then count as arrivals.
	Tool string
	// Respond is given each arrival, from any goroutine.
	Respond func(carrier.Arrival) Response
}

// Serve answers on a socket until stop is called, which closes it.
func (l Listener) Serve(socket net.Listener) (stop func()) {
	server := &http.Server{
		Handler: http.HandlerFunc(l.handle), ReadTimeout: readLimit, DisableGeneralOptionsHandler: true,
		ErrorLog:    log.New(io.Discard, "", 0),
		ConnContext: func(ctx context.Context, c net.Conn) context.Context { return context.WithValue(ctx, connKey{}, c) },
		ConnState: func(c net.Conn, state http.ConnState) {
			if state == http.StateIdle {
				c.(*watchedConn).setHandled(false)
			}
		},
	}
	go server.Serve(watchedSocket{socket, l}) //nolint:errcheck // it ends only when it is stopped
	return func() {
		// A response that is being written is given time to leave.
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = server.Shutdown(ctx)
		_ = server.Close()
		_ = socket.Close() // in case Serve has not begun
	}
}

func (l Listener) handle(w http.ResponseWriter, r *http.Request) {
	r.Context().Value(connKey{}).(*watchedConn).setHandled(true)
	arrival := carrier.Arrival{At: time.Now()}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if err != nil {
		arrival.Unreadable = fmt.Sprintf("the body of %s %.200q could not be read, up to %d MiB: %v", r.Method, r.RequestURI, maxBody>>20, err)
		l.Respond(arrival)
		http.Error(w, arrival.Unreadable, http.StatusBadRequest)
		return
	}
	headers := append([]carrier.Header{{Name: "Host", Value: r.Host}}, wire.Headers(r.Header)...)
	arrival.Request = &carrier.Request{Method: r.Method, Target: r.RequestURI, Headers: headers, Body: body}
	var id json.RawMessage
	if l.Tool != "" {
		if arrival.Call, id = callIn(body); arrival.Call == nil {
			serveMCP(l.Tool, w, r, body)
			return
		}
	}

	response := l.Respond(arrival)
	status := cmp.Or(response.Status, http.StatusOK)
	var reply any = struct {
		Problem string `json:"problem,omitempty"`
	}{response.Problem}
	switch {
	case response.Location != "":
		w.Header().Set("Location", response.Location)
	case status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	case arrival.Call != nil:
		status, reply = http.StatusOK, callResult(id, response.Problem)
	}
	w.Header().Set("Content-Type", "application/json")
	if r.Method == http.MethodHead {
		w.Header().Set("Content-Length", "0") // or `curl -X HEAD` waits for a body
	}
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(reply) // the client has gone, or asked for no body
}

type connKey struct{}

type watchedSocket struct {
	net.Listener
	owner Listener
}

func (s watchedSocket) Accept() (net.Conn, error) {
	conn, err := s.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &watchedConn{Conn: conn, respond: s.owner.Respond}, nil
}

// watchedConn reports what package http refuses by itself, which no handler ever sees.
type watchedConn struct {
	net.Conn
	respond func(carrier.Arrival) Response

	mu sync.Mutex
	// handled is true once the current request has reached the handler. Until then, opening keeps its first bytes.
	handled bool
	opening []byte
}

func (c *watchedConn) setHandled(handled bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.handled, c.opening = handled, nil
}

func (c *watchedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.opening = append(c.opening, p[:min(n, maxOpening-len(c.opening))]...)
	return n, err
}

func (c *watchedConn) Write(p []byte) (int, error) {
	c.mu.Lock()
	refused, opening := !c.handled, string(c.opening)
	c.handled = true
	c.mu.Unlock()
	if refused && opening != "" { // with nothing read, it is a TLS handshake that the client gave up
		line, _, _ := strings.Cut(opening, "\r\n")
		status, _, _ := strings.Cut(string(p), "\r\n")
		why := fmt.Sprintf("it starts with %q, and a server answers %q", line, status)
		if strings.HasPrefix(line, "\x16\x03") {
			why = "it is a TLS handshake, and the URL starts with http://"
		}
		c.respond(carrier.Arrival{At: time.Now(), Unreadable: why})
	}
	return c.Conn.Write(p)
}
