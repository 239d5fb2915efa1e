package gtp

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/gtp-conform/gtp-conform/reference/internal/resign"
)

// Transport returns a transport that signs each request and sends it with next or, if that is nil,
// [http.DefaultTransport]. turnFor gives the GTP fields for a request. Wrap any layer that retries around it.
//
// Each redirect and each retry gets a signature and a nonce of its own. Once a redirect has led to
// another origin, a request goes without any GTP field: an envelope names no host, so that origin
// could present it to this one. A body is held in memory.
func (s Signer) Transport(next http.RoundTripper, turnFor func(*http.Request) (map[string]string, error)) http.RoundTripper {
	return signingTransport{s, cmp.Or(next, http.DefaultTransport), turnFor}
}

type signingTransport struct {
	signer  Signer
	next    http.RoundTripper
	turnFor func(*http.Request) (map[string]string, error)
}

func (t signingTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if resign.LeftOrigin(r) {
		return t.next.RoundTrip(r)
	}
	body := cmp.Or(r.Body, io.ReadCloser(http.NoBody))
	content, err := io.ReadAll(body)
	if err = errors.Join(err, body.Close()); err != nil {
		return nil, fmt.Errorf("read the body: %w", err)
	}
	return resign.Request{Request: r, Content: content, Sign: t.sign, Once: true}.Send(t.next)
}

func (t signingTransport) sign(r *http.Request) error {
	turn, err := t.turnFor(r)
	if err != nil {
		return err
	}
	return t.signer.SignRequest(r, turn)
}
