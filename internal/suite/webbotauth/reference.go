package webbotauth

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	ref "github.com/gtp-conform/gtp-conform/reference/webbotauth"
	"github.com/gtp-conform/gtp-conform/reference/webbotauth/discovery"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

func openReference(text json.RawMessage) (func() core.Handler, error) {
	site, err := ParseSite(text)
	if err != nil {
		return nil, err
	}
	known, err := site.Config(discovery.Config{})
	if err == nil {
		_, err = ref.NewVerifier(known)
	}
	return func() core.Handler {
		l, config := &library{site: site}, known
		if site.Discovery { // Each case has a cache of its own.
			config, _ = site.Config(discovery.Config{Transport: l, Now: l.clock, Timeout: time.Minute})
		}
		config.Now = l.clock
		l.verifier, _ = ref.NewVerifier(config) // both have just succeeded
		return l.handle
	}, err
}

// library is the reference in one case, with the time and the web of the current operation.
type library struct {
	site     Site
	verifier *ref.Verifier
	now      atomic.Int64
	web      atomic.Pointer[[]Response]

	// The directory goes on running while it is asked for with the same input.
	mu        sync.Mutex
	directory http.Handler
	serving   directoryInput
}

func (l *library) clock() time.Time { return time.UnixMilli(l.now.Load()) }

func (l *library) handle(ctx context.Context, op core.Operation) (any, error) {
	l.now.Store(op.Clock().UnixMilli())
	switch op.Op {
	case opVerify:
		return core.DecodeAnd(op, func(in verifyInput) (any, error) { return l.verify(ctx, in), nil })
	case opSign:
		return core.DecodeAnd(op, func(in signInput) (any, error) { return orRefusal(l.sign(in)), nil })
	case opDirectory:
		return core.DecodeAnd(op, func(in directoryInput) (any, error) { return orRefusal(l.serve(in)), nil })
	}
	return nil, &core.Unsupported{Capability: op.Op}
}

func (l *library) verify(ctx context.Context, in verifyInput) verifyOutput {
	l.web.Store(&in.Web)
	return outputOf(l.verifier.Verify(ctx, in.message().Parsed()))
}

// orRefusal turns an error into the output by which a library declines.
func orRefusal(output any, err error) any {
	if err != nil {
		return map[string]string{"refused": err.Error()}
	}
	return output
}

func (l *library) sign(in signInput) (out signOutput, err error) {
	key, err := in.Key.Key("")
	if err != nil {
		return out, err
	}
	signer, err := ref.NewSigner(ref.SignerConfig{Key: key, Agent: in.Agent, Revision: ref.Revision(l.site.Revision), Now: l.clock})
	if err != nil {
		return out, err
	}
	m := in.message().Parsed()
	unsigned := len(m.Header)
	err = signer.Sign(m)
	for _, field := range m.Header[unsigned:] {
		out.Headers.Add(field.Name, field.Value)
	}
	return out, err
}

func (l *library) serve(in directoryInput) (out directoryOutput, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.directory == nil || !reflect.DeepEqual(in, l.serving) {
		keys := make([]httpsig.Key, len(in.Keys))
		for i, jwk := range in.Keys {
			if keys[i], err = jwk.Key(""); err != nil {
				return out, err
			}
		}
		if l.directory, err = ref.NewDirectory(ref.DirectoryConfig{Agent: in.Agent, Keys: keys, Now: l.clock}); err != nil {
			return out, err
		}
		l.serving = in
	}
	w := httptest.NewRecorder()
	l.directory.ServeHTTP(w, &http.Request{Method: http.MethodGet})
	out = directoryOutput{Status: w.Code, Body: w.Body.String()}
	for _, name := range slices.Sorted(maps.Keys(w.Header())) {
		out.Headers.Add(name, strings.Join(w.Header()[name], ", "))
	}
	return out, nil
}

// RoundTrip answers a fetch from the responses that the operation was handed.
func (l *library) RoundTrip(r *http.Request) (*http.Response, error) {
	for _, served := range *l.web.Load() {
		if served.URL == r.URL.Scheme+"://"+r.URL.Host+r.URL.RequestURI() {
			return &http.Response{
				StatusCode: served.Status, Header: served.Headers.Parsed().AddTo(nil), Body: io.NopCloser(strings.NewReader(served.Body)),
			}, nil
		}
	}
	return nil, errors.New("nothing is served there")
}
