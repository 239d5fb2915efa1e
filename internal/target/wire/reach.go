package wire

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

const (
	// maxConnect bounds one attempt, against a host that drops packets or never answers the handshake.
	maxConnect = 10 * time.Second
	retryPause = 100 * time.Millisecond
	// hangUpTime is well above the millisecond in which a local proxy finds that nothing listens behind it.
	hangUpTime = 10 * time.Millisecond
)

// Reach checks that the endpoint accepts a connection, and keeps trying for as long as it may take to come up.
func (e Endpoint) Reach(ctx context.Context) error {
	deadline := time.Now().Add(e.Wait)
	err := e.connectOnce(ctx)
	for err != nil && tlsHint(err) == "" && ctx.Err() == nil && time.Now().Before(deadline) {
		time.Sleep(retryPause)
		err = e.connectOnce(ctx)
	}
	if err == nil {
		return nil
	}
	const startIt = "Start the server first, on the substrate from `gtp-conform fixtures DIR`. --wait gives it time to come up."
	return &core.Unreachable{Err: fmt.Errorf("%s: %w", e, err), Hint: cmp.Or(tlsHint(err), startIt)}
}

// connectOnce connects once, and hangs up. If the server hangs up first, the first request finds that out.
func (e Endpoint) connectOnce(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, maxConnect)
	defer cancel()
	conn, err := e.Dial(ctx)
	conn.Close()
	return err
}

// Holds reports whether the endpoint takes a connection and does not hang up at once. Nothing is sent.
func (e Endpoint) Holds(ctx context.Context) bool {
	conn, err := e.Dial(ctx)
	if err != nil {
		return false
	}
	defer conn.Close()
	_ = conn.socket.SetReadDeadline(time.Now().Add(hangUpTime)) // it fails only on a closed socket, as Read then does
	_, err = conn.socket.Read(make([]byte, 1))
	return err == nil || errors.Is(err, os.ErrDeadlineExceeded)
}

// tlsHint names the setting that mends a failure of TLS. It is empty for any other error.
func tlsHint(err error) string {
	if _, ok := errors.AsType[x509.HostnameError](err); ok {
		return "Give the name that its certificate has with --server-name."
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "If a private CA signed its certificate, give that CA's PEM file with --ca."
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return "It does not speak TLS on that port: try an http:// URL."
	}
	if alert, ok := errors.AsType[*net.OpError](err); ok && alert.Op == "remote error" {
		return "It broke off the TLS handshake. If it wants a client certificate, give one that it trusts with --cert and --key."
	}
	return ""
}
