//go:build unix

package soak_test

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"maps"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/e2e/testenv"
	gtpsuite "github.com/gtp-conform/gtp-conform/internal/suite/gtp"
	"github.com/gtp-conform/gtp-conform/reference/gtp"
)

// load is the clients of one gate, and what they were answered.
type load struct {
	t      *testing.T
	url    string
	signer gtp.Signer
	client *http.Client

	mu      sync.Mutex
	answers map[int]int
}

// send signs a request, lets spoil change it, and returns its headers and the status of the answer, or 0 for none.
func (l *load) send(body []byte, spoil func(http.Header)) (http.Header, int) {
	request, _ := http.NewRequest(http.MethodPost, l.url, bytes.NewReader(body)) //nolint:noctx // a request in flight is left to finish
	if err := l.signer.SignRequest(request, gtpsuite.Plainest().Fields); err != nil {
		l.t.Error(err)
	}
	spoil(request.Header)
	status := 0
	if response, err := l.client.Do(request); err == nil {
		_, _ = io.Copy(io.Discard, response.Body)
		status, _ = response.StatusCode, response.Body.Close()
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.answers[status]++
	return request.Header, status
}

func (l *load) expect(kind string, got int, want ...int) { assert.Contains(l.t, want, got, kind) }

// turns sends a valid turn, its replay, a malformed turn and a forged one.
func (l *load) turns() {
	body := []byte(`{"sku":"A-1"}`)
	sent, status := l.send(body, func(http.Header) {})
	// The nonce store is bounded. When it is full of live nonces there is no verdict.
	l.expect("valid", status, http.StatusOK, http.StatusServiceUnavailable)
	if status == http.StatusOK {
		_, status = l.send(body, func(h http.Header) { maps.Copy(h, sent) })
		l.expect("replayed", status, http.StatusUnauthorized)
	}
	_, status = l.send(body, func(h http.Header) { h.Set(gtp.FieldSignatureInput, `created="; ;=`) })
	l.expect("malformed", status, http.StatusUnauthorized)
	_, status = l.send(body, func(h http.Header) { h.Set(gtp.FieldCommit, "mode=auto") })
	l.expect("forged", status, http.StatusUnauthorized)
}

// oversized may get no answer, because a server can hang up on a client that is still writing.
func (l *load) oversized() {
	_, status := l.send(make([]byte, gtp.DefaultMaxBody+1), func(http.Header) {})
	l.expect("a large body", status, http.StatusRequestEntityTooLarge, 0)
	_, status = l.send(nil, func(h http.Header) { h.Set("Padding", strings.Repeat("x", 1<<20)) })
	l.expect("large headers", status, http.StatusRequestHeaderFieldsTooLarge, 0)
	time.Sleep(100 * time.Millisecond)
}

// dawdle sends a header that never ends, until the gate hangs up.
func (l *load) dawdle(ctx context.Context) {
	conn, err := net.Dial("tcp", strings.TrimPrefix(l.url, "http://"))
	if err != nil {
		l.t.Error(err)
		return
	}
	defer func() { _ = conn.Close() }()
	began := time.Now()
	for _, err = io.WriteString(conn, "POST / HTTP/1.1\r\nPadding: "); err == nil && ctx.Err() == nil; _, err = io.WriteString(conn, "x") {
		time.Sleep(200 * time.Millisecond)
	}
	assert.Less(l.t, time.Since(began), time.Minute, "the gate kept a slow client")
}

func TestGateAtSaturation(t *testing.T) {
	s := newShop(t)
	gate := exec.Command(filepath.Join(testenv.Programs(t), "gtp-conform"), "serve", "gate", "--substrate", s.substrate, "--port", "0")
	stderr, err := gate.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, gate.Start())
	t.Cleanup(func() { _ = gate.Process.Kill() })
	log := bufio.NewReader(stderr)
	listening, err := log.ReadString('\n')
	require.NoError(t, err)
	go func() { _, _ = io.Copy(io.Discard, log) }()

	l := &load{
		t: t, url: strings.TrimSpace(strings.TrimPrefix(listening, "listening on")), signer: s.signer, answers: map[int]int{},
		client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 100}, Timeout: time.Minute},
	}
	ctx, cancel := context.WithTimeout(t.Context(), *duration)
	defer cancel()
	var clients sync.WaitGroup
	for n, client := range map[int]func(){32: l.turns, 2: l.oversized, 200: func() { l.dawdle(ctx) }} {
		for range n {
			clients.Go(func() {
				for client(); ctx.Err() == nil && !t.Failed(); {
					client()
				}
			})
		}
	}
	clients.Wait()
	l.client.CloseIdleConnections()
	assert.Positive(t, l.answers[http.StatusOK])

	require.NoError(t, gate.Process.Signal(syscall.SIGTERM))
	require.NoError(t, gate.Wait(), "the gate did not shut down cleanly")
	t.Logf("answers by status in %v: %v; the gate's peak memory (maxrss): %d", *duration, l.answers, gate.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
}
